//! The MLIR parser, and the importer that builds a graph from the parsed ops.

mod error;
pub mod import;
mod limits;
pub mod syntax;
