//! Parses the fields of one line of a native trace or stream.

use super::error::quote_field;
use super::{Format, Header, MAX_CYCLE, Payload, Record, TextError, TextErrorKind};
use fimdram_arch::address::{Address, Bank, Channel, Column, Cycle, Row};
use fimdram_arch::command::{Burst, Command, TimedCommand, Transaction};
use fimdram_arch::target::Geometry;

const DATA_DIGITS: usize = 2 * Burst::BYTES;

/// An error within a line, located by the number of bytes that follow it.
pub(super) struct LineError {
    remaining_bytes: usize,
    cause: TextErrorKind,
}

impl LineError {
    /// Converts to a [`TextError`], given the whole line `text` and its number.
    #[cold]
    pub(super) fn into_text_error(self, text: &[u8], line: u64) -> TextError {
        TextError { line, column: text.len() - self.remaining_bytes + 1, cause: self.cause }
    }
}

/// The error is boxed, so that the result of each field fits two registers.
pub(super) type ParseResult<T> = Result<T, Box<LineError>>;

/// The unconsumed part of a line, without its line feed and without leading whitespace.
#[derive(Clone, Copy)]
pub(super) struct FieldCursor<'a>(&'a [u8]);

#[inline]
fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r')
}

#[inline]
fn is_field_terminator(byte: u8) -> bool {
    is_blank(byte) || byte == b'#'
}

#[inline]
fn is_at_field_end(text: &[u8]) -> bool {
    text.first().is_none_or(|&byte| is_field_terminator(byte))
}

impl<'a> FieldCursor<'a> {
    #[inline]
    pub(super) fn new(mut text: &'a [u8]) -> Self {
        while let [first, rest @ ..] = text
            && is_blank(*first)
        {
            text = rest;
        }
        FieldCursor(text)
    }

    /// Returns whether only a comment, or nothing, remains.
    #[inline]
    pub(super) fn is_at_end(self) -> bool {
        matches!(self.0, [] | [b'#', ..])
    }

    /// Updates `header` from a comment of the form `# key: value`.
    pub(super) fn parse_header_comment(mut self, header: &mut Header) -> ParseResult<()> {
        let Some(colon) = memchr::memchr(b':', self.0) else { return Ok(()) };
        let key = self.0[1..colon].trim_ascii().to_ascii_lowercase();
        self = FieldCursor::new(&self.0[colon + 1..]);
        let mut value = self;
        let word = self.take_field();
        if word.is_empty() || !self.is_at_end() {
            return Ok(());
        }
        match &key[..] {
            b"target" => header.target = Some(value.peek_printable_field()?),
            // A comment such as `# revision: 3703d1f` is not a header field.
            b"revision" => {
                header.revision = str::from_utf8(word).ok().and_then(|digits| digits.parse().ok())
            }
            b"channels" => {
                header.channels =
                    Some(value.parse_number("the channel count", u16::MAX.into())? as usize);
            }
            _ => {}
        }
        Ok(())
    }

    /// Infers the line's format from the field index of its command name, if it has one.
    fn infer_format_from_command(mut self) -> Option<Format> {
        match [self.take_field(), self.take_field(), self.take_field()] {
            [_, b"RD" | b"WR" | b"FENCE", _] => Some(Format::Stream),
            [_, _, b"ACT" | b"PRE" | b"RD" | b"WR" | b"REF"] => Some(Format::Trace),
            _ => None,
        }
    }

    /// Infers the format of a file that begins with this line, even if the line is malformed.
    pub(super) fn infer_format(mut self) -> Format {
        self.take_field();
        match self.take_field() {
            [b'0'..=b'9', ..] => Format::Trace,
            _ => Format::Stream,
        }
    }

