//! The results and operand addressing of each instruction.

use fimdram_arch::isa::Instruction;
use fimdram_arch::isa::OperandKind::{AOut, EvenBank, GrfA, GrfB, MOut, OddBank, SrfA, SrfM};
use fimdram_arch::isa::Operation::{Add, Fill, Mac, Mad, Mov, Mul};
use fimdram_arch::{Bank, Burst, Target};

use crate::host::*;

/// Fills row 1, enters AB mode, and sets GRF_A[n] = n, GRF_B[n] = 10 + n and SRF lane n = n / 2.
fn initialise_host(mut host: TestHost) -> TestHost {
    host.fill_row(1);
    host.enter_ab_mode();
    for index in 0..8 {
        host.write_register(GRF_A + index, splat(index.into()));
        host.write_register(GRF_B + index, splat(f32::from(10 + index)));
    }
    host.write_register(SRF, create_burst(|lane| lane / 2.0));
    host
}

/// Runs `instructions` on RDs of `columns` of row 1 through bank 0, and returns to SB mode.
fn run_microkernel(instructions: &[Instruction], columns: std::ops::Range<u8>) -> TestHost {
    let mut host = initialise_host(TestHost::new());
    host.start_microkernel(instructions);
    host.send_triggers(0, 1, columns);
    host.exit_to_sb_mode();
    host
}

/// Asserts that the GRF register at `column` equals `expected(even_bank, lane)` in every unit.
fn assert_grf_eq(host: &mut TestHost, column: u8, expected: impl Fn(u8, f32) -> f32) {
    for unit in 0..host.model.state().target().geometry.unit_count() as u8 {
        assert_eq!(
            host.read_grf(unit, column),
            create_burst(|lane| expected(2 * unit, lane)),
            "unit {unit}"
        );
    }
}

#[test]
fn add_reads_srf_a_from_upper_lanes() {
    let mut host =
        run_microkernel(&[create_instruction(Add, &[(GrfA, 2), (EvenBank, 0), (SrfA, 3)])], 5..6);
    assert_grf_eq(&mut host, GRF_A + 2, |bank, lane| get_pattern_value(bank, 5, lane) + 5.5);
    assert_grf_eq(&mut host, GRF_A + 5, |_, _| 5.0);
}

#[test]
fn mul_selects_bank_by_operand_not_command_address() {
    let mut host =
        run_microkernel(&[create_instruction(Mul, &[(GrfB, 7), (OddBank, 0), (SrfM, 4)])], 5..6);
    assert_grf_eq(&mut host, GRF_B + 7, |bank, lane| get_pattern_value(bank + 1, 5, lane) * 2.0);
}

#[test]
fn mac_accumulates_into_destination() {
    let mut host =
        run_microkernel(&[create_instruction(Mac, &[(GrfB, 1), (GrfA, 3), (EvenBank, 0)])], 9..10);
    assert_grf_eq(&mut host, GRF_B + 1, |bank, lane| 3.0 * get_pattern_value(bank, 9, lane) + 11.0);
}

#[test]
fn mad_uses_one_index_for_both_scalars() {
    let mut host = run_microkernel(
        &[create_instruction(Mad, &[(GrfA, 0), (GrfB, 2), (SrfM, 6), (SrfA, 6)])],
        0..1,
    );
    assert_grf_eq(&mut host, GRF_A, |_, _| 12.0 * 3.0 + 7.0);
}

#[test]
fn mov_with_relu_clears_negative_lanes() {
    let mov = create_instruction(Mov, &[(GrfA, 6), (EvenBank, 0)]);
    assert_grf_eq(&mut run_microkernel(&[mov], 3..4), GRF_A + 6, |bank, lane| {
        get_pattern_value(bank, 3, lane)
    });
    assert_grf_eq(
        &mut run_microkernel(&[set_instruction_flags(mov)], 3..4),
        GRF_A + 6,
        |bank, lane| get_pattern_value(bank, 3, lane).max(0.0),
    );
}

