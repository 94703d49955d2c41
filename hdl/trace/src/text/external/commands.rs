//! DRAMsim3 and Ramulator command traces, which have cycles but no data.

use std::collections::VecDeque;

use super::addresses::GROUPS_PER_STACK;
use super::addresses::PSEUDO_CHANNELS;
use super::columns::{Field, Line, parse_header};
use super::tokenizer::Tokenizer;
use crate::text::Dialect;
use crate::text::{MAX_CYCLE, TextError, TextErrorKind};
use fimdram_arch::address::{Address, Bank, Channel, Column, Cycle, Row};
use fimdram_arch::command::{Burst, Command, CommandKind};
use fimdram_arch::target::Geometry;

/// The maximum number of records buffered until a line specifies the channel. Channel 0 is then
/// assumed.
const MAX_PENDING_RECORDS: usize = 1 << 12;

/// A standard DRAM command: a superset of the FIMDRAM commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DramCommand {
    /// A command that FIMDRAM also has. The data of a WR is zero.
    Plain(Command),
    /// An RD or WR with auto-precharge, which closes the bank at the earliest legal cycle.
    AutoPrecharge(Command),
    /// An all-bank PRE.
    PrechargeAll,
    /// Self-refresh entry (SRE).
    SelfRefreshEntry,
    /// Self-refresh exit (SRX).
    SelfRefreshExit,
}

impl DramCommand {
    /// Returns the command kind that determines the bus usage.
    pub fn get_kind(&self) -> CommandKind {
        match self {
            DramCommand::Plain(command) | DramCommand::AutoPrecharge(command) => command.kind(),
            DramCommand::PrechargeAll => CommandKind::Pre,
            DramCommand::SelfRefreshEntry | DramCommand::SelfRefreshExit => CommandKind::Ref,
        }
    }
}

/// One line of an external command trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DramRecord {
    /// The 1-based line number.
    pub line: u64,
    /// The addressed channel.
    pub channel: Channel,
    /// The issue cycle.
    pub cycle: Cycle,
    /// The issued command.
    pub command: DramCommand,
}

/// Parses command lines and infers their channels. DRAMsim3 omits the channel of a refresh, even on
/// the first line of a file.
#[derive(Debug, Default)]
pub(in crate::text) struct CommandReader {
    header: Option<Vec<Field>>,
    channel: Option<Channel>,
    pending: VecDeque<DramRecord>,
}

impl CommandReader {
    /// Parses the non-empty line `text` and buffers its record.
    pub fn push_line(
        &mut self,
        text: &[u8],
        line: u64,
        dialect: Dialect,
        geometry: &Geometry,
    ) -> Result<(), TextError> {
        let tokens =
            Tokenizer::new(text, line, if dialect == Dialect::Ramulator { b',' } else { b' ' });
        if dialect == Dialect::Ramulator
            && let Some(header) = parse_header(tokens.clone())?
        {
            self.header = Some(header);
            return Ok(());
        }
        let fields = Line::parse(tokens, dialect, self.header.as_deref())?;
        let cycle = Cycle(fields.get_field(Field::Clock).parse_number("the clock", MAX_CYCLE)?);
        let explicit_channel = parse_channel(&fields, dialect, geometry)?;
        let command = parse_command(&fields, geometry)?;
        if self.channel.is_none()
            && (explicit_channel.is_some() || self.pending.len() == MAX_PENDING_RECORDS)
        {
            self.channel = Some(explicit_channel.unwrap_or_default());
            self.pending
                .iter_mut()
                .for_each(|record| record.channel = explicit_channel.unwrap_or_default());
        }
        self.channel = explicit_channel.or(self.channel);
        let channel = self.channel.unwrap_or_default();
        self.pending.push_back(DramRecord { line, channel, cycle, command });
        Ok(())
    }

    /// Returns the next record if its channel is known, or unconditionally if `at_end` is set.
    pub fn pop_record(&mut self, at_end: bool) -> Option<DramRecord> {
        if at_end || self.channel.is_some() { self.pending.pop_front() } else { None }
    }
}

