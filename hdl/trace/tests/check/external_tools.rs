//! Checks DRAMsim3 and Ramulator output against the example targets and against the target
//! descriptions supplied with the files.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use fimdram_arch::CommandKind::Ref;
use fimdram_arch::{Command, Target, Transaction};
use fimdram_trace::check::{Rule, check_file};
use fimdram_trace::text::{Dialect, DramCommand, ExternalTraceWriter, Payload, Reader};

fn read_file(path_in_repository: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path_in_repository);
    fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path:?}: {error}"))
}

fn read_shared(name: &str) -> String {
    read_file(&format!("../shared/other-tools/{name}"))
}

/// Loads the example target `name`, with `keys` appended to its last table, which is `timing`.
fn load_example(name: &str, keys: &str) -> Target {
    Target::from_toml(&(read_file(&format!("examples/targets/{name}.toml")) + keys)).unwrap()
}

fn count_violations(name: &str, target: &Target, allowed: &[Rule]) -> Vec<(Rule, u64)> {
    let text = read_shared(name);
    let report = check_file(&mut Reader::new(text.as_bytes()).unwrap(), target, allowed).unwrap();
    assert!(report.line_count + 1 >= text.lines().count() as u64, "{name}");
    report.violated.iter().collect()
}

#[test]
#[ignore = "needs ../shared/other-tools"]
fn example_targets_produce_expected_violations() {
    // Ramulator 2.1.0 has a shorter tRFC and tRTW.
    let mut older_hbm2 = load_example("hbm2", "");
    for constraint in &mut older_hbm2.timing.gaps {
        let cycles = match (constraint.from.name(), constraint.to.name()) {
            ("REF", "ACT") => 160,
            ("RD", "WR") => 13,
            _ => continue,
        };
        (constraint.same_bank, constraint.same_group, constraint.other_group) =
            (cycles, cycles, cycles);
    }
    let dramsim3 = load_example("hbm2-dramsim3", "");
    let legal_files = [
        ("dramsim3/example.trace", &dramsim3),
        ("dramsim3/random.trace", &dramsim3),
        ("dramsim3/close.trace", &dramsim3),
        ("dramsim3/bank.trace", &dramsim3),
        ("dramsim3/sref.trace", &dramsim3),
        ("ramulator/main-hbm2.csv", &load_example("hbm2", "")),
        ("ramulator/main-hbm2.csv", &load_example("hbm2", "refresh_slack = 0")),
        ("ramulator/main-hbm2-scattered-refresh.csv", &load_example("hbm2", "")),
        (
            "ramulator/main-hbm2-scattered-refresh.csv",
            &load_example("hbm2", "refresh_slack = 0\nrefresh_stagger = 1000"),
        ),
        ("ramulator/main-hbm3.csv", &load_example("hbm3", "")),
        ("ramulator/v2.1.0-hbm3-head.csv", &load_example("hbm3", "")),
        ("ramulator/main-gddr6-head.csv", &load_example("gddr6", "")),
        ("ramulator/v2.1.0-hbm2.csv", &older_hbm2),
        ("ramulator/v2.1.0-hbm2-auto-precharge.csv", &older_hbm2),
    ];
    for (name, target) in legal_files {
        assert_eq!(count_violations(name, target, &[]), [], "{name}");
    }
    let violations = count_violations("dramsim3/nofaw.trace", &dramsim3, &[]);
    assert_eq!(violations, [(Rule::FourActivateWindow, 636)]);
    let violations = count_violations("ramulator/back-to-back-refresh.trace", &Target::aam(), &[]);
    assert_eq!(violations, [(Rule::CommandDelay(Ref, Ref), 1)]);
}

/// These descriptions have no key for the command buses.
#[test]
#[ignore = "needs ../shared/other-tools"]
fn accepts_legal_files_on_supplied_targets() {
    let cases: [(&str, &[&str]); 4] = [
        ("dramsim3/dramsim3-hbm2", &["example", "random", "close", "bank", "sref"]),
        ("ramulator/main-hbm2", &["main-hbm2", "main-hbm2-scattered-refresh"]),
        ("ramulator/v2.1.0-hbm2", &["v2.1.0-hbm2", "v2.1.0-hbm2-auto-precharge"]),
        ("ramulator/v2.0a-hbm2", &["v2.0a-hbm2"]),
    ];
    for ((description, stems), extension) in cases.into_iter().zip(["trace", "csv", "csv", "log"]) {
        let target = Target::from_toml(&read_shared(&format!("{description}.toml"))).unwrap();
        for stem in stems {
            let name = format!("{}/{stem}.{extension}", description.split('/').next().unwrap());
            assert_eq!(count_violations(&name, &target, &[Rule::OnePerCycle]), [], "{name}");
        }
    }
}

#[test]
#[ignore = "needs ../shared/other-tools"]
fn request_addresses_match_ramulator_commands() {
    let geometry = load_example("hbm2", "").with_channels(2).unwrap().geometry;
    let (requests, commands) =
        (read_shared("ramulator/random.requests"), read_shared("ramulator/main-hbm2.csv"));
    let (mut requested, mut rewritten) = (HashSet::new(), Vec::new());
    let mut reader = Reader::new(requests.as_bytes()).unwrap();
    let mut writer =
        ExternalTraceWriter::new(Dialect::RamulatorRequests, &geometry, &mut rewritten).unwrap();
    while let Some(record) = reader.next_record(&geometry).unwrap() {
        writer.write_payload(record.channel, &record.payload).unwrap();
        requested.insert(match record.payload {
            Payload::Transaction(Transaction::Read(address)) => (record.channel, address, false),
            Payload::Transaction(Transaction::Write(address, _)) => (record.channel, address, true),
            other => panic!("{other:?}"),
        });
    }
    assert_eq!(String::from_utf8(rewritten).unwrap(), requests);

    let (mut reader, mut access_count) = (Reader::new(commands.as_bytes()).unwrap(), 0);
    while let Some(record) = reader.next_dram_record(&geometry).unwrap() {
        let access = match record.command {
            DramCommand::Plain(Command::Read(address)) => (record.channel, address, false),
            DramCommand::Plain(Command::Write(address, _)) => (record.channel, address, true),
            _ => continue,
        };
        assert!(requested.contains(&access), "line {}", record.line);
        access_count += 1;
    }
    assert_eq!(access_count, 2742);
}
