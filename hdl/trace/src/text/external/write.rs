//! Writes the trace formats of external tools.

use std::io::{self, Write};

use super::addresses::GROUPS_PER_STACK;
use super::addresses::{PSEUDO_CHANNELS, RequestAddresses};
use crate::text::Dialect;
use crate::text::{Format, Payload};
use fimdram_arch::address::Channel;
use fimdram_arch::command::{Command, TimedCommand, Transaction};
use fimdram_arch::target::Geometry;

/// The columns that Ramulator writes for HBM.
const RAMULATOR_HEADER: &str =
    "clock,command,Channel,PseudoChannel,Sid,BankGroup,Bank,Row,Column,type,source";

/// Writes one external trace file. Command-trace dialects use one file per channel.
#[derive(Debug)]
pub struct ExternalTraceWriter<W> {
    dialect: Dialect,
    geometry: Geometry,
    addresses: RequestAddresses,
    line_count: u64,
    out: W,
}

impl<W: Write> ExternalTraceWriter<W> {
    /// Creates a writer and writes the dialect's header, if any, to `out`.
    pub fn new(dialect: Dialect, geometry: &Geometry, mut out: W) -> io::Result<Self> {
        if dialect == Dialect::Ramulator {
            writeln!(out, "{RAMULATOR_HEADER}")?;
        }
        let addresses = RequestAddresses::new(dialect, geometry);
        Ok(ExternalTraceWriter { dialect, geometry: *geometry, addresses, line_count: 0, out })
    }

    /// Writes the parts of `payload` that the dialect can represent. Command-trace dialects skip
    /// transactions.
    pub fn write_payload(&mut self, channel: Channel, payload: &Payload) -> io::Result<()> {
        match (self.dialect.format(), *payload) {
            (Format::Trace, Payload::Command(timed)) => self.write_command(channel, &timed),
            (Format::Trace, Payload::Transaction(_)) => Ok(()),
            (Format::Stream, _) => payload
                .to_transactions()
                .try_for_each(|transaction| self.write_request(channel, transaction)),
        }
    }

    /// Flushes the output.
    pub fn finish(mut self) -> io::Result<()> {
        self.out.flush()
    }

    fn write_request(&mut self, channel: Channel, transaction: Transaction) -> io::Result<()> {
        let (out, encode_address) =
            (&mut self.out, |address| self.addresses.encode_address(channel, address));
        if self.dialect != Dialect::PimLibrary {
            let (address, [ramulator_name, dramsim3_name]) = match transaction {
                Transaction::Read(address) => (encode_address(address), ["LD", "READ"]),
                Transaction::Write(address, _) => (encode_address(address), ["ST", "WRITE"]),
                Transaction::Fence => return Ok(()),
            };
            return match self.dialect {
                Dialect::Dramsim3Requests => writeln!(out, "{address:#x} {dramsim3_name} 0"),
                _ => writeln!(out, "{ramulator_name} {address:#x}"),
            };
        }
        write!(out, "{}\t{channel}\t0\t", self.line_count)?;
        self.line_count += 1;
        match transaction {
            Transaction::Read(address) => writeln!(out, "R\t{:#x}", encode_address(address)),
            Transaction::Write(address, data) => {
                writeln!(
                    out,
                    "W\t{:#x}\t{}",
                    encode_address(address),
                    faster_hex::hex_string(&data.to_bytes())
                )
            }
            Transaction::Fence => writeln!(out, "B\t0x0"),
        }
    }

    fn write_command(&mut self, channel: Channel, timed: &TimedCommand) -> io::Result<()> {
        let TimedCommand { cycle, command } = *timed;
        let (names, row, column, request) = match command {
            Command::Activate(_, row) => (["activate", "ACT"], Some(row), None, -1),
            Command::Precharge(_) => (["precharge", "PREpb"], None, None, -1),
            Command::Read(address) => (["read", "RD"], Some(address.row), Some(address.column), 0),
            Command::Write(address, _) => {
                (["write", "WR"], Some(address.row), Some(address.column), 1)
            }
            Command::RefreshBank(_) => (["refresh_bank", "REFpb"], None, None, -1),
            Command::Refresh => (["refresh", "REFab"], None, None, -1),
        };
        let (banks_per_group, bank) =
            (self.geometry.banks_per_group, command.bank().map(|index| index.index()));
        let (row, column) = (row.map(|index| index.index()), column.map(|index| index.index()));
        let decimal = |field: Option<usize>| field.map_or(-1, |field| field as i64);
        let (group, bank) = (
            decimal(bank.map(|index| index / banks_per_group)),
            decimal(bank.map(|index| index % banks_per_group)),
        );
        if self.dialect == Dialect::Dramsim3 {
            let [row, column] = [row, column]
                .map(|index| index.map_or("-0x1".into(), |index| format!("{index:#x}")));
            let name = names[0];
            return writeln!(
                self.out,
                "{cycle:<18} {name:<20} {channel:>3}   0 {group:>3} {bank:>3} {row:>8} {column:>8}"
            );
        }
        let (legacy_channel, pseudo) =
            (channel.index() / PSEUDO_CHANNELS, channel.index() % PSEUDO_CHANNELS);
        let (name, row, column) = (names[1], decimal(row), decimal(column));
        let (stack, group) = match group {
            -1 => (-1, -1),
            _ => (group / GROUPS_PER_STACK as i64, group % GROUPS_PER_STACK as i64),
        };
        writeln!(
            self.out,
            "{cycle},{name},{legacy_channel},{pseudo},{stack},{group},{bank},\
                 {row},{column},{request},-1"
        )
    }
}
