//! Describes a mismatch between a device and the software model.

use std::fmt;

use fimdram_arch::{Burst, Channel, Command, Fault};

/// The host-visible result of one command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommandResult {
    /// The command executed and returned no data.
    Executed,
    /// The command returned read data.
    Returned(Burst),
    /// The command was rejected as illegal.
    Rejected(Fault),
}

impl fmt::Display for CommandResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            CommandResult::Executed => f.write_str("returned no data"),
            CommandResult::Returned(data) => {
                write!(f, "returned {}", faster_hex::hex_string(&data.to_bytes()))
            }
            CommandResult::Rejected(fault) => write!(f, "rejected it ({fault})"),
        }
    }
}

/// The first command whose result differs between a device and the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "channel {channel} differs from the model at its command {position}, {}: \
     the model {model}, the device {device}",
    format_command(command)
)]
pub struct Divergence {
    /// The channel on which the device and the model differ.
    pub channel: Channel,
    /// The command's 0-based index within its channel.
    pub position: u64,
    /// The command whose results differ.
    pub command: Command,
    /// The model's result.
    pub model: CommandResult,
    /// The device's result.
    pub device: CommandResult,
}

fn format_command(command: &Command) -> String {
    let kind = command.kind();
    match command {
        Command::Activate(bank, row) => format!("{kind} of bank {bank} row {row}"),
        Command::Precharge(bank) | Command::RefreshBank(bank) => format!("{kind} of bank {bank}"),
        Command::Read(address) | Command::Write(address, _) => format!("{kind} of {address}"),
        Command::Refresh => kind.to_string(),
    }
}
