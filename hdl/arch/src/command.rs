//! Host transactions, which a memory controller receives, and the DRAM commands that it issues.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumCount, IntoStaticStr, VariantArray};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::address::{Address, Bank, Cycle, Row};

/// FP16 lanes in a burst and in a vector register.
pub const LANES: usize = 16;

/// The data of one RD or WR: the bits of 16 FP16 lanes.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    FromBytes,
    IntoBytes,
    Immutable,
    KnownLayout,
)]
#[repr(transparent)]
pub struct Burst(pub [u16; LANES]);

impl Burst {
    /// Bytes in a burst.
    pub const BYTES: usize = 2 * LANES;
    /// All bits clear.
    pub const ZERO: Burst = Burst([0; LANES]);

    /// Converts little-endian `bytes` to a burst.
    #[inline]
    pub fn from_bytes(bytes: [u8; Burst::BYTES]) -> Burst {
        Burst(std::array::from_fn(|lane| {
            u16::from_le_bytes([bytes[2 * lane], bytes[2 * lane + 1]])
        }))
    }

    /// Converts the burst to little-endian bytes.
    #[inline]
    pub fn to_bytes(self) -> [u8; Burst::BYTES] {
        zerocopy::transmute!(self.0.map(u16::to_le_bytes))
    }
}

/// One transaction of a host's stream to a channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transaction {
    /// Reads a burst, or triggers an instruction.
    Read(Address),
    /// Writes a burst, or triggers an instruction.
    Write(Address, Burst),
    /// No RD or WR is reordered across a fence.
    Fence,
}

/// One DRAM command to a channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    /// ACT opens a row.
    Activate(Bank, Row),
    /// PRE closes a bank.
    Precharge(Bank),
    /// RD.
    Read(Address),
    /// WR.
    Write(Address, Burst),
    /// REF refreshes all banks.
    Refresh,
    /// A per-bank REF (REFpb) refreshes one bank.
    RefreshBank(Bank),
}

impl Command {
    /// Returns the command kind, without address and data.
    #[inline]
    pub fn kind(&self) -> CommandKind {
        match self {
            Command::Activate(..) => CommandKind::Act,
            Command::Precharge(_) => CommandKind::Pre,
            Command::Read(_) => CommandKind::Rd,
            Command::Write(..) => CommandKind::Wr,
            Command::Refresh | Command::RefreshBank(_) => CommandKind::Ref,
        }
    }

    /// Returns the addressed bank, or `None` for an all-bank REF.
    #[inline]
    pub fn bank(&self) -> Option<Bank> {
        match *self {
            Command::Activate(bank, _) | Command::Precharge(bank) | Command::RefreshBank(bank) => {
                Some(bank)
            }
            Command::Read(address) | Command::Write(address, _) => Some(address.bank),
            Command::Refresh => None,
        }
    }
}

/// A command and the cycle in which it is issued.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimedCommand {
    /// The issue cycle.
    pub cycle: Cycle,
    /// The issued command.
    pub command: Command,
}

/// The five DRAM commands.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Display,
    EnumCount,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE")]
pub enum CommandKind {
    /// Activate.
    Act,
    /// Precharge.
    Pre,
    /// Read.
    Rd,
    /// Write.
    Wr,
    /// Refresh.
    Ref,
}

impl CommandKind {
    /// Every kind, in the order of `kind as usize`.
    pub const ALL: [Self; Self::COUNT] = *Self::VARIANTS.as_array().unwrap();

    /// Returns the mnemonic used in traces and target files.
    pub fn name(self) -> &'static str {
        self.into()
    }
}
