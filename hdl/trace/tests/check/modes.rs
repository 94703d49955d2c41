//! Mode transition rules, in streams and traces.

use fimdram_arch::Mode;
use fimdram_trace::check::Rule;

use crate::builder::*;

const ENTRY_ACTS: &str =
    "100 ACT 0 0 6143 -; 110 ACT 0 1 6143 -; 120 ACT 2 0 6143 -; 130 ACT 2 1 6143 -";
const ENTRY_PRES: &str = "200 PRE 0 0 - -; 201 PRE 0 1 - -; 202 PRE 2 0 - -; 203 PRE 2 1 - -";
const EXIT: &str = "500 ACT 0 0 8191 -; 510 ACT 0 1 8191 -; 550 PRE 0 0 - -; 551 PRE 0 1 - -";

#[test]
fn ahead_controller_needs_no_parking() {
    StreamBuilder::in_ab_mode()
        .exit_ab_mode()
        .add_fence()
        .read_columns(7, 1, 0..32)
        .add_fence()
        .enter_ab_mode()
        .return_to_sb_mode()
        .assert_valid();
}

#[test]
fn rejects_open_data_row_at_entry() {
    let with_open =
        |row| check_trace(&format!("0 ACT 3 0 {row} -;{ENTRY_ACTS};{ENTRY_PRES};{EXIT}"));
    assert!(with_open(0x1000).is_valid());
    let violation = assert_single_violation(with_open(0x2000), Rule::OpenRowAtEntry);
    assert_eq!(violation.line, 5);
    assert_eq!(violation.message, "AB mode is entered with a data row open in bank 12");
}

#[test]
fn rejects_non_unit_0_bank_outside_sb() {
    StreamBuilder::in_ab_mode()
        .write_columns(1, REGISTER_ROW, [SRF])
        .return_to_sb_mode()
        .assert_valid();
    StreamBuilder::in_ab_mode()
        .write_columns(2, REGISTER_ROW, [SRF])
        .return_to_sb_mode()
        .assert_violates(Rule::BankOutsideSb);

    let trailing_write = format!("{ENTRY_ACTS}; 140 WR 2 1 6143 31; {ENTRY_PRES}; {EXIT}");
    assert!(check_trace(&trailing_write).is_valid());
    let later = format!("{ENTRY_ACTS};{ENTRY_PRES}; 300 ACT 2 1 0 -; 320 WR 2 1 0 0; {EXIT}");
    assert_eq!(assert_single_violation(check_trace(&later), Rule::BankOutsideSb).line, 9);
}

#[test]
fn rejects_register_write_in_sb() {
    StreamBuilder::default().read_columns(4, REGISTER_ROW, GRF_B..GRF_B + 8).assert_valid();
    let no_entry = StreamBuilder::default()
        .write_kernel(&[build_fill()])
        .write_mode_word(PIM)
        .add_fence()
        .read_columns(0, 0, 0..8)
        .return_to_sb_mode();
    let violation = no_entry.assert_violates(Rule::RegisterWriteInSb);
    assert_eq!((violation.line, violation.mode, violation.pc), (1, Some(Mode::SingleBank), None));
}

