//! Reads a trace or stream one line at a time, in bounded memory.

use std::io::{self, BufRead, Read};

use super::external::{
    CommandReader, RequestAddresses, detect_dialect, identify_unsupported, parse_request,
};
use super::parse::FieldCursor;
use super::{
    Dialect, DramRecord, Format, Header, MAX_LINE_BYTES, Record, TextError, TextErrorKind,
};
use fimdram_arch::target::Geometry;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Reads a native or external trace or stream. The first non-empty line determines the format.
#[derive(Debug)]
pub struct Reader<R> {
    input: R,
    header: Header,
    format: Option<Format>,
    dialect: Option<Dialect>,
    /// Dialect state: the address map for the first geometry passed, and records whose channel is
    /// unknown.
    addresses: Option<RequestAddresses>,
    commands: CommandReader,
    /// The number of the last line consumed from `input`.
    line: u64,
    /// A copy of a line that could not be parsed in place in the buffer of `input`.
    line_buffer: Vec<u8>,
    /// `line_buffer` contains the first non-empty line, which cannot be parsed without a geometry.
    is_first_line_pending: bool,
}

impl<R: BufRead> Reader<R> {
    /// Creates a reader and parses the header comments up to the first non-empty line.
    pub fn new(input: R) -> Result<Self, TextError> {
        let mut reader = Reader {
            input,
            header: Header::default(),
            format: None,
            dialect: None,
            addresses: None,
            commands: CommandReader::default(),
            line: 0,
            line_buffer: Vec::new(),
            is_first_line_pending: false,
        };
        while !reader.is_first_line_pending && reader.read_line_into_buffer()? {
            if reader.line == 1 && reader.line_buffer.starts_with(BYTE_ORDER_MARK) {
                reader.line_buffer.drain(..BYTE_ORDER_MARK.len());
            }
            if let Some(name) = identify_unsupported(&reader.line_buffer) {
                let cause = TextErrorKind::UnsupportedFormat(name);
                return Err(TextError { line: reader.line, column: 1, cause });
            }
            let fields = FieldCursor::new(&reader.line_buffer);
            reject_lone_carriage_return(&reader.line_buffer, reader.line)?;
            if fields.is_at_end() {
                let read = fields.parse_header_comment(&mut reader.header);
                read.map_err(|error| error.into_text_error(&reader.line_buffer, reader.line))?;
            } else {
                reader.dialect = detect_dialect(&reader.line_buffer);
                reader.format = Some(reader.dialect.map_or(fields.infer_format(), Dialect::format));
                reader.is_first_line_pending = true;
            }
        }
        Ok(reader)
    }

    /// Returns the file's header.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Returns the format, or `None` if the file has only comments and blank lines.
    pub fn format(&self) -> Option<Format> {
        self.format
    }

    /// Returns the external dialect, or `None` for a native file.
    pub fn dialect(&self) -> Option<Dialect> {
        self.dialect
    }

    /// Returns whether the file has timed commands without data. Read those with
    /// [`Reader::next_dram_record`].
    pub fn is_timing_only(&self) -> bool {
        self.dialect.is_some_and(|dialect| dialect.format() == Format::Trace)
    }

    /// Parses the next record and checks its address against `geometry`. Returns `None` at the end.
    #[inline]
    pub fn next_record(&mut self, geometry: &Geometry) -> Result<Option<Record>, TextError> {
        let Some(format) = self.format else { return Ok(None) };
        if let Some(dialect) = self.dialect {
            return self.read_request(dialect, geometry);
        }
        self.parse_next_line(|text, line| {
            let fields = FieldCursor::new(text);
            (fields.parse_record(line, format, geometry))
                .map_err(|error| fields.refine_error(error, format).into_text_error(text, line))
        })
    }

