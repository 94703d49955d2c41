//! Inserts the NOPs that resolve read-after-write hazards in a pipelined unit.

use std::ops::Range;

use fimdram_arch::Target;
use fimdram_arch::isa::{Instruction, Operand, OperandKind, Operation};

use super::instructions::{KernelInstruction, Microkernel, TriggerAddress};
use crate::kernel_view::KernelView;

/// Tracks when each register can be read. Time is counted in triggers.
struct Scoreboard<'a> {
    target: &'a Target,
    /// The ready time of each register of GRF_A and GRF_B, and one last entry for the SRF.
    ready_times: Vec<usize>,
    /// For each entry, whether its value is forwarded to a MAC's accumulator without a stall.
    is_forwarded: Vec<bool>,
    result_registers: Vec<usize>,
    time: usize,
}

impl Scoreboard<'_> {
    /// Returns the entries that `operand` accesses. With AAM that is the entire file, because a
    /// controller may reorder the triggers.
    fn get_entries(&self, operand: Operand, uses_aam: bool) -> Range<usize> {
        let file_size = self.target.geometry.registers;
        let base = match operand.kind {
            OperandKind::GrfA => 0,
            OperandKind::GrfB => file_size,
            kind if kind.is_srf() => return 2 * file_size..2 * file_size + 1,
            _ => return 0..0,
        };
        let register = base + usize::from(operand.index);
        if uses_aam { base..base + file_size } else { register..register + 1 }
    }

    fn compute_stall(&self, entries: impl Iterator<Item = usize>) -> usize {
        entries.map(|entry| self.ready_times[entry]).fold(self.time, usize::max) - self.time
    }

    fn compute_result_stall(&self) -> usize {
        self.compute_stall(self.result_registers.iter().copied())
    }

    /// Simulates `section`, and raises each entry of `stalls` to what its instruction requires.
    fn simulate_section(&mut self, section: &[KernelInstruction], stalls: &mut [usize]) {
        for (KernelInstruction { instruction, .. }, stall) in section.iter().zip(stalls) {
            let trigger_count = self.target.count_triggers(instruction) as usize;
            let Instruction::Lanes(lanes) = instruction else {
                *stall = self.compute_result_stall().max(*stall);
                self.time += *stall + trigger_count;
                continue;
            };
            let is_mac = lanes.operation == Operation::Mac;
            let written = self.get_entries(lanes.operands[0], lanes.auto);
            let sources = (lanes.used_operands()[1..].iter())
                .flat_map(|&source| self.get_entries(source, lanes.auto));
            let accumulators = written.clone().filter(|&entry| is_mac && !self.is_forwarded[entry]);
            *stall = self.compute_stall(sources.chain(accumulators)).max(*stall);
            self.time += *stall + trigger_count;
            self.is_forwarded[written.clone()]
                .fill(is_mac && self.target.restrictions.forwards_accumulator);
            let latency = self.target.restrictions.get_result_delay(lanes.operation) as usize;
            self.ready_times[written].fill(self.time + latency);
        }
    }
}

/// Appends a NOP of `stall` triggers, unless `stall` is 0. It is triggered at the address of the
/// previous instruction if that reads a tile or the scalars, and otherwise at `default_trigger`.
fn append_nop(section: &mut Vec<KernelInstruction>, stall: usize, default_trigger: TriggerAddress) {
    let Some(extra) = stall.checked_sub(1) else { return };
    let trigger = match section.last().map(|previous| previous.trigger) {
        Some(TriggerAddress::Tile(tile, index)) => TriggerAddress::Tile(tile, index.or(Some(0))),
        Some(TriggerAddress::Scalars) => TriggerAddress::Scalars,
        _ => default_trigger,
    };
    section.push(KernelInstruction::new(Instruction::Nop { extra: extra as u32 }, trigger));
}

/// Inserts a NOP wherever `microkernel` would read a register before its result is ready.
pub fn insert_nops(kernel: KernelView<'_>, microkernel: &mut Microkernel) {
    let KernelView { target, code, .. } = kernel;
    if target.restrictions.result_delay.is_empty() {
        return;
    }
    let (entry_count, width) = (2 * target.geometry.registers + 1, kernel.tiled.get_tile_width());
    let result_registers = kernel.iter_result_registers().flat_map(|first| first..first + width);
    let mut scoreboard = Scoreboard {
        target,
        ready_times: vec![0; entry_count],
        is_forwarded: vec![false; entry_count],
        result_registers: result_registers.collect(),
        time: 0,
    };
    let Microkernel { prologue, body, epilogue, .. } = microkernel;
    let sections = [&*prologue, &*body, &*epilogue];
    let mut stalls = sections.map(|section| vec![0; section.len()]);
    // The body is simulated twice to expose the loop-carried dependence on the accumulator.
    for index in [0, 1, 1, 2] {
        scoreboard.simulate_section(sections[index], &mut stalls[index]);
    }
    // A result that the microkernel does not store must be ready when the host reads it.
    let final_stall = scoreboard.compute_result_stall();

    let [first, last] = [code.iter_bank_operands().next(), code.iter_bank_operands().next_back()]
        .map(|tile| TriggerAddress::Tile(tile, Some(0)));
    let sections = [(prologue, first), (&mut *body, first), (&mut *epilogue, last)];
    for ((section, default_trigger), stalls) in sections.into_iter().zip(stalls) {
        for (instruction, stall) in std::mem::take(section).into_iter().zip(stalls) {
            append_nop(section, stall, default_trigger);
            section.push(instruction);
        }
    }
    let last_section = if kernel.layout.masked_bank.is_some() { body } else { epilogue };
    append_nop(last_section, final_stall, last);
}
