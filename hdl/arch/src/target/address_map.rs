//! Flat byte addresses, as used in external traces.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::address::{Address, Bank, Channel, Column, Row};
use crate::command::Burst;

const FIELDS: [&str; 5] = ["channel", "group", "bank", "row", "column"];
const MAX_SEGMENTS: usize = 16;
/// The maximum total width of a map, in bits.
const MAX_BITS: u32 = 40;

/// The assignment of address bits to fields. The text form lists `field:width` segments in
/// ascending bit order, starting above the byte offset within a burst: `channel:6 bank:2 group:2
/// column:5 row:14`.
///
/// The last segment of a field is widened if the geometry needs more bits than the map assigns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct AddressMap {
    /// (field index, width) pairs. Unused segments have width 0.
    segments: [(u8, u8); MAX_SEGMENTS],
}

/// The text of an invalid [`AddressMap`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "invalid address map `{0}`: expected up to {MAX_SEGMENTS} segments such as \
     `row:14`, with at most {MAX_BITS} bits in total, that cover each of: {fields}",
fields = FIELDS.join(", ")
)]
pub struct AddressMapError(String);

impl TryFrom<String> for AddressMap {
    type Error = AddressMapError;

    fn try_from(text: String) -> Result<AddressMap, AddressMapError> {
        let parse_segment = |segment: &str| {
            let (name, width) = segment.split_once(':')?;
            let field = FIELDS.iter().position(|&field| field == name)?;
            Some((field as u8, width.parse().ok().filter(|&width| width > 0)?))
        };
        let parse_map = || {
            let parsed: Vec<(u8, u8)> =
                text.split_whitespace().map(parse_segment).collect::<Option<_>>()?;
            let mut segments = [(0, 0); MAX_SEGMENTS];
            segments.get_mut(..parsed.len())?.copy_from_slice(&parsed);
            let has_all_fields = (0..FIELDS.len() as u8)
                .all(|field| parsed.iter().any(|segment| segment.0 == field));
            let total_width: u32 = parsed.iter().map(|&(_, width)| u32::from(width)).sum();
            (has_all_fields && total_width <= MAX_BITS).then_some(AddressMap { segments })
        };
        parse_map().ok_or(AddressMapError(text))
    }
}

impl fmt::Display for AddressMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = |(field, width)| format!("{}:{width}", FIELDS[field as usize]);
        let used = self.segments.into_iter().filter(|&(_, width)| width > 0);
        f.write_str(&used.map(text).collect::<Vec<_>>().join(" "))
    }
}

impl From<AddressMap> for String {
    fn from(map: AddressMap) -> String {
        map.to_string()
    }
}

/// An [`AddressMap`] instantiated for a geometry.
#[derive(Clone, Copy, Debug)]
pub struct AddressTranslation {
    /// For each field, its bit mask within an address and its number of valid values.
    masks: [u64; FIELDS.len()],
    counts: [usize; FIELDS.len()],
}

/// The reason that a flat address is out of range for the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum UnmappedAddress {
    /// The address, and the number of bits that the map covers.
    #[error("the address {0:#x} has bits above the {1} of the target's address map")]
    HighBits(u64, u32),
    /// The field name, its value and the target's maximum.
    #[error("the address has {0} {1}, but the target's maximum is {2}")]
    Field(&'static str, usize, usize),
}

impl AddressTranslation {
    /// Instantiates `map` for `counts`: the channels, groups, banks per group, rows and columns.
    pub(super) fn new(map: &AddressMap, counts: [usize; FIELDS.len()]) -> AddressTranslation {
        let segments = map.segments.iter().take_while(|(_, width)| *width > 0);
        let (mut masks, mut shift) = ([0_u64; FIELDS.len()], Burst::BYTES.ilog2());
        for (index, &(field, width)) in segments.clone().enumerate() {
            let is_last = segments.clone().skip(index + 1).all(|later| later.0 != field);
            let mask = &mut masks[usize::from(field)];
            let required_width = counts[usize::from(field)].next_power_of_two().ilog2();
            let missing_width =
                if is_last { required_width.saturating_sub(mask.count_ones()) } else { 0 };
            let width = missing_width.max(width.into());
            *mask |= ((1_u64 << width) - 1).unbounded_shl(shift);
            shift += width;
        }
        AddressTranslation { masks, counts }
    }
    /// Decodes the byte address `flat` to the channel and address of its burst.
    pub fn decode_address(&self, flat: u64) -> Result<(Channel, Address), UnmappedAddress> {
        let mapped_bits = self.masks.iter().fold(Burst::BYTES as u64 - 1, |all, mask| all | mask);
        if flat & !mapped_bits != 0 {
            return Err(UnmappedAddress::HighBits(flat, mapped_bits.count_ones()));
        }
        let gather = |mask| {
            iter_set_bits(mask)
                .enumerate()
                .map(|(index, bit)| usize::from(flat & bit != 0) << index)
                .sum()
        };
        let values: [usize; FIELDS.len()] = self.masks.map(gather);
        if let Some(index) = (0..FIELDS.len()).find(|&index| values[index] >= self.counts[index]) {
            return Err(UnmappedAddress::Field(
                FIELDS[index],
                values[index],
                self.counts[index] - 1,
            ));
        }
        let ([channel, group, bank, row, column], [_, _, banks_per_group, ..]) =
            (values, self.counts);
        let bank = Bank((group * banks_per_group + bank) as u8);
        Ok((
            Channel(channel as u16),
            Address { bank, row: Row(row as u16), column: Column(column as u8) },
        ))
    }

    /// Encodes a channel and address as the flat address of the burst's first byte.
    pub fn encode_address(&self, channel: Channel, Address { bank, row, column }: Address) -> u64 {
        let [_, _, banks_per_group, ..] = self.counts;
        let (group, bank) = (bank.index() / banks_per_group, bank.index() % banks_per_group);
        let values = [channel.index(), group, bank, row.index(), column.index()];
        let scatter = |(mask, value): (u64, usize)| {
            iter_set_bits(mask)
                .enumerate()
                .map(move |(index, bit)| bit * (value >> index & 1) as u64)
        };
        self.masks.into_iter().zip(values).flat_map(scatter).sum()
    }

    /// Returns whether all fields fit a 64-bit address.
    pub(super) fn fits_64_bits(&self) -> bool {
        (self.masks.iter().zip(self.counts)).all(|(mask, count)| 1 << mask.count_ones() >= count)
    }
}

/// Iterates over the set bits of `mask` as single-bit masks, in ascending order.
fn iter_set_bits(mask: u64) -> impl Iterator<Item = u64> {
    let remainders = std::iter::successors(Some(mask), |rest| Some(rest & rest.wrapping_sub(1)));
    remainders.take_while(|&rest| rest != 0).map(|rest| 1 << rest.trailing_zeros())
}
