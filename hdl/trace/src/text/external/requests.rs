//! Request traces with flat addresses: PIMLibrary, Ramulator and DRAMsim3.

use super::addresses::RequestAddresses;
use super::tokenizer::{Tokenizer, strip_hex_prefix};
use crate::text::Dialect;
use crate::text::{Payload, Record, TextError, TextErrorKind};
use fimdram_arch::address::{Address, Channel};
use fimdram_arch::command::{Burst, Transaction};

/// Parses one line of a request trace, for a target with `channel_count` channels.
pub(in crate::text) fn parse_request(
    text: &[u8],
    line: u64,
    dialect: Dialect,
    addresses: &RequestAddresses,
    channel_count: usize,
) -> Result<Record, TextError> {
    let tokens = &mut Tokenizer::new(text, line, b' ');
    let (channel, transaction) = match dialect {
        Dialect::PimLibrary => parse_pim_library(tokens, addresses, channel_count)?,
        Dialect::Dramsim3Requests => parse_dramsim3(tokens, addresses)?,
        _ => match tokens.next() {
            Some(b"LD") => parse_address(tokens, addresses)
                .map(|(channel, address)| (channel, Transaction::Read(address)))?,
            Some(b"ST") => parse_address(tokens, addresses)
                .map(|(channel, address)| (channel, Transaction::Write(address, Burst::ZERO)))?,
            _ => return Err(tokens.build_syntax_error("LD or ST")),
        },
    };
    tokens.expect_end()?;
    Ok(Record { line, channel, payload: Payload::Transaction(transaction), expected: None })
}

fn parse_address(
    tokens: &mut Tokenizer,
    addresses: &RequestAddresses,
) -> Result<(Channel, Address), TextError> {
    let flat = tokens.parse_number("the address", u64::MAX)?;
    addresses
        .decode_address(flat)
        .map_err(|unmapped| tokens.build_error(TextErrorKind::Unmapped(unmapped)))
}

/// Returns whether the operation `name` is a write, or `None` if it is unknown. DRAMsim3 also
/// accepts the names of DRAMSim2 traces.
pub(super) fn parse_dramsim3_direction(name: &[u8]) -> Option<bool> {
    match name {
        b"WRITE" | b"write" | b"P_MEM_WR" | b"BOFF" => Some(true),
        b"READ" | b"read" | b"IFETCH" | b"P_MEM_RD" | b"P_FETCH" => Some(false),
        _ => None,
    }
}

fn parse_dramsim3(
    tokens: &mut Tokenizer,
    addresses: &RequestAddresses,
) -> Result<(Channel, Transaction), TextError> {
    let flat = tokens.parse_hexadecimal("the address")?;
    let (channel, address) = addresses
        .decode_address(flat)
        .map_err(|unmapped| tokens.build_error(TextErrorKind::Unmapped(unmapped)))?;
    let transaction = match tokens.next().and_then(parse_dramsim3_direction) {
        Some(true) => Transaction::Write(address, Burst::ZERO),
        Some(false) => Transaction::Read(address),
        None => return Err(tokens.build_syntax_error("READ or WRITE")),
    };
    tokens.parse_number("the arrival cycle", u64::MAX)?;
    Ok((channel, transaction))
}

fn parse_pim_library(
    tokens: &mut Tokenizer,
    addresses: &RequestAddresses,
    channel_count: usize,
) -> Result<(Channel, Transaction), TextError> {
    tokens.parse_number("the index", u64::MAX)?;
    let mut block_tokens = tokens.clone();
    tokens.parse_number("the block", u64::MAX)?;
    tokens.parse_number("the thread", u64::MAX)?;
    match tokens.next() {
        Some(b"R" | b"O") => parse_address(tokens, addresses)
            .map(|(channel, address)| (channel, Transaction::Read(address))),
        Some(b"W") => {
            let mut address_tokens = tokens.clone();
            let (channel, address) = parse_address(tokens, addresses)?;
            if address_tokens.parse_number("the address", u64::MAX)?
                != addresses.encode_address(channel, address)
            {
                return Err(tokens.build_syntax_error("a burst-aligned address"));
            }
            Ok((channel, Transaction::Write(address, parse_data(tokens)?)))
        }
        Some(b"B") => {
            // The address field of a barrier is ignored.
            tokens.next();
            Ok((
                Channel(block_tokens.parse_index("the channel", channel_count)? as u16),
                Transaction::Fence,
            ))
        }
        _ => Err(tokens.build_syntax_error("R, W, O or B")),
    }
}

fn parse_data(tokens: &mut Tokenizer) -> Result<Burst, TextError> {
    let word = tokens.next().unwrap_or_default();
    let digits = strip_hex_prefix(word);
    let mut bytes = [0; Burst::BYTES];
    match digits.len() == 2 * Burst::BYTES && faster_hex::hex_decode(digits, &mut bytes).is_ok() {
        true => Ok(Burst::from_bytes(bytes)),
        false => Err(tokens.build_syntax_error("32 bytes of data in hex")),
    }
}
