//! Shared fixtures and helpers for the end-to-end tests.

pub mod adversary;
pub mod board;
pub mod case;
mod environment;
mod harness;
pub mod kernels;
pub mod random;
pub mod random_setup;
pub mod shuffle;
mod targets;

pub use environment::*;
pub use harness::*;
pub use targets::*;
