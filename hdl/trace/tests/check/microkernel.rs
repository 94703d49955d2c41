//! Instruction rules and trigger counts.

use fimdram_arch::isa::Instruction::{self, Nop};
use fimdram_arch::isa::OperandKind::{EvenBank, GrfA, GrfB, OddBank, SrfM};
use fimdram_arch::isa::Operation::{Add, Mac, Mul};
use fimdram_arch::{Mode, ModeWord};
use fimdram_trace::check::Rule;

use crate::builder::*;

/// Builds a stream that runs `kernel` with `trigger_count` RDs of one address, which need no
/// fences.
fn build_launch(kernel: &[Instruction], trigger_count: usize) -> StreamBuilder {
    StreamBuilder::in_pim_mode(PIM, kernel)
        .read_columns(0, 0, vec![0; trigger_count])
        .return_to_sb_mode()
}

#[test]
fn rejects_disallowed_operand_form() {
    build_launch(&[build_lane_instruction(Mac, false, &[(GrfB, 0), (EvenBank, 0), (SrfM, 1)])], 1)
        .assert_valid();
    let into_grf_a = build_lane_instruction(Mac, false, &[(GrfA, 0), (EvenBank, 0), (SrfM, 1)]);
    let violation = build_launch(&[build_mov(0), into_grf_a, build_jump(5, 1)], 7)
        .assert_violates(Rule::OperandForm);
    assert_eq!((violation.mode, violation.pc), (Some(Mode::Pim), Some(1)));
    build_launch(
        &[build_lane_instruction(Add, false, &[(GrfA, 0), (EvenBank, 0), (OddBank, 0)])],
        1,
    )
    .assert_violates(Rule::OperandForm);
}

#[test]
fn reports_reserved_opcode_only_if_executed() {
    let reserved = Instruction::Reserved { opcode: 5 };
    build_launch(&[reserved], 1).assert_violates(Rule::ReservedOpcode);
    build_launch(&[build_mov(0), Instruction::Exit, reserved], 1).assert_valid();
}

#[test]
fn rejects_trigger_parity_mismatch() {
    let trigger_bank = |bank, kernel| {
        StreamBuilder::in_pim_mode(PIM, &[kernel]).read_columns(bank, 0, 0..8).return_to_sb_mode()
    };
    trigger_bank(0, build_fill()).assert_valid();
    trigger_bank(1, build_fill()).assert_violates(Rule::TriggerParity);
    trigger_bank(1, build_lane_instruction(Mul, true, &[(GrfA, 0), (GrfB, 0), (SrfM, 0)]))
        .assert_valid();
}

#[test]
fn rejects_write_trigger_except_for_nop() {
    StreamBuilder::in_pim_mode(PIM, &[Nop { extra: 7 }])
        .write_columns(0, 0, 0..4)
        .read_columns(0, 0, 4..8)
        .return_to_sb_mode()
        .assert_valid();
    StreamBuilder::in_pim_mode(PIM, &[build_fill()])
        .write_columns(0, 0, 0..8)
        .return_to_sb_mode()
        .assert_violates(Rule::WriteTrigger);
}

#[test]
fn requires_full_auto_register_coverage() {
    StreamBuilder::in_pim_mode(PIM, &[build_fill()])
        .read_columns(0, 0, [7, 30, 13, 4, 3, 2, 1, 0])
        .return_to_sb_mode()
        .assert_valid();
    let repeat = StreamBuilder::in_pim_mode(PIM, &[build_fill()])
        .read_columns(0, 0, 0..3)
        .add_fence()
        .read_columns(0, 1, [10]);
    let line = repeat.0.len() as u64;
    assert_eq!(
        repeat
            .read_columns(0, 1, 4..8)
            .return_to_sb_mode()
            .assert_violates(Rule::AutoCoverage)
            .line,
        line
    );

    let into_one = [0, 1].into_iter().flat_map(|row| [0, 8, 16, 24].map(|column| (row, column)));
    let stream = StreamBuilder::in_pim_mode(PIM, &[build_mac()]);
    into_one
        .fold(stream, |builder, (row, column)| builder.read_columns(0, row, [column]).add_fence())
        .return_to_sb_mode()
        .assert_valid();
}

#[test]
fn requires_exact_trigger_count() {
    let kernel = [
        build_mov(0),
        Nop { extra: 2 },
        build_jump(2, 2),
        build_mov(1),
        build_jump(1, 1),
        build_mov(2),
    ];
    build_launch(&kernel, 15).assert_valid();
    assert_eq!(build_launch(&kernel, 14).assert_violates(Rule::UnfinishedMicrokernel).pc, Some(5));
    assert_eq!(build_launch(&kernel, 0).assert_violates(Rule::UnfinishedMicrokernel).pc, Some(0));
    build_launch(&kernel, 16).assert_violates(Rule::TriggerAfterEnd);
    build_launch(&kernel, 40).assert_violates(Rule::TriggerAfterEnd);
}

