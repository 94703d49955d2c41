//! Appends the lines of a trace or stream to a buffer.

use std::fmt::NumBuffer;

use fimdram_arch::address::{Address, Bank, Channel};
use fimdram_arch::command::{Burst, Command, TimedCommand, Transaction};
use fimdram_arch::target::{Geometry, Target};

/// Returns the number of lines that [`write_header`] appends.
pub fn count_header_lines(target: &Target) -> u64 {
    format_header(target).lines().count() as u64
}

fn format_header(target: &Target) -> String {
    let revision = match target.revision {
        Target::FIRST_REVISION => String::new(),
        revision => format!("# revision: {revision}\n"),
    };
    format!("# target: {}\n{revision}# channels: {}\n", target.name, target.geometry.channels)
}

/// Appends the header comments that identify `target`.
pub fn write_header(out: &mut Vec<u8>, target: &Target) {
    out.extend_from_slice(format_header(target).as_bytes());
}

/// Appends one line of a trace. `read_data` is the data that an RD returned, if any.
#[inline]
pub fn write_command(
    out: &mut Vec<u8>,
    geometry: &Geometry,
    channel: Channel,
    timed: &TimedCommand,
    read_data: Option<&Burst>,
) {
    out.extend_from_slice(timed.cycle.0.format_into(&mut NumBuffer::new()).as_bytes());
    write_number(out, channel.0);
    match &timed.command {
        Command::Activate(bank, row) => {
            out.extend_from_slice(b" ACT");
            write_bank(out, geometry, *bank);
            write_number(out, row.0);
            out.extend_from_slice(b" -\n");
        }
        Command::Precharge(bank) => {
            out.extend_from_slice(b" PRE");
            write_bank(out, geometry, *bank);
            out.extend_from_slice(b" - -\n");
        }
        Command::Read(address) => write_access(out, geometry, b" RD", *address, read_data),
        Command::Write(address, data) => write_access(out, geometry, b" WR", *address, Some(data)),
        Command::Refresh => out.extend_from_slice(b" REF - - - -\n"),
        Command::RefreshBank(bank) => {
            out.extend_from_slice(b" REF");
            write_bank(out, geometry, *bank);
            out.extend_from_slice(b" - -\n");
        }
    }
}

/// Appends one line of a stream. `read_data` is the data that an RD returned, if any.
///
/// A WR of zeros is written without data, which is equivalent.
#[inline]
pub fn write_transaction(
    out: &mut Vec<u8>,
    geometry: &Geometry,
    channel: Channel,
    transaction: &Transaction,
    read_data: Option<&Burst>,
) {
    out.extend_from_slice(channel.0.format_into(&mut NumBuffer::new()).as_bytes());
    match transaction {
        Transaction::Read(address) => write_access(out, geometry, b" RD", *address, read_data),
        Transaction::Write(address, data) => write_access(
            out,
            geometry,
            b" WR",
            *address,
            Some(data).filter(|&data| *data != Burst::ZERO),
        ),
        Transaction::Fence => out.extend_from_slice(b" FENCE\n"),
    }
}

#[inline]
fn write_access(
    out: &mut Vec<u8>,
    geometry: &Geometry,
    name: &[u8; 3],
    address: Address,
    data: Option<&Burst>,
) {
    out.extend_from_slice(name);
    write_bank(out, geometry, address.bank);
    write_number(out, address.row.0);
    write_number(out, address.column.0);
    if let Some(data) = data {
        let mut field = [b' '; 1 + 2 * Burst::BYTES];
        faster_hex::hex_encode(&data.to_bytes(), &mut field[1..])
            .expect("the buffer has two hex digits per byte");
        out.extend_from_slice(&field);
    }
    out.push(b'\n');
}

#[inline]
fn write_bank(out: &mut Vec<u8>, geometry: &Geometry, bank: Bank) {
    let group = geometry.get_group_index(bank);
    write_number(out, group as u8);
    write_number(out, (bank.index() - group * geometry.banks_per_group) as u8);
}

#[inline]
fn write_number(out: &mut Vec<u8>, value: impl Into<u16>) {
    out.push(b' ');
    // For a few digits, pushing each byte is faster than a call to `memcpy`.
    value.into().format_into(&mut NumBuffer::new()).bytes().for_each(|digit| out.push(digit));
}
