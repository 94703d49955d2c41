//! The tokenizer for one line of assembly text.

use super::error::{AsmError, AsmErrorKind, AsmResult, SourcePosition};
use super::limits::{MAX_DEPTH, MAX_LINE_BYTES};
use crate::expression::{Expression, Limits, ParseErrorKind, quote_token};

/// The unconsumed part of a line, without its comment and without leading whitespace.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    rest: &'a str,
    line: u32,
    length: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, line: u32) -> AsmResult<Cursor<'a>> {
        let locate_byte = |byte: usize| SourcePosition { line, column: byte as u32 + 1 };
        if let Some(byte) = text.trim_end().find('\r') {
            return Err(locate_byte(byte).to_error(AsmErrorKind::LoneCarriageReturn));
        }
        let code = text.split_once('#').map_or(text, |(code, _)| code).trim_end();
        if code.len() > MAX_LINE_BYTES {
            return Err(locate_byte(MAX_LINE_BYTES).to_error(AsmErrorKind::LineTooLong));
        }
        Ok(Cursor { rest: code.trim_start(), line, length: code.len() })
    }

    pub fn position(&self) -> SourcePosition {
        SourcePosition { line: self.line, column: (self.length - self.rest.len()) as u32 + 1 }
    }

    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    /// Consumes the longest, possibly empty, prefix whose characters satisfy `condition`.
    pub fn take_while(&mut self, condition: impl Fn(char) -> bool) -> &'a str {
        let length = self.rest.find(|next| !condition(next)).unwrap_or(self.rest.len());
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        taken
    }

    /// Consumes an identifier or integer literal. Returns an empty string if neither is next.
    pub fn take_word(&mut self) -> &'a str {
        self.take_while(|next| next.is_ascii_alphanumeric() || next == '_')
    }

    pub fn expect_identifier(&mut self) -> AsmResult<&'a str> {
        let start = *self;
        let word = self.take_word();
        match word.starts_with(|first: char| !first.is_ascii_digit()) {
            true => Ok(word),
            false => Err(start.build_syntax_error("a name")),
        }
    }

    /// Consumes `keyword`, ignoring case, if it is next. Returns whether it was.
    pub fn accept_keyword(&mut self, keyword: &str) -> bool {
        let mut lookahead = *self;
        let found = lookahead.take_word().eq_ignore_ascii_case(keyword);
        if found {
            *self = lookahead;
        }
        found
    }

    /// Consumes the punctuation `symbol` if it is next. Returns whether it was.
    pub fn accept_symbol(&mut self, symbol: &str) -> bool {
        self.rest.strip_prefix(symbol).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    /// Consumes the keyword or symbol `quoted`, which is enclosed in backquotes, or returns an
    /// error.
    pub fn expect_token(&mut self, quoted: &'static str) -> AsmResult<()> {
        let text = quoted.trim_matches('`');
        let is_word = text.starts_with(char::is_alphabetic);
        let found = if is_word { self.accept_keyword(text) } else { self.accept_symbol(text) };
        found.ok_or_else(|| self.build_syntax_error(quoted))
    }

    /// Parses an integer expression. `resolve` maps an identifier to its definition.
    pub fn parse_expression(
        &mut self,
        resolve: &dyn Fn(&str) -> Option<Expression>,
    ) -> AsmResult<Expression> {
        // A token has at least one byte, so the line length limit always applies first.
        let limits = Limits { max_depth: MAX_DEPTH, max_tokens: MAX_LINE_BYTES };
        let (expression, rest) =
            Expression::parse_prefix(self.rest, limits, resolve).map_err(|error| {
                let cursor = Cursor { rest: &self.rest[error.offset..], ..*self };
                cursor.position().to_error(match error.kind {
                    ParseErrorKind::UnexpectedToken { expected, .. } => {
                        return cursor.build_syntax_error(expected);
                    }
                    ParseErrorKind::UndefinedIdentifier(name) => AsmErrorKind::Undefined(name),
                    ParseErrorKind::Arithmetic => AsmErrorKind::Arithmetic,
                    ParseErrorKind::TooDeep(_) => AsmErrorKind::TooDeep,
                    ParseErrorKind::TooManyTokens(_) => AsmErrorKind::LineTooLong,
                })
            })?;
        self.rest = rest;
        Ok(expression)
    }

    pub fn expect_end(&self) -> AsmResult<()> {
        self.is_empty().ok_or_else(|| self.build_syntax_error("the end of the line"))
    }

    pub fn build_syntax_error(&self, expected: &'static str) -> AsmError {
        let found = match self.rest.split_whitespace().next() {
            Some(next) => quote_token(next),
            None => "the end of the line".into(),
        };
        self.position().to_error(AsmErrorKind::Unexpected { expected, found })
    }
}
