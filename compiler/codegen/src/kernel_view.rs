//! A borrowed view of the decisions for one kernel, and the sizes derived from them.

use fimdram_arch::Target;
use fimdram_ir::graph::ScalarId;

use crate::control::{ControlModel, get_control_model};
use crate::device_op::MemorySpace;
use crate::layout::{BankLayout, UnitBank, count_rows};
use crate::registers::RegisterAssignment;
use crate::select::VirtualCode;
use crate::tiling::{TileLevel, TiledOp};

/// The tiling, code, registers and layout of a kernel. The search builds views to evaluate
/// alternatives without copying a stage.
#[derive(Clone, Copy, Debug)]
pub struct KernelView<'a> {
    /// The target that the kernel is compiled for.
    pub target: &'a Target,
    /// The op and its tiling.
    pub tiled: &'a TiledOp,
    /// The instructions on virtual registers.
    pub code: &'a VirtualCode,
    /// The physical registers.
    pub registers: &'a RegisterAssignment,
    /// The addresses of the tiles.
    pub layout: &'a BankLayout,
}

impl KernelView<'_> {
    pub(crate) fn get_control_model(&self) -> &'static dyn ControlModel {
        get_control_model(self.target.control)
    }

    /// Whether the scalar buffer differs between units. If not, one broadcast writes all units.
    pub fn has_per_unit_scalars(&self) -> bool {
        self.code.has_scalar_buffer() && self.tiled.has_scalars_varying_along(TileLevel::Unit)
    }

    /// Whether the host can read the result from the GRF, unless another launch intervenes.
    pub fn has_result_in_registers(&self) -> bool {
        self.tiled.op.is_reduction() && self.tiled.tiling.get_extent(TileLevel::Pass) == 1
    }

    /// Returns the bank through which the host writes registers. It is opposite to the first bank
    /// operand, whose row is activated concurrently.
    pub fn get_register_bank(&self) -> UnitBank {
        let first_operand = self.code.iter_bank_operands().next();
        let busy_bank = first_operand.map_or_default(|tile| self.layout.get_operand(tile).bank);
        busy_bank.get_opposite(self.target)
    }

    /// Iterates over the first physical register of each result.
    pub(crate) fn iter_result_registers(&self) -> impl Iterator<Item = usize> {
        self.code.results.iter().map(|&result| self.registers[result])
    }

    /// Returns the stride between the scalars of consecutive chunks, in bursts. The address of an
    /// all-bank store selects its register, so each chunk is aligned to the first register.
    pub(crate) fn get_scalar_stride(&self) -> usize {
        let iterations = self.tiled.tiling.get_extent(TileLevel::Iteration);
        let burst_count = iterations + usize::from(self.has_per_unit_scalars());
        burst_count.next_multiple_of(2 * self.target.geometry.registers)
    }

    /// Returns the number of rows of the scalar buffer in one launch.
    pub fn count_scalar_rows(&self) -> usize {
        if !self.code.has_scalar_buffer() {
            return 0;
        }
        let burst_count = self.tiled.count_scalar_chunks() * self.get_scalar_stride();
        burst_count.div_ceil(self.target.geometry.columns)
    }

    /// Returns the number of rows of the bank input `input` in one launch.
    pub fn count_input_rows(&self, input: ScalarId) -> usize {
        let (tiled, tiles) = (self.tiled, &self.layout.inputs[input.0]);
        count_rows(self.target, tiles, tiled.get_input_width(input), tiled.count_input_tiles(input))
    }

    /// Returns the number of rows of the output in one launch, if it is stored.
    pub fn count_output_rows(&self) -> usize {
        let (width, tiling) = (self.tiled.get_tile_width(), &self.tiled.tiling);
        count_rows(self.target, &self.layout.results, width, tiling.count_output_tiles())
    }

    /// Returns the number of rows of all buffers of one launch.
    pub fn count_total_rows(&self) -> usize {
        let inputs = self.tiled.iter_inputs_in(MemorySpace::Bank);
        let input_rows: usize = inputs.map(|input| self.count_input_rows(input)).sum();
        input_rows + self.count_scalar_rows() + self.count_output_rows()
    }
}
