//! Computes the live ranges and file constraints of virtual registers.

use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap};
use fimdram_arch::Target;
use fimdram_arch::target::OperandClass;

use super::allocator::{Demand, RegisterFile};
use crate::select::{
    SourceOperand, TileInstruction, VirtualCode, VirtualRegister, requires_distinct_files,
};

type Demands = PrimaryMap<VirtualRegister, Demand>;

/// Returns the demand of each virtual register of `code`, or `None` if the operand rules exclude
/// both files for one of them.
pub(crate) fn compute_demands(target: &Target, code: &VirtualCode) -> Option<Demands> {
    let empty = Range { start: usize::MAX, end: 0 };
    let create_demand =
        |&width| Demand { width, live: empty.clone(), file: None, opposite_file: Vec::new() };
    let mut demands: Demands = code.widths.values().map(create_demand).collect();
    let mut extend_range = |register: VirtualRegister, start: usize, end: usize| {
        let live = &mut demands[register].live;
        *live = live.start.min(start)..live.end.max(end);
    };
    // Instruction `n` reads at program point `2n + 1` and writes at `2n + 2`.
    for (index, instruction) in code.instructions.iter().enumerate() {
        extend_range(instruction.dst, 2 * index + 2, 2 * index + 3);
        for source in instruction.iter_source_registers() {
            // A broadcast source is still read after the first register of `dst` is written.
            let is_broadcast = code.widths[source] < code.widths[instruction.dst];
            extend_range(source, 2 * index + 1, 2 * index + 2 + usize::from(is_broadcast));
        }
    }
    code.iteration_uploads.iter().for_each(|&(register, _)| extend_range(register, 0, 1));
    code.results.iter().for_each(|&result| extend_range(result, usize::MAX, usize::MAX));
    let accumulators =
        code.accumulator.iter().flat_map(|inner| [inner].into_iter().chain(&code.results));
    for &register in code.start_uploads.iter().map(|(register, _)| register).chain(accumulators) {
        extend_range(register, 0, usize::MAX);
    }

    let outer_add = code.build_outer_add();
    for instruction in code.instructions.iter().chain(&outer_add) {
        restrict_files(target, instruction, &mut demands)?;
    }
    // Clearing the accumulator clears its entire file, which must not contain the outer one.
    if let (Some(outer_add), Some(accumulator)) = (outer_add, code.accumulator) {
        separate_files(&mut demands, accumulator, outer_add.dst);
    }
    Some(demands)
}

fn separate_files(demands: &mut Demands, first: VirtualRegister, second: VirtualRegister) {
    demands[first].opposite_file.push(second.index());
    demands[second].opposite_file.push(first.index());
}

/// Adds the file constraints of `instruction`. Returns `None` on a contradiction.
fn restrict_files(
    target: &Target,
    instruction: &TileInstruction,
    demands: &mut Demands,
) -> Option<()> {
    let operation = instruction.operation;
    for (index, operand) in instruction.iter_operands().enumerate() {
        let SourceOperand::Register(register) = operand else { continue };
        let is_allowed = [OperandClass::GrfA, OperandClass::GrfB]
            .map(|class| target.operands.allows_operand(operation, index, class));
        let required = match is_allowed {
            [true, false] => RegisterFile::A,
            [false, true] => RegisterFile::B,
            _ => continue,
        };
        (*demands[register].file.get_or_insert(required) == required).then_some(())?;
    }
    if let [SourceOperand::Register(x), SourceOperand::Register(y), ..] = instruction.sources[..]
        && requires_distinct_files(target, operation)
    {
        separate_files(demands, x, y);
    }
    Some(())
}
