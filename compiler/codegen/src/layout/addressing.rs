//! The addressing policy: result addresses, and the row limit of a program.

use std::num::NonZeroUsize;

use fimdram_arch::Target;
use serde::Deserialize;

use super::bank_layout::{TileLayout, UnitBank, lay_out_per_bank};
use super::transactions::interleave_tiles;
use crate::registers::to_grf_operand;

/// The results that a kernel stores.
#[derive(Clone, Copy, Debug)]
pub struct ResultTiles<'a> {
    /// The first physical register of each result.
    pub registers: &'a [usize],
    /// The bank that the placement policy prefers for each result.
    pub banks: &'a [UnitBank],
    /// The number of registers per result.
    pub width: usize,
    /// Whether all-bank moves store them instead of the microkernel, as for every reduction.
    pub uses_all_bank_moves: bool,
}

/// Assigns addresses to results.
pub trait Addressing: Send + Sync {
    /// Returns the layout of each of `results`.
    fn lay_out_results(&self, target: &Target, results: ResultTiles<'_>) -> Vec<TileLayout>;

    /// Returns the maximum number of rows per bank that a program may use, or `None` for all.
    fn get_row_limit(&self) -> Option<usize> {
        None
    }
}

/// For a sequencer, where the address of a store selects the source register.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Aligned {
    rows: Option<NonZeroUsize>,
}

/// For a host-driven target, where any register can be stored to any address.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Packed {
    rows: Option<NonZeroUsize>,
}

impl Addressing for Aligned {
    fn lay_out_results(&self, target: &Target, results: ResultTiles<'_>) -> Vec<TileLayout> {
        let lay_out_result = |(&register, &bank): (&usize, &UnitBank)| {
            if results.uses_all_bank_moves && target.modes.wide_bit {
                let iteration_stride = 2 * target.geometry.registers;
                return TileLayout { bank, offset: register, register_stride: 1, iteration_stride };
            }
            let (parity, offset) = target.get_store_location(to_grf_operand(target, register));
            let bank = UnitBank(bank.0 & !1 | parity as usize);
            TileLayout { bank, offset, register_stride: 1, iteration_stride: target.store_period() }
        };
        results.registers.iter().zip(results.banks).map(lay_out_result).collect()
    }

    fn get_row_limit(&self) -> Option<usize> {
        self.rows.map(NonZeroUsize::get)
    }
}

impl Addressing for Packed {
    fn lay_out_results(&self, target: &Target, results: ResultTiles<'_>) -> Vec<TileLayout> {
        lay_out_per_bank(results.banks, |count| interleave_tiles(target, count, results.width, 1))
    }

    fn get_row_limit(&self) -> Option<usize> {
        self.rows.map(NonZeroUsize::get)
    }
}
