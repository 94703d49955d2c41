//! Tracks the control flow of a microkernel.

use super::footprint::{InstructionKey, ResourceMask};
use fimdram_arch::command::Burst;
use fimdram_arch::isa::{Instruction, WORDS_PER_BURST, unpack_words};
use fimdram_arch::target::Target;

/// One word of the CRF.
#[derive(Clone, Copy, Debug)]
pub(super) struct CrfSlot {
    pub instruction: Instruction,
    pub instruction_key: InstructionKey,
    /// The operands have been checked, which happens on first execution.
    pub is_checked: bool,
}

impl CrfSlot {
    fn new(instruction: Instruction) -> CrfSlot {
        CrfSlot {
            instruction,
            instruction_key: InstructionKey::from_instruction(instruction),
            is_checked: false,
        }
    }
}

/// The reason that the sequencer has no next instruction.
#[derive(Clone, Copy, Debug)]
pub(super) enum SequencerFault {
    /// The JUMP in this slot targets a negative slot index.
    BeforeStart(usize),
    /// The program counter is beyond the last slot.
    PastEnd,
    /// The JUMP in this slot was reached twice with no other instruction in between.
    JumpCycle(usize),
}

/// The program counter and loop state.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct SequencerState {
    pub pc: usize,
    /// The sequencer reached EXIT or faulted.
    pub is_done: bool,
    /// The number of triggers that the instruction at `pc` has consumed.
    pub trigger_count: u32,
    loop_slot: Option<usize>,
    loop_counter: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Sequencer {
    pub crf: Vec<CrfSlot>,
    pub state: SequencerState,
}

impl Sequencer {
    pub fn new(word_count: usize) -> Sequencer {
        Sequencer {
            crf: vec![CrfSlot::new(Instruction::Nop { extra: 0 }); word_count],
            state: SequencerState::default(),
        }
    }

    pub fn write_crf(&mut self, burst: usize, data: Burst, target: &Target) {
        for (slot, word) in self.crf[burst * WORDS_PER_BURST..].iter_mut().zip(unpack_words(data)) {
            *slot = CrfSlot::new(target.decode_word(word));
        }
    }

    /// Returns the state after following JUMPs to the next trigger's instruction. Adds the fetched
    /// CRF words to `reads`.
    #[inline]
    pub fn follow_jumps(&self, reads: &mut ResourceMask) -> Result<SequencerState, SequencerFault> {
        let mut state = self.state;
        let mut visited = 0_u64;
        loop {
            let Instruction::Jump { count, offset } = self.fetch_instruction(state.pc, reads)?
            else {
                return Ok(state);
            };
            if visited >> state.pc & 1 == 1 {
                return Err(SequencerFault::JumpCycle(state.pc));
            }
            visited |= 1 << state.pc;
            if count != 0 && state.loop_slot != Some(state.pc) {
                (state.loop_slot, state.loop_counter) = (Some(state.pc), count);
            }
            let branch_offset = if state.loop_counter > 0 { offset as usize } else { 0 };
            state.loop_counter = state.loop_counter.saturating_sub(1);
            state.pc = (state.pc + 1)
                .checked_sub(branch_offset)
                .ok_or(SequencerFault::BeforeStart(state.pc))?;
        }
    }

    /// Consumes one trigger for the instruction at `pc`, which must not be a JUMP.
    #[inline]
    pub fn consume_trigger(
        &mut self,
        target: &Target,
        reads: &mut ResourceMask,
    ) -> Result<(), SequencerFault> {
        let instruction = self.crf[self.state.pc].instruction;
        self.state.trigger_count += 1;
        if matches!(instruction, Instruction::Exit) {
            self.state.is_done = true;
        } else if self.state.trigger_count >= target.count_triggers(&instruction) {
            self.state.is_done =
                matches!(self.fetch_instruction(self.state.pc + 1, reads)?, Instruction::Exit);
            (self.state.pc, self.state.trigger_count) = (self.state.pc + 1, 0);
        }
        Ok(())
    }

    /// Returns the slots of the inner and outer JUMP of a reachable nested loop. They share one
    /// counter, which the inner loop reloads on every pass, so the outer loop restarts forever.
    pub fn find_nested_loops(&self) -> Option<(usize, usize)> {
        let mut inner = None;
        for (slot, word) in self.crf.iter().enumerate() {
            match word.instruction {
                Instruction::Exit if slot >= self.state.pc => break,
                Instruction::Exit => inner = None,
                Instruction::Jump { count: 1.., offset } => {
                    let start = (slot + 1).checked_sub(offset as usize)?;
                    match inner.replace(slot) {
                        Some(inner) if inner >= start && slot >= self.state.pc => {
                            return Some((inner, slot));
                        }
                        _ => {}
                    }
                }
                _ => {}
            }
        }
        None
    }

    #[inline]
    fn fetch_instruction(
        &self,
        pc: usize,
        reads: &mut ResourceMask,
    ) -> Result<Instruction, SequencerFault> {
        let slot = self.crf.get(pc).ok_or(SequencerFault::PastEnd)?;
        *reads |= ResourceMask::from_crf_burst(pc / WORDS_PER_BURST);
        Ok(slot.instruction)
    }
}
