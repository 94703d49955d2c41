//! Operations on trace, stream and assembly files: check, replay, convert and assemble.

mod assembly;
mod check;
mod convert;
mod error;
mod parking;
mod replay;

pub use assembly::{AssemblySummary, assemble_file, disassemble_file};
pub use check::CheckSummary;
pub use convert::{ConversionSummary, OutputFormat, convert_file};
pub use error::CommandFileError;
pub use replay::{Bandwidth, ReadMismatch, ReplaySummary, replay_file};
