//! tFAW, command buses and refresh modes, each tested one cycle early and at the first legal cycle.

use fimdram_arch::CommandKind::{Act, Pre, Rd, Ref};
use fimdram_arch::Target;
use fimdram_trace::check::{CheckReport, Rule, check_file};
use fimdram_trace::text::Reader;

use crate::builder::assert_single_violation;

/// Checks the `;`-separated `lines` on `aam`, with `keys` added to its `timing` table.
fn check_with_timing(keys: &str, lines: &str) -> CheckReport {
    let target = Target::from_toml(&format!("extends = 'aam'\n[timing]\n{keys}")).unwrap();
    let text = lines.replace(';', "\n");
    let mut reader = Reader::new(text.as_bytes()).unwrap();
    check_file(&mut reader, &target, &[Rule::UnwrittenRead, Rule::EndOutsideSb]).unwrap()
}

/// Asserts that `lines` is valid with `@` replaced by `cycle`, and violates only `rule` at `cycle -
/// 1`.
#[track_caller]
fn assert_first_legal_cycle(keys: &str, lines: &str, cycle: u64, rule: Rule, message: &str) {
    let check = |cycle: u64| check_with_timing(keys, &lines.replace('@', &cycle.to_string()));
    assert_eq!(check(cycle).violations, []);
    let actual = assert_single_violation(check(cycle - 1), rule).message;
    assert!(actual.contains(message), "{actual}");
}

const PER_BANK: &str = "per_bank_refresh = { same_bank = 160, other_bank = 8 }";

#[test]
fn enforces_tfaw() {
    let lines =
        "0 0 ACT 0 0 0 -; 4 0 ACT 1 0 0 -; 8 0 ACT 2 0 0 -; 12 0 ACT 3 0 0 -; @ 0 ACT 0 1 0 -";
    let (keys, rule) = ("four_activate_window = 30", Rule::FourActivateWindow);
    assert_first_legal_cycle(keys, lines, 30, rule, "span 29 cycles, but tFAW requires 30");
}

#[test]
fn enforces_trfc_between_refreshes() {
    let lines = "7799 0 REF - - - -; @ 0 REF - - - -";
    assert_first_legal_cycle("", lines, 8149, Rule::CommandDelay(Ref, Ref), "tRFC requires 350");
}

#[test]
fn split_buses_accept_one_command_each() {
    let (keys, lines) =
        ("command_bus = 'split'", "0 0 ACT 0 0 0 -; 14 0 RD 0 0 0 0; 14 0 ACT 1 0 0 -");
    assert_eq!(check_with_timing(keys, lines).violations, []);
    assert!(
        assert_single_violation(check_with_timing("", lines), Rule::OnePerCycle)
            .message
            .contains("command_bus")
    );
    let lines = "0 0 ACT 0 0 0 -; 40 0 ACT 1 0 0 -; @ 0 PRE 0 0 - -";
    assert_first_legal_cycle(keys, lines, 41, Rule::OnePerCycle, "in cycle 40 by line 2");
}

#[test]
fn measures_two_cycle_activate_from_last_cycle() {
    let keys = "command_cycles = { ACT = 2 }";
    let lines = "0 0 ACT 0 0 0 -; @ 0 RD 0 0 0 0";
    assert_first_legal_cycle(keys, lines, 15, Rule::CommandDelay(Act, Rd), "tRCDRD");
    let lines = "0 0 ACT 0 0 0 -; 50 0 PRE 0 0 - -; @ 0 ACT 0 0 0 -";
    assert_first_legal_cycle(keys, lines, 63, Rule::CommandDelay(Pre, Act), "tRP");
    let lines = "0 0 ACT 0 0 0 -; 40 0 ACT 1 0 0 -; @ 0 PRE 0 0 - -";
    assert_first_legal_cycle(keys, lines, 42, Rule::OnePerCycle, "in cycle 41 by line 2");
}

#[test]
fn detects_shared_bus_conflict_in_any_line_order() {
    let keys = "channels_per_bus = 2\ncommand_bus = 'split'\ncommand_cycles = { ACT = 2 }";
    for lines in [
        "10 2 ACT 0 0 0 -; @ 3 ACT 0 0 0 -; 50 2 PRE 0 0 - -",
        "10 2 ACT 0 0 0 -; 50 2 PRE 0 0 - -; @ 3 ACT 0 0 0 -",
        "@ 3 ACT 0 0 0 -; 10 2 ACT 0 0 0 -",
    ] {
        assert_first_legal_cycle(keys, lines, 12, Rule::SharedBus, "the row bus in cycle 11");
    }
    let lines = "0 1 ACT 0 0 0 -; 0 2 ACT 0 0 0 -; 15 1 RD 0 0 0 0; 15 0 ACT 0 0 0 -";
    assert_eq!(check_with_timing(keys, lines).violations, []);
}

#[test]
fn applies_refresh_stagger_per_channel() {
    let (keys, rule) = ("refresh_stagger = 1000", Rule::RefreshEarly);
    assert_first_legal_cycle(keys, "@ 0 REF - - - -", 1000, rule, "tREFI");
    assert_first_legal_cycle(keys, "2000 1 REF - - - -; @ 1 REF - - - -", 5900, rule, "tREFI");
    assert_first_legal_cycle(keys, "@ 3 REF - - - -", 100, rule, "tREFI");
    assert_single_violation(check_with_timing(keys, "4900 0 ACT 0 0 0 -"), Rule::RefreshLate);
}

