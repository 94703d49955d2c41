//! Mode transitions, and the effect of an RD or WR in each mode.

use fimdram_arch::isa::Instruction;
use fimdram_arch::isa::OperandKind::{EvenBank, GrfA};
use fimdram_arch::isa::Operation::Mov;
use fimdram_arch::{Bank, Burst, Command, Mode, ModeWord, Row};

use crate::host::*;

/// Creates a host in AB mode, with the test pattern in row 0.
fn create_ab_mode_host() -> TestHost {
    let mut host = TestHost::new();
    host.fill_row(0);
    host.enter_ab_mode();
    host
}

/// Like `create_ab_mode_host`, then writes the mode word `word`. The microkernel moves one
/// even-bank burst to GRF_A[7].
fn create_programmed_host(word: ModeWord) -> TestHost {
    let mut host = create_ab_mode_host();
    host.write_crf(&[create_instruction(Mov, &[(GrfA, 7), (EvenBank, 0)]), Instruction::Exit]);
    host.set_mode(word);
    host
}

#[test]
fn sb_mode_stores_data_and_allocates_only_written_rows() {
    let mut host = TestHost::new();
    let addresses = [(0, 0, 0), (15, 0, 31), (6, 0x0FFF, 3), (6, 0x2FFF, 3), (4, 0x2FFF, 3)];
    let list_writes = || (1u8..).map(|number| splat(number.into())).zip(addresses);
    list_writes().for_each(|(data, (bank, row, column))| host.write_burst(bank, row, column, data));
    for (data, (bank, row, column)) in list_writes() {
        assert_eq!(host.read_burst(bank, row, column), Some(data));
    }
    assert_eq!(host.read_burst(3, 77, 0), Some(Burst::ZERO));
    assert_eq!(host.model.get_allocated_bytes(), 4 * 8 * 1024);
}

#[test]
fn distinct_rows_do_not_alias() {
    let mut host = TestHost::new();
    let data = |row| Burst([row; 16]);
    (0..500).for_each(|row| host.write_burst(row as u8 % 16, row, 31, data(row)));
    (0..500).for_each(|row| assert_eq!(host.read_burst(row as u8 % 16, row, 31), Some(data(row))));
}

#[test]
fn sb_mode_ignores_reserved_row_accesses_except_grf_reads() {
    let mut host = TestHost::new();
    for (row, column) in
        [(PARK_ROW, 8), (0x3FFE, 8), (REGISTER_ROW, 0), (REGISTER_ROW, 1), (REGISTER_ROW, 16)]
    {
        host.write_burst(0, row, column, PIM.encode());
        assert_eq!(host.read_burst(0, row, column), None);
    }
    host.write_register(GRF_A, splat(1.0));
    assert_eq!(host.read_grf(0, GRF_A), Burst::ZERO);
    assert_eq!((host.get_mode(), host.model.get_allocated_bytes()), (Mode::SingleBank, 0));
}

#[test]
fn ab_mode_entry_requires_act_in_all_entry_banks() {
    let mut host = TestHost::new();
    for _ in 0..2 {
        for bank in [9, 2, 0, 0, 8] {
            host.read_burst(bank, ENTRY_ROW, 0);
        }
        assert_eq!(host.get_mode(), Mode::SingleBank);
        host.issue_command(Command::Activate(Bank(1), Row(ENTRY_ROW))).unwrap();
        assert_eq!(host.get_mode(), Mode::AllBank);
        host.issue_command(Command::Precharge(Bank(1))).unwrap();
        host.exit_to_sb_mode();
    }
}

#[test]
fn ab_mode_exit_requires_pre_in_both_exit_banks() {
    let mut host = create_programmed_host(PIM);
    host.read_burst(0, EXIT_ROW, 0);
    host.read_burst(1, EXIT_ROW, 0);
    assert_eq!(host.get_mode(), Mode::Pim);
    host.set_mode(AB);
    host.read_burst(1, EXIT_ROW, 0);
    host.issue_command(Command::Activate(Bank(0), Row(EXIT_ROW))).unwrap();
    assert_eq!(host.get_mode(), Mode::AllBank);
    host.issue_command(Command::Precharge(Bank(0))).unwrap();
    assert_eq!(host.get_mode(), Mode::SingleBank);
    host.enter_ab_mode();
    host.read_burst(0, EXIT_ROW, 0);
    assert_eq!(host.get_mode(), Mode::AllBank);
}

