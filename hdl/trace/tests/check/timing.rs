//! Timing constraints, cycle order, bank state and refresh.

use fimdram_arch::CommandKind::{self, Act, Pre, Rd, Ref, Wr};
use fimdram_arch::target::Scope;
use fimdram_arch::{
    Address, Bank, Burst, Channel, Column, Command, Cycle, Row, Target, TimedCommand,
};
use fimdram_trace::check::{Rule, TimingChecker};

use crate::builder::{assert_single_violation, check_trace};

const SCOPES: [Scope; 3] = [Scope::SameBank, Scope::SameGroup, Scope::OtherGroup];

fn build_command(kind: CommandKind, bank: Bank) -> Command {
    let address = Address { bank, row: Row(0), column: Column(0) };
    match kind {
        Act => Command::Activate(bank, address.row),
        Pre => Command::Precharge(bank),
        Rd => Command::Read(address),
        Wr => Command::Write(address, Burst::ZERO),
        Ref => Command::Refresh,
    }
}

/// Returns the rules violated by two commands that are `delay` cycles apart, after opening any rows
/// that they need.
fn check_command_pair(from: CommandKind, to: CommandKind, scope: Scope, delay: u32) -> Vec<Rule> {
    let target = Target::aam();
    let (first, second) = (Bank(5), Bank([5, 6, 9][scope as usize]));
    let start = target.timing.refresh_interval;
    let needs_row = |kind| matches!(kind, Pre | Rd | Wr);
    let commands = [
        (needs_row(from), 100, Act, first),
        (needs_row(to) && first != second, 200, Act, second),
        (true, start, from, first),
        (
            (from, to, scope) == (Act, Act, Scope::SameBank),
            start + target.timing.get_min_delay(Act, Pre, scope),
            Pre,
            first,
        ),
        (true, start + delay, to, second),
    ];
    let mut checker = TimingChecker::new(&target, Channel(0));
    for (line, (_, cycle, kind, bank)) in
        (1..).zip(commands.into_iter().filter(|command_spec| command_spec.0))
    {
        let timed = TimedCommand { cycle: Cycle(cycle.into()), command: build_command(kind, bank) };
        checker.check_command(line, &timed);
    }
    checker.take_violations().iter().map(|violation| violation.rule).collect()
}

#[test]
fn aam_has_reference_timing_constraints() {
    let table = [
        (Act, Rd, [14, 0, 0]),
        (Act, Wr, [10, 0, 0]),
        (Act, Pre, [33, 0, 0]),
        (Act, Act, [47, 6, 4]),
        (Pre, Act, [14, 0, 0]),
        (Rd, Rd, [4, 4, 2]),
        (Wr, Wr, [4, 4, 2]),
        (Rd, Wr, [15, 15, 15]),
        (Wr, Rd, [19, 19, 19]),
        (Rd, Pre, [3, 0, 0]),
        (Wr, Pre, [26, 0, 0]),
        (Pre, Ref, [14, 14, 14]),
        (Ref, Act, [350, 350, 350]),
    ];
    let timing = Target::aam().timing;
    assert_eq!((timing.gaps.len(), timing.refresh_interval), (table.len(), 3900));
    for (from, to, delays) in table {
        assert_eq!(
            SCOPES.map(|scope| timing.get_min_delay(from, to, scope)),
            delays,
            "{from} to {to}"
        );
    }
}

#[test]
fn enforces_exact_minimum_delays() {
    let timing = Target::aam().timing;
    for (constraint, scope) in
        timing.gaps.iter().flat_map(|constraint| SCOPES.map(|scope| (constraint, scope)))
    {
        let (from, to) = (constraint.from, constraint.to);
        let min_delay = timing.get_min_delay(from, to, scope);
        let case = format!("{from} to {to}, {scope:?}");
        assert_eq!(check_command_pair(from, to, scope, min_delay.max(1)), [], "{case}");
        if min_delay > 0 {
            let mut expected = vec![Rule::CommandDelay(from, to)];
            if (from, to, scope) == (Act, Act, Scope::SameBank) {
                // tRC is tRAS + tRP, so the ACT also violates tRP.
                expected.push(Rule::CommandDelay(Pre, Act));
            }
            assert_eq!(check_command_pair(from, to, scope, min_delay - 1), expected, "{case}");
        }
    }
}

