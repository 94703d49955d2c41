//! Interprets sequential loop nests.
//!
//! This is the reference against which raised loop nests are validated, so it uses no dependence
//! analysis.

mod accumulators;
mod control_flow;
mod machine;
mod strip_plan;
mod strips;

pub use control_flow::evaluate_loop_nest;
