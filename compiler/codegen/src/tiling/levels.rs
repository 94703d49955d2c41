//! Tile levels, and the extent of each loop group at each level.

use std::fmt;
use std::ops::{Index, IndexMut};

use fimdram_ir::eval::SumOrder;
use serde::Deserialize;
use strum::{Display, EnumCount, EnumString, IntoEnumIterator, VariantArray};

use super::grouping::{Grouping, LoopGroup};

/// A level of the tiled loop nest, innermost first. It displays as in stage files.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, EnumCount, EnumString, VariantArray,
)]
#[strum(serialize_all = "lowercase")]
pub enum TileLevel {
    /// The lanes of a burst.
    Lane,
    /// The units of a channel.
    Unit,
    /// The consecutive registers of one value.
    #[strum(serialize = "slot")]
    Register,
    /// The unrolled copies of the body.
    #[strum(serialize = "copy")]
    Unroll,
    /// The iterations of the microkernel's loop.
    Iteration,
    /// Reduction chunks: runs of the microkernel whose sums are added to an outer accumulator.
    #[strum(serialize = "stretch")]
    Chunk,
    /// The channels, which execute their tiles in parallel.
    Channel,
    /// The iterations of the host's loop. For a reduction, each clears the accumulators.
    Pass,
    /// Separate launches, for operands that exceed the capacity of the banks.
    Round,
}

/// One loop of the tiled nest: a loop group at a tile level.
pub type TileLoop = (TileLevel, LoopGroup);

/// A dense map from [`TileLoop`] to `T`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TileLoopMap<T>([[T; LoopGroup::COUNT]; TileLevel::COUNT]);

impl<T> Index<TileLoop> for TileLoopMap<T> {
    type Output = T;

    fn index(&self, (level, group): TileLoop) -> &T {
        &self.0[level as usize][group as usize]
    }
}

impl<T> IndexMut<TileLoop> for TileLoopMap<T> {
    fn index_mut(&mut self, (level, group): TileLoop) -> &mut T {
        &mut self.0[level as usize][group as usize]
    }
}

/// The source from which a reduction's SRF operands are loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Display, EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ScalarSource {
    /// The host writes them, at the cost of a bus turnaround.
    Host,
    /// The microkernel loads them from the banks, so they may differ between units.
    Banks,
}

/// The extents of all tile loops, and the options that shape the microkernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tiling {
    /// The only group that is tiled at [`TileLevel::Lane`].
    pub lane_group: LoopGroup,
    /// The only group that is tiled at [`TileLevel::Unit`].
    pub unit_group: LoopGroup,
    /// The only group that is tiled at [`TileLevel::Register`].
    pub register_group: LoopGroup,
    /// The only group that is tiled at [`TileLevel::Unroll`], [`TileLevel::Iteration`] and
    /// [`TileLevel::Chunk`].
    pub step_group: LoopGroup,
    /// Whether instructions take register indices from the address, so that one covers a tile.
    pub uses_aam: bool,
    /// The source of the SRF operands.
    pub scalar_source: ScalarSource,
    /// Whether a reduction adds the sum of each chunk to a second accumulator.
    pub has_outer_accumulator: bool,
    /// The extent of each tile loop.
    pub extents: TileLoopMap<usize>,
}

impl Tiling {
    /// Creates a tiling with all extents 1, host-written scalars, no AAM and one accumulator.
    pub fn new(
        lane_group: LoopGroup,
        unit_group: LoopGroup,
        register_group: LoopGroup,
        step_group: LoopGroup,
    ) -> Tiling {
        Tiling {
            lane_group,
            unit_group,
            register_group,
            step_group,
            uses_aam: false,
            scalar_source: ScalarSource::Host,
            has_outer_accumulator: false,
            extents: TileLoopMap([[1; LoopGroup::COUNT]; TileLevel::COUNT]),
        }
    }

    /// Returns the product of the extents of all groups at `level`.
    pub fn get_extent(&self, level: TileLevel) -> usize {
        self.extents.0[level as usize].iter().product()
    }