#[test]
fn applies_refresh_slack() {
    let keys = "refresh_slack = 1";
    let lines = "0 0 REF - - - -; @ 0 REF - - - -";
    assert_first_legal_cycle(keys, lines, 3900, Rule::RefreshEarly, "due at cycle 7800");
    assert_eq!(check_with_timing(keys, "11699 0 ACT 0 0 0 -").violations, []);
    assert_single_violation(check_with_timing(keys, "11700 0 ACT 0 0 0 -"), Rule::RefreshLate);
    // An external trace has a slack of 8 tREFI, unless the target sets `refresh_slack`.
    assert_eq!(check_with_timing("", "38999 activate 0 0 0 0 0x0 0x0").violations, []);
    assert_single_violation(
        check_with_timing("", "39000 activate 0 0 0 0 0x0 0x0"),
        Rule::RefreshLate,
    );
    assert_single_violation(
        check_with_timing(keys, "11700 activate 0 0 0 0 0x0 0x0"),
        Rule::RefreshLate,
    );
}

#[test]
fn enforces_per_bank_refresh_constraints() {
    let cases = [
        (
            "244 0 REF 0 0 - -; @ 0 ACT 0 0 0 -",
            404,
            Rule::CommandDelay(Ref, Act),
            "tRFCpb requires 160",
        ),
        (
            "244 0 REF 0 0 - -; @ 0 ACT 1 0 0 -",
            252,
            Rule::CommandDelay(Ref, Act),
            "tRREFD requires 8",
        ),
        (
            "0 0 ACT 0 0 0 -; 240 0 PRE 0 0 - -; @ 0 REF 0 0 - -",
            254,
            Rule::CommandDelay(Pre, Ref),
            "tRP",
        ),
        ("250 0 ACT 0 1 0 -; @ 0 REF 0 0 - -", 256, Rule::CommandDelay(Act, Ref), "tRRD_L"),
        ("244 0 REF 0 0 - -; @ 0 REF 0 1 - -", 487, Rule::RefreshEarly, "due at cycle 487"),
    ];
    for (lines, cycle, rule, message) in cases {
        assert_first_legal_cycle(PER_BANK, lines, cycle, rule, message);
    }
    assert_single_violation(
        check_with_timing(PER_BANK, "0 0 ACT 0 0 0 -; 244 0 REF 0 0 - -"),
        Rule::BankState,
    );
    assert_single_violation(
        check_with_timing(PER_BANK, "244 0 REF 0 0 - -; 487 0 REF 0 0 - -"),
        Rule::RefreshOrder,
    );
}

#[test]
fn rejects_per_bank_refresh_in_ab_mode() {
    let three_banks = "0 0 ACT 0 0 6143 -; 10 0 ACT 0 1 6143 -; 20 0 ACT 2 0 6143 -";
    let lines = format!("{three_banks}; 244 0 REF 3 0 - -; @ 0 ACT 2 1 6143 -");
    assert_first_legal_cycle(PER_BANK, &lines, 404, Rule::BankRefreshOutsideSb, "tRFCpb");
    let lines = format!("{three_banks}; 30 0 ACT 2 1 6143 -; 244 0 REF 3 0 - -");
    assert_single_violation(check_with_timing(PER_BANK, &lines), Rule::BankRefreshOutsideSb);
}

#[test]
fn self_refresh_suspends_trefi_and_enforces_txs() {
    let entry = "100 self_refresh_enter 0 0 -1 -1 -0x1 -0x1";
    let exit = "90000 self_refresh_exit 0 0 -1 -1 -0x1 -0x1";
    let lines = format!("{entry}; {exit}; @ activate 0 0 0 0 0x0 0x0");
    assert_first_legal_cycle("", &lines, 90_350, Rule::SelfRefresh, "tXS requires 350");
    assert_first_legal_cycle("self_refresh_exit = 360", &lines, 90_360, Rule::SelfRefresh, "tXS");
    assert_single_violation(
        check_with_timing("", &format!("{entry}; 900 activate 0 0 0 0 0 0")),
        Rule::SelfRefresh,
    );
    assert_single_violation(
        check_with_timing("", &format!("0 activate 0 0 0 0 0 0; {entry}")),
        Rule::BankState,
    );
}

#[test]
fn reports_key_of_out_of_range_timing() {
    for (keys, key) in [
        ("clock_period_ns = 0", "clock_period_ns"),
        ("clock_period_ns = nan", "clock_period_ns"),
        ("channels_per_bus = 0", "channels_per_bus"),
        ("queue_depth = 0", "queue_depth"),
        ("command_cycles = { RD = 0 }", "command_cycles"),
        ("refresh_stagger = 3901", "refresh_stagger"),
        ("four_activate_window = 10001", "four_activate_window"),
        ("per_bank_refresh = { same_bank = 4, other_bank = 5 }", "per_bank_refresh.other_bank"),
        ("per_bank_refresh = { same_bank = 200, other_bank = 200 }", "refresh_interval"),
    ] {
        let error = Target::from_toml(&format!("extends = 'aam'\n[timing]\n{keys}")).unwrap_err();
        assert!(error.to_string().starts_with(&format!("`timing.{key}`")), "{error}");
    }
}