    /// Parses the whole line.
    #[inline(always)]
    pub(super) fn parse_record(
        mut self,
        line: u64,
        format: Format,
        geometry: &Geometry,
    ) -> ParseResult<Record> {
        let cycle = match format {
            Format::Trace => Some(Cycle(self.parse_number("the cycle", MAX_CYCLE)?)),
            Format::Stream => None,
        };
        let channel = self.parse_channel(geometry)?;
        let timed = |cycle, command| Payload::Command(TimedCommand { cycle, command });
        let name = self;
        let mut expected = None;
        let item = match (self.take_field(), cycle) {
            (b"RD", _) => {
                let address = self.parse_address(geometry)?;
                expected = self.parse_data()?;
                match cycle {
                    Some(cycle) => timed(cycle, Command::Read(address)),
                    None => Payload::Transaction(Transaction::Read(address)),
                }
            }
            (b"WR", _) => match (self.parse_address(geometry)?, self.parse_data()?, cycle) {
                (address, Some(data), Some(cycle)) => timed(cycle, Command::Write(address, data)),
                (_, None, Some(_)) => return Err(self.build_error(TextErrorKind::MissingData)),
                (address, data, None) => {
                    Payload::Transaction(Transaction::Write(address, data.unwrap_or_default()))
                }
            },
            (b"ACT", Some(cycle)) => {
                let command =
                    Command::Activate(self.parse_bank(geometry)?, self.parse_row(geometry)?);
                self.expect_dashes(1)?;
                timed(cycle, command)
            }
            (b"PRE", Some(cycle)) => {
                let command = Command::Precharge(self.parse_bank(geometry)?);
                self.expect_dashes(2)?;
                timed(cycle, command)
            }
            (b"REF", Some(cycle)) if self.0.first().is_some_and(u8::is_ascii_digit) => {
                let command = Command::RefreshBank(self.parse_bank(geometry)?);
                self.expect_dashes(2)?;
                timed(cycle, command)
            }
            (b"REF", Some(cycle)) => {
                self.expect_dashes(4)?;
                timed(cycle, Command::Refresh)
            }
            (b"FENCE", None) => Payload::Transaction(Transaction::Fence),
            (_, Some(_)) => return Err(name.build_syntax_error("ACT, PRE, RD, WR or REF")),
            (_, None) => return Err(name.build_syntax_error("RD, WR or FENCE")),
        };
        if !self.is_at_end() {
            return Err(self.build_syntax_error("the end of the line"));
        }
        Ok(Record { line, channel, payload: item, expected })
    }

    /// Returns `MixedFormats` if the line is in a format other than `file`, and otherwise `error`.
    #[cold]
    pub(super) fn refine_error(self, error: Box<LineError>, file: Format) -> Box<LineError> {
        match self.infer_format_from_command() {
            Some(line) if line != file => {
                self.build_error(TextErrorKind::MixedFormats { file, line })
            }
            _ => error,
        }
    }

    #[inline(always)]
    fn parse_channel(&mut self, geometry: &Geometry) -> ParseResult<Channel> {
        Ok(Channel(self.parse_index("the channel", geometry.channels)? as u16))
    }

    #[inline(always)]
    fn parse_bank(&mut self, geometry: &Geometry) -> ParseResult<Bank> {
        let group = self.parse_index("the group", geometry.groups)?;
        let bank = self.parse_index("the bank", geometry.banks_per_group)?;
        Ok(Bank((group * geometry.banks_per_group + bank) as u8))
    }

    #[inline(always)]
    fn parse_row(&mut self, geometry: &Geometry) -> ParseResult<Row> {
        Ok(Row(self.parse_index("the row", geometry.rows)? as u16))
    }

    #[inline(always)]
    fn parse_address(&mut self, geometry: &Geometry) -> ParseResult<Address> {
        Ok(Address {
            bank: self.parse_bank(geometry)?,
            row: self.parse_row(geometry)?,
            column: Column(self.parse_index("the column", geometry.columns)? as u8),
        })
    }

