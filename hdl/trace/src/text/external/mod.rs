//! The trace formats of external tools.

mod addresses;
mod columns;
mod commands;
mod detect;
mod requests;
mod tokenizer;
mod write;

pub(super) use addresses::RequestAddresses;
pub(super) use commands::CommandReader;
pub use commands::{DramCommand, DramRecord};
pub(super) use detect::{detect_dialect, identify_unsupported};
pub(super) use requests::parse_request;
pub use write::ExternalTraceWriter;
