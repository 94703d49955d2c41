//! The rules for a whole microkernel: loops, termination and register coverage of auto
//! instructions.

use super::Rule;
use super::footprint::ResourceMask;
use super::log::ViolationLog;
use super::sequencer::{Sequencer, SequencerFault, SequencerState};
use super::trigger::Trigger;
use fimdram_arch::command::Burst;
use fimdram_arch::isa::{Instruction, LaneInstruction};
use fimdram_arch::target::Target;

/// The execution state of a microkernel.
#[derive(Clone, Debug)]
pub(super) struct Microkernel {
    sequencer: Sequencer,
    /// The CRF has been checked for nested loops since the last write or reset.
    is_nesting_checked: bool,
    /// For each operand of the current auto instruction, the bit mask of the registers accessed so
    /// far.
    covered_registers: [u16; 4],
    /// The sequencer has faulted, so its position is unknown until the next reset.
    has_faulted: bool,
}

impl Microkernel {
    pub fn new(target: &Target) -> Microkernel {
        let sequencer = Sequencer::new(target.geometry.crf_words);
        Microkernel {
            sequencer,
            is_nesting_checked: false,
            covered_registers: [0; 4],
            has_faulted: false,
        }
    }

    #[inline]
    pub fn pc(&self) -> usize {
        self.sequencer.state.pc
    }

    /// Returns whether the microkernel has ended.
    #[inline]
    pub fn is_done(&self) -> bool {
        self.sequencer.state.is_done
    }

    pub fn write_crf(&mut self, burst: usize, data: Burst, target: &Target) {
        self.sequencer.write_crf(burst, data, target);
        self.is_nesting_checked = false;
    }

    pub fn reset(&mut self) {
        (self.sequencer.state, self.is_nesting_checked, self.has_faulted) =
            (SequencerState::default(), false, false);
    }

    /// Checks that the microkernel has ended when `action` stops it.
    pub fn check_finished(&mut self, action: &str, target: &Target, log: &mut ViolationLog) {
        if self.is_done() {
            return;
        }
        self.check_loop_nesting(log);
        let state = match self.sequencer.follow_jumps(&mut ResourceMask::default()) {
            Ok(state) => state,
            Err(fault) => return self.report_fault(fault, log),
        };
        let next = self.sequencer.crf[state.pc].instruction;
        if next != Instruction::Exit {
            log.pc = Some(state.pc);
            log.report_violation(Rule::UnfinishedMicrokernel, || {
                let (trigger_count, required_count) =
                    (state.trigger_count, target.count_triggers(&next));
                format!(
                    "{action} when `{next}` has consumed {trigger_count} of its {required_count} \
                     triggers"
                )
            });
        }
    }

    /// Reports an access to a data row after the microkernel has ended.
    pub fn report_access_after_end(&self, is_write: bool, log: &mut ViolationLog) {
        if !self.has_faulted {
            log.report_violation(Rule::TriggerAfterEnd, || {
                let effect =
                    if is_write { "WR overwrites the banks" } else { "RD overwrites a GRF" };
                format!("the microkernel has ended, so this {effect}")
            });
        }
    }

    #[inline]
    pub fn check_trigger(&mut self, mut trigger: Trigger) {
        match self.sequencer.follow_jumps(&mut trigger.footprint.reads) {
            Ok(state) => self.sequencer.state = state,
            Err(fault) => return self.report_fault(fault, trigger.log),
        }
        let pc = self.pc();
        trigger.log.pc = Some(pc);
        self.check_loop_nesting(trigger.log);
        let slot = &mut self.sequencer.crf[pc];
        let instruction = slot.instruction;
        trigger.footprint.instruction_key = Some(slot.instruction_key);
        trigger.footprint.delay = Some(0);
        trigger.footprint.is_address_independent = !trigger.is_write && !uses_address(&instruction);
        if !std::mem::replace(&mut slot.is_checked, true) {
            trigger.check_operands(instruction);
        }
        match instruction {
            Instruction::Nop { .. } if trigger.is_write => trigger.record_store(),
            _ if trigger.is_write => trigger.log.report_violation(Rule::WriteTrigger, || {
                format!("a WR triggers `{instruction}`, but only a NOP accepts a WR")
            }),
            _ => {}
        }
        if let Instruction::Lanes(lanes) = &instruction {
            let indices = trigger.record_operands(lanes);
            if lanes.auto {
                self.check_auto_coverage(
                    lanes,
                    indices,
                    trigger.target.geometry.registers,
                    trigger.log,
                );
            }
        }
        if let Err(fault) =
            self.sequencer.consume_trigger(trigger.target, &mut trigger.footprint.reads)
        {
            self.report_fault(fault, trigger.log);
        }
    }

    /// Checks that at least one GRF operand selects a new register at each trigger. Any operand
    /// qualifies, because a MAC may accumulate eight registers into one, or one into eight.
    #[inline]
    fn check_auto_coverage(
        &mut self,
        lanes: &LaneInstruction,
        indices: [Option<usize>; 4],
        registers: usize,
        log: &mut ViolationLog,
    ) {
        let trigger_count = self.sequencer.state.trigger_count;
        if trigger_count == 0 {
            self.covered_registers = [0; 4];
        }
        let count_max_covered = |covered_registers: [u16; 4]| {
            covered_registers.map(u16::count_ones).into_iter().fold(0, u32::max)
        };
        let was_covering = count_max_covered(self.covered_registers) == trigger_count;
        for (covered_registers, index) in self.covered_registers.iter_mut().zip(indices) {
            *covered_registers |= index.map_or(0, |index| 1 << index);
        }
        if was_covering
            && count_max_covered(self.covered_registers) == trigger_count
            && let Some((slot, index)) =
                (0..).zip(indices).find_map(|(slot, index)| Some((slot, index?)))
        {
            log.report_violation(Rule::AutoCoverage, || {
                format!(
                    "trigger {} of `{}` repeats {}[{index}], so its {registers} triggers miss a \
                     register",
                    trigger_count + 1,
                    Instruction::Lanes(*lanes),
                    lanes.operands[slot].kind
                )
            });
        }
    }

    #[inline]
    fn check_loop_nesting(&mut self, log: &mut ViolationLog) {
        if !std::mem::replace(&mut self.is_nesting_checked, true)
            && let Some((inner, outer)) = self.sequencer.find_nested_loops()
        {
            log.report_violation(Rule::EndlessMicrokernel, || {
                format!(
                    "the loop of the JUMP in slot {outer} never ends, because the nested JUMP in \
                     slot {inner} overwrites the single loop counter"
                )
            });
        }
    }

    fn report_fault(&mut self, fault: SequencerFault, log: &mut ViolationLog) {
        (self.sequencer.state.is_done, self.has_faulted) = (true, true);
        match fault {
            SequencerFault::BeforeStart(slot) => log.report_violation(Rule::CrfOverrun, || {
                format!("the JUMP in slot {slot} targets a negative CRF slot")
            }),
            SequencerFault::PastEnd => log.report_violation(Rule::CrfOverrun, || {
                "the microkernel runs past the end of the CRF without an EXIT".into()
            }),
            SequencerFault::JumpCycle(slot) => log.report_violation(Rule::JumpCycle, || {
                format!("the JUMP in slot {slot} is reached again with no instruction between")
            }),
        }
    }
}

#[inline]
fn uses_address(instruction: &Instruction) -> bool {
    matches!(instruction, Instruction::Lanes(lanes)
        if lanes.auto || lanes.used_operands().iter().any(|op| op.kind.parity().is_some()))
}