#[test]
fn broadcasts_register_write_from_either_bank() {
    let mut host = create_ab_mode_host();
    host.write_burst(1, REGISTER_ROW, GRF_A + 2, splat(1.0));
    host.write_burst(0, REGISTER_ROW, GRF_B + 5, splat(2.0));
    for ignored in [2, 3, 16, 23] {
        host.write_register(ignored, splat(3.0));
    }
    host.send_triggers(0, REGISTER_ROW, 0..32);
    host.exit_to_sb_mode();
    for column in (GRF_A..GRF_A + 8).chain(GRF_B..GRF_B + 8) {
        let written = [(GRF_A + 2, 1.0), (GRF_B + 5, 2.0)].into_iter().find(|w| w.0 == column);
        let expected = Some(splat(written.map_or(0.0, |(_, value)| value)));
        (0..16).for_each(|bank| assert_eq!(host.read_burst(bank, REGISTER_ROW, column), expected));
    }
}

#[test]
fn mode_word_clears_each_grf_independently() {
    for clear in [[true, false], [false, true]] {
        let mut host = create_ab_mode_host();
        host.write_register(GRF_A + 7, splat(1.0));
        host.write_register(GRF_B, splat(1.0));
        host.set_mode(ModeWord { clear, ..AB });
        host.exit_to_sb_mode();
        assert_eq!([GRF_A + 7, GRF_B].map(|column| host.read_grf(3, column) == Burst::ZERO), clear);
    }
}

#[test]
fn ignores_other_reserved_rows_outside_sb_mode() {
    let mut host = create_programmed_host(PIM);
    host.write_burst(0, PARK_ROW, 8, splat(1.0));
    host.write_burst(9, ENTRY_ROW, 31, splat(1.0));
    host.send_triggers(0, PARK_ROW, 0..8);
    host.send_triggers(0, 0, 9..10);
    host.exit_to_sb_mode();
    assert_eq!(host.read_grf(1, GRF_A), Burst::ZERO);
    assert_eq!(host.read_grf(1, GRF_A + 7), create_pattern_burst(2, 9));
}

#[test]
fn default_wide_moves_select_grf_by_column() {
    let mut host = create_ab_mode_host();
    host.send_triggers(1, 0, 18..19);
    host.send_triggers(0, 0, 27..28);
    host.write_burst(0, 0x2000, 2, splat(99.0));
    host.write_burst(1, 0x2000, 11, splat(99.0));
    host.exit_to_sb_mode();
    assert_eq!(host.read_grf(2, GRF_A + 2), create_pattern_burst(5, 18));
    assert_eq!(host.read_grf(2, GRF_B + 3), create_pattern_burst(4, 27));
    assert_eq!(host.read_burst(4, 0x2000, 2), Some(create_pattern_burst(5, 18)));
    assert_eq!(host.read_burst(5, 0x2000, 11), Some(create_pattern_burst(4, 27)));
    assert_eq!(host.read_burst(4, 0, 2), Some(create_pattern_burst(4, 2)));
}

#[test]
fn narrow_moves_load_grf_b_and_store_by_bank() {
    let mut host = create_ab_mode_host();
    host.write_register(GRF_A + 2, splat(7.0));
    host.set_mode(ModeWord { wide: false, ..AB });
    host.send_triggers(0, 0, 2..3);
    host.write_burst(0, 5, 10, splat(99.0));
    host.write_burst(1, 5, 2, splat(99.0));
    host.exit_to_sb_mode();
    assert_eq!(host.read_grf(2, GRF_B + 2), create_pattern_burst(4, 2));
    assert_eq!(host.read_burst(4, 5, 10), Some(splat(7.0)));
    assert_eq!(host.read_burst(5, 5, 2), Some(create_pattern_burst(4, 2)));
}

#[test]
fn masked_bank_moves_data_instead_of_triggering() {
    for masked in 0..2 {
        let mut host =
            create_programmed_host(ModeWord { masked: [masked == 0, masked == 1], ..PIM });
        host.send_triggers(masked, 0, 1..2);
        host.send_triggers(1 - masked, 0, 2..3);
        host.exit_to_sb_mode();
        assert_eq!(host.read_grf(0, GRF_A + 1), create_pattern_burst(masked, 1));
        assert_eq!(host.read_grf(0, GRF_A + 7), create_pattern_burst(0, 2));
    }
}

#[test]
fn any_row_flag_makes_reserved_rows_trigger_until_exit() {
    let mut host = create_programmed_host(ModeWord { any_row: true, ..PIM });
    host.send_triggers(0, PARK_ROW, 4..5);
    host.exit_to_sb_mode();
    assert_eq!(host.read_grf(1, GRF_A + 7), create_pattern_burst(2, 4));

    let mut host = create_programmed_host(ModeWord { any_row: true, ..PIM });
    host.set_mode(AB);
    assert_eq!(host.get_mode(), Mode::Pim);
    host.set_mode(AB);
    assert_eq!(host.get_mode(), Mode::AllBank);
}

#[test]
fn refresh_preserves_pim_state() {
    let mut host = create_programmed_host(PIM);
    host.issue_command(Command::Refresh).unwrap();
    host.send_triggers(0, 0, 9..10);
    host.exit_to_sb_mode();
    assert_eq!(host.read_grf(1, GRF_A + 7), create_pattern_burst(2, 9));
}
