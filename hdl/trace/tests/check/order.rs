//! The `missing-fence` rule: required and redundant fences.

use fimdram_arch::isa::Instruction::{self, Nop};
use fimdram_arch::isa::OperandKind::{EvenBank, GrfB, OddBank, SrfM};
use fimdram_arch::isa::Operation::{Mac, Mov};
use fimdram_arch::{ModeWord, Transaction};
use fimdram_trace::check::Rule;

use crate::builder::*;

/// Asserts that `after` is valid following `before` only with a fence in between. Returns the
/// violation message for the unfenced stream.
#[track_caller]
fn assert_requires_fence(
    before: StreamBuilder,
    after: impl Fn(StreamBuilder) -> StreamBuilder,
) -> String {
    after(before.clone().add_fence()).assert_valid();
    after(before).assert_violates(Rule::MissingFence).message
}

fn build_scalar_mac(into: u8) -> Instruction {
    build_lane_instruction(Mac, false, &[(GrfB, into), (EvenBank, 0), (SrfM, into)])
}

/// Builds two passes over a tile, covering each kind of group that needs no internal fence.
fn build_launch() -> StreamBuilder {
    let kernel = [build_fill(), build_mac(), Nop { extra: 3 }, Nop { extra: 11 }, build_jump(1, 4)];
    let stream = StreamBuilder::in_ab_mode()
        .write_columns(1, REGISTER_ROW, GRF_A..GRF_A + 8)
        .write_columns(0, REGISTER_ROW, [SRF]);
    let stream = stream
        .write_kernel(&kernel)
        .write_mode_word(ModeWord { clear: [false, true], ..PIM })
        .add_fence();
    let pass = |stream: StreamBuilder, row| {
        let stream = stream
            .read_columns(0, row, 0..8)
            .write_columns(1, REGISTER_ROW, [SRF, GRF_B])
            .add_fence();
        stream
            .read_columns(0, row, 8..16)
            .add_fence()
            .write_columns(0, 2 + row, 0..8)
            .write_columns(1, 2 + row, 0..8)
            .add_fence()
    };
    let stream = [0, 1]
        .into_iter()
        .fold(stream, pass)
        .write_mode_word(AB)
        .add_fence()
        .exit_ab_mode()
        .add_fence();
    stream.read_columns(6, 2, 0..8).write_columns(6, 2, 0..8).read_columns(6, 2, 0..8).read_columns(
        2,
        REGISTER_ROW,
        [GRF_B],
    )
}

#[test]
fn detects_removal_of_each_fence() {
    let stream = build_launch();
    stream.assert_valid();
    for fence in (0..stream.0.len()).filter(|&index| stream.0[index] == Transaction::Fence) {
        let mut without = stream.clone();
        without.0.remove(fence);
        assert_eq!(without.assert_violates(Rule::MissingFence).channel.0, 0, "fence {fence}");
    }
}

#[test]
fn requires_fence_between_macs_into_one_register() {
    let first =
        StreamBuilder::in_pim_mode(PIM, &[build_mac(), build_jump(1, 1)]).read_columns(0, 0, 0..8);
    let line = first.0.len() - 7;
    assert_eq!(
        assert_requires_fence(first, |builder| builder
            .read_columns(0, 0, 8..16)
            .return_to_sb_mode()),
        format!("this command writes GRF_B[0], which line {line} writes, with no fence between")
    );
}

#[test]
fn requires_fence_between_instructions_at_distinct_addresses() {
    let kernel = [build_scalar_mac(0), build_scalar_mac(1), build_jump(1, 2)];
    let first = StreamBuilder::in_pim_mode(PIM, &kernel).read_columns(0, 0, [0, 0]);
    first.clone().read_columns(0, 0, [0, 0]).return_to_sb_mode().assert_valid();
    assert_requires_fence(first, |builder| builder.read_columns(0, 0, [1, 1]).return_to_sb_mode());

    let auto =
        StreamBuilder::in_pim_mode(PIM, &[build_fill(), build_mov(7)]).read_columns(0, 0, 0..8);
    assert_requires_fence(auto.clone(), |builder| {
        builder.read_columns(0, 0, [0]).return_to_sb_mode()
    });
    assert_requires_fence(auto, |builder| builder.read_columns(0, 0, [7]).return_to_sb_mode());
}