    #[inline(always)]
    fn expect_dashes(&mut self, count: usize) -> ParseResult<()> {
        for _ in 0..count {
            let field = *self;
            if self.take_field() != b"-" {
                return Err(field.build_syntax_error("`-` for a field that does not apply"));
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn parse_data(&mut self) -> ParseResult<Option<Burst>> {
        if self.is_at_end() {
            return Ok(None);
        }
        let mut bytes = [0; Burst::BYTES];
        match self.0.split_at_checked(DATA_DIGITS) {
            Some((digits, rest))
                if is_at_field_end(rest) && faster_hex::hex_decode(digits, &mut bytes).is_ok() =>
            {
                *self = FieldCursor::new(rest);
                Ok(Some(Burst::from_bytes(bytes)))
            }
            _ => Err(self.build_data_error()),
        }
    }

    #[inline(always)]
    fn parse_index(&mut self, field: &'static str, count: usize) -> ParseResult<usize> {
        Ok(self.parse_number(field, count as u64 - 1)? as usize)
    }

    /// Parses a decimal number in `0..=max`. `max` must not exceed [`MAX_CYCLE`].
    #[inline(always)]
    fn parse_number(&mut self, field: &'static str, max: u64) -> ParseResult<u64> {
        let [first @ b'0'..=b'9', rest @ ..] = self.0 else {
            return Err(self.build_syntax_error(field));
        };
        let (mut value, mut rest) = (u64::from(first - b'0'), rest);
        while value <= max {
            match rest {
                [digit @ b'0'..=b'9', after @ ..] => {
                    (value, rest) = (10 * value + u64::from(digit - b'0'), after);
                }
                // Fast path: a single space followed by the next field.
                [b' ', b'!'..=u8::MAX, ..] => {
                    self.0 = &rest[1..];
                    return Ok(value);
                }
                _ if is_at_field_end(rest) => {
                    *self = FieldCursor::new(rest);
                    return Ok(value);
                }
                _ => break,
            }
        }
        Err(self.build_number_error(field, max))
    }

    /// Consumes the next field. Returns an empty slice at the end of the line.
    #[inline(always)]
    fn take_field(&mut self) -> &'a [u8] {
        let length =
            self.0.iter().position(|&byte| is_field_terminator(byte)).unwrap_or(self.0.len());
        let (word, rest) = self.0.split_at(length);
        *self = FieldCursor::new(rest);
        word
    }

    /// Returns the next field, or an error if it is not printable ASCII.
    fn peek_printable_field(self) -> ParseResult<String> {
        let word = { self }.take_field();
        match word.iter().position(|byte| !byte.is_ascii_graphic()) {
            Some(offset) => Err(FieldCursor(&self.0[offset..])
                .build_error(TextErrorKind::InvalidByte(word[offset]))),
            None => Ok(String::from_utf8_lossy(word).into_owned()),
        }
    }

    #[cold]
    fn build_error(self, cause: TextErrorKind) -> Box<LineError> {
        Box::new(LineError { remaining_bytes: self.0.len(), cause })
    }

    #[cold]
    fn build_syntax_error(self, expected: &'static str) -> Box<LineError> {
        match self.peek_printable_field() {
            Ok(word) => {
                self.build_error(TextErrorKind::from_unexpected_field(expected, word.as_bytes()))
            }
            Err(error) => error,
        }
    }

    #[cold]
    fn build_number_error(self, field: &'static str, max: u64) -> Box<LineError> {
        match { self }.take_field() {
            word if word.iter().all(u8::is_ascii_digit) => {
                self.build_error(TextErrorKind::OutOfRange { field, found: quote_field(word), max })
            }
            _ => self.build_syntax_error(field),
        }
    }

    #[cold]
    fn build_data_error(self) -> Box<LineError> {
        let word = { self }.take_field();
        match word.iter().position(|byte| !byte.is_ascii_hexdigit()) {
            Some(offset) => {
                let mut error =
                    FieldCursor(&word[offset..=offset]).build_syntax_error("a hex digit");
                error.remaining_bytes = self.0.len() - offset;
                error
            }
            None => self.build_error(TextErrorKind::DataLength(word.len())),
        }
    }
}
