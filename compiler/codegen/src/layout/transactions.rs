//! The transaction mapping: the burst offset of each register of an input's tiles.

use std::num::NonZeroU8;

use fimdram_arch::Target;
use serde::Deserialize;

use super::bank_layout::{TileLayout, UnitBank};

/// Maps the tiles of an input to bursts.
pub trait TransactionMapping: Send + Sync {
    /// Returns the layouts of `tile_count` tiles of `width` bursts, which one iteration reads from
    /// one bank. [`TileLayout::bank`] is ignored.
    fn map_tiles(&self, target: &Target, tile_count: usize, width: usize) -> Vec<TileLayout>;
}

/// Stores the bursts of a tile in consecutive columns, as AAM requires.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Blocked {}

/// Stores the bursts of a tile `stride` columns apart, interleaved with the following tiles.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Strided {
    stride: NonZeroU8,
}

impl Default for Strided {
    fn default() -> Strided {
        Strided { stride: NonZeroU8::MIN.saturating_add(1) }
    }
}

/// Lays out `tile_count` tiles of `width` bursts, interleaved in groups of `stride` tiles.
pub(super) fn interleave_tiles(
    target: &Target,
    tile_count: usize,
    width: usize,
    stride: usize,
) -> Vec<TileLayout> {
    let size = tile_count.next_multiple_of(stride) * width;
    // An iteration that crosses a row boundary stalls, so a large one is padded to divide a row.
    let iteration_stride = match target.geometry.columns {
        columns if size > columns / 4 && size < columns => size.next_power_of_two(),
        _ => size,
    };
    let lay_out_tile = |tile: usize| TileLayout {
        bank: UnitBank(0),
        offset: tile / stride * stride * width + tile % stride,
        register_stride: stride,
        iteration_stride,
    };
    (0..tile_count).map(lay_out_tile).collect()
}

impl TransactionMapping for Blocked {
    fn map_tiles(&self, target: &Target, tile_count: usize, width: usize) -> Vec<TileLayout> {
        interleave_tiles(target, tile_count, width, 1)
    }
}

impl TransactionMapping for Strided {
    fn map_tiles(&self, target: &Target, tile_count: usize, width: usize) -> Vec<TileLayout> {
        interleave_tiles(target, tile_count, width, self.stride.get().into())
    }
}
