//! Mutation tests: no corruption of a valid input makes a reader or checker panic.
//!
//! A mutant is either rejected with a valid error position, or accepted and verified. Each test
//! also requires a minimum percentage of accepted mutants, so that it fails for a reader that
//! rejects everything. Set `PROPTEST_CASES` to run more cases.

use std::cell::Cell;
use std::sync::LazyLock;

use fimdram_arch::link::{self, Deframer, Frame, Identity, Reply, Status, StopReason};
use fimdram_arch::{Burst, Target};
use fimdram_trace::asm::{AsmError, assemble};
use fimdram_trace::check::{FileChecker, check_file};
use fimdram_trace::text::{Payload, Reader};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{TestCaseError, TestRunner};

use crate::asm::{assemble_lines, disassemble_lines};
use crate::{
    build_sample_stream, build_sample_trace, create_seeded_config, external, read_records,
    write_records,
};

/// Tokens that are boundary values of a field or that change a file's structure.
const REPLACEMENT_TOKENS: [&str; 24] = [
    "0",
    "1",
    "-1",
    "8",
    "31",
    "255",
    "4096",
    "6143",
    "8191",
    "16383",
    "0x3FFF",
    "999999999999999999",
    "9223372036854775807",
    "\n",
    "\r",
    "#",
    ",",
    "(",
    "..",
    "*",
    "end\n",
    "for i in 0..2\n",
    "é",
    "",
];

static TARGETS: LazyLock<[Target; 3]> = LazyLock::new(|| {
    let plain = "extends = 'aam-strict'\ncontroller = 'plain'";
    [Target::aam(), Target::from_built_in("hd").unwrap(), Target::from_toml(plain).unwrap()]
});

/// Generates one of `samples` with 1 to 3 bytes, tokens or lines replaced, duplicated or removed.
fn generate_mutants(samples: Vec<Vec<u8>>) -> impl Strategy<Value = Vec<u8>> {
    let mutation = (0..5, any::<(Index, Index, u8)>(), select(&REPLACEMENT_TOKENS[..]));
    // Favour single mutations, which more often leave the input valid.
    let mutations = prop_oneof![2 => prop::collection::vec(mutation.clone(), 1), 1 => prop::collection::vec(mutation, 2..4)];
    (select(samples), mutations).prop_map(|(mut bytes, mutations)| {
        for (kind, (destination, source, byte), word) in mutations {
            let is_delimiter =
                |next: &u8| if kind < 3 { !next.is_ascii_alphanumeric() } else { *next == b'\n' };
            let find_span = |offset: Index| {
                let offset = offset.index(bytes.len() + 1);
                let start = bytes[..offset].iter().rposition(is_delimiter).map_or(0, |end| end + 1);
                start
                    ..offset + bytes[offset..].iter().take_while(|next| !is_delimiter(next)).count()
            };
            let (span, new) = match kind {
                0 => (
                    find_span(destination).start..bytes.len().min(find_span(destination).start + 1),
                    vec![byte],
                ),
                1 => (find_span(destination), word.into()),
                2 | 3 => (find_span(destination), bytes[find_span(source)].to_vec()),
                _ => (find_span(destination), Vec::new()),
            };
            bytes.splice(span, new);
        }
        bytes
    })
}

fn build_sample_programs() -> Vec<Vec<u8>> {
    let sequencer_program = "let N = 2\nPARK\nENTER\nFENCE\nkernel via 1\ntop: for i in 0..N\n\
        MAC GRF_B[i], EVEN_BANK, SRF_M[i + 1]\nend\nFILL GRF_A[*], ODD_BANK relu\nJUMP top, 1\nNOP 1\nEXIT\nend\n\
        SET SRF, f16 (lane * N)\nMODE pim wide\nfor channel in 0..N step 1\nRD 0, 1, 0..8\nWR 1, 1, 3\nend\n\
        MODE\nLEAVE\nGET GRF_B[1] via 2, f16 0.5\n";
    let host_driven_program = "ENTER\nMODE pim\nfor i in 0..4\nMAD V[i], BANK, IMM_M, V9 at 0, 1, i with 2, (i)\n\
        WORD 0x2088 at 1, 1, i\nend\nSET V3, f16 inf\nMODE\nLEAVE\n";
    vec![sequencer_program.into(), host_driven_program.into()]
}

fn build_sample_frames() -> Vec<Vec<u8>> {
    let identity = Identity { design_hash: 1, target_hash: 2, rows: 3, credits: 8 };
    let reply = Reply {
        sequence: 1,
        stop: Some(StopReason::MemoryFull),
        commands: 9,
        reads: vec![Burst::ZERO],
    };
    let frames = [
        Frame::Hello { session: 7 },
        Frame::Poll { sequence: 1, session: 7 },
        Frame::Commands { sequence: 1, ops: vec![1, 2, 3] },
        Frame::Status(Status { accepted: 1, session: 7, executed: 0, identity }),
        Frame::Reply(reply),
    ];
    let content = |frame: Frame| {
        let mut wire = Vec::new();
        frame.encode(&mut wire);
        wire[1..wire.len() - 1 - link::CRC_BYTES].to_vec()
    };
    frames.map(content).into()
}

