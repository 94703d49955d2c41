//! The restrictions that `aam-strict` adds to `aam`.

use fimdram_arch::isa::OperandKind::{EvenBank, GrfA, GrfB, SrfA, SrfM};
use fimdram_arch::isa::{Instruction, Operation};
use fimdram_arch::{Channel, Target};
use fimdram_trace::check::{Rule, StreamChecker};

use crate::builder::{
    GRF_A, PIM, REGISTER_ROW, StreamBuilder, build_fill, build_lane_instruction, build_mov,
};

/// Returns the rules that `stream` violates under the `aam-strict` restrictions, with the rows of
/// `aam`.
fn list_strict_violations(stream: &StreamBuilder) -> Vec<Rule> {
    list_violations_at_revision(Target::LATEST_REVISION, stream)
}

fn list_violations_at_revision(revision: u32, stream: &StreamBuilder) -> Vec<Rule> {
    stream.assert_valid();
    let restrictions = Target::from_built_in_revision("aam-strict", revision).unwrap().restrictions;
    let mut checker = StreamChecker::new(&Target { restrictions, ..Target::aam() }, Channel(0));
    (1..)
        .zip(&stream.0)
        .for_each(|(line, transaction)| checker.check_transaction(line, transaction));
    checker.finish();
    let mut rules: Vec<Rule> =
        checker.take_violations().iter().map(|violation| violation.rule).collect();
    rules.dedup();
    rules
}

/// Builds a stream that runs `kernel`, with a fence after each instruction's triggers.
fn build_launch(kernel: &[Instruction]) -> StreamBuilder {
    let trigger = |stream: StreamBuilder, instruction: &Instruction| {
        stream.read_columns(0, 0, 0..instruction.count_triggers(8) as u8).add_fence()
    };
    kernel.iter().fold(StreamBuilder::in_pim_mode(PIM, kernel), trigger).return_to_sb_mode()
}

fn check_instruction_pair(
    first: Instruction,
    idle_trigger_count: u32,
    second: Instruction,
) -> Vec<Rule> {
    let nop = idle_trigger_count.checked_sub(1).map(|extra| Instruction::Nop { extra });
    list_strict_violations(&build_launch(
        &[first].into_iter().chain(nop).chain([second]).collect::<Vec<_>>(),
    ))
}

#[test]
fn enforces_exact_result_delays() {
    let read = build_lane_instruction(Operation::Mov, false, &[(GrfA, 1), (GrfB, 0)]);
    let delays = [
        (Operation::Mov, 1),
        (Operation::Add, 2),
        (Operation::Mul, 2),
        (Operation::Mac, 3),
        (Operation::Mad, 3),
    ];
    for (operation, delay) in delays {
        let operands = [(GrfB, 0), (EvenBank, 0), (GrfA, 0), (SrfA, 0)];
        let write =
            build_lane_instruction(operation, false, &operands[..operation.operand_count()]);
        assert_eq!(
            check_instruction_pair(write, delay - 1, read),
            [Rule::ResultNotReady],
            "{operation}"
        );
        assert_eq!(check_instruction_pair(write, delay, read), [], "{operation}");
    }
}

#[test]
fn forwards_accumulator_only_between_macs() {
    let mac = build_lane_instruction(Operation::Mac, false, &[(GrfB, 0), (EvenBank, 0), (GrfA, 0)]);
    let add = build_lane_instruction(Operation::Add, false, &[(GrfB, 0), (EvenBank, 0), (GrfA, 0)]);
    let reads_source =
        build_lane_instruction(Operation::Mac, false, &[(GrfB, 0), (EvenBank, 0), (GrfB, 0)]);
    assert_eq!(check_instruction_pair(mac, 0, mac), []);
    assert_eq!(check_instruction_pair(mac, 2, reads_source), [Rule::ResultNotReady]);
    assert_eq!(check_instruction_pair(add, 1, mac), [Rule::ResultNotReady]);
    assert_eq!(check_instruction_pair(add, 2, mac), []);
    assert_eq!(
        list_violations_at_revision(Target::FIRST_REVISION, &build_launch(&[mac, mac])),
        [Rule::ResultNotReady]
    );
}

#[test]
fn checks_auto_triggers_in_worst_case_order() {
    let add = build_lane_instruction(Operation::Add, true, &[(GrfB, 0), (GrfA, 0), (EvenBank, 0)]);
    assert_eq!(check_instruction_pair(build_fill(), 0, add), [Rule::ResultNotReady]);
    assert_eq!(check_instruction_pair(build_fill(), 1, add), []);
}

#[test]
fn detects_result_hazard_within_fence_group() {
    let mac = build_lane_instruction(Operation::Mac, true, &[(GrfB, 0), (EvenBank, 0), (GrfA, 0)]);
    let twice = |stream: StreamBuilder| {
        stream.read_columns(0, 0, 0..8).read_columns(0, 0, 0..8).add_fence().return_to_sb_mode()
    };
    let stream = twice(StreamBuilder::in_pim_mode(PIM, &[mac, mac]));
    assert_eq!(
        list_violations_at_revision(Target::FIRST_REVISION, &stream),
        [Rule::ResultNotReady]
    );
}

#[test]
fn enforces_result_delay_for_read_back() {
    let read_back = |kernel: &[Instruction]| {
        list_strict_violations(&build_launch(kernel).add_fence().read_columns(
            0,
            REGISTER_ROW,
            [GRF_A],
        ))
    };
    assert_eq!(read_back(&[build_mov(0)]), [Rule::ResultNotReady]);
    assert_eq!(read_back(&[build_mov(0), Instruction::Nop { extra: 0 }]), []);
}

#[test]
fn rejects_forbidden_source_pairs() {
    let forms = [
        (Operation::Mul, EvenBank, SrfM, false),
        (Operation::Mac, GrfA, SrfM, false),
        (Operation::Mul, GrfB, SrfM, true),
        (Operation::Mad, EvenBank, SrfM, true),
        (Operation::Add, GrfA, GrfA, false),
        (Operation::Mad, GrfB, GrfB, false),
        (Operation::Add, GrfA, GrfB, true),
    ];
    for (operation, src0, src1, allowed) in forms {
        let operands = [(GrfB, 7), (src0, 0), (src1, 1), (SrfA, 1)];
        let instruction =
            build_lane_instruction(operation, false, &operands[..operation.operand_count()]);
        let expected = if allowed { vec![] } else { vec![Rule::OperandForm] };
        assert_eq!(
            list_strict_violations(&build_launch(&[instruction])),
            expected,
            "{instruction}"
        );
    }
}