#[test]
fn allows_one_extra_trigger_after_final_jump() {
    let kernel = [build_mov(0), build_jump(3, 1)];
    build_launch(&kernel, 3).assert_violates(Rule::UnfinishedMicrokernel);
    build_launch(&kernel, 4).assert_valid();
    build_launch(&kernel, 5).assert_valid();
    build_launch(&kernel, 6).assert_violates(Rule::TriggerAfterEnd);
}

#[test]
fn rejects_sequencer_reset_before_exit() {
    let launch_twice = |first: u8| {
        let stream = StreamBuilder::in_pim_mode(PIM, &[build_fill()])
            .read_columns(0, 0, 0..first)
            .add_fence();
        stream.write_mode_word(PIM).add_fence().read_columns(0, 0, 0..8).return_to_sb_mode()
    };
    launch_twice(8).assert_valid();
    assert_eq!(
        launch_twice(7).assert_violates(Rule::UnfinishedMicrokernel).message,
        "the sequencer is reset when `FILL GRF_A[*], EVEN_BANK` has consumed 7 of its 8 triggers"
    );
}

#[test]
fn masked_and_register_accesses_do_not_trigger() {
    let stream =
        StreamBuilder::in_pim_mode(ModeWord { masked: [false, true], ..PIM }, &[build_mov(0)]);
    let stream = stream
        .read_columns(1, 0, [1])
        .write_columns(0, REGISTER_ROW, [SRF])
        .read_columns(0, 0x1000, [0])
        .read_columns(0, 0, [0]);
    stream.write_columns(1, 0, [2]).return_to_sb_mode().assert_valid();

    let any_row = ModeWord { any_row: true, ..PIM };
    let stream = StreamBuilder::in_ab_mode()
        .write_kernel(&[build_mov(0)])
        .add_fence()
        .write_mode_word(any_row)
        .add_fence();
    stream.read_columns(0, 0x1000, [0]).return_to_sb_mode().assert_valid();
}

#[test]
fn detects_crf_overrun() {
    build_launch(&[build_mov(0); 31], 31).assert_valid();
    build_launch(&[build_mov(0); 32], 32).assert_violates(Rule::CrfOverrun);
    build_launch(&[build_mov(0), build_jump(1, 2)], 2).assert_violates(Rule::CrfOverrun);
    build_launch(&[build_mov(0), build_jump(1, 2)], 1).assert_violates(Rule::CrfOverrun);
}

#[test]
fn detects_jump_cycle() {
    build_launch(&[build_jump(0, 0), build_jump(0, 1), build_mov(0)], 1).assert_valid();
    build_launch(&[build_jump(9, 0), build_mov(0)], 1).assert_violates(Rule::JumpCycle);
    build_launch(&[build_jump(0, 0), build_jump(1, 1), build_mov(0)], 1)
        .assert_violates(Rule::JumpCycle);
}

#[test]
fn rejects_nested_loops() {
    let nested = [build_mov(0), build_mov(1), build_jump(2, 1), build_jump(1, 3)];
    for trigger_count in [0, 1, 8, 100] {
        build_launch(&nested, trigger_count).assert_violates(Rule::EndlessMicrokernel);
    }
    // An inner JUMP with count 0 does not reload the loop counter; it only decrements it.
    build_launch(&[build_mov(0), build_jump(0, 1), build_mov(1), build_jump(3, 3)], 6)
        .assert_valid();
    build_launch(&[[build_mov(0), Instruction::Exit].as_slice(), &nested].concat(), 1)
        .assert_valid();
}

#[test]
fn reports_missing_trigger_once_per_launch() {
    let launch = |stream: StreamBuilder| {
        let pass = |builder: StreamBuilder, first| {
            builder.read_columns(0, 0, first..8).add_fence().write_columns(0, 2, 0..8).add_fence()
        };
        [1, 0, 0]
            .into_iter()
            .fold(stream.write_mode_word(PIM).add_fence(), pass)
            .write_mode_word(AB)
            .add_fence()
    };
    let stream = StreamBuilder::in_ab_mode().write_kernel(&[
        build_fill(),
        Nop { extra: 7 },
        build_jump(2, 2),
    ]);
    assert_eq!(
        list_violated_rules(&launch(launch(stream)).exit_ab_mode().check_stream()),
        [Rule::WriteTrigger; 2]
    );
}
