//! Compares the plain controller with command traces of Samsung's PIMSimulator.

use std::fs;
use std::path::Path;

use fimdram_arch::{Burst, Command, CommandKind, Target, TimedCommand};
use fimdram_trace::text::{Payload, Reader};

use crate::{is_access, schedule_stream};

fn read_payloads(path: &Path, target: &Target) -> Vec<Payload> {
    // The recordings omit the data of most WRs.
    let complete_line = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
        [_, _, "WR", _, _, _, _] => format!("{line} {}\n", "00".repeat(Burst::BYTES)),
        _ => format!("{line}\n"),
    };
    let text: String = fs::read_to_string(path).unwrap().lines().map(complete_line).collect();
    let mut reader = Reader::new(text.as_bytes()).unwrap();
    let records = std::iter::from_fn(|| reader.next_record(&target.geometry).unwrap());
    records.map(|record| record.payload).collect()
}

/// Calls `compare` with the name, the scheduled commands and the recorded commands of each
/// recording.
fn compare_recordings(target: &Target, compare: impl Fn(&str, &[TimedCommand], &[TimedCommand])) {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/controller");
    let mut paths: Vec<_> =
        fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "stream"));
    paths.sort();
    assert!(paths.len() >= 13, "{paths:?}");
    for path in paths {
        let stream: Vec<_> =
            read_payloads(&path, target).into_iter().flat_map(Payload::to_transactions).collect();
        let recorded = read_payloads(&path.with_extension("trace"), target).into_iter();
        let recorded = recorded.map(|item| match item {
            Payload::Command(timed) => timed,
            Payload::Transaction(_) => panic!("{path:?}: expected a trace, found a stream"),
        });
        let name = path.file_stem().unwrap().to_str().unwrap();
        let erase_data = |mut timed: TimedCommand| {
            if let Command::Write(_, data) = &mut timed.command {
                *data = Burst::ZERO;
            }
            timed
        };
        let actual: Vec<_> = schedule_stream(target, &stream).into_iter().map(erase_data).collect();
        compare(name, &actual, &recorded.map(erase_data).collect::<Vec<_>>());
    }
}

fn create_reference_target() -> Target {
    Target::from_built_in("hbm-pim").unwrap()
}

/// `--nocapture` prints the table in `docs/device.md`.
#[test]
#[ignore = "needs ../shared/controller"]
fn matches_recorded_order_and_end_cycle_within_2_percent() {
    compare_recordings(&create_reference_target(), |name, actual, expected| {
        let [actual_end, expected_end] = [actual, expected]
            .map(|commands| commands.iter().rfind(|timed| is_access(timed)).unwrap().cycle.0);
        let is_recorded = |timed: &&TimedCommand| {
            let position = expected.binary_search_by_key(&timed.cycle, |entry| entry.cycle);
            position.is_ok_and(|position| expected[position] == **timed)
        };
        let error = 100.0 * (actual_end as f64 / expected_end as f64 - 1.0);
        let (equal_count, count) = (actual.iter().filter(is_recorded).count(), expected.len());
        println!(
            "| `{name}` | {expected_end} | {actual_end} | {error:+.2}% | {equal_count} of {count} |"
        );
        assert!(error.abs() <= 2.0, "{name}");
        let mut pairs = actual.iter().zip(expected);
        assert!(pairs.all(|(actual, expected)| actual.command == expected.command), "{name}");
    });
}

/// The reference does not wait for tRP before a REF. That is the only difference.
#[test]
#[ignore = "needs ../shared/controller"]
fn matches_recorded_cycles_without_trp_before_refresh() {
    let mut target = create_reference_target();
    target.timing.gaps.retain(|constraint| {
        (constraint.from, constraint.to) != (CommandKind::Pre, CommandKind::Ref)
    });
    compare_recordings(&target, |name, actual, expected| {
        let difference = actual.iter().zip(expected).find(|(actual, expected)| actual != expected);
        assert_eq!(difference, None, "{name}");
        // A recording may end before the last idle banks are closed.
        assert!(actual.len() >= expected.len(), "{name}");
        assert!(!actual[expected.len()..].iter().any(is_access), "{name}");
    });
}
