//! The CRF and its program counter.

use fimdram_arch::isa::Field;
use fimdram_arch::link::StopReason;
use fimdram_arch::{Fault, Target};

use super::job::register_index;
use super::opcode::{Instruction, Opcode, OpcodeDecoder, get_field_offset};
use super::request::encode_stop;
use crate::prelude::*;

const LOOP_COUNT_BITS: usize = Field::LOOP_COUNT.width as usize;
const JUMP_DISTANCE_BITS: usize = Field::LOOP_OFFSET.width as usize;
const EXTRA_TRIGGER_BITS: usize = Field::EXTRA_TRIGGERS.width as usize;

/// All zero at power-on and after a write of the mode word.
#[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct)]
struct SequencerContext {
    pc: Bits<6>,
    /// The CRF index, plus 1, of the JUMP that loaded `loop_counter`.
    loop_tag: Bits<6>,
    loop_counter: Bits<LOOP_COUNT_BITS>,
    /// The number of triggers that the instruction at `pc` has consumed.
    trigger_count: Bits<EXTRA_TRIGGER_BITS>,
    kernel_done: Bit,
}

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum SequencerState {
    Idle,
    Decode,
    Jump,
    /// Checks whether the instruction at the updated `pc` is an EXIT.
    CheckExit,
}

/// Fetches the instruction for each trigger.
#[derive(LogicBlock, Default)]
pub struct Sequencer {
    pub clock: Signal<In, Clock>,
    /// Strobe: fetch the next instruction.
    pub trigger: Signal<In, Bit>,
    /// Strobe, at least three cycles after `instruction` is valid.
    pub fetch_done: Signal<Out, Bit>,
    /// Valid with `fetch_done`: the fault code of a failed fetch, or zero.
    pub stop_code: Signal<Out, Bits<4>>,
    pub instruction: Signal<Out, Instruction>,
    /// The microkernel has reached its EXIT.
    pub kernel_done: Signal<Out, Bit>,

    /// The register file's write port, snooped for CRF writes.
    pub write_enable: Signal<In, Bit>,
    pub write_index: Signal<In, Bits<5>>,
    /// The write data, or the saved context when `restore` is high.
    pub data: Signal<In, BurstBits>,
    pub restore: Signal<In, Bit>,
    pub reset: Signal<In, Bit>,
    pub saved_context: Signal<Out, Bits<41>>,

    crf_word_count: Param<Bits<6>>,
    crf_base: Param<Bits<5>>,
    aam_extra_triggers: Param<Bits<EXTRA_TRIGGER_BITS>>,
    loop_count_offset: Param<Bits<5>>,
    jump_distance_offset: Param<Bits<5>>,
    extra_triggers_offset: Param<Bits<5>>,
    pc_out_of_range_code: Param<Bits<4>>,
    jump_cycle_code: Param<Bits<4>>,

    crf: RAM<BurstBits, 2>,
    opcode_decoder: OpcodeDecoder,
    /// Shift register with one set bit per cycle until `opcode_decoder` reflects the new `pc`.
    fetch_stall: DFF<Bits<2>>,
    sequencer_context: DFF<SequencerContext>,
    state: DFF<SequencerState>,
    /// Bit mask of the JUMPs executed for this trigger, for cycle detection.
    visited_jumps: DFF<Bits<32>>,
    instruction_reg: DFF<Instruction>,
    fetch_done_reg: DFF<Bit>,
    stop_code_reg: DFF<Bits<4>>,

    pc: Signal<Local, Bits<6>>,
    next_pc: Signal<Local, Bits<6>>,
    pc_one_hot: Signal<Local, Bits<32>>,
    word_offset: Signal<Local, Bits<8>>,
    word: Signal<Local, Bits<32>>,
    loop_count: Signal<Local, Bits<LOOP_COUNT_BITS>>,
    extra_triggers: Signal<Local, Bits<EXTRA_TRIGGER_BITS>>,
    jump_target: Signal<Local, Bits<12>>,
}

impl Sequencer {
    pub fn new(target: &Target) -> Self {
        Self {
            crf_word_count: Param::from_int(target.geometry.crf_words),
            crf_base: Param::from_int(register_index::CRF),
            aam_extra_triggers: Param::from_int(target.geometry.registers - 1),
            loop_count_offset: get_field_offset(Field::LOOP_COUNT),
            jump_distance_offset: get_field_offset(Field::LOOP_OFFSET),
            extra_triggers_offset: get_field_offset(Field::EXTRA_TRIGGERS),
            pc_out_of_range_code: encode_stop(StopReason::Illegal(Fault::CrfOverrun)),
            jump_cycle_code: encode_stop(StopReason::Illegal(Fault::JumpCycle)),
            opcode_decoder: OpcodeDecoder::new(target),
            ..Self::default()
        }
    }
}

