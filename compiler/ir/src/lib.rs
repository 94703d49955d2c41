//! The typed tensor graph, its dependence analysis and its interpreter.

pub mod dependence;
pub mod error;
pub mod eval;
pub mod graph;
mod host_reason;
mod read_options;

pub use error::{CompileError, ErrorKind, Location};
pub use host_reason::HostReason;
pub use read_options::ReadOptions;
