//! The mapping of an iteration space to the hardware and to time.
//!
//! The loops are classified into four [`LoopGroup`]s, and each group is collapsed into one linear
//! index. That index is strip-mined into one [`TileLoop`] for each [`TileLevel`], innermost first.
//! Iterations beyond the group's size are padding: inputs are zero and outputs are discarded.

mod distribution;
mod grouping;
mod levels;
mod tiled_op;
mod tiler;

pub use distribution::DistributionLimits;
pub(crate) use distribution::get_max_partial_sums;
pub use grouping::{Grouping, LoopGroup};
pub use levels::{ScalarSource, TileLevel, TileLoop, TileLoopMap, Tiling};
pub use tiled_op::TiledOp;
pub use tiler::{SearchTiler, Tiler};
