//! Chooses the bank layout of a kernel, and splits it into rounds that fit the banks.

use fimdram_arch::Target;
use rayon::prelude::*;

use crate::device_op::MemorySpace;
use crate::diagnostic::{Diagnostic, PolicyKind, Rule};
use crate::kernel_view::KernelView;
use crate::layout::{BankAccess, BankLayout, ResultTiles, UnitBank, lay_out_per_bank};
use crate::microkernel::{Microkernel, build_microkernel};
use crate::policies::Policies;
use crate::registers::to_grf_operand;
use crate::resident::ResidentInputs;
use crate::select::{ScalarLoadMode, TileInstruction, TileOperand};
use crate::simulator::CycleSimulator;
use crate::stages::AllocatedKernel;
use crate::tiling::{TileLevel, Tiling};
use crate::verify::verify_layout;

/// Verifies and simulates the placement policy's bank assignments, and returns the fastest layout.
pub(super) fn choose_layout(
    target: &Target,
    policies: &Policies,
    simulator: &CycleSimulator<'_>,
    residents: &ResidentInputs<'_>,
    allocated: &AllocatedKernel,
) -> Result<BankLayout, Diagnostic> {
    let default_layout = BankLayout::default();
    let kernel = allocated.as_view(target, &default_layout);
    let resident_layout = lay_out_resident_inputs(kernel, residents);
    let kernel = KernelView { layout: &resident_layout, ..kernel };
    let (operands, accesses) = collect_accesses(kernel);
    let bank_count = target.geometry.banks_per_unit;
    let mut layouts: Vec<(BankLayout, Microkernel)> = Vec::new();
    for banks in policies.placement.assign_banks(&accesses, bank_count) {
        let is_valid =
            banks.len() == accesses.len() && banks.iter().all(|bank| bank.0 < bank_count);
        PolicyKind::Placement.attribute_result(Rule::Spaces.require(is_valid, || {
            let (count, banks) = (accesses.len(), Vec::from_iter(banks.iter().map(|bank| bank.0)));
            format!("expected {count} bank indices below {bank_count}, found {banks:?}")
        }))?;
        let layout = build_layout(kernel, policies, &operands, &banks);
        let is_duplicate = |(other, _): &(BankLayout, _)| {
            other.inputs == layout.inputs && other.results == layout.results
        };
        if !layouts.iter().any(is_duplicate) {
            let kernel = KernelView { layout: &layout, ..kernel };
            let microkernel = build_microkernel(kernel);
            verify_layout(kernel, &microkernel)?;
            layouts.push((layout, microkernel));
        }
    }
    let needs_simulation = layouts.len() > 1;
    let measure = |(layout, microkernel): (BankLayout, Microkernel)| {
        let kernel = KernelView { layout: &layout, ..kernel };
        (
            if needs_simulation { simulator.measure_layout(kernel, &microkernel) } else { 0.0 },
            layout,
        )
    };
    let measured: Vec<_> = layouts.into_par_iter().map(measure).collect();
    let fastest = measured.into_iter().min_by(|(first, _), (second, _)| first.total_cmp(second));
    fastest.map(|(_, layout)| layout).ok_or_else(|| {
        let error = Rule::Work.create_error("expected at least 1 bank assignment, found 0");
        PolicyKind::Placement.reject_candidate(error)
    })
}

/// Returns a partial layout with only the inputs that `kernel` can read in place.
fn lay_out_resident_inputs(kernel: KernelView<'_>, residents: &ResidentInputs<'_>) -> BankLayout {
    let count = kernel.tiled.spaces.len();
    let (mut inputs, mut resident_buffers) = (vec![Vec::new(); count], vec![None; count]);
    for input in kernel.tiled.iter_inputs_in(MemorySpace::Bank) {
        if let Some((buffer, tiles)) = residents.find_buffer(kernel.tiled, input) {
            (resident_buffers[input.0], inputs[input.0]) = (Some(buffer), tiles);
        }
    }
    BankLayout { inputs, resident_buffers, ..BankLayout::default() }
}

/// Returns the non-resident bank operands in order of first use, and their accesses followed by
/// those of the results.
fn collect_accesses(kernel: KernelView<'_>) -> (Vec<TileOperand>, Vec<BankAccess>) {
    let unroll_factor = kernel.tiled.get_unroll_factor();
    let (mut tiles, mut inputs, mut accesses) = (Vec::new(), Vec::new(), Vec::new());
    for tile in kernel.code.iter_bank_operands() {
        let operand = inputs.iter().position(|&input| input == tile.input).unwrap_or_else(|| {
            inputs.push(tile.input);
            inputs.len() - 1
        });
        if !kernel.layout.is_resident(tile.input) && !tiles.contains(&tile) {
            tiles.push(tile);
            accesses.push(BankAccess { operand, copy: tile.copy, unroll_factor });
        }
    }
    let results = 0..kernel.code.results.len();
    accesses.extend(results.map(|copy| BankAccess { operand: inputs.len(), copy, unroll_factor }));
    (tiles, accesses)
}

