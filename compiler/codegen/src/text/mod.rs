//! The stages as text. `fimdram` and `selected` are MLIR, and can be parsed into a [`StageFile`].

mod dialect;
mod parse;
mod print;
mod print_placed;
mod stage_file;
mod verify;

pub use stage_file::{EmbeddedSource, StageFile};
