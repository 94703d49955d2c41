//! SDRAM geometry and timing parameters.

use serde::Deserialize;

/// The number of address pins, equal to the row address width.
pub const ADDRESS_PINS: usize = 13;
/// The number of bank address pins.
pub const BANK_PINS: usize = 2;
/// The number of DQ pins.
pub const DATA_PINS: usize = 16;

/// SDRAM datasheet parameters. All times except `refresh_interval_ns` are minimum delays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SdramSpec {
    /// Width of a column address: 9 for 32 MB, 10 for 64 MB.
    pub column_bits: u8,
    /// The delay from the first clock edge to the first command.
    pub power_up_us: u16,
    /// tREFI: the maximum interval between REFRESH commands.
    pub refresh_interval_ns: u16,
    /// tRCD: ACTIVE to READ or WRITE.
    pub t_rcd_ns: u8,
    /// tRAS: ACTIVE to PRECHARGE.
    pub t_ras_ns: u8,
    /// tRRD: ACTIVE to ACTIVE in another bank.
    pub t_rrd_ns: u8,
    /// tWR: last write data to PRECHARGE.
    pub t_wr_ns: u8,
    /// tRP: PRECHARGE to ACTIVE or REFRESH.
    pub t_rp_ns: u8,
    /// tRFC: REFRESH to any command.
    pub t_rfc_ns: u8,
}

impl SdramSpec {
    /// Returns the capacity in 16-bit words.
    pub fn count_words(&self) -> usize {
        1 << (BANK_PINS + ADDRESS_PINS + usize::from(self.column_bits))
    }

    /// Returns the capacity in bytes.
    pub fn count_bytes(&self) -> u64 {
        (self.count_words() * DATA_PINS / 8) as u64
    }
}
