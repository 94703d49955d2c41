//! The placement policy: the bank of each tile within a unit.

use serde::Deserialize;

use super::bank_layout::UnitBank;

/// A tile that an iteration reads from or stores to the banks.
#[derive(Clone, Copy, Debug)]
pub struct BankAccess {
    /// The operand index, in order of first use. The result is the last operand.
    pub operand: usize,
    /// The index of the unrolled copy that accesses it.
    pub copy: usize,
    /// The number of unrolled copies.
    pub unroll_factor: usize,
}

/// Assigns tiles to banks. A bank's row switch is hidden while another bank is accessed.
pub trait Placement: Send + Sync {
    /// Returns candidate assignments of `tiles`, which are in order of first use, to `bank_count`
    /// banks. The search selects the fastest one by simulating the memory controller.
    fn assign_banks(&self, tiles: &[BankAccess], bank_count: usize) -> Vec<Vec<UnitBank>>;
}

/// Proposes twelve bank-interleaving patterns.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Timed {}

/// Assigns each operand to one bank, round-robin.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ByOperand {}

/// Assigns every tile to the even bank, unless the target's store rules require another.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OneBank {}

/// Maps a tile and its index to a bank index, before reduction modulo the bank count.
type Interleaving = fn(usize, &BankAccess) -> usize;

const INTERLEAVINGS: [Interleaving; 6] = [
    |index, _| index,
    |_, tile| tile.operand,
    |_, tile| 2 * tile.copy / tile.unroll_factor,
    |_, tile| (4 * tile.copy / tile.unroll_factor).div_ceil(2),
    |_, tile| tile.operand + 2 * tile.copy / tile.unroll_factor,
    |_, tile| tile.operand + (4 * tile.copy / tile.unroll_factor).div_ceil(2),
];

impl Placement for Timed {
    fn assign_banks(&self, tiles: &[BankAccess], bank_count: usize) -> Vec<Vec<UnitBank>> {
        let apply_with_offsets = |interleaving: Interleaving| {
            [0, 1].map(|offset| {
                let get_bank =
                    |(index, tile)| UnitBank((interleaving(index, tile) + offset) % bank_count);
                tiles.iter().enumerate().map(get_bank).collect()
            })
        };
        INTERLEAVINGS.into_iter().flat_map(apply_with_offsets).collect()
    }
}

impl Placement for ByOperand {
    fn assign_banks(&self, tiles: &[BankAccess], bank_count: usize) -> Vec<Vec<UnitBank>> {
        vec![tiles.iter().map(|tile| UnitBank(tile.operand % bank_count)).collect()]
    }
}

impl Placement for OneBank {
    fn assign_banks(&self, tiles: &[BankAccess], _: usize) -> Vec<Vec<UnitBank>> {
        vec![vec![UnitBank(0); tiles.len()]]
    }
}
