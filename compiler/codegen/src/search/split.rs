//! Decides whether a large contraction is faster if its output is split into several launches.
//!
//! The output tiles balance the channels only if their count divides the channel count, or nearly
//! does. 11 tiles do not, but 8, 2 and 1 do.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tracing::info;

use super::context::{Candidate, SearchContext};
use crate::device_op::DeviceOp;
use crate::output_split::OutputSplit;
use crate::tiling::{Grouping, LoopGroup, TileLevel, TiledOp, Tiling};

const MAX_PARTITIONS: usize = 3;
/// Below this many cycles, another launch costs more than the padding that it avoids.
const MIN_CYCLES: u64 = 4000;
/// Below this many terms, the host's concatenation costs as much as the contraction.
const MIN_TERMS: usize = 512;
/// The minimum fraction of the estimate that a split must save.
const MIN_SAVING: f64 = 0.015;

struct SplitSearch<'a> {
    context: &'a SearchContext<'a>,
    op: &'a DeviceOp,
    candidates: &'a [Box<Candidate>],
    dimension: usize,
    /// The number of outputs in a full-width tile on all units.
    granularity: usize,
    /// Memoises [`SplitSearch::estimate_partition`].
    estimates: FxHashMap<usize, (f64, Tiling)>,
}

/// Returns a split that is estimated to be faster than `tiled`, which takes `predicted_cycles`,
/// and a tiling hint for each partition.
pub(crate) fn find_output_split(
    context: &SearchContext<'_>,
    tiled: &TiledOp,
    predicted_cycles: u64,
) -> Option<(OutputSplit, Vec<Tiling>)> {
    let TiledOp { op, grouping, tiling, .. } = tiled;
    let &[dimension] = grouping.get_loops(LoopGroup::Parallel) else { return None };
    let granularity = tiling.get_extent(TileLevel::Lane)
        * tiling.get_extent(TileLevel::Unit)
        * context.target.geometry.registers;
    let extent = op.extents[dimension];
    let is_eligible = predicted_cycles >= MIN_CYCLES
        && grouping.get_size(LoopGroup::Reduction) >= MIN_TERMS
        && tiling.lane_group == LoopGroup::Parallel
        && tiling.get_extent(TileLevel::Round) == 1
        && extent > granularity
        && !extent.is_power_of_two();
    is_eligible.then_some(())?;

    let results = context.build_candidates(op, |tile| tile.grouping == *grouping).ok()?;
    let mut candidates: Vec<_> = results.into_iter().flatten().collect();
    // The best candidates come first, so that their estimates prune the others.
    candidates.sort_by(|first, second| first.estimate.total_cmp(&second.estimate));
    candidates.first()?;
    let (candidates, estimates) = (&candidates, FxHashMap::default());
    let mut search = SplitSearch { context, op, candidates, dimension, granularity, estimates };
    let (estimate, lengths) = search.find_best_lengths(extent, MAX_PARTITIONS);
    let unsplit = search.estimate_partition(extent).0;
    (estimate < unsplit * (1.0 - MIN_SAVING)).then(|| {
        info!(
            "splitting output dimension {dimension} into {lengths:?} instead: estimate \
             {estimate:.0} cycles, against {unsplit:.0} unsplit"
        );
        let hints = lengths.iter().map(|&length| search.estimate_partition(length).1).collect();
        (OutputSplit { dimension, lengths }, hints)
    })
}

impl SplitSearch<'_> {
    /// Returns the lowest estimate for one launch with `length` outputs, and its tiling.
    fn estimate_partition(&mut self, length: usize) -> (f64, Tiling) {
        *self.estimates.entry(length).or_insert_with(|| {
            let mut op = self.op.clone();
            op.extents[self.dimension] = length;
            let grouping = Arc::new(Grouping::new(&op, |index| index == self.dimension));
            let (op, cost_model) = (Arc::new(op), self.context.cost_model);
            let mut best = (f64::INFINITY, self.candidates[0].tiled.tiling);
            for candidate in self.candidates {
                let tile = TiledOp {
                    op: op.clone(),
                    grouping: grouping.clone(),
                    ..candidate.tiled.clone()
                };
                let overhead = cost_model.estimate_launch_overhead(candidate.cost);
                if cost_model.compute_lower_bound(&tile, candidate.cost) < best.0
                    && let Ok((estimate, tiling)) =
                        self.context.find_best_distribution(&tile, candidate.cost)
                    && estimate + overhead < best.0
                {
                    best = (estimate + overhead, tiling);
                }
            }
            best
        })
    }

    /// Returns the lowest estimate for `length` outputs in at most `max_partitions` partitions,
    /// and their lengths.
    fn find_best_lengths(&mut self, length: usize, max_partitions: usize) -> (f64, Vec<usize>) {
        let mut best = (self.estimate_partition(length).0, vec![length]);
        let tile_count = length / self.granularity;
        let mut prefixes: Vec<usize> = (0..usize::BITS)
            .map(|shift| (tile_count >> shift << shift) * self.granularity)
            .collect();
        prefixes.dedup();
        // A last partition with one output would have no loop to tile.
        prefixes.retain(|&prefix| max_partitions > 1 && prefix > 0 && prefix + 1 < length);
        for prefix in prefixes {
            let (suffix_estimate, lengths) =
                self.find_best_lengths(length - prefix, max_partitions - 1);
            let estimate = self.estimate_partition(prefix).0 + suffix_estimate;
            if estimate < best.0 {
                best = (estimate, [vec![prefix], lengths].concat());
            }
        }
        best
    }
}
