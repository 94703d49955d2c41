//! The verifiers of the `placed` stage.

use std::fmt::Display;

use fimdram_arch::Target;
use fimdram_arch::isa::Instruction;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::device_op::MemorySpace;
use crate::diagnostic::{Diagnostic, PolicyKind, Rule, VerifyResult};
use crate::kernel_view::KernelView;
use crate::layout::TileLayout;
use crate::microkernel::{Microkernel, TriggerAddress};
use crate::registers::{RegisterAssignment, to_grf_operand};
use crate::select::VirtualCode;
use crate::tiling::TileLevel;

/// Addresses are affine in the iteration, so two iterations determine all others.
const CHECKED_ITERATIONS: usize = 2;

/// Verifies that each virtual register of `code` is assigned a range within one register file.
pub fn verify_assignment(
    target: &Target,
    code: &VirtualCode,
    registers: &RegisterAssignment,
) -> VerifyResult {
    let (expected, actual) = (code.widths.len(), registers.len());
    Rule::Registers.require(actual == expected, || {
        format!("expected assignments for {expected} virtual registers, found {actual}")
    })?;
    let size = target.geometry.registers;
    registers.iter().try_for_each(|(register, &first)| {
        let width = code.widths[register];
        Rule::Registers.require(first < 2 * size && first % size + width <= size, || {
            format!(
                "{register} of width {width} starts at register {first}, and is not within one of \
                 the two files of {size} registers"
            )
        })
    })
}

/// Verifies every instruction of `microkernel` against the operand rules of `target`.
pub fn verify_operands(target: &Target, microkernel: &Microkernel) -> VerifyResult {
    microkernel.iter().try_for_each(|entry| {
        let Instruction::Lanes(lanes) = &entry.instruction else { return Ok(()) };
        target.check_operands(lanes).map_err(|error| {
            Rule::Operands.create_error(format!(
                "`{}`: {error}",
                target.format_instruction(&entry.instruction)
            ))
        })
    })
}

/// Verifies the addresses of the inputs and the results.
pub fn verify_layout(kernel: KernelView<'_>, microkernel: &Microkernel) -> Result<(), Diagnostic> {
    PolicyKind::Transactions.attribute_result(verify_input_layout(kernel, microkernel))?;
    PolicyKind::Addressing.attribute_result(verify_result_layout(kernel))
}

/// Verifies that the `tiles` of the buffer `name`, each of `width` bursts, are disjoint over all
/// iterations.
fn verify_disjoint(
    target: &Target,
    name: impl Display,
    tiles: &[TileLayout],
    width: usize,
) -> VerifyResult {
    let (mut strides, mut used_bursts) = (FxHashMap::default(), FxHashSet::default());
    for tile in tiles {
        let (bank, bank_count) = (tile.bank.0, target.geometry.banks_per_unit);
        Rule::Capacity.require(bank < bank_count, || {
            format!("{name} is stored in bank {bank}, but a unit has {bank_count} banks")
        })?;
        let stride = tile.iteration_stride;
        let bank_stride = *strides.entry(bank).or_insert(stride);
        Rule::Spaces.require(stride == bank_stride && stride > 0, || {
            format!(
                "expected equal, non-zero iteration strides for {name} in bank {bank}, found \
                 {bank_stride} and {stride}"
            )
        })?;
        for burst in (0..width).map(|index| tile.get_burst(index, 0) % stride) {
            Rule::Spaces.require(used_bursts.insert((bank, burst)), || {
                format!("{name} uses burst {burst} (modulo {stride}) of bank {bank} twice")
            })?;
        }
    }
    Ok(())
}

