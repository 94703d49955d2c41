//! The tiling search: a best-first search over the tiles that the tiling policy proposes.
//!
//! Every tile gets instructions, registers and an analytic estimate. The best candidates are then
//! lowered through all stages and simulated on the memory controller, and the fastest is selected.

mod best_first;
mod context;
mod layout;
mod split;

pub(crate) use best_first::find_best_kernel;
pub(crate) use context::{ScoredKernel, SearchContext};
pub(crate) use split::find_output_split;
