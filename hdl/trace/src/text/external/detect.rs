//! Detects a file's format from its first non-empty line.

use super::requests::parse_dramsim3_direction;
use super::tokenizer::Tokenizer;
use crate::text::Dialect;

/// No native channel index has this many digits, so such a second field is an address.
const MIN_ADDRESS_DIGITS: usize = 5;

/// Describes the unsupported format whose first non-empty line is `text`, if it is recognised.
pub(in crate::text) fn identify_unsupported(text: &[u8]) -> Option<&'static str> {
    let fields: Vec<&[u8]> = Tokenizer::new(text, 0, b' ').collect();
    let is_decimal = |field: &[u8]| !field.is_empty() && field.iter().all(u8::is_ascii_digit);
    Some(match fields[..] {
        _ if text.starts_with(b"\x1f\x8b") => "a gzip archive",
        _ if text.starts_with(b"RAM2BIN") => "a binary command trace of Ramulator",
        [[b'{', ..], ..] => "a JSON file, such as DRAMsim3's statistics",
        [[b'[', .., b']']] | [_, b"=", ..] => "a configuration file",
        [[b'0', b'x' | b'X', ..], b"R" | b"W"] => "a memory trace of Ramulator 1",
        [b"R" | b"W", _] => "a ReadWriteTrace of Ramulator 2",
        [[.., b':'], b"read" | b"write", ..] | [[.., b':'], _, b"read" | b"write", ..] => {
            "an STL trace of DRAMSys"
        }
        [_, address] | [_, address, _]
            if address.len() >= MIN_ADDRESS_DIGITS
                && fields.iter().all(|field| is_decimal(field)) =>
        {
            "a CPU trace of Ramulator (SimpleO3)"
        }
        [_] => match Tokenizer::new(text, 0, b',').collect::<Vec<_>>()[..] {
            [cycle, _] | [cycle, _, _] if is_decimal(cycle) => {
                "a command trace of Ramulator 1 or DRAMPower"
            }
            _ => return None,
        },
        _ => return None,
    })
}

/// Detects the dialect from `text`, the first non-empty line. Returns `None` for a native format.
pub(in crate::text) fn detect_dialect(text: &[u8]) -> Option<Dialect> {
    let mut fields = Tokenizer::new(text, 0, b' ');
    let [first, second, _, fourth] = [(); 4].map(|()| fields.next().unwrap_or_default());
    let is_name = |word: &[u8]| word.first().is_some_and(u8::is_ascii_lowercase);
    match (first, fourth) {
        _ if first.contains(&b',') => Some(Dialect::Ramulator),
        (b"LD" | b"ST", _) => Some(Dialect::RamulatorRequests),
        (_, b"R" | b"W" | b"O" | b"B") => Some(Dialect::PimLibrary),
        (_, b"") if parse_dramsim3_direction(second).is_some() => Some(Dialect::Dramsim3Requests),
        // A lower-case `rd` or `wr` is a malformed native stream, not DRAMsim3.
        _ => {
            (is_name(second) && second.len() > 2 && !fourth.is_empty()).then_some(Dialect::Dramsim3)
        }
    }
}