/// Verifies that input tiles are disjoint, and that AAM addresses select the intended registers.
fn verify_input_layout(kernel: KernelView<'_>, microkernel: &Microkernel) -> VerifyResult {
    let KernelView { target, tiled, layout, .. } = kernel;
    for input in tiled.iter_inputs_in(MemorySpace::Bank).filter(|&id| !layout.is_resident(id)) {
        verify_disjoint(target, input, &layout.inputs[input.0], tiled.get_input_width(input))?;
    }
    let file_size = target.geometry.registers;
    for entry in microkernel.iter() {
        let TriggerAddress::Tile(Some(tile), None) = entry.trigger else { continue };
        for iteration in 0..tiled.count_input_tiles(tile.input).min(CHECKED_ITERATIONS) {
            for expected in 0..file_size {
                let burst = layout.get_operand(tile).get_burst(expected, iteration);
                let (actual, column) = (burst % file_size, burst % target.geometry.columns);
                Rule::AddressIndex.require(actual == expected, || {
                    format!(
                        "`{}` uses AAM, but column {column} of {} selects register {actual} \
                         instead of {expected}",
                        target.format_instruction(&entry.instruction),
                        tile.input,
                    )
                })?;
            }
        }
    }
    Ok(())
}

/// Verifies that result tiles are disjoint, and that each store address selects its register.
fn verify_result_layout(kernel: KernelView<'_>) -> VerifyResult {
    let KernelView { target, tiled, code, layout, .. } = kernel;
    let (expected, actual) = (code.results.len(), layout.results.len());
    Rule::Work.require(actual == expected, || {
        format!("expected layouts for {expected} results, found {actual}")
    })?;
    verify_disjoint(target, "the result", &layout.results, tiled.get_tile_width())?;
    if kernel.get_control_model().has_store_instruction() {
        return Ok(());
    }
    for (tile, first) in layout.results.iter().zip(kernel.iter_result_registers()) {
        for iteration in 0..tiled.tiling.count_output_tiles().min(CHECKED_ITERATIONS) {
            for index in 0..tiled.get_tile_width() {
                verify_store(kernel, tile, tile.get_burst(index, iteration), first + index)?;
            }
        }
    }
    Ok(())
}

/// Verifies that a store to `burst` in the bank of `tile` selects the physical `register`.
fn verify_store(
    kernel: KernelView<'_>,
    tile: &TileLayout,
    burst: usize,
    register: usize,
) -> VerifyResult {
    let (target, parity) = (kernel.target, tile.bank.get_parity());
    let operand = to_grf_operand(target, register);
    let (store_parity, store_offset) = target.get_store_location(operand);
    let is_selected_by_nop =
        parity == store_parity as usize && burst % target.store_period() == store_offset;
    let is_selected_by_move = match target.modes.wide_bit {
        true => burst % (2 * target.geometry.registers) == register,
        false => is_selected_by_nop,
    };
    let is_selected = match (kernel.code.accumulator, kernel.layout.masked_bank) {
        (Some(_), _) => is_selected_by_move,
        (None, Some(masked_bank)) => is_selected_by_move && parity == masked_bank.get_parity(),
        (None, None) => is_selected_by_nop,
    };
    Rule::AddressIndex.require(is_selected, || {
        let (column, bank) = (burst % target.geometry.columns, tile.bank.0);
        format!("a store to column {column} of bank {bank} does not select {operand}")
    })
}

/// Verifies that one launch fits `row_limit` rows per bank and the target's loop counter.
pub fn verify_capacity(kernel: KernelView<'_>, row_limit: usize) -> VerifyResult {
    let (row_count, tiling) = (kernel.count_total_rows(), &kernel.tiled.tiling);
    Rule::Capacity.require(row_count <= row_limit, || {
        format!("the smallest launch needs {row_count} rows per bank, but the limit is {row_limit}")
    })?;
    let (trip_count, max) =
        (tiling.get_trip_count(), kernel.get_control_model().get_max_trip_count());
    Rule::Capacity.require(trip_count <= max, || {
        format!("the trip count {trip_count} exceeds the JUMP limit of {max}")
    })?;
    let round_count = tiling.get_extent(TileLevel::Round);
    let has_resident_input = kernel.layout.resident_buffers.iter().any(Option::is_some);
    Rule::Capacity.require(round_count == 1 || !has_resident_input, || {
        format!(
            "an input that is read in place requires 1 round, but the limit of {row_limit} rows \
             requires {round_count}"
        )
    })
}