/// Parses the command name and the address fields that apply to it.
fn parse_command(fields: &Line, geometry: &Geometry) -> Result<DramCommand, TextError> {
    use DramCommand::{AutoPrecharge, Plain};
    let bank = || parse_bank(fields, geometry);
    let row =
        || Ok(Row(fields.get_field(Field::Row).parse_index("the row", geometry.rows)? as u16));
    let address = || {
        let (bank, row) = (bank()?, row()?);
        let column = fields.get_field(Field::Column).parse_index("the column", geometry.columns)?;
        Ok(Address { bank, row, column: Column(column as u8) })
    };
    let mut name = fields.get_field(Field::Command);
    Ok(match name.next().unwrap_or_default() {
        b"activate" | b"ACT" => Plain(Command::Activate(bank()?, row()?)),
        b"precharge" | b"PREpb" | b"PRE" => Plain(Command::Precharge(bank()?)),
        b"PREab" | b"PREA" => DramCommand::PrechargeAll,
        b"read" | b"RD" => Plain(Command::Read(address()?)),
        b"read_p" | b"RDA" => AutoPrecharge(Command::Read(address()?)),
        b"write" | b"WR" => Plain(Command::Write(address()?, Burst::ZERO)),
        b"write_p" | b"WRA" => AutoPrecharge(Command::Write(address()?, Burst::ZERO)),
        b"refresh" | b"REFab" => Plain(Command::Refresh),
        b"refresh_bank" | b"REFpb" | b"REFsb" => Plain(Command::RefreshBank(bank()?)),
        b"self_refresh_enter" => DramCommand::SelfRefreshEntry,
        b"self_refresh_exit" => DramCommand::SelfRefreshExit,
        [b'A', b'C', b'T', b'1' | b'2' | b'-', ..] | [b'C', b'A', b'S', ..] => {
            return Err(
                name.build_error(TextErrorKind::UnsupportedFormat("Ramulator's trace of LPDDR"))
            );
        }
        _ => return Err(name.build_syntax_error("an activate, precharge, read, write or refresh")),
    })
}

fn parse_channel(
    fields: &Line,
    dialect: Dialect,
    geometry: &Geometry,
) -> Result<Option<Channel>, TextError> {
    let mut channel = fields.get_field(Field::Channel);
    let index = match fields.find_field(Field::PseudoChannel) {
        Some(mut pseudo_channel) => {
            let count = geometry.channels.div_ceil(PSEUDO_CHANNELS);
            let first = channel.parse_index("the channel", count)? * PSEUDO_CHANNELS;
            let count = PSEUDO_CHANNELS.min(geometry.channels - first);
            Some(first + pseudo_channel.parse_index("the pseudo-channel", count)?)
        }
        None if dialect == Dialect::Dramsim3 => channel
            .parse_optional_number("the channel", geometry.channels as u64 - 1)?
            .map(|index| index as usize),
        None => Some(channel.parse_index("the channel", geometry.channels)?),
    };
    if let Some(mut rank) = fields.find_field(Field::Rank) {
        rank.parse_optional_number("the rank", 0)?;
    }
    Ok(index.map(|index| Channel(index as u16)))
}

/// Parses the linear bank index. Each stack ID adds four bank groups. Without a bank group column,
/// the bank column is already linear.
fn parse_bank(fields: &Line, geometry: &Geometry) -> Result<Bank, TextError> {
    let mut bank = fields.get_field(Field::Bank);
    let Some(mut group) = fields.find_field(Field::BankGroup) else {
        return Ok(Bank(bank.parse_index("the bank", geometry.bank_count())? as u8));
    };
    let group = match fields.find_field(Field::Sid) {
        Some(mut stack) => {
            let stack =
                stack.parse_index("the stack ID", geometry.groups.div_ceil(GROUPS_PER_STACK))?;
            let group =
                group.parse_index("the bank group", geometry.groups.min(GROUPS_PER_STACK))?;
            stack * GROUPS_PER_STACK + group
        }
        None => group.parse_index("the bank group", geometry.groups)?,
    };
    let bank = bank.parse_index("the bank", geometry.banks_per_group)?;
    Ok(Bank((group * geometry.banks_per_group + bank) as u8))
}
