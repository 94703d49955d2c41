//! The sequencer: trigger counts and control flow of microkernels.

use fimdram_arch::isa::Instruction::{self, Exit, Jump, Nop};
use fimdram_arch::isa::OperandKind::{GrfA, GrfB, SrfA};
use fimdram_arch::isa::Operation::Add;
use fimdram_arch::{Fault, ModeWord};

use crate::host::*;

/// Creates an instruction that increments GRF_A[index].
fn create_increment(index: u8) -> Instruction {
    create_instruction(Add, &[(GrfA, index), (GrfA, index), (SrfA, 0)])
}

fn start_pim_mode(instructions: &[Instruction]) -> TestHost {
    let mut host = TestHost::new();
    host.write_burst(0, 0, 15, splat(-1.0));
    host.enter_ab_mode();
    host.write_register(SRF, splat(1.0));
    host.write_crf(instructions);
    host.set_mode(PIM);
    host
}

/// Sends `trigger_count` RDs. Returns GRF_A[0], GRF_A[1] and whether an RD arrived after EXIT,
/// which is detected because it loads GRF_B[7].
fn run_triggers(mut host: TestHost, trigger_count: usize) -> (f32, f32, bool) {
    (0..trigger_count).for_each(|_| host.send_triggers(0, 0, 15..16));
    host.exit_to_sb_mode();
    let mut first_lane = |column| half::f16::from_bits(host.read_grf(0, column).0[0]).to_f32();
    (first_lane(GRF_A), first_lane(GRF_A + 1), first_lane(GRF_B + 7) == -1.0)
}

fn assert_trigger_count(
    instructions: &[Instruction],
    trigger_count: usize,
    (first, second): (f32, f32),
) {
    assert_eq!(run_triggers(start_pim_mode(instructions), trigger_count), (first, second, false));
    assert_eq!(
        run_triggers(start_pim_mode(instructions), trigger_count + 1),
        (first, second, true)
    );
}

#[test]
fn exit_after_instruction_consumes_no_trigger() {
    assert_trigger_count(
        &[create_increment(0), create_increment(1), Exit, create_increment(0)],
        2,
        (1.0, 1.0),
    );
}

#[test]
fn exit_at_start_or_after_jump_consumes_one_trigger() {
    assert_trigger_count(&[Exit], 1, (0.0, 0.0));
    assert_trigger_count(
        &[create_increment(0), create_increment(1), Jump { count: 3, offset: 3 }, Exit],
        9,
        (4.0, 4.0),
    );
}

#[test]
fn nop_consumes_extra_triggers() {
    assert_trigger_count(&[Nop { extra: 4 }, create_increment(0), Exit], 6, (1.0, 0.0));
}

#[test]
fn auto_instruction_consumes_eight_triggers_at_any_address() {
    let auto = set_instruction_flags(create_instruction(Add, &[(GrfA, 0), (GrfA, 0), (SrfA, 0)]));
    let copy = create_instruction(Add, &[(GrfA, 0), (GrfA, 7), (GrfB, 0)]);
    assert_trigger_count(&[auto, copy, Exit], 9, (8.0, 0.0));
}

#[test]
fn sequential_loops_run_their_trip_counts() {
    let create_jump = |count| Jump { count, offset: 2 };
    assert_trigger_count(
        &[
            create_increment(0),
            create_jump(2),
            create_increment(1),
            create_jump(4),
            create_increment(0),
            Exit,
        ],
        9,
        (4.0, 5.0),
    );
    assert_trigger_count(
        &[create_increment(0), create_jump(0), create_increment(1), Exit],
        2,
        (1.0, 1.0),
    );
}

#[test]
fn nested_outer_loop_does_not_terminate() {
    let (inner, outer) = (Jump { count: 1, offset: 2 }, Jump { count: 1, offset: 4 });
    let host = start_pim_mode(&[create_increment(0), inner, create_increment(1), outer, Exit]);
    assert_eq!(run_triggers(host, 300), (200.0, 100.0, false));
}

#[test]
fn register_writes_preserve_program_counter() {
    let mut host = start_pim_mode(&[create_increment(0), create_increment(1), Exit]);
    host.send_triggers(0, 0, 0..1);
    host.write_register(SRF, splat(5.0));
    assert_eq!(run_triggers(host, 1), (1.0, 5.0, false));
}

#[test]
fn mode_word_resets_sequencer_in_pim_mode() {
    let mut host = start_pim_mode(&[
        create_increment(0),
        Jump { count: 2, offset: 2 },
        create_increment(1),
        Exit,
    ]);
    host.send_triggers(0, 0, 0..2);
    host.set_mode(ModeWord { wide: true, ..PIM });
    assert_eq!(run_triggers(host, 4), (5.0, 1.0, false));
}

#[test]
fn rejects_trigger_past_end_of_crf() {
    let mut host = start_pim_mode(&[create_increment(0); 32]);
    host.send_triggers(0, 0, 0..32);
    assert_eq!(host.issue_access(create_address(0, 0, 0), None), Err(Fault::CrfOverrun));
    assert_eq!(run_triggers(host, 0), (32.0, 0.0, false));
}

#[test]
fn rejects_jump_before_start_of_crf() {
    let mut host = start_pim_mode(&[create_increment(0), Jump { count: 1, offset: 3 }, Exit]);
    host.send_triggers(0, 0, 0..1);
    assert_eq!(host.issue_access(create_address(0, 0, 0), None), Err(Fault::CrfOverrun));
}

#[test]
fn rejects_jump_cycle() {
    let (forward, backward) = (Jump { count: 1, offset: 0 }, Jump { count: 1, offset: 2 });
    for microkernel in [[forward, backward], [Jump { count: 99_999, offset: 1 }, Exit]] {
        assert_eq!(
            start_pim_mode(&microkernel).issue_access(create_address(0, 0, 0), None),
            Err(Fault::JumpCycle)
        );
    }
}
