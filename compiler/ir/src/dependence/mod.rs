//! Dependence analysis of loop nests. It does not modify the graph.
//!
//! [`plan_loop_nest`] decides whether a nest can be parallelised, in these steps:
//!
//! 1. `flatten` lists the memory accesses, with indices as affine expressions of the counters.
//! 2. `privatise` gives each iteration its own copy of a scratch buffer.
//! 3. `reductions` detects the stores that accumulate, whose iterations may run in any order.
//! 4. `shared_values` adds temporary arrays for values with several users.
//! 5. `schedule` orders the accesses so that each can run all its iterations at once.
//! 6. `subdomain` splits the iterations of each store into rectangular subdomains.
//!
//! The loop-raising pass turns the resulting plan into graph nodes.

mod access_list;
mod affine;
mod flatten;
mod liveness;
mod plan;
mod privatise;
mod reductions;
mod schedule;
mod shared_values;
mod solver;
mod statistics;
mod subdomain;

pub use access_list::{Array, ArrayId};
pub use affine::AffineExpr;
pub use liveness::{find_live_out_buffers, find_read_arguments, match_buffer_read};
pub use plan::{Definition, LoopNestPlan, PlannedWrite, WriteId, plan_loop_nest};
pub use solver::may_share_elements;
pub use statistics::{LoopNestStatistics, analyse_loop_nest};
pub use subdomain::Subdomain;
