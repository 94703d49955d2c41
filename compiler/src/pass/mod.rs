//! Passes on the graph, and the verifier of their output.

mod interface;
mod partition;
mod verify;

pub use interface::Pass;
pub(crate) use partition::Partition;
pub(crate) use verify::{FILE_START, verify_pass};