#[test]
fn rejects_partial_mode_transition() {
    let partial = StreamBuilder::default()
        .write_columns(0, ENTRY_ROW, [31])
        .write_columns(9, ENTRY_ROW, [31])
        .add_fence();
    partial
        .clone()
        .write_columns(8, ENTRY_ROW, [31])
        .add_fence()
        .write_columns(1, ENTRY_ROW, [31])
        .return_to_sb_mode()
        .assert_valid();
    let message = "the entry to AB mode reached banks 0, 9 but not banks 1, 8";
    assert_eq!(partial.assert_violates(Rule::PartialModeChange).message, message);
    let with_valid_launch = partial
        .write_mode_word(AB)
        .return_to_sb_mode()
        .add_fence()
        .enter_ab_mode()
        .return_to_sb_mode();
    assert_eq!(with_valid_launch.assert_violates(Rule::PartialModeChange).message, message);

    let partial = StreamBuilder::in_ab_mode().write_columns(1, EXIT_ROW, [31]).add_fence();
    partial.assert_violates(Rule::PartialModeChange);
    partial
        .read_columns(0, 0, 0..32)
        .read_columns(5, 0, 0..32)
        .assert_violates(Rule::PartialModeChange);

    assert_single_violation(check_trace("0 ACT 0 0 6143 -"), Rule::PartialModeChange);
    let partial = format!("{ENTRY_ACTS}; {ENTRY_PRES}; 500 ACT 0 0 8191 -; 550 PRE 0 0 - -");
    assert_single_violation(check_trace(&partial), Rule::PartialModeChange);
}

#[test]
fn rejects_transition_to_current_mode() {
    StreamBuilder::default().exit_ab_mode().assert_violates(Rule::StrayModeChange);
    StreamBuilder::in_ab_mode()
        .enter_ab_mode()
        .return_to_sb_mode()
        .assert_violates(Rule::StrayModeChange);
}

#[test]
fn accepts_repeated_transition_accesses() {
    StreamBuilder::in_ab_mode()
        .exit_ab_mode()
        .read_columns(0, EXIT_ROW, [31])
        .read_columns(1, EXIT_ROW, [31])
        .assert_valid();
    StreamBuilder::in_ab_mode()
        .write_columns(0, EXIT_ROW, [31])
        .read_columns(0, EXIT_ROW, [31])
        .write_columns(1, EXIT_ROW, [31])
        .assert_valid();
    StreamBuilder::in_ab_mode()
        .exit_ab_mode()
        .add_fence()
        .read_columns(0, EXIT_ROW, [31])
        .assert_violates(Rule::StrayModeChange);

    StreamBuilder::in_ab_mode()
        .write_columns(0, ENTRY_ROW, [31])
        .write_columns(1, ENTRY_ROW, [31])
        .return_to_sb_mode()
        .assert_valid();
    StreamBuilder::in_ab_mode()
        .write_mode_word(AB)
        .add_fence()
        .write_columns(0, ENTRY_ROW, [31])
        .return_to_sb_mode()
        .assert_violates(Rule::StrayModeChange);
}

#[test]
fn rejects_exit_in_pim_mode() {
    let ended = StreamBuilder::in_pim_mode(PIM, &[build_mov(0)]).read_columns(0, 0, [0]);
    ended.clone().return_to_sb_mode().assert_valid();
    let violation = ended.add_fence().exit_ab_mode().assert_violates(Rule::ExitInPim);
    assert_eq!((violation.mode, violation.pc), (Some(Mode::Pim), Some(1)));

    let pim_on = format!("01{}", "00".repeat(31));
    let commands = format!(
        "{ENTRY_ACTS}; {ENTRY_PRES}; 300 ACT 0 0 16383 -; 320 WR 0 0 16383 0 {pim_on} #; \
         400 PRE 0 0 - -; {EXIT}"
    );
    assert_single_violation(check_trace(&commands), Rule::ExitInPim);
}

#[test]
fn rejects_end_outside_sb() {
    StreamBuilder::in_ab_mode().assert_violates(Rule::EndOutsideSb);
    StreamBuilder::in_pim_mode(PIM, &[build_fill()]).assert_violates(Rule::EndOutsideSb);
    assert_single_violation(check_trace(ENTRY_ACTS), Rule::EndOutsideSb);
}

#[test]
fn clears_suppression_after_mode_transition() {
    let stream = StreamBuilder::in_ab_mode()
        .read_columns(3, 5, 0..8)
        .return_to_sb_mode()
        .add_fence()
        .read_columns(0, 9, [0]);
    assert_eq!(
        list_violated_rules(&stream.check_stream()),
        [Rule::BankOutsideSb, Rule::UnwrittenRead]
    );
}
