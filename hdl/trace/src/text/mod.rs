//! The text formats of traces and streams.
//!
//! A trace contains timed DRAM commands: `cycle channel CMD group bank row column [hex]`. A stream
//! contains host transactions: `channel RD|WR group bank row column [hex]` or `channel FENCE`.
//!
//! ```
//! use fimdram_trace::text::{Format, Payload, Reader};
//! use fimdram_arch::{Target, Transaction};
//!
//! let mut reader = Reader::new("# target: aam\n3 FENCE\n".as_bytes())?;
//! assert_eq!(reader.format(), Some(Format::Stream));
//! let target = Target::from_built_in(reader.header().target.as_deref().unwrap()).unwrap();
//! while let Some(record) = reader.next_record(&target.geometry)? {
//!     assert_eq!((record.line, record.payload), (2, Payload::Transaction(Transaction::Fence)));
//! }
//! # Ok::<(), fimdram_trace::text::TextError>(())
//! ```

mod dialect;
mod error;
mod external;
mod parse;
mod prefetch;
mod read;
mod record;
mod write;

pub use dialect::Dialect;
pub use error::{TextError, TextErrorKind};
pub use external::{DramCommand, DramRecord, ExternalTraceWriter};
pub use read::Reader;
pub use record::{Format, Header, MAX_CYCLE, MAX_LINE_BYTES, Payload, Record};
pub use write::{count_header_lines, write_command, write_header, write_transaction};
