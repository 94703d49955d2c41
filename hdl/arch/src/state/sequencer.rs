//! The CRF and its program counter.

use crate::command::Burst;
use crate::fault::Fault;
use crate::isa::{Instruction, WORDS_PER_BURST, unpack_words};
use crate::target::{Geometry, Target};

/// Selects the instruction that each trigger executes.
#[derive(Clone, Debug)]
pub(super) struct Sequencer {
    crf: Vec<Instruction>,
    register_count: usize,
    state: ExecutionState,
}

#[derive(Clone, Copy, Debug, Default)]
struct ExecutionState {
    pc: usize,
    is_done: bool,
    /// The slot of the JUMP that loaded the single loop counter.
    loop_slot: Option<usize>,
    loop_counter: u32,
    /// The number of triggers that the instruction at `pc` has consumed.
    trigger_count: u32,
}

impl Sequencer {
    pub fn new(geometry: &Geometry) -> Sequencer {
        let crf = vec![Instruction::Nop { extra: 0 }; geometry.crf_words.max(1)];
        Sequencer { crf, register_count: geometry.registers, state: ExecutionState::default() }
    }

    pub fn reset(&mut self) {
        self.state = ExecutionState::default();
    }

    #[inline]
    pub fn is_done(&self) -> bool {
        self.state.is_done
    }

    /// Writes the eight CRF words of burst `burst_index`.
    pub fn write_crf(&mut self, burst_index: u8, data: Burst, target: &Target) {
        let slots = &mut self.crf[usize::from(burst_index) * WORDS_PER_BURST..];
        for (slot, word) in slots.iter_mut().zip(unpack_words(data)) {
            *slot = target.decode_word(word);
        }
    }

    /// Stores a host-driven `instruction` in slot 0.
    #[inline]
    pub fn latch_instruction(&mut self, instruction: Instruction) {
        self.crf[0] = instruction;
    }

    /// Consumes one trigger and returns the slot that it executes.
    #[inline(always)]
    pub fn consume_trigger(&mut self) -> Result<usize, Fault> {
        if let None | Some(Instruction::Jump { .. }) = self.crf.get(self.state.pc) {
            self.follow_jumps()?;
        }
        let state = &mut self.state;
        let slot = state.pc;
        if matches!(self.crf[slot], Instruction::Exit) {
            state.is_done = true;
            return Ok(slot);
        }
        state.trigger_count += 1;
        if state.trigger_count >= self.crf[slot].count_triggers(self.register_count) {
            state.trigger_count = 0;
            state.pc += 1;
            state.is_done = matches!(self.crf.get(state.pc), Some(Instruction::Exit));
        }
        Ok(slot)
    }

    /// Consumes up to `max_count` of the remaining triggers of a partly executed instruction.
    /// Returns the number consumed.
    #[inline]
    pub fn repeat_trigger(&mut self, max_count: usize) -> usize {
        let ExecutionState { pc, trigger_count, .. } = self.state;
        if trigger_count == 0 || max_count == 0 {
            return 0;
        }
        let consumed_count = max_count
            .min(self.crf[pc].count_triggers(self.register_count).saturating_sub(trigger_count)
                as usize);
        if consumed_count > 0 {
            self.state.trigger_count += consumed_count as u32 - 1;
            self.consume_trigger().expect("a partly executed instruction must not be a JUMP");
        }
        consumed_count
    }

    #[inline]
    pub fn get_instruction(&self, slot: usize) -> &Instruction {
        &self.crf[slot]
    }

    #[inline(never)]
    fn follow_jumps(&mut self) -> Result<(), Fault> {
        let state = &mut self.state;
        let mut visited_slots = 0u64;
        while let Instruction::Jump { count, offset } =
            *self.crf.get(state.pc).ok_or(Fault::CrfOverrun)?
        {
            if visited_slots >> state.pc & 1 == 1 {
                return Err(Fault::JumpCycle);
            }
            visited_slots |= 1 << state.pc;
            if count != 0 && state.loop_slot != Some(state.pc) {
                state.loop_slot = Some(state.pc);
                state.loop_counter = count;
            }
            let branch_offset = if state.loop_counter > 0 { offset as usize } else { 0 };
            state.loop_counter = state.loop_counter.saturating_sub(1);
            state.pc = (state.pc + 1).checked_sub(branch_offset).ok_or(Fault::CrfOverrun)?;
        }
        Ok(())
    }
}