/// Completes the partial layout of `kernel`. `banks` has the bank of each of `operands`, followed
/// by the bank of each result.
fn build_layout(
    kernel: KernelView<'_>,
    policies: &Policies,
    operands: &[TileOperand],
    banks: &[UnitBank],
) -> BankLayout {
    let KernelView { target, tiled, code, .. } = kernel;
    let mut layout = kernel.layout.clone();
    for input in
        tiled.iter_inputs_in(MemorySpace::Bank).filter(|&id| !kernel.layout.is_resident(id))
    {
        let get_bank = |copy| {
            let index = operands.iter().position(|&tile| tile == TileOperand { input, copy });
            index.map_or(UnitBank(0), |index| banks[index])
        };
        let input_banks: Vec<UnitBank> = (0..tiled.count_copies(input)).map(get_bank).collect();
        layout.inputs[input.0] = lay_out_per_bank(&input_banks, |tile_count| {
            policies.transactions.map_tiles(target, tile_count, tiled.get_input_width(input))
        });
    }
    let registers: &[usize] = &kernel.iter_result_registers().collect::<Vec<_>>();
    let banks = &banks[operands.len()..];
    layout.masked_bank = find_masked_bank(KernelView { layout: &layout, ..kernel }, banks);
    let uses_all_bank_moves = layout.masked_bank.is_some() || tiled.op.is_reduction();
    let results =
        ResultTiles { registers, banks, width: tiled.get_tile_width(), uses_all_bank_moves };
    layout.results = policies.addressing.lay_out_results(target, results);
    if let ScalarLoadMode::Banks { position, .. } = code.scalar_load {
        let mut preceding = code.instructions.iter().take(position).rev();
        let last_operand = preceding.find_map(TileInstruction::get_bank_operand);
        let busy_bank = last_operand.map_or_default(|tile| layout.get_operand(tile).bank);
        layout.scalar_bank = busy_bank.get_opposite(target);
    }
    layout
}

/// Returns a bank to mask from triggering if all `result_banks` have a parity that `kernel` never
/// reads. A NOP would store the results to both banks. With the mask they are all stored to one,
/// so that neither bank switches rows at a bus turnaround.
fn find_masked_bank(kernel: KernelView<'_>, result_banks: &[UnitBank]) -> Option<UnitBank> {
    let (target, parity) = (kernel.target, result_banks[0].get_parity());
    let operands = kernel.code.iter_bank_operands();
    let mut read_banks = operands.map(|tile| kernel.layout.get_operand(tile).bank).peekable();
    let is_write_only = read_banks.peek().is_some()
        && read_banks.all(|bank| bank.get_parity() != parity)
        && result_banks.iter().all(|bank| bank.get_parity() == parity);
    // Without the mode word's `wide` bit, each bank parity can store only one register file.
    let can_store = |register: usize| {
        target.modes.wide_bit
            || target.get_store_location(to_grf_operand(target, register)).0 as usize == parity
    };
    let can_mask = !kernel.get_control_model().has_store_instruction()
        && result_banks.len() > 1
        && is_write_only
        && kernel.iter_result_registers().all(can_store);
    can_mask.then_some(result_banks[0])
}

/// Halves output loops and adds rounds until one launch of `kernel` fits `row_limit` rows and the
/// loop counter, or until no loop can be halved.
pub(super) fn split_into_rounds(kernel: KernelView<'_>, row_limit: usize) -> Tiling {
    let max_trip_count = kernel.get_control_model().get_max_trip_count();
    let (mut row_count, mut tiling) = (kernel.count_total_rows(), kernel.tiled.tiling);
    while row_count > row_limit || tiling.get_trip_count() > max_trip_count {
        let loops = tiling.iter_output_loops().filter(|&tile_loop| tiling.extents[tile_loop] > 1);
        let options = loops.map(|(level, group)| {
            let mut halved = tiling;
            halved.extents[(level, group)] = halved.extents[(level, group)].div_ceil(2);
            halved.extents[(TileLevel::Round, group)] =
                halved.count_tiles(&kernel.tiled.grouping, TileLevel::Round, group);
            let tiled = &kernel.tiled.with_tiling(halved);
            (KernelView { tiled, ..kernel }.count_total_rows(), halved)
        });
        let Some(smallest) = options.min_by_key(|&(row_count, _)| row_count) else { break };
        (row_count, tiling) = smallest;
    }
    tiling
}