#[test]
fn requires_fence_between_register_write_and_its_uses() {
    let macs = StreamBuilder::in_pim_mode(PIM, &[build_mac()]).read_columns(0, 1, 8..16);
    macs.clone()
        .write_columns(1, REGISTER_ROW, [SRF, GRF_A + 4, GRF_A + 6, 5])
        .return_to_sb_mode()
        .assert_valid();
    for (column, name) in [(GRF_A + 5, "GRF_A[5]"), (GRF_B + 2, "GRF_B[2]"), (4, "CRF words 0-7")] {
        let message = assert_requires_fence(macs.clone(), |builder| {
            builder.write_columns(1, REGISTER_ROW, [column]).return_to_sb_mode()
        });
        assert!(message.starts_with(&format!("this command writes {name},")), "{message}");
    }
    let scalars = StreamBuilder::in_pim_mode(PIM, &[build_scalar_mac(0)]).write_columns(
        1,
        REGISTER_ROW,
        [SRF],
    );
    assert_requires_fence(scalars, |builder| builder.read_columns(0, 0, [0]).return_to_sb_mode());
    let register = StreamBuilder::in_pim_mode(PIM, &[Nop { extra: 0 }]).write_columns(
        0,
        REGISTER_ROW,
        [GRF_B + 1],
    );
    register.clone().write_columns(0, 0, [9]).return_to_sb_mode().assert_valid();
    assert_requires_fence(register, |builder| builder.write_columns(1, 0, [9]).return_to_sb_mode());
}

#[test]
fn trigger_footprint_includes_next_crf_word() {
    let before = StreamBuilder::in_pim_mode(PIM, &[build_mov(0); 8])
        .read_columns(0, 0, [0; 7])
        .add_fence()
        .read_columns(0, 0, [0]);
    assert_requires_fence(before, |builder| {
        builder.write_columns(0, REGISTER_ROW, [5]).return_to_sb_mode()
    });
}

#[test]
fn requires_fence_between_register_writes_via_distinct_banks() {
    StreamBuilder::in_ab_mode()
        .write_columns(0, REGISTER_ROW, [SRF, SRF])
        .return_to_sb_mode()
        .assert_valid();
    assert_requires_fence(
        StreamBuilder::in_ab_mode().write_columns(0, REGISTER_ROW, [SRF]),
        |builder| builder.write_columns(1, REGISTER_ROW, [SRF]).return_to_sb_mode(),
    );
}

#[test]
fn requires_fence_between_mode_word_and_affected_writes() {
    let written = StreamBuilder::in_ab_mode().write_kernel(&[build_mov(0)]).write_columns(
        0,
        REGISTER_ROW,
        [GRF_B + 3],
    );
    let start = |word| {
        move |builder: StreamBuilder| {
            builder.write_mode_word(word).add_fence().read_columns(0, 0, [0]).return_to_sb_mode()
        }
    };
    start(ModeWord { clear: [true, false], ..PIM })(written.clone()).assert_valid();
    assert_requires_fence(written.clone(), start(ModeWord { clear: [false, true], ..PIM }));
    assert_requires_fence(written, start(ModeWord { any_row: true, ..PIM }));
}

#[test]
fn all_bank_moves_commute_for_distinct_registers() {
    let loads = StreamBuilder::in_ab_mode().read_columns(0, 0, 0..16);
    loads.clone().return_to_sb_mode().assert_valid();
    assert_requires_fence(loads.clone(), |builder| {
        builder.write_columns(1, 0, [19]).return_to_sb_mode()
    });
    assert_requires_fence(loads, |builder| {
        builder.write_mode_word(ModeWord { wide: false, ..AB }).return_to_sb_mode()
    });
}

#[test]
fn requires_fence_between_exit_and_entry() {
    let exited = StreamBuilder::in_ab_mode().exit_ab_mode();
    let rest = |builder: StreamBuilder| {
        [1, 8, 9]
            .into_iter()
            .fold(builder, |builder, bank| builder.write_columns(bank, ENTRY_ROW, [31]))
    };
    assert_requires_fence(exited, |builder| {
        rest(builder.write_columns(0, ENTRY_ROW, [31]).add_fence()).return_to_sb_mode()
    });
}

#[test]
fn checks_fences_when_other_rules_are_allowed() {
    let allowed = [Rule::OperandForm, Rule::TriggerParity, Rule::TriggerAfterEnd];
    let store = build_lane_instruction(Mov, false, &[(OddBank, 0), (GrfB, 0)]);
    let stores = StreamBuilder::in_pim_mode(ModeWord { masked: [false, true], ..PIM }, &[store])
        .read_columns(0, 0, [0]);
    assert!(
        stores
            .clone()
            .read_columns(1, 0, [1])
            .return_to_sb_mode()
            .check_allowing(&allowed)
            .is_valid()
    );
    assert_single_violation(
        stores.read_columns(1, 0, [0]).return_to_sb_mode().check_allowing(&allowed),
        Rule::MissingFence,
    );

    let past_the_end = StreamBuilder::in_pim_mode(PIM, &[build_mov(0)])
        .read_columns(0, 0, [0, 1])
        .return_to_sb_mode();
    assert_single_violation(past_the_end.check_allowing(&allowed), Rule::MissingFence);
}
