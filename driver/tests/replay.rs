//! Replays of traces and streams on the model.

use std::assert_matches;

use fimdram_arch::{Burst, Channel, Cycle, Target};
use fimdram_driver::{DriverError, Mismatch, ModelDevice, ReplayReport, replay};
use fimdram_trace::text::Reader;

/// Replays `text`, in which `AA` and `BB` abbreviate bursts. Returns the report and the output
/// trace.
fn replay_text(text: &str) -> Result<(ReplayReport, String), DriverError> {
    let (a, b) = ("aa".repeat(Burst::BYTES), "bb".repeat(Burst::BYTES));
    let text = text.replace("AA", &a).replace("BB", &b);
    let (target, mut trace) = (Target::aam(), Vec::new());
    let mut reader = Reader::new(text.as_bytes())?;
    let report = replay(&mut reader, &target, &mut ModelDevice::new(&target), Some(&mut trace))?;
    let trace = String::from_utf8(trace).unwrap().replace(&a, "AA").replace(&b, "BB");
    Ok((report, trace.strip_prefix("# target: aam\n# channels: 64\n").unwrap().to_owned()))
}

const TRACE: &str = "\
0 5 ACT 0 0 7 -
4 5 ACT 1 0 7 -
10 5 WR 0 0 7 3 AA
14 5 WR 1 0 7 3 BB
33 5 RD 0 0 7 3 AA
35 5 RD 1 0 7 3 BB
";

#[test]
fn converts_stream_to_trace_in_cycle_order_with_read_data() {
    let stream = "5 WR 0 0 7 3 AA\n5 WR 1 0 7 3 BB\n5 FENCE\n5 RD 0 0 7 3\n5 RD 1 0 7 3 BB\n";
    let (report, trace) = replay_text(stream).unwrap();
    let expected = ReplayReport {
        line_count: 5,
        channel_count: 1,
        cycles: Cycle(58),
        reads_compared: 1,
        events: report.events,
        breakdown: report.breakdown,
        ..ReplayReport::default()
    };
    assert_eq!((report.events.act, report.events.bursts_returned), (2, 2));
    assert_eq!(report.breakdown.map(|breakdown| breakdown.sum_cycles()), Some(58));
    assert_eq!((report, &trace[..]), (expected, TRACE));
}

#[test]
fn preserves_trace_cycles() {
    let delayed_trace = format!("{TRACE}900 5 WR 1 0 7 3 AA\n990 5 PRE 1 0 - -\n");
    let (report, trace) = replay_text(&delayed_trace).unwrap();
    assert_eq!((report.cycles, report.reads_compared, trace), (Cycle(910), 2, delayed_trace));
}

#[test]
fn counts_cycles_until_return_to_sb_mode() {
    let stream = "0 WR 0 0 6143 31\n0 WR 0 1 6143 31\n0 WR 2 0 6143 31\n0 WR 2 1 6143 31\n\
                  0 WR 0 0 8191 31\n0 WR 0 1 8191 31\n";
    let (report, trace) = replay_text(stream).unwrap();
    assert!(trace.ends_with(&format!("\n{} 0 PRE 0 1 - -\n", report.cycles)), "{trace}");
    assert_eq!(replay_text(&trace).unwrap().0.cycles, report.cycles);
}

#[test]
fn reports_different_and_missing_data_as_mismatches() {
    let stream = "1 RD 0 0 4096 0 AA\n0 WR 0 0 0 0 AA\n0 RD 0 0 4096 0\n0 RD 0 0 0 0 BB\n";
    let (report, _) = replay_text(stream).unwrap();
    let (a, b) = (Burst([0xAAAA; 16]), Burst([0xBBBB; 16]));
    let expected = [
        Mismatch { line: 1, channel: Channel(1), expected: a, actual: None },
        Mismatch { line: 4, channel: Channel(0), expected: b, actual: Some(a) },
    ];
    assert_eq!((report.mismatch_count, &report.first_mismatches[..]), (2, &expected[..]));
}

#[test]
fn counts_all_mismatches_and_keeps_first_by_line() {
    let (report, _) = replay_text(&"2 RD 0 0 0 0 AA\n1 RD 0 0 0 0 AA\n".repeat(9000)).unwrap();
    assert_eq!(
        (report.reads_compared, report.mismatch_count, report.channel_count),
        (18_000, 18_000, 2)
    );
    assert!(report.first_mismatches.iter().map(|mismatch| mismatch.line).eq(1..=10));
}

#[test]
fn reports_line_of_illegal_command_in_later_block() {
    let pairs = "0 1 ACT 0 0 0 -\n0 0 ACT 0 0 0 -\n0 0 PRE 0 0 - -\n0 1 PRE 0 0 - -\n".repeat(5000);
    let error = replay_text(&format!("{pairs}# comment\n0 1 RD 0 0 0 0\n")).unwrap_err();
    assert_eq!(
        error.to_string(),
        "line 20002: channel 1 rejected the command: the bank is closed, but PRE, RD and WR require an open bank"
    );
}

#[test]
fn rejects_invalid_line_and_accepts_empty_file() {
    assert_matches!(replay_text("0 FENCE\n64 FENCE\n"), Err(DriverError::Text(error)) if error.line == 2);
    assert_eq!(replay_text("# nothing\n").unwrap().0, ReplayReport::default());
}
