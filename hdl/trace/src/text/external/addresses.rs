//! Each external tool's mapping from flat request addresses to channel, bank, row and column.

use crate::text::Dialect;
use fimdram_arch::address::{Address, Bank, Channel, Column, Row};
use fimdram_arch::target::{AddressTranslation, Geometry, UnmappedAddress};

/// Pseudo-channels per Ramulator channel. A fimdram channel is a pseudo-channel.
pub(super) const PSEUDO_CHANNELS: usize = 2;
/// The bank groups of one HBM stack ID.
pub(super) const GROUPS_PER_STACK: usize = 4;

#[derive(Clone, Copy, Debug)]
enum AddressField {
    Channel,
    /// The linear bank index, whose high bits are the bank group.
    Bank,
    Row,
    Column,
}

/// A contiguous range of a field's bits within an address.
#[derive(Clone, Copy, Debug)]
pub(in crate::text) struct BitField {
    field: AddressField,
    first_bit: u32,
    width: u32,
}

#[derive(Clone, Debug)]
pub(in crate::text) enum RequestAddresses {
    /// A map from the target's description.
    FromTarget(AddressTranslation),
    /// A simulator's default map, in ascending bit order. Higher bits are ignored, as in the
    /// simulator.
    Simulator { offset_width: u32, bit_fields: Vec<BitField>, channel_count: usize },
}

impl RequestAddresses {
    pub fn new(dialect: Dialect, geometry: &Geometry) -> RequestAddresses {
        let from_target_map = |address_map| {
            RequestAddresses::FromTarget(
                Geometry { address_map, ..*geometry }.build_address_translation(),
            )
        };
        let [channel, bank, group, stack_group, row, column] = [
            geometry.channels,
            geometry.banks_per_group,
            geometry.groups,
            geometry.groups.min(GROUPS_PER_STACK),
            geometry.rows,
            geometry.columns,
        ]
        .map(|count| count.next_power_of_two().ilog2());
        let (offset_width, bit_fields) = match (dialect, geometry.request_address_map) {
            (Dialect::RamulatorRequests | Dialect::Dramsim3Requests, Some(map)) => {
                return from_target_map(map);
            }
            // CacheLineInterleave, then RoBaRaCoCh. The pseudo-channel is the lowest bit of the
            // channel index.
            (Dialect::RamulatorRequests, None) => (
                5,
                vec![
                    (AddressField::Channel, 1, channel.saturating_sub(1)),
                    (AddressField::Column, 0, column),
                    (AddressField::Channel, 0, 1),
                    (AddressField::Bank, bank + stack_group, group - stack_group),
                    (AddressField::Bank, bank, stack_group),
                    (AddressField::Bank, 0, bank),
                    (AddressField::Row, 0, row),
                ],
            ),
            // `rorabgbachco` with 64-byte requests, as in its HBM configurations.
            (Dialect::Dramsim3Requests, None) => (
                6,
                vec![
                    (AddressField::Column, 0, column),
                    (AddressField::Channel, 0, channel),
                    (AddressField::Bank, 0, bank + group),
                    (AddressField::Row, 0, row),
                ],
            ),
            _ => return from_target_map(geometry.address_map),
        };
        let bit_fields = (bit_fields.into_iter())
            .map(|(field, first_bit, width)| BitField { field, first_bit, width })
            .collect();
        RequestAddresses::Simulator { offset_width, bit_fields, channel_count: geometry.channels }
    }

    /// Decodes the byte address `flat` to the channel and address of its burst.
    pub fn decode_address(&self, flat: u64) -> Result<(Channel, Address), UnmappedAddress> {
        let (mut rest, bit_fields, channel_count) = match self {
            RequestAddresses::FromTarget(addresses) => return addresses.decode_address(flat),
            RequestAddresses::Simulator { offset_width, bit_fields, channel_count } => {
                (flat >> offset_width, bit_fields, *channel_count)
            }
        };
        let mut values = [0; 4];
        for &BitField { field, first_bit, width } in bit_fields {
            values[field as usize] |= (rest & ((1 << width) - 1)) << first_bit;
            rest >>= width;
        }
        let [channel, bank, row, column] = values;
        if channel as usize >= channel_count {
            return Err(UnmappedAddress::Field("channel", channel as usize, channel_count - 1));
        }
        let (bank, row, column) = (Bank(bank as u8), Row(row as u16), Column(column as u8));
        Ok((Channel(channel as u16), Address { bank, row, column }))
    }

    /// Returns the flat address of the first byte of a burst.
    pub fn encode_address(&self, channel: Channel, address: Address) -> u64 {
        let (offset_width, bit_fields) = match self {
            RequestAddresses::FromTarget(addresses) => {
                return addresses.encode_address(channel, address);
            }
            RequestAddresses::Simulator { offset_width, bit_fields, .. } => {
                (offset_width, bit_fields)
            }
        };
        let Address { bank, row, column } = address;
        let values = [channel.index(), bank.index(), row.index(), column.index()];
        let append = |flat: u64, &BitField { field, first_bit, width }: &BitField| {
            flat << width | values[field as usize] as u64 >> first_bit & ((1 << width) - 1)
        };
        bit_fields.iter().rev().fold(0, append) << offset_width
    }
}
