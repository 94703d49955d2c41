//! Errors from reading a trace or stream.

use std::io;

use super::dialect::Dialect;
use super::record::{Format, MAX_LINE_BYTES};
use fimdram_arch::command::Burst;
use fimdram_arch::target::UnmappedAddress;

/// The maximum number of bytes of a field that an error message quotes.
const MAX_QUOTED_BYTES: usize = 24;

/// A read error and its position in the trace or stream.
#[derive(Debug, thiserror::Error)]
#[error("line {line}, column {column}: {cause}")]
pub struct TextError {
    /// The 1-based line number.
    pub line: u64,
    /// The 1-based byte offset within the line.
    pub column: usize,
    /// The error kind.
    pub cause: TextErrorKind,
}

/// The cause of a [`TextError`].
#[derive(Debug, thiserror::Error)]
pub enum TextErrorKind {
    /// An I/O error.
    #[error("{0}")]
    Io(io::Error),
    /// The line exceeds [`MAX_LINE_BYTES`].
    #[error("the line is longer than {MAX_LINE_BYTES} bytes")]
    LineTooLong,
    /// A byte outside a comment is not printable ASCII.
    #[error("byte {0:#04x} is not printable ASCII")]
    InvalidByte(u8),
    /// A comment contains a CR that is followed by more text.
    #[error("a line ends in CR alone, but must end in LF or CRLF")]
    LoneCarriageReturn,
    /// The line ends before the named field.
    #[error("the line ends before {0}")]
    Truncated(&'static str),
    /// A field has invalid syntax.
    #[error("expected {expected}, found `{found}`")]
    Unexpected {
        /// A description of the expected field.
        expected: &'static str,
        /// The actual field, truncated if it is long.
        found: String,
    },
    /// A number is out of range for the target.
    #[error("{field} is {found}, but must be from 0 to {max}")]
    OutOfRange {
        /// The field's name.
        field: &'static str,
        /// The number as written.
        found: String,
        /// The inclusive maximum.
        max: u64,
    },
    /// The data has this many hex digits, which is not exactly one burst.
    #[error("the data has {0} hex digits, but a burst has {digits}", digits = 2 * Burst::BYTES)]
    DataLength(usize),
    /// A WR in a trace has no data.
    #[error("expected {} hex digits of WR data, found the end of the line", 2 * Burst::BYTES)]
    MissingData,
    /// A flat address is out of range for the target.
    #[error("{0}")]
    Unmapped(UnmappedAddress),
    /// A line of a command trace has the wrong number of fields.
    #[error("invalid line of a {dialect}: expected {expected} fields, found {actual}")]
    FieldCount {
        /// The file's format.
        dialect: Dialect,
        /// The number of columns in the file.
        expected: usize,
        /// The number of fields on the line.
        actual: usize,
    },
    /// A header lacks a required column.
    #[error("the header has no column `{0}`")]
    MissingColumn(&'static str),
    /// A header names a column twice.
    #[error("the header has two columns `{0}`")]
    DuplicateColumn(&'static str),
    /// The file has a recognised but unsupported format.
    #[error("the file appears to be {0}, which fimdram does not read")]
    UnsupportedFormat(&'static str),
    /// Records with data were requested from a timing-only trace.
    #[error("a {0} contains no data, so only its timing can be checked")]
    TimingOnly(Dialect),
    /// The line's format differs from that of the first line.
    #[error("this is a line of a {line}, but the file began as a {file}")]
    MixedFormats {
        /// The format of the first line.
        file: Format,
        /// The format of this line.
        line: Format,
    },
}

impl TextErrorKind {
    /// Returns the error for a `field` that does not match `expected`. `field` may be empty or
    /// unprintable.
    pub(super) fn from_unexpected_field(expected: &'static str, field: &[u8]) -> TextErrorKind {
        match field.iter().find(|byte| !byte.is_ascii_graphic()) {
            Some(&byte) => TextErrorKind::InvalidByte(byte),
            None if field.is_empty() => TextErrorKind::Truncated(expected),
            None => TextErrorKind::Unexpected { expected, found: quote_field(field) },
        }
    }
}

pub(super) fn quote_field(field: &[u8]) -> String {
    let shown = String::from_utf8_lossy(&field[..field.len().min(MAX_QUOTED_BYTES)]);
    if field.len() > MAX_QUOTED_BYTES { format!("{shown}...") } else { shown.into_owned() }
}
