//! External trace formats and flat addresses.

use fimdram_arch::CommandKind::{Act, Pre, Ref};
use fimdram_arch::{Address, Bank, Burst, Channel, Column, Command, Row, Target, Transaction};
use fimdram_trace::check::{CheckReport, Rule, check_file};
use fimdram_trace::text::{Dialect, DramCommand, ExternalTraceWriter, Payload, Reader, TextError};
use proptest::prelude::*;

use crate::create_seeded_config;

pub const DRAMSIM3: &str = "\
    3900 refresh   -1 0 -1 -1 -0x1 -0x1
    4250 activate   5 0  2  1 0x1F  0x3
    4264 read_p     5 0  2  1 0x1f  0x3
    4297 activate   5 0  2  1 0x20  0x0
    4330 precharge -1 0  2  1 -0x1 -0x1\n";

pub const RAMULATOR: &str = "\
clock,command,Channel,PseudoChannel,BankGroup,Bank,Row,Column,type,source
3800,ACT,1,1,0,0,7,0,0,0
3804,ACT,1,1,3,2,9,0,1,0
3860,WR,1,1,3,2,9,31,1,0
3886,PREab,1,1,-1,-1,-1,-1,-1,-1
3900,REFab,1,1,-1,-1,-1,-1,-1,-1\n";

pub fn build_pim_library_trace() -> String {
    format!(
        "0\t3\t0\tW\t0x27ff2f0c0\t{}\n1\t1\t0\tB\t0x0\n2\t3\t0\tO\t0x1a0\n",
        "00".repeat(31) + "ab"
    )
}

fn check_text(text: &str) -> Result<CheckReport, TextError> {
    check_file(&mut Reader::new(text.as_bytes())?, &Target::aam(), &[])
}

fn list_violations(text: &str) -> Vec<(u64, Channel, Rule)> {
    check_text(text)
        .unwrap()
        .violations
        .iter()
        .map(|violation| (violation.line, violation.channel, violation.rule))
        .collect()
}

fn read_payloads(text: &[u8], target: &Target) -> Vec<(Channel, Payload)> {
    let mut reader = Reader::new(text).unwrap();
    let records = std::iter::from_fn(|| reader.next_record(&target.geometry).unwrap());
    records.map(|record| (record.channel, record.payload)).collect()
}

fn build_address(bank: u8, row: u16, column: u8) -> Address {
    Address { bank: Bank(bank), row: Row(row), column: Column(column) }
}

#[test]
fn decodes_each_address_bit_to_its_field() {
    // For each address bit from 5 to 20, its field letter and its bit index within that field.
    let maps = [
        ("aam", "h0 h1 h2 h3 h4 h5 b0 b1 b2 b3 c0 c1 c2 c3 c4 r0"),
        ("aam-strict", "c0 h0 c1 h1 h2 h3 h4 h5 b0 b2 b3 b1 c2 c3 c4 r0"),
    ];
    for (name, bits) in maps {
        let addresses = Target::from_built_in(name).unwrap().geometry.build_address_translation();
        for (bit, field_bit) in (5..).zip(bits.split(' ').map(str::as_bytes)) {
            let value = |field| u8::from(field_bit[0] == field) << (field_bit[1] - b'0');
            let expected = (
                Channel(value(b'h').into()),
                build_address(value(b'b'), value(b'r').into(), value(b'c')),
            );
            assert_eq!(addresses.decode_address(1 << bit | 31), Ok(expected), "{name}, bit {bit}");
        }
        assert!(addresses.decode_address(1 << 34).is_err());
    }
}

#[test]
fn parses_pim_library_trace() {
    let mut data = Burst::ZERO;
    data.0[15] = 0xAB00;
    let expected = [
        (33, Transaction::Write(build_address(13, 0x27FF, 6), data)),
        (1, Transaction::Fence),
        (2, Transaction::Read(build_address(0, 0, 3))),
    ];
    let read = read_payloads(
        build_pim_library_trace().as_bytes(),
        &Target::from_built_in("aam-strict").unwrap(),
    );
    assert_eq!(
        read,
        expected
            .map(|(channel, transaction)| (Channel(channel), Payload::Transaction(transaction)))
    );
}