/// Runs `check_mutant` on each of `mutants`, and asserts that it returns `true` (accepted and
/// verified) for at least `min_accepted_percent` of them.
#[track_caller]
fn assert_mutants_checked(
    mutants: impl Strategy<Value = Vec<u8>>,
    min_accepted_percent: u32,
    check_mutant: impl Fn(&[u8]) -> Result<bool, TestCaseError>,
) {
    let (mut runner, accepted_count) = (TestRunner::new(create_seeded_config()), Cell::new(0));
    let result = runner.run(&mutants, |bytes| {
        accepted_count.set(accepted_count.get() + u32::from(check_mutant(&bytes)?));
        Ok(())
    });
    result.unwrap_or_else(|error| panic!("{error}"));
    let (accepted_count, case_count) = (accepted_count.get(), runner.config().cases);
    println!("accepted {accepted_count} of {case_count} mutants");
    assert!(
        100 * u64::from(accepted_count) >= u64::from(min_accepted_percent) * u64::from(case_count),
        "expected at least {min_accepted_percent}% accepted, found {accepted_count} of {case_count}"
    );
}

#[test]
fn mutated_assembly_round_trips_or_reports_error_line() {
    const MAX_STREAM_LINES: usize = 5000;
    assert_mutants_checked(generate_mutants(build_sample_programs()), 15, |bytes| {
        let (text, mut is_accepted) = (String::from_utf8_lossy(bytes), false);
        for target in &*TARGETS {
            let (mut stream, mut checker) = (Vec::new(), FileChecker::new(target, &[]));
            let result = assemble::<Option<AsmError>>(&text, target, |line| {
                checker.check_payload(0, line.channel, &Payload::Transaction(line.transaction));
                stream.push(line);
                (stream.len() < MAX_STREAM_LINES).ok_or(None)
            });
            prop_assert_eq!(checker.finish().line_count, stream.len() as u64);
            is_accepted |= result.is_ok() && !stream.is_empty();
            if let Err(Some(error)) = result {
                prop_assert!(error.line as usize <= text.lines().count());
            }
            prop_assert_eq!(
                assemble_lines(&disassemble_lines(&stream, target), target),
                Ok(stream)
            );
        }
        Ok(is_accepted)
    });
}

#[test]
fn mutated_trace_is_checked_or_reports_error_line() {
    let samples = [
        &build_sample_trace(),
        &build_sample_stream(),
        external::DRAMSIM3,
        external::RAMULATOR,
        &external::build_pim_library_trace(),
        "LD 64\nST 0x1000\n",
    ];
    assert_mutants_checked(generate_mutants(samples.map(Vec::from).into()), 25, |bytes| {
        let line_count = bytes.split(|&byte| byte == b'\n').count() as u64;
        let mut is_accepted = false;
        for target in &*TARGETS {
            match Reader::new(bytes).and_then(|mut reader| check_file(&mut reader, target, &[])) {
                Ok(report) => {
                    prop_assert!(report.line_count <= line_count);
                    is_accepted |= report.line_count > 0;
                }
                Err(error) => prop_assert!(error.line <= line_count),
            }
        }
        Ok(is_accepted)
    });
}

#[test]
fn mutated_native_text_round_trips_or_reports_error_position() {
    let samples = vec![build_sample_trace().into_bytes(), build_sample_stream().into_bytes()];
    let byte = prop_oneof![any::<u8>(), b'0'..=b'9'];
    let replacements = prop::collection::vec((any::<Index>(), byte), 1..3);
    let byte_mutants =
        (select(samples.clone()), replacements).prop_map(|(mut bytes, replacements)| {
            replacements.into_iter().for_each(|(index, byte)| *index.get_mut(&mut bytes) = byte);
            bytes
        });
    let check_mutant = |bytes: &[u8]| match read_records(bytes) {
        Ok(records) => {
            let written = write_records(&records);
            prop_assert_eq!(write_records(&read_records(written.as_bytes()).unwrap()), written);
            Ok(!records.is_empty())
        }
        Err(error) => {
            let line = bytes.split(|&byte| byte == b'\n').nth(error.line as usize - 1);
            prop_assert!(error.column <= line.unwrap().len() + 1);
            Ok(false)
        }
    };
    assert_mutants_checked(byte_mutants, 15, check_mutant);
    assert_mutants_checked(generate_mutants(samples), 25, check_mutant);
}

/// The CRC is computed after the mutation, so that the mutant reaches the frame parser.
#[test]
fn mutated_link_frame_round_trips_or_is_dropped() {
    let decode_frames = |wire: &[u8]| {
        let mut deframer = Deframer::default();
        Vec::from_iter(wire.iter().filter_map(|&byte| deframer.push_byte(byte)))
    };
    assert_mutants_checked(generate_mutants(build_sample_frames()), 25, |content| {
        let mut wire = vec![link::FLAG];
        for byte in content.iter().copied().chain(crc32fast::hash(content).to_le_bytes()) {
            match byte {
                link::FLAG | link::ESCAPE => wire.extend([link::ESCAPE, byte ^ link::ESCAPE_FLIP]),
                _ => wire.push(byte),
            }
        }
        wire.push(link::FLAG);
        let mut is_accepted = false;
        for frame in decode_frames(&wire) {
            // Only the version byte of such a frame is parsed.
            is_accepted |= !matches!(frame, Frame::OtherVersion(_));
            let mut reencoded = Vec::new();
            frame.encode(&mut reencoded);
            prop_assert_eq!(decode_frames(&reencoded), [frame]);
        }
        Ok(is_accepted)
    });
}
