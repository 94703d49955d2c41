//! The columns of an external command trace, resolved by name if the file has a header.

use super::tokenizer::Tokenizer;
use crate::text::Dialect;
use crate::text::{TextError, TextErrorKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Field {
    Clock,
    Command,
    Channel,
    PseudoChannel,
    Sid,
    Rank,
    BankGroup,
    Bank,
    Row,
    Column,
    /// A level of the DRAM hierarchy that targets do not have.
    UnknownLevel,
    Ignored,
}

use Field::*;

/// Each Ramulator column name, its field, and whether it is required.
const NAMES: [(&str, Field, bool); 10] = [
    ("clock", Clock, true),
    ("command", Command, true),
    ("Channel", Channel, true),
    ("PseudoChannel", PseudoChannel, false),
    ("Sid", Sid, false),
    ("Rank", Rank, false),
    ("BankGroup", BankGroup, false),
    ("Bank", Bank, true),
    ("Row", Row, true),
    ("Column", Column, true),
];

const DRAMSIM3: &[Field] = &[Clock, Command, Channel, Rank, BankGroup, Bank, Row, Column];
/// Ramulator's HBM columns, by version: 2.0, which writes no header, 2.1.0 and later ones.
const RAMULATOR: [&[Field]; 3] = [
    &[Clock, Command, Channel, PseudoChannel, BankGroup, Bank, Row, Column],
    &[Clock, Command, Channel, PseudoChannel, BankGroup, Bank, Row, Column, Ignored, Ignored],
    &[Clock, Command, Channel, PseudoChannel, Sid, BankGroup, Bank, Row, Column, Ignored, Ignored],
];

/// Parses `tokens` as a header. Returns `None` if the line is not a header.
pub(super) fn parse_header(tokens: Tokenizer) -> Result<Option<Vec<Field>>, TextError> {
    let starts_with_digit = tokens.text.first().is_some_and(u8::is_ascii_digit);
    if starts_with_digit || tokens.clone().any(|word| word[0].is_ascii_digit()) {
        return Ok(None);
    }
    let (mut tokens, mut header) = (tokens, Vec::new());
    while let Some(word) = tokens.next() {
        let entry = NAMES.iter().find(|(name, ..)| name.as_bytes().eq_ignore_ascii_case(word));
        header.push(match entry {
            Some(&(name, field, _)) if header.contains(&field) => {
                return Err(tokens.build_error(TextErrorKind::DuplicateColumn(name)));
            }
            Some(&(_, field, _)) => field,
            // Ramulator capitalises the names of levels.
            None if word[0].is_ascii_uppercase() => UnknownLevel,
            None => Ignored,
        });
    }
    match NAMES.iter().find(|(_, field, is_required)| *is_required && !header.contains(field)) {
        Some((name, ..)) => Err(tokens.build_error(TextErrorKind::MissingColumn(name))),
        None => Ok(Some(header)),
    }
}

/// The fields of one line.
pub(super) struct Line<'a> {
    /// For each field except `Ignored`, a tokenizer positioned before its token.
    cursors: [Option<Tokenizer<'a>>; Ignored as usize],
}

impl<'a> Line<'a> {
    /// Splits `tokens` into the columns of `header`, or into the default columns of `dialect`.
    pub fn parse(
        mut tokens: Tokenizer<'a>,
        dialect: Dialect,
        header: Option<&[Field]>,
    ) -> Result<Line<'a>, TextError> {
        // Unused fields are not parsed, so only the field count detects a corrupt line.
        let actual = tokens.clone().count();
        let columns = header.unwrap_or_else(|| match dialect {
            Dialect::Dramsim3 => DRAMSIM3,
            _ => {
                RAMULATOR.into_iter().find(|layout| layout.len() == actual).unwrap_or(RAMULATOR[0])
            }
        });
        if actual != columns.len() {
            return Err(tokens.build_error(TextErrorKind::FieldCount {
                dialect,
                expected: columns.len(),
                actual,
            }));
        }
        let mut cursors = [const { None }; _];
        for &field in columns {
            match field {
                Ignored => {}
                UnknownLevel => drop(
                    tokens.clone().parse_optional_number("an unsupported hierarchy level", 0)?,
                ),
                _ => cursors[field as usize] = Some(tokens.clone()),
            }
            tokens.next();
        }
        Ok(Line { cursors })
    }

    /// Returns a tokenizer positioned at `field`, or `None` if the file has no such column.
    pub fn find_field(&self, field: Field) -> Option<Tokenizer<'a>> {
        self.cursors[field as usize].clone()
    }

    /// Like [`Line::find_field`], for a required column.
    pub fn get_field(&self, field: Field) -> Tokenizer<'a> {
        self.find_field(field).expect("parse_header rejects headers without a required column")
    }
}
