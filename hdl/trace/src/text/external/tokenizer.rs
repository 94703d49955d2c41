//! The field tokenizer for external traces.

use crate::text::{TextError, TextErrorKind};

/// Splits a line, excluding its comment, into fields.
#[derive(Clone)]
pub(super) struct Tokenizer<'a> {
    pub text: &'a [u8],
    line: u64,
    /// The field separator in addition to whitespace.
    separator: u8,
    /// The byte range of the most recently consumed field.
    start: usize,
    end: usize,
}

impl<'a> Iterator for Tokenizer<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        // A spreadsheet may quote the fields of a CSV file.
        let is_separator = |&byte: &u8| {
            byte.is_ascii_whitespace()
                || byte == self.separator
                || (byte, self.separator) == (b'"', b',')
        };
        self.start =
            self.end + self.text[self.end..].iter().take_while(|byte| is_separator(byte)).count();
        self.end = self.start
            + self.text[self.start..].iter().take_while(|byte| !is_separator(byte)).count();
        Some(&self.text[self.start..self.end]).filter(|word| !word.is_empty())
    }
}

impl<'a> Tokenizer<'a> {
    pub fn new(text: &'a [u8], line: u64, separator: u8) -> Tokenizer<'a> {
        let text = &text[..memchr::memchr(b'#', text).unwrap_or(text.len())];
        Tokenizer { text, line, separator, start: 0, end: 0 }
    }

    /// Returns an error located at the most recently consumed field.
    pub fn build_error(&self, cause: TextErrorKind) -> TextError {
        TextError { line: self.line, column: self.start + 1, cause }
    }

    pub fn build_syntax_error(&self, expected: &'static str) -> TextError {
        self.build_error(TextErrorKind::from_unexpected_field(
            expected,
            &self.text[self.start..self.end],
        ))
    }

    /// Parses a decimal or `0x` number in `0..=max`. Returns `None` for -1.
    pub fn parse_optional_number(
        &mut self,
        field: &'static str,
        max: u64,
    ) -> Result<Option<u64>, TextError> {
        let word = self.next().unwrap_or_default();
        let (digits, radix) = match word {
            b"-1" | b"-0x1" => return Ok(None),
            [b'0', b'x' | b'X', digits @ ..] => (digits, 16),
            _ => (word, 10),
        };
        let number =
            str::from_utf8(digits).ok().and_then(|digits| u64::from_str_radix(digits, radix).ok());
        match number.ok_or_else(|| self.build_syntax_error(field))? {
            number if number <= max => Ok(Some(number)),
            number => Err(self.build_error(TextErrorKind::OutOfRange {
                field,
                found: number.to_string(),
                max,
            })),
        }
    }

    pub fn parse_number(&mut self, field: &'static str, max: u64) -> Result<u64, TextError> {
        self.parse_optional_number(field, max)?.ok_or_else(|| self.build_syntax_error(field))
    }

    /// Parses a hexadecimal number, with or without `0x`.
    pub fn parse_hexadecimal(&mut self, field: &'static str) -> Result<u64, TextError> {
        let digits = str::from_utf8(strip_hex_prefix(self.next().unwrap_or_default())).ok();
        digits
            .and_then(|digits| u64::from_str_radix(digits, 16).ok())
            .ok_or_else(|| self.build_syntax_error(field))
    }

    pub fn parse_index(&mut self, field: &'static str, count: usize) -> Result<usize, TextError> {
        Ok(self.parse_number(field, count as u64 - 1)? as usize)
    }

    pub fn expect_end(&mut self) -> Result<(), TextError> {
        self.next().map_or(Ok(()), |_| Err(self.build_syntax_error("the end of the line")))
    }
}

pub(super) fn strip_hex_prefix(word: &[u8]) -> &[u8] {
    word.strip_prefix(b"0x").or(word.strip_prefix(b"0X")).unwrap_or(word)
}