    /// Parses the next command of a [timing-only](Reader::is_timing_only) file. Returns `None` at
    /// the end, and for any other file.
    pub fn next_dram_record(
        &mut self,
        geometry: &Geometry,
    ) -> Result<Option<DramRecord>, TextError> {
        let Some(dialect) = self.dialect.filter(|_| self.is_timing_only()) else { return Ok(None) };
        let mut commands = std::mem::take(&mut self.commands);
        let mut record = commands.pop_record(false);
        let mut at_end = false;
        while record.is_none() && !at_end {
            at_end = self
                .parse_next_line(|text, line| commands.push_line(text, line, dialect, geometry))?
                .is_none();
            record = commands.pop_record(at_end);
        }
        self.commands = commands;
        Ok(record)
    }

    #[inline(never)]
    fn read_request(
        &mut self,
        dialect: Dialect,
        geometry: &Geometry,
    ) -> Result<Option<Record>, TextError> {
        if self.is_timing_only() {
            return Err(TextError {
                line: self.line,
                column: 1,
                cause: TextErrorKind::TimingOnly(dialect),
            });
        }
        let addresses =
            self.addresses.take().unwrap_or_else(|| RequestAddresses::new(dialect, geometry));
        let record = self.parse_next_line(|text, line| {
            parse_request(text, line, dialect, &addresses, geometry.channels)
        });
        self.addresses = Some(addresses);
        record
    }

    /// Calls `parse` with the next non-empty line and its number, and returns the result.
    #[inline(always)]
    fn parse_next_line<T>(
        &mut self,
        parse: impl FnOnce(&[u8], u64) -> Result<T, TextError>,
    ) -> Result<Option<T>, TextError> {
        loop {
            let buffered = match self.input.fill_buf() {
                Ok(_) if self.is_first_line_pending => &[],
                Ok(buffered) => buffered,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => {
                    let line = self.line + 1;
                    return Err(TextError { line, column: 1, cause: TextErrorKind::Io(error) });
                }
            };
            let within_limit = &buffered[..buffered.len().min(MAX_LINE_BYTES)];
            let (text, consumed_bytes) = match memchr::memchr(b'\n', within_limit) {
                Some(end) => {
                    self.line += 1;
                    (&buffered[..end], end + 1)
                }
                None if std::mem::take(&mut self.is_first_line_pending)
                    || self.read_line_into_buffer()? =>
                {
                    (&self.line_buffer[..], 0)
                }
                None => return Ok(None),
            };
            if FieldCursor::new(text).is_at_end() {
                reject_lone_carriage_return(text, self.line)?;
                self.input.consume(consumed_bytes);
                continue;
            }
            let record = parse(text, self.line).map(Some);
            self.input.consume(consumed_bytes);
            return record;
        }
    }

    /// Reads the next line into `line_buffer`. Returns `false` at the end of the input.
    fn read_line_into_buffer(&mut self) -> Result<bool, TextError> {
        let line = self.line + 1;
        let error = |column, cause| TextError { line, column, cause };
        self.line_buffer.clear();
        let mut limited = (&mut self.input).take(MAX_LINE_BYTES as u64 + 1);
        let read = limited.read_until(b'\n', &mut self.line_buffer);
        if read.map_err(|cause| error(self.line_buffer.len() + 1, TextErrorKind::Io(cause)))? == 0 {
            return Ok(false);
        }
        self.line_buffer.pop_if(|last| *last == b'\n');
        if self.line_buffer.len() > MAX_LINE_BYTES {
            return Err(error(self.line_buffer.len(), TextErrorKind::LineTooLong));
        }
        self.line = line;
        Ok(true)
    }
}

/// Rejects a CR within `text`. With CR-only line endings, the first comment would span the whole
/// file.
fn reject_lone_carriage_return(text: &[u8], line: u64) -> Result<(), TextError> {
    match memchr::memchr(b'\r', text.trim_ascii_end()) {
        Some(offset) => {
            Err(TextError { line, column: offset + 1, cause: TextErrorKind::LoneCarriageReturn })
        }
        None => Ok(()),
    }
}