impl Logic for Sequencer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self,
            clock,
            fetch_stall,
            sequencer_context,
            state,
            visited_jumps,
            instruction_reg,
            fetch_done_reg,
            stop_code_reg
        );
        clock!(self, clock, opcode_decoder);
        self.crf.read_clock.next = self.clock.val();
        self.crf.write_clock.next = self.clock.val();
        self.crf.write_enable.next =
            self.write_enable.val() && (self.write_index.val() & 0x1C) == self.crf_base.val();
        self.crf.write_address.next = self.write_index.val().get_bits::<2>(0);
        self.crf.write_data.next = self.data.val();

        self.pc.next = self.sequencer_context.q.val().pc;
        self.next_pc.next = self.pc.val() + 1;
        self.pc_one_hot.next = bits::<32>(1) << self.pc.val().get_bits::<5>(0);
        self.crf.read_address.next = self.pc.val().get_bits::<2>(3);
        self.word_offset.next = bit_cast::<8, 3>(self.pc.val().get_bits::<3>(0)) << 5;
        self.opcode_decoder.word.next =
            self.crf.read_data.val().get_bits::<32>(self.word_offset.val().index());

        self.word.next = self.opcode_decoder.instruction.val().word;
        self.loop_count.next =
            self.word.val().get_bits::<LOOP_COUNT_BITS>(self.loop_count_offset.val().index());
        self.jump_target.next = bit_cast::<12, 6>(self.next_pc.val())
            - bit_cast::<12, JUMP_DISTANCE_BITS>(
                self.word
                    .val()
                    .get_bits::<JUMP_DISTANCE_BITS>(self.jump_distance_offset.val().index()),
            );
        self.extra_triggers.next = 0.into();
        if self.opcode_decoder.instruction.val().aam {
            self.extra_triggers.next = self.aam_extra_triggers.val();
        } else if self.opcode_decoder.instruction.val().opcode == Opcode::Nop {
            self.extra_triggers.next = self
                .word
                .val()
                .get_bits::<EXTRA_TRIGGER_BITS>(self.extra_triggers_offset.val().index());
        }

        self.fetch_done_reg.d.next = false;
        self.fetch_stall.d.next = self.fetch_stall.q.val() >> 1;
        if !self.fetch_stall.q.val().get_bit(0) {
            match self.state.q.val() {
                SequencerState::Idle => {
                    self.visited_jumps.d.next = 0.into();
                    self.stop_code_reg.d.next = 0.into();
                    if self.trigger.val() {
                        self.state.d.next = SequencerState::Decode;
                    }
                }
                SequencerState::Decode => {
                    self.instruction_reg.d.next = self.opcode_decoder.instruction.val();
                    if self.pc.val() >= self.crf_word_count.val() {
                        self.stop_code_reg.d.next = self.pc_out_of_range_code.val();
                        self.fetch_done_reg.d.next = true;
                        self.state.d.next = SequencerState::Idle;
                    } else if self.opcode_decoder.instruction.val().opcode == Opcode::Jump {
                        if self.loop_count.val().any()
                            && self.sequencer_context.q.val().loop_tag != self.next_pc.val()
                        {
                            self.sequencer_context.d.next.loop_tag = self.next_pc.val();
                            self.sequencer_context.d.next.loop_counter = self.loop_count.val();
                        }
                        self.state.d.next = SequencerState::Jump;
                    } else {
                        // An EXIT does not advance `pc`, so `CheckExit` detects it again.
                        if self.opcode_decoder.instruction.val().opcode != Opcode::Exit {
                            self.sequencer_context.d.next.trigger_count =
                                self.sequencer_context.q.val().trigger_count + 1;
                            if self.sequencer_context.q.val().trigger_count
                                >= self.extra_triggers.val()
                            {
                                self.sequencer_context.d.next.trigger_count = 0.into();
                                self.sequencer_context.d.next.pc = self.next_pc.val();
                            }
                        }
                        self.fetch_stall.d.next = 3.into();
                        self.state.d.next = SequencerState::CheckExit;
                    }
                }
                SequencerState::Jump => {
                    self.visited_jumps.d.next = self.visited_jumps.q.val() | self.pc_one_hot.val();
                    self.sequencer_context.d.next.pc = self.next_pc.val();
                    if self.sequencer_context.q.val().loop_counter.any() {
                        self.sequencer_context.d.next.loop_counter =
                            self.sequencer_context.q.val().loop_counter - 1;
                        self.sequencer_context.d.next.pc = self.jump_target.val().get_bits::<6>(0);
                        if self.jump_target.val().get_bit(11) {
                            self.sequencer_context.d.next.pc = self.crf_word_count.val();
                        }
                    }
                    if (self.visited_jumps.q.val() & self.pc_one_hot.val()).any() {
                        self.stop_code_reg.d.next = self.jump_cycle_code.val();
                        self.fetch_done_reg.d.next = true;
                        self.state.d.next = SequencerState::Idle;
                    } else {
                        self.fetch_stall.d.next = 3.into();
                        self.state.d.next = SequencerState::Decode;
                    }
                }
                SequencerState::CheckExit => {
                    self.sequencer_context.d.next.kernel_done = self.pc.val()
                        < self.crf_word_count.val()
                        && self.opcode_decoder.instruction.val().opcode == Opcode::Exit;
                    self.fetch_done_reg.d.next = true;
                    self.state.d.next = SequencerState::Idle;
                }
                _ => self.state.d.next = SequencerState::Idle,
            }
        }

        if self.restore.val() {
            self.sequencer_context.d.next.pc = self.data.val().get_bits::<6>(0);
            self.sequencer_context.d.next.loop_tag = self.data.val().get_bits::<6>(6);
            self.sequencer_context.d.next.loop_counter =
                self.data.val().get_bits::<LOOP_COUNT_BITS>(12);
            self.sequencer_context.d.next.trigger_count =
                self.data.val().get_bits::<EXTRA_TRIGGER_BITS>(29);
            self.sequencer_context.d.next.kernel_done = self.data.val().get_bit(40);
        }
        if self.reset.val() {
            self.sequencer_context.d.next.pc = 0.into();
            self.sequencer_context.d.next.loop_tag = 0.into();
            self.sequencer_context.d.next.loop_counter = 0.into();
            self.sequencer_context.d.next.trigger_count = 0.into();
            self.sequencer_context.d.next.kernel_done = false;
        }
        self.saved_context.next = self.sequencer_context.q.val().into();

        self.fetch_done.next = self.fetch_done_reg.q.val();
        self.stop_code.next = self.stop_code_reg.q.val();
        self.instruction.next = self.instruction_reg.q.val();
        self.kernel_done.next = self.sequencer_context.q.val().kernel_done;
    }
}