#[test]
fn auto_precharge_closes_bank_at_earliest_cycle() {
    assert_eq!(list_violations(DRAMSIM3), []);
    let early = [Rule::CommandDelay(Act, Act), Rule::CommandDelay(Pre, Act)]
        .map(|rule| (4, Channel(5), rule));
    assert_eq!(list_violations(&DRAMSIM3.replace("4297", "4296")), early);
    assert_eq!(
        list_violations(&DRAMSIM3.replace("4250", "4249")),
        [(2, Channel(5), Rule::CommandDelay(Ref, Act))]
    );
    let events = check_text(DRAMSIM3).unwrap().events;
    assert_eq!((events.act, events.pre, events.bank_reads, events.open_bank_cycles), (2, 1, 1, 66));
}

#[test]
fn checks_ramulator_precharge_all_with_and_without_header() {
    let without_header = RAMULATOR
        .lines()
        .skip(1)
        .map(|line| line.split(',').take(8).collect::<Vec<_>>().join(", ") + "\r\n");
    for (text, line) in [(RAMULATOR.to_owned(), 5), (without_header.collect(), 4)] {
        assert_eq!(list_violations(&text), []);
        assert_eq!(
            list_violations(&text.replace("3886", "3887")),
            [(line + 1, Channel(3), Rule::CommandDelay(Pre, Ref))]
        );
        assert_eq!(list_violations(&text.replace("3886", "3885"))[0].0, line);
    }
}

#[test]
fn reports_error_position_and_cause() {
    let cases = [
        ("9 activate 0 1 0 0 0x0 0x0", "column 14: the rank is 1, but must be from 0 to 0"),
        ("9 read 0 0 0 0 0x0 0x20", "column 20: the column is 32"),
        ("9 activate 0 0 0 0", "expected 8 fields, found 6"),
        ("9,ACT,0,0,0,,7,0,-1,-1", "expected 8 fields, found 9"),
        (
            "9 activate 0 0 0 0 0x0 0x0\r20 read 0 0 0 0 0x0 0x0",
            "column 27: a line ends in CR alone",
        ),
        ("9,ACT,32,0,0,0,0,0", "column 7: the channel is 32"),
        ("clock,command,Channel,Rank", "the header has no column `Bank`"),
        ("clock,command,Channel,Bank,Bank", "column 28: the header has two columns `Bank`"),
        ("9,ACT,0,0,1,0,0,0,0,0,-1", "column 11: the stack ID is 1, but must be from 0 to 0"),
        (
            "clock,command,Channel,Subarray,Bank,Row,Column\n9,ACT,0,1,0,0,0",
            "line 2, column 9: an unsupported hierarchy level is 1",
        ),
        ("0 0 0 R 0x400000000", "column 9: the address 0x400000000 has bits above the 34"),
        ("0x40 READ 3\n0x80 FETCH 4", "line 2, column 6: expected READ or WRITE"),
        ("0 0 0 W 0x10 00", "column 9: expected a burst-aligned address"),
        ("0 0 0 W 0x20", "the line ends before 32 bytes of data"),
        ("0 64 0 B 0x0", "column 3: the channel is 64"),
    ];
    for (text, message) in cases {
        let error = check_text(text).unwrap_err().to_string();
        assert!(error.contains(message), "`{text}` gave: {error}");
    }
}

#[test]
fn resolves_ramulator_columns_by_name() {
    let read_command = |text: &str, description: &str| {
        let geometry =
            Target::from_toml(&format!("extends = 'aam'\n{description}")).unwrap().geometry;
        let record = Reader::new(text.as_bytes()).unwrap().next_dram_record(&geometry);
        record.unwrap().map(|record| (record.cycle.0, record.channel, record.command))
    };
    let expected =
        Some((9, Channel(3), DramCommand::Plain(Command::Read(build_address(14, 7, 5)))));
    for text in [
        "clock,command,Channel,PseudoChannel,Sid,BankGroup,Bank,Row,Column,type,source\n\
         9,RD,1,1,0,3,2,7,5,0,-1",
        "clock,command,Channel,BankGroup,Bank,Row,Column,type,source\n9,RD,3,3,2,7,5,0,-1",
        "clock,command,Channel,Rank,Bank,Row,Column\n9,RD,3,0,14,7,5",
        "\u{feff}\"command\",\"Column\",\"Row\",\"Bank\",\"Channel\",\"clock\"\r\n\"RD\",5,7,14,3,9\r\n",
    ] {
        assert_eq!(read_command(text, ""), expected, "{text}");
    }
    let second_stack = Some((9, Channel(0), DramCommand::Plain(Command::RefreshBank(Bank(30)))));
    assert_eq!(read_command("9,REFpb,0,0,1,3,2,-1,-1,-1,-1", "geometry.groups = 8"), second_stack);
}

