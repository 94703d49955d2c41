//! The dimensions of a device and the mapping of banks to PIM units.

use serde::{Deserialize, Serialize};

use super::address_map::{AddressMap, AddressTranslation};
use crate::address::{Bank, Column, Row};
use crate::isa::{OperandKind, WORDS_PER_BURST};

/// The dimensions of a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Geometry {
    /// Independent pseudo-channels.
    pub channels: usize,
    /// Bank groups in a channel.
    pub groups: usize,
    /// Banks in a group.
    pub banks_per_group: usize,
    /// Banks per PIM unit. Outside SB mode, commands to the banks of unit 0 are broadcast to all
    /// units.
    pub banks_per_unit: usize,
    /// Rows in a bank.
    pub rows: usize,
    /// Bursts in a row.
    pub columns: usize,
    /// Vector registers in each of GRF_A and GRF_B. An auto instruction consumes this many
    /// triggers.
    pub registers: usize,
    /// Scalars in each of SRF_M and SRF_A. On a host-driven device it is 1: the immediates.
    pub scalars: usize,
    /// The CRF size in instruction words; 0 on a host-driven device.
    #[serde(default)]
    pub crf_words: usize,
    /// The address map of PIMLibrary traces.
    pub address_map: AddressMap,
    /// The address map of Ramulator and DRAMsim3 request traces. It overrides each tool's default.
    pub request_address_map: Option<AddressMap>,
}

impl Geometry {
    /// The maximum number of banks per channel.
    pub const MAX_BANKS: usize = 32;
    /// The maximum number of banks per unit.
    pub const MAX_BANKS_PER_UNIT: usize = 4;
    /// The maximum number of registers per GRF file, limited by the 4-bit index fields.
    pub const MAX_REGISTERS: usize = 16;
    /// The maximum CRF size in words.
    pub const MAX_CRF_WORDS: usize = 64;

    /// Returns the number of banks per channel.
    #[inline]
    pub fn bank_count(&self) -> usize {
        self.groups * self.banks_per_group
    }

    /// Returns the number of PIM units per channel.
    #[inline]
    pub fn unit_count(&self) -> usize {
        self.bank_count() >> self.banks_per_unit.trailing_zeros()
    }

    /// Returns the bank group index of `bank`.
    #[inline]
    pub fn get_group_index(&self, bank: Bank) -> usize {
        bank.index() >> self.banks_per_group.trailing_zeros()
    }

    /// Returns the index of the unit that `bank` belongs to.
    #[inline]
    pub fn get_unit_index(&self, bank: Bank) -> usize {
        bank.index() >> self.banks_per_unit.trailing_zeros()
    }

    /// Returns the index of `bank` within its unit.
    #[inline]
    pub fn get_bank_in_unit(&self, bank: Bank) -> usize {
        bank.index() & (self.banks_per_unit - 1)
    }

    /// Returns bank `bank_in_unit` of `unit`.
    #[inline]
    pub fn get_unit_bank(&self, unit: usize, bank_in_unit: usize) -> Bank {
        Bank((unit * self.banks_per_unit + bank_in_unit) as u8)
    }

    /// Returns the operand kind that selects bank `bank_in_unit` in a trigger through that bank.
    pub fn get_bank_operand(&self, bank_in_unit: usize) -> OperandKind {
        OperandKind::from_bank_parity(self.get_unit_bank(0, bank_in_unit).parity())
    }

    /// Returns the number of register writes that fill the CRF.
    #[inline]
    pub fn crf_burst_count(&self) -> usize {
        self.crf_words.div_ceil(WORDS_PER_BURST)
    }

    /// Returns `(row * columns + column) / registers`: the index of the GRF-sized tile of a burst.
    #[inline]
    pub fn get_tile_index(&self, row: Row, column: Column) -> usize {
        (row.index() * self.columns + column.index()) >> self.registers.trailing_zeros()
    }

    /// Returns the flat address translation that `address_map` defines for this geometry.
    pub fn build_address_translation(&self) -> AddressTranslation {
        let counts = [self.channels, self.groups, self.banks_per_group, self.rows, self.columns];
        AddressTranslation::new(&self.address_map, counts)
    }
}