#[test]
fn measures_delay_across_intervening_commands() {
    let report = check_trace("0 ACT 0 0 0 -; 4 ACT 1 0 0 -; 13 WR 0 0 0 0; 14 WR 1 0 0 0");
    assert_single_violation(report, Rule::CommandDelay(Wr, Wr));
    let report = check_trace("0 ACT 0 0 0 -; 4 ACT 1 0 0 -; 14 WR 1 0 0 0; 32 PRE 0 0 - -");
    assert_eq!(
        assert_single_violation(report, Rule::CommandDelay(Act, Pre)).to_string(),
        "line 4: act-to-pre: PRE follows the ACT on line 1 after 32 cycles, but tRAS requires \
         33 in one bank (channel 0, SB mode)"
    );
}

#[test]
fn requires_increasing_cycles() {
    let with_pre_at =
        |cycle| check_trace(&format!("0 ACT 0 0 0 -; 50 ACT 1 0 0 -; {cycle} PRE 0 0 - -"));
    assert!(with_pre_at(51).is_valid());
    assert_single_violation(with_pre_at(50), Rule::OnePerCycle);
    assert_single_violation(with_pre_at(49), Rule::CycleOrder);
    // One incorrect cycle does not cause further violations.
    let report = check_trace("0 ACT 0 0 0 -; 900 WR 0 0 0 0; 20 WR 0 0 0 1; 24 WR 0 0 0 2");
    assert_eq!(assert_single_violation(report, Rule::CycleOrder).line, 3);
}

#[test]
fn enforces_bank_state() {
    let cases = [
        ("0 ACT 0 0 0 -; 100 ACT 0 0 1 -", "ACT of bank 0, in which row 0 is still open"),
        ("0 PRE 1 1 - -", "PRE of bank 5, which is closed"),
        ("0 WR 0 0 0 0; 9 WR 0 0 0 1", "WR of bank 0 row 0 column 0, but the bank is closed"),
        (
            "0 ACT 0 0 1 -; 20 RD 0 0 4096 0; 30 RD 0 0 4096 1; 50 WR 0 0 1 0",
            "RD of bank 0 row 4096 column 0, but row 1 is open",
        ),
        ("0 ACT 0 0 0 -; 9 ACT 0 3 0 -; 3900 REF - - - -", "REF with banks 0, 3 open"),
    ];
    for (trace, message) in cases {
        assert_eq!(assert_single_violation(check_trace(trace), Rule::BankState).message, message);
    }
    let valid_trace =
        "0 ACT 0 0 0 -; 20 WR 0 0 0 0; 50 PRE 0 0 - -; 3900 REF - - - -; 4250 ACT 0 0 1 -";
    assert!(check_trace(valid_trace).is_valid());
}

#[test]
fn enforces_trefi() {
    let refreshes = |cycles: &[u32]| {
        let commands: Vec<_> = cycles.iter().map(|cycle| format!("{cycle} REF - - - -")).collect();
        check_trace(&commands.join(";"))
    };
    assert!(refreshes(&[3900, 11699, 12049]).is_valid());
    assert!(refreshes(&[7450, 7800]).is_valid());
    assert_eq!(
        assert_single_violation(refreshes(&[3899, 7800, 11700]), Rule::RefreshEarly).line,
        1
    );
    assert_eq!(
        assert_single_violation(refreshes(&[3900, 7450, 7800, 11700]), Rule::RefreshEarly).line,
        2
    );
    assert_eq!(assert_single_violation(refreshes(&[7800, 8200, 11700]), Rule::RefreshLate).line, 1);
    assert_eq!(
        assert_single_violation(refreshes(&[3900, 39000, 42900]), Rule::RefreshLate).line,
        2
    );

    assert!(check_trace("7799 ACT 0 0 0 -").is_valid());
    let late = assert_single_violation(
        check_trace("7800 ACT 0 0 0 -; 7900 PRE 0 0 - -"),
        Rule::RefreshLate,
    );
    assert_eq!(
        late.message,
        "the refresh due at cycle 3900 was not issued before cycle 7800 (tREFI is 3900)"
    );
}
