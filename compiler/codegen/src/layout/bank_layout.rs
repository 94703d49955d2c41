//! The addresses of a kernel's tiles, relative to their buffers.

use fimdram_arch::Target;
use fimdram_ir::graph::{ScalarId, TensorId};

use crate::select::TileOperand;

/// The index of a bank within a unit: 0 is the even bank and 1 the odd bank.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct UnitBank(pub usize);

impl UnitBank {
    /// Returns the bank of opposite parity, which can switch rows while this one is accessed. If
    /// a unit has one bank, returns that bank.
    pub fn get_opposite(self, target: &Target) -> UnitBank {
        UnitBank((self.0 ^ 1) % target.geometry.banks_per_unit)
    }

    pub(crate) fn get_parity(self) -> usize {
        self.0 % 2
    }
}

/// The bank and the burst offsets of one tile, relative to the start of its buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TileLayout {
    /// The bank that stores the tile, within each unit.
    pub bank: UnitBank,
    /// The burst offset of the first register in the first iteration.
    pub offset: usize,
    /// The stride between consecutive registers of the tile, in bursts.
    pub register_stride: usize,
    /// The stride between consecutive iterations, in bursts.
    pub iteration_stride: usize,
}

impl TileLayout {
    /// Returns the burst offset for `register_index` of the tile in `iteration`.
    pub fn get_burst(&self, register_index: usize, iteration: usize) -> usize {
        self.offset + register_index * self.register_stride + iteration * self.iteration_stride
    }
}

/// Identifies a buffer of the launch of `node`: that of `input`, or the output if it is `None`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct BufferKey {
    pub node: TensorId,
    pub input: Option<ScalarId>,
}

/// The layout of all operands of a kernel. The default maps every tile to burst 0 of the even
/// bank, which suffices to estimate a candidate's cost.
#[derive(Clone, Debug, Default)]
pub struct BankLayout {
    /// For each input in the banks, the layout of each unrolled copy.
    pub inputs: Vec<Vec<TileLayout>>,
    /// The layout of each result.
    pub results: Vec<TileLayout>,
    /// The bank of the scalar buffer, if there is one.
    pub scalar_bank: UnitBank,
    /// A bank whose parity is masked from triggering, so that a WR to it stores a result as in AB
    /// mode.
    pub masked_bank: Option<UnitBank>,
    /// For each input that is read in place, the buffer of the earlier launch.
    pub(crate) resident_buffers: Vec<Option<BufferKey>>,
}

impl BankLayout {
    /// Returns the layout of the bank operand `operand`.
    pub fn get_operand(&self, operand: TileOperand) -> TileLayout {
        let copies = self.inputs.get(operand.input.0);
        copies.and_then(|copies| copies.get(operand.copy)).copied().unwrap_or_default()
    }

    /// Returns the layout of result `index`.
    pub fn get_result(&self, index: usize) -> TileLayout {
        self.results.get(index).copied().unwrap_or_default()
    }

    /// Whether `input` is read in place from the buffer of an earlier launch.
    pub(crate) fn is_resident(&self, input: ScalarId) -> bool {
        self.resident_buffers[input.0].is_some()
    }
}

/// Returns the number of rows that `tiles` of `width` bursts occupy over `iterations`.
pub(crate) fn count_rows(
    target: &Target,
    tiles: &[TileLayout],
    width: usize,
    iterations: usize,
) -> usize {
    let last_bursts = tiles.iter().map(|tile| tile.get_burst(width - 1, iterations - 1));
    last_bursts.max().map_or(0, |burst| burst / target.geometry.columns + 1)
}

/// Lays out one tile in each entry of `banks`. `lay_out(n)` returns the layouts of `n` tiles that
/// share a bank.
pub(crate) fn lay_out_per_bank(
    banks: &[UnitBank],
    lay_out: impl Fn(usize) -> Vec<TileLayout>,
) -> Vec<TileLayout> {
    let lay_out_tile = |(index, &bank): (usize, &UnitBank)| {
        let count_in = |banks: &[UnitBank]| banks.iter().filter(|&&other| other == bank).count();
        let layout = lay_out(count_in(banks)).get(count_in(&banks[..index])).copied();
        // A missing layout defaults to zero strides, which the verifier rejects.
        TileLayout { bank, ..layout.unwrap_or_default() }
    };
    banks.iter().enumerate().map(lay_out_tile).collect()
}