#[test]
fn decodes_requests_with_dialect_address_map() {
    let read_request = |text: &str, geometry: &str| {
        let target =
            Target::from_toml(&format!("extends = 'aam'\n[geometry]\n{geometry}")).unwrap();
        read_payloads(text.as_bytes(), &target)[0]
    };
    let read =
        |channel, address| (Channel(channel), Payload::Transaction(Transaction::Read(address)));
    // Row, bank, group, pseudo-channel, column and channel, from the most significant bit.
    let request = format!("LD {:#x}", 5 << 17 | 1 << 15 | 2 << 13 | 1 << 12 | 3 << 7 | 2 << 5);
    assert_eq!(read_request(&request, "channels = 8"), read(5, build_address(9, 5, 3)));
    // Row, group, bank, channel and column, from the most significant bit.
    for name in ["READ", "IFETCH"] {
        let request = format!(
            "{:#X} {name}\t30",
            1_u64 << 40 | 5 << 18 | 2 << 16 | 1 << 14 | 6 << 11 | 3 << 6
        );
        assert_eq!(read_request(&request, "channels = 8"), read(6, build_address(9, 5, 3)));
    }
    let target_map = "request_address_map = 'row:14 column:5 bank:2 group:2 channel:6'";
    assert_eq!(read_request("LD 0x60", target_map), read(0, build_address(0, 3, 0)));
}

#[test]
fn identifies_unsupported_formats() {
    let cases = [
        ("0x12345680 R", "a memory trace of Ramulator 1"),
        ("3 20734016", "a CPU trace of Ramulator"),
        ("3 20734016 20846400", "a CPU trace of Ramulator"),
        ("R 0,0,1,2,3,4", "a ReadWriteTrace of Ramulator 2"),
        ("1,ACT,3", "a command trace of Ramulator 1 or DRAMPower"),
        ("RAM2BIN\0\x01", "a binary command trace of Ramulator"),
        ("1,ACT1,0,0,0,0,0,0", "Ramulator's trace of LPDDR"),
        ("31:\tread\t0x400140", "an STL trace of DRAMSys"),
        ("{\n \"act_energy\": 46368.0\n}", "a JSON file"),
        ("# a target\nextends = \"aam\"", "a configuration file"),
    ];
    for (text, name) in cases {
        let error = check_text(text).unwrap_err().to_string();
        assert!(error.contains(&format!("appears to be {name}")), "`{text}` gave: {error}");
    }
}

proptest! {
    #![proptest_config(create_seeded_config())]

    #[test]
    fn requests_round_trip_with_widened_address_map(
        channel in 0..100_u16, bank in 0..32_u8, row: u16, column in 0..64_u8, lanes: [u16; 16],
    ) {
        let text = "extends = 'aam-strict'\ngeometry = { channels = 100, groups = 8, rows = 65536, columns = 64 }";
        let (target, address) = (Target::from_toml(text).unwrap(), build_address(bank, row, column));
        for (dialect, data) in [(Dialect::PimLibrary, Burst(lanes)), (Dialect::RamulatorRequests, Burst::ZERO), (Dialect::Dramsim3Requests, Burst::ZERO)] {
            let sent = [Transaction::Read(address), Transaction::Write(address, data)]
                .map(|transaction| (Channel(channel), Payload::Transaction(transaction)));
            let mut file = Vec::new();
            let mut writer = ExternalTraceWriter::new(dialect, &target.geometry, &mut file).unwrap();
            sent.iter().for_each(|(channel, item)| writer.write_payload(*channel, item).unwrap());
            prop_assert_eq!(read_payloads(&file, &target), sent);
        }
    }
}
