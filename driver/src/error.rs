//! The error type of sessions and replays.

use std::io;

use fimdram_arch::{Address, Channel, Fault};
use fimdram_trace::text::{Format, TextError};

use crate::device::DeviceError;

/// An error that aborts a session or a replay.
#[derive(Debug, thiserror::Error)]
pub enum DriverError {
    /// The device failed or rejected a command.
    #[error(transparent)]
    Device(#[from] DeviceError),
    /// A transaction's address is outside the target's geometry.
    #[error("address out of range on channel {channel}: {address}")]
    NoSuchAddress {
        /// The channel that the transaction addresses.
        channel: Channel,
        /// The out-of-range address.
        address: Address,
    },
    /// The number of bursts returned differs from the number of RDs that return data.
    #[error(
        "read count mismatch on channel {channel}: expected {expected} bursts, received {actual}"
    )]
    ReadCount {
        /// The channel that returned the bursts.
        channel: Channel,
        /// The number of RDs that return data.
        expected: usize,
        /// The number of bursts received.
        actual: usize,
    },
    /// A trace or stream could not be written.
    #[error("cannot write the {format}: {cause}")]
    Write {
        /// Whether the output is a trace or a stream.
        format: Format,
        /// The writer's error.
        cause: io::Error,
    },
    /// The replay input could not be read or parsed.
    #[error(transparent)]
    Text(#[from] TextError),
    /// The device rejected a command of the replay input.
    #[error("line {line}: channel {channel} rejected the command: {fault}")]
    IllegalLine {
        /// The 1-based line number.
        line: u64,
        /// The channel of the command.
        channel: Channel,
        /// The reason that the command is illegal.
        fault: Fault,
    },
}