#[test]
fn mov_preserves_bits_and_relu_tests_only_sign_bit() {
    let bits = |four: [u16; 4]| Burst(std::array::from_fn(|lane| four[lane % 4]));
    let special_values = bits([0x8000, 0xFD01, 0x7D01, 0x0001]);
    let mut host = TestHost::new();
    host.enter_ab_mode();
    host.write_register(GRF_A, special_values);
    let mov = |index| create_instruction(Mov, &[(GrfB, index), (GrfA, 0)]);
    host.start_microkernel(&[mov(0), set_instruction_flags(mov(1))]);
    host.send_triggers(0, 0, 0..2);
    host.exit_to_sb_mode();
    assert_eq!(host.read_grf(0, GRF_B), special_values);
    assert_eq!(host.read_grf(0, GRF_B + 1), bits([0, 0, 0x7D01, 0x0001]));
}

#[test]
fn fill_and_auto_arithmetic_index_by_the_low_column_bits() {
    let fill = create_instruction(Fill, &[(GrfA, 1), (EvenBank, 0)]);
    let add = set_instruction_flags(create_instruction(Add, &[(GrfB, 1), (GrfA, 2), (GrfB, 3)]));
    let mut host = run_microkernel(&[fill, add], 12..28);
    for column in 12..20 {
        let index = column % 8;
        assert_grf_eq(&mut host, GRF_A + index, |bank, lane| get_pattern_value(bank, column, lane));
        assert_grf_eq(&mut host, GRF_B + index, |bank, lane| {
            get_pattern_value(bank, column, lane) + f32::from(10 + index)
        });
    }
}

#[test]
fn auto_mac_indexes_grf_a_by_row_and_high_column_bits() {
    let mut host = run_microkernel(
        &[set_instruction_flags(create_instruction(Mac, &[(GrfB, 0), (GrfA, 0), (SrfM, 2)]))],
        12..20,
    );
    for column in 12..20 {
        let expected = f32::from(4 + column / 8 + 10 + column % 8);
        assert_grf_eq(&mut host, GRF_B + column % 8, |_, _| expected);
    }
}

#[test]
fn srf_destination_overwrites_all_lanes() {
    let load = create_instruction(Mov, &[(SrfA, 5), (EvenBank, 0)]);
    let mut host = run_microkernel(&[load, create_instruction(Mov, &[(GrfA, 0), (SrfM, 3)])], 7..9);
    assert_grf_eq(&mut host, GRF_A, |bank, _| get_pattern_value(bank, 7, 3.0));
}

#[test]
fn mac_with_srf_destination_reads_one_scalar() {
    let mac = create_instruction(Mac, &[(SrfA, 2), (EvenBank, 0), (GrfA, 1)]);
    let mut host = run_microkernel(&[mac, create_instruction(Mov, &[(GrfA, 0), (SrfM, 3)])], 7..9);
    assert_grf_eq(&mut host, GRF_A, |bank, _| get_pattern_value(bank, 7, 3.0) + 5.0);
}

#[test]
fn a_out_and_m_out_retain_written_values() {
    let instructions = [
        create_instruction(Mov, &[(AOut, 0), (GrfA, 3)]),
        create_instruction(Mov, &[(MOut, 0), (GrfA, 4)]),
        create_instruction(Mac, &[(GrfB, 0), (GrfA, 7), (GrfA, 7)]),
        create_instruction(Mul, &[(GrfA, 0), (AOut, 0), (MOut, 0)]),
    ];
    assert_grf_eq(&mut run_microkernel(&instructions, 0..4), GRF_A, |_, _| 12.0);
}

#[test]
fn writes_bank_destination_on_rd_trigger() {
    let mut host = run_microkernel(
        &[create_instruction(Add, &[(OddBank, 0), (EvenBank, 0), (OddBank, 0)])],
        4..5,
    );
    let sum = create_burst(|lane| get_pattern_value(6, 4, lane) + get_pattern_value(7, 4, lane));
    assert_eq!(host.read_burst(7, 1, 4), Some(sum));
    assert_eq!(host.read_burst(6, 1, 4), Some(create_pattern_burst(6, 4)));
}

