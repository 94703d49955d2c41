//! Reads of locations that were never written.

use fimdram_arch::isa::Instruction::Nop;
use fimdram_arch::isa::OperandKind::{GrfA, GrfB};
use fimdram_arch::isa::Operation::Mov;
use fimdram_trace::check::Rule;

use crate::builder::*;

#[test]
fn sb_read_requires_write_to_same_address() {
    let written = StreamBuilder::default().write_columns(3, 7, [9]);
    written.clone().read_columns(3, 7, [9]).read_columns(3, 0x1000, [0]).assert_valid();
    for (bank, row, column) in [(2, 7, 9), (3, 0x2007, 9), (3, 7, 8)] {
        written
            .clone()
            .read_columns(bank, row, [column, column])
            .assert_violates(Rule::UnwrittenRead);
    }
}

#[test]
fn bank_operand_requires_write_in_every_unit() {
    let with_banks = |banks: &[u8]| {
        let stream = banks
            .iter()
            .fold(StreamBuilder::default(), |builder, &bank| builder.write_columns(bank, 5, [3]))
            .add_fence();
        stream
            .enter_ab_mode()
            .add_fence()
            .write_kernel(&[build_mov(0)])
            .write_mode_word(PIM)
            .add_fence()
            .read_columns(0, 0x2005, [3])
            .return_to_sb_mode()
    };
    with_banks(&[0, 2, 4, 6, 8, 10, 12, 14]).assert_valid();
    assert_eq!(
        with_banks(&[0, 2, 4, 7, 8, 10, 12]).assert_violates(Rule::UnwrittenRead).message,
        "EVEN_BANK reads row 5 column 3, never written in banks 6, 14"
    );
}

#[test]
fn register_only_trigger_reads_no_bank() {
    let kernel = [build_lane_instruction(Mov, false, &[(GrfA, 0), (GrfB, 0)]), Nop { extra: 0 }];
    StreamBuilder::in_pim_mode(PIM, &kernel)
        .read_columns(0, 99, [0, 0])
        .return_to_sb_mode()
        .assert_valid();
}

#[test]
fn nop_store_writes_one_parity_at_instruction_row() {
    let stored = StreamBuilder::in_pim_mode(PIM, &[Nop { extra: 0 }])
        .write_columns(1, 0x2009, [4])
        .return_to_sb_mode()
        .add_fence();
    stored.clone().read_columns(15, 9, [4]).assert_valid();
    stored.clone().read_columns(14, 9, [4]).assert_violates(Rule::UnwrittenRead);
    stored.read_columns(15, 0x2009, [4]).assert_violates(Rule::UnwrittenRead);
}

#[test]
fn all_bank_moves_use_unmasked_row() {
    StreamBuilder::in_ab_mode()
        .write_columns(0, 0x2000, [0])
        .read_columns(0, 0x2000, [0])
        .return_to_sb_mode()
        .assert_valid();
    StreamBuilder::in_ab_mode()
        .read_columns(0, 0x2000, [0])
        .return_to_sb_mode()
        .assert_violates(Rule::UnwrittenRead);
}