    /// Returns the tile loop at `level`, which must be [`TileLevel::Chunk`] or inside it.
    pub fn get_loop(&self, level: TileLevel) -> TileLoop {
        let group = match level {
            TileLevel::Lane => self.lane_group,
            TileLevel::Unit => self.unit_group,
            TileLevel::Register => self.register_group,
            _ => self.step_group,
        };
        (level, group)
    }

    /// Returns the number of iterations of `group` that the levels inside `level` cover.
    pub fn get_stride(&self, level: TileLevel, group: LoopGroup) -> usize {
        self.extents.0[..level as usize].iter().map(|extents| extents[group as usize]).product()
    }

    /// Returns the extent that `level` needs to cover `group` without the levels outside it.
    pub fn count_tiles(&self, grouping: &Grouping, level: TileLevel, group: LoopGroup) -> usize {
        grouping.get_size(group).div_ceil(self.get_stride(level, group))
    }

    /// Returns the summation order that this tiling implies.
    pub fn get_sum_order(&self, grouping: &Grouping) -> SumOrder {
        let interleave = self.get_stride(TileLevel::Unroll, LoopGroup::Reduction);
        SumOrder {
            block_count: self.count_tiles(grouping, TileLevel::Channel, LoopGroup::Reduction),
            chunk_count: self.get_extent(TileLevel::Chunk),
            chunk_length: self.get_stride(TileLevel::Chunk, LoopGroup::Reduction) / interleave,
            interleave,
        }
    }

    /// Iterates over the loops at [`TileLevel::Pass`], outermost first.
    pub fn iter_pass_loops() -> impl Iterator<Item = TileLoop> {
        use LoopGroup::{Batch, Parallel, Reduction, Shared};
        [Parallel, Batch, Shared, Reduction].map(|group| (TileLevel::Pass, group)).into_iter()
    }

    /// Iterates over the sequential loops of one launch, outermost first.
    pub fn iter_sequential_loops(&self) -> impl Iterator<Item = TileLoop> + use<> {
        let steps = [TileLevel::Chunk, TileLevel::Iteration].map(|level| self.get_loop(level));
        Tiling::iter_pass_loops().chain(steps)
    }

    /// Iterates over the sequential loops that select an output tile, outermost first.
    pub fn iter_output_loops(&self) -> impl Iterator<Item = TileLoop> + use<> {
        self.iter_sequential_loops()
            .filter(|&(level, group)| level == TileLevel::Pass || group != LoopGroup::Reduction)
    }

    /// Returns the product of the extents of `loops`.
    pub fn count_iterations(&self, loops: impl Iterator<Item = TileLoop>) -> usize {
        loops.map(|tile_loop| self.extents[tile_loop]).product()
    }

    /// Returns the number of output tiles per unrolled copy in one launch.
    pub fn count_output_tiles(&self) -> usize {
        self.count_iterations(self.iter_output_loops())
    }

    /// Returns the trip count of the microkernel's loop. The sequencer has one loop counter, so
    /// the host restarts a reduction for each chunk. An element-wise op runs all passes in one
    /// loop.
    pub fn get_trip_count(&self) -> usize {
        match self.step_group {
            LoopGroup::Reduction => self.get_extent(TileLevel::Iteration),
            _ => self.count_iterations(self.iter_sequential_loops()),
        }
    }
}

/// The extents above 1 and the options, with the names of stage files:
/// `wide(lane=16 unit=8 slot=8) sum(copy=8 iteration=4) aligned scalars=banks`.
impl fmt::Display for Tiling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = Vec::new();
        for group in LoopGroup::iter() {
            let extents: Vec<String> = (TileLevel::VARIANTS.iter())
                .filter(|&&level| self.extents[(level, group)] > 1)
                .map(|&level| format!("{level}={}", self.extents[(level, group)]))
                .collect();
            if !extents.is_empty() {
                fields.push(format!("{group}({})", extents.join(" ")));
            }
        }
        let options = [
            (self.uses_aam, "aligned"),
            (self.scalar_source == ScalarSource::Banks, "scalars=banks"),
            (self.has_outer_accumulator, "folds"),
        ];
        fields.extend(options.iter().filter(|(is_set, _)| *is_set).map(|&(_, name)| name.into()));
        f.write_str(&fields.join(" "))
    }
}
