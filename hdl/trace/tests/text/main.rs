//! Reading and writing traces and streams.

mod asm;
mod external;
mod mutations;

use std::io::{self, BufRead, BufReader};

use fimdram_arch::{Address, Bank, Burst, Channel, Column, Row, Target, Transaction};
use fimdram_trace::text::{self, Format, Header, Payload, Reader, Record, TextError};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const DATA: &str = "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f";
const HEADER: &str = "# target: aam\n# channels: 64\n";

fn build_sample_trace() -> String {
    format!(
        "{HEADER}2 63 ACT 3 1 16383 -\n12 63 WR 3 1 16383 31 {DATA}\n40 63 RD 3 1 16383 0\n\
         44 63 RD 3 1 16383 31 {DATA}\n50 63 PRE 3 1 - -\n3900 0 REF - - - -\n"
    )
}

fn build_sample_stream() -> String {
    format!(
        "{HEADER}5 WR 2 1 7 9 {DATA}\n5 WR 0 0 0 0\n5 FENCE\n5 RD 2 1 7 9 {DATA}\n0 RD 0 1 2 3\n"
    )
}

fn read_records(input: impl BufRead) -> Result<Vec<Record>, TextError> {
    let geometry = Target::aam().geometry;
    let mut reader = Reader::new(input)?;
    std::iter::from_fn(|| reader.next_record(&geometry).transpose()).collect()
}

fn write_records(records: &[Record]) -> String {
    let target = Target::aam();
    let mut out = Vec::new();
    text::write_header(&mut out, &target);
    for Record { channel, payload: item, expected, .. } in records {
        let (geometry, data) = (&target.geometry, expected.as_ref());
        match item {
            Payload::Command(timed) => {
                text::write_command(&mut out, geometry, *channel, timed, data)
            }
            Payload::Transaction(transaction) => {
                text::write_transaction(&mut out, geometry, *channel, transaction, data);
            }
        }
    }
    String::from_utf8(out).unwrap()
}

#[test]
fn parses_stream_fields() {
    let records = read_records(build_sample_stream().as_bytes()).unwrap();
    let address = Address { bank: Bank(9), row: Row(7), column: Column(9) };
    let data = Burst::from_bytes(std::array::from_fn(|byte| byte as u8));
    assert_eq!(data.0[0], 0x0100);
    assert_eq!(
        (records[0].line, records[0].channel),
        (text::count_header_lines(&Target::aam()) + 1, Channel(5))
    );
    assert_eq!(records[0].payload, Payload::Transaction(Transaction::Write(address, data)));
    let zeros = Transaction::Write(Address::default(), Burst::ZERO);
    assert_eq!(records[1].payload, Payload::Transaction(zeros));
    assert_eq!((records[3].expected, records[4].expected), (Some(data), None));
}

#[test]
fn round_trips_with_any_buffer_size() {
    for text in [build_sample_trace(), build_sample_stream()] {
        for capacity in [1, 7, 100, 1 << 16] {
            let input = BufReader::with_capacity(capacity, text.as_bytes());
            assert_eq!(write_records(&read_records(input).unwrap()), text);
        }
    }
}

#[test]
fn accepts_whitespace_bom_and_comment_variants() {
    for canonical in [build_sample_trace(), build_sample_stream()] {
        let variants = [
            canonical.replace('\n', "\r\n"),
            format!("\u{feff}{canonical}"),
            canonical.replace(' ', "\t"),
            canonical.replace('\n', " \t\n\n  "),
            canonical.replace('\n', "# größer\n"),
            canonical.replace(DATA, &DATA.to_uppercase()),
            canonical.trim_end().to_owned(),
        ];
        for text in variants {
            assert_eq!(write_records(&read_records(text.as_bytes()).unwrap()), canonical, "{text}");
            let header = Header { target: Some("aam".into()), revision: None, channels: Some(64) };
            assert_eq!(Reader::new(text.as_bytes()).unwrap().header(), &header, "{text}");
        }
    }
}