#[test]
fn nop_stores_only_on_wr_and_reserved_opcode_does_not_store() {
    let mut host = initialise_host(TestHost::new());
    host.start_microkernel(&[Instruction::Nop { extra: 2 }, Instruction::Reserved { opcode: 5 }]);
    host.write_burst(0, 1, 11, splat(99.0));
    host.write_burst(1, 0x2001, 2, splat(99.0));
    host.send_triggers(0, 1, 4..5);
    host.write_burst(0, 1, 5, splat(99.0));
    host.exit_to_sb_mode();
    assert_eq!(host.read_burst(14, 1, 11), Some(splat(3.0)));
    assert_eq!(host.read_burst(15, 1, 2), Some(splat(12.0)));
    for (bank, column) in [(15, 11), (14, 2), (14, 4), (14, 5)] {
        assert_eq!(host.read_burst(bank, 1, column), Some(create_pattern_burst(bank, column)));
    }
}

#[test]
fn wr_triggers_instruction_and_upper_rows_alias_lower_rows() {
    let mut host = initialise_host(TestHost::new());
    host.start_microkernel(&[create_instruction(Mov, &[(GrfA, 0), (EvenBank, 0)])]);
    host.write_burst(0, 0x2001, 6, splat(99.0));
    host.exit_to_sb_mode();
    assert_grf_eq(&mut host, GRF_A, |bank, lane| get_pattern_value(bank, 6, lane));
    assert_eq!(host.read_burst(0, 0x2001, 6), Some(Burst::ZERO));
}

#[test]
fn mac_rounds_product_and_propagates_leftmost_nan() {
    // src0, src1, dst before, dst after
    let cases = [
        [0x3C01, 0x3C01, 0xBC02, 0x0000], // fused, this would leave 2^-20
        [0x7BFF, 0x4000, 0xFC00, 0x7FFF],
        [0x7C01, 0xFC02, 0x7C03, 0x7E01],
        [0x3C00, 0xFC02, 0x7C03, 0xFE02],
        [0x0000, 0x7C00, 0x7C03, 0x7FFF],
        [0x3C00, 0x3C00, 0x7C03, 0x7E03],
    ];
    let collect_field = |field_index: usize| {
        Burst(std::array::from_fn(|lane| cases[lane % cases.len()][field_index]))
    };
    let mut host = TestHost::new();
    host.enter_ab_mode();
    (0..)
        .zip([GRF_A, GRF_A + 1, GRF_B])
        .for_each(|(field_index, column)| host.write_register(column, collect_field(field_index)));
    host.start_microkernel(&[create_instruction(Mac, &[(GrfB, 0), (GrfA, 0), (GrfA, 1)])]);
    host.send_triggers(0, 0, 0..1);
    host.exit_to_sb_mode();
    assert_eq!(host.read_grf(7, GRF_B), collect_field(3));
}

#[test]
fn derives_unit_count_from_target() {
    for (groups, banks_per_group) in [(1, 2), (8, 4)] {
        let mut target = Target::aam();
        (target.geometry.groups, target.geometry.banks_per_group) = (groups, banks_per_group);
        target.modes.enter_banks = vec![Bank(1)];
        target.validate().unwrap();
        let mut host = initialise_host(TestHost::with_target(&target));
        host.start_microkernel(&[create_instruction(Mul, &[(GrfB, 7), (OddBank, 0), (SrfM, 4)])]);
        host.send_triggers(1, 1, 31..32);
        host.exit_to_sb_mode();
        assert_grf_eq(&mut host, GRF_B + 7, |bank, lane| {
            get_pattern_value(bank + 1, 31, lane) * 2.0
        });
    }
}