#[test]
fn parses_header_before_range_checks() {
    let reader = Reader::new("# target: wide\n# channels: 128\n7 100 REF - - - -".as_bytes());
    let reader = reader.unwrap();
    assert_eq!(
        reader.header(),
        &Header { target: Some("wide".into()), revision: None, channels: Some(128) }
    );
    assert_eq!(reader.format(), Some(Format::Trace));

    let compact = Reader::new("#Target:hd".as_bytes()).unwrap();
    assert_eq!(compact.header().target.as_deref(), Some("hd"));
    assert!(Reader::new("0 FENCE # one\r0 FENCE\r".as_bytes()).is_err());

    let comments_only = "# target: whatever is fastest\n\n#\n";
    let reader = Reader::new(comments_only.as_bytes()).unwrap();
    assert_eq!((reader.header(), reader.format()), (&Header::default(), None));
    assert_eq!(read_records(comments_only.as_bytes()).unwrap(), []);
}

#[test]
fn reports_error_position_and_cause() {
    let cases = [
        ("0 RD 0 0 5", "line 1, column 11: the line ends before the column"),
        ("1 0 ACT 0 0 5", "column 14: the line ends before `-` for a field that does not apply"),
        ("1 0 PRE 0 0 5 -", "column 13: expected `-` for a field that does not apply, found `5`"),
        ("1 0 NOP", "column 5: expected ACT, PRE, RD, WR or REF, found `NOP`"),
        ("0 ACT 0 0 0 -", "column 3: expected RD, WR or FENCE, found `ACT`"),
        ("0 FENCE now", "column 9: expected the end of the line, found `now`"),
        ("64 FENCE", "column 1: the channel is 64, but must be from 0 to 63"),
        ("0 RD 4 0 0 0", "column 6: the group is 4, but must be from 0 to 3"),
        ("0 RD 0 4 0 0", "column 8: the bank is 4, but must be from 0 to 3"),
        ("0 RD 0 0 16384 0", "column 10: the row is 16384, but must be from 0 to 16383"),
        ("0 RD 0 0 0 32", "column 12: the column is 32, but must be from 0 to 31"),
        ("0 RD 0 0 0x10 0", "column 10: expected the row, found `0x10`"),
        ("18446744073709551617 0 REF - - - -", "must be from 0 to 999999999999999999"),
        ("0 WR 0 0 0 0 abc", "column 14: the data has 3 hex digits, but a burst has 64"),
        (&format!("0 WR 0 0 0 0 {DATA}00"), "the data has 66 hex digits, but a burst has 64"),
        (&format!("0 WR 0 0 0 0 0g{}", &DATA[2..]), "column 15: expected a hex digit, found `g`"),
        (
            "1 0 WR 0 0 0 0 # none",
            "column 16: expected 64 hex digits of WR data, found the end of the line",
        ),
        ("0 RD 0 0 é 0", "column 10: byte 0xc3 is not printable ASCII"),
        ("\0\0\0", "line 1, column 1: byte 0x00 is not printable ASCII"),
        ("# channels: many", "column 13: expected the channel count, found `many`"),
        ("0 FENCE\n\n900 0 REF - - - -", "a line of a trace, but the file began as a stream"),
        (
            "9 0 REF - - - -\n0 FENCE",
            "line 2, column 1: this is a line of a stream, but the file began as a trace",
        ),
    ];
    for (text, message) in cases {
        let error = read_records(text.as_bytes()).unwrap_err().to_string();
        assert!(error.ends_with(message), "`{text}` gave: {error}");
    }
}

#[test]
fn rejects_unbounded_line() {
    let unbounded = io::Read::chain("0 FENCE\n".as_bytes(), io::repeat(b' '));
    let error = read_records(BufReader::new(unbounded)).unwrap_err();
    assert_eq!(error.to_string(), "line 2, column 65537: the line is longer than 65536 bytes");
}

fn create_seeded_config() -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}
