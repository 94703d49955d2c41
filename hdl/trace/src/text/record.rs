//! The records, headers and limits of traces and streams.

use strum::Display;

use fimdram_arch::address::Channel;
use fimdram_arch::command::{Burst, Command, TimedCommand, Transaction};

/// The maximum line length in bytes.
pub const MAX_LINE_BYTES: usize = 1 << 16;
/// The maximum cycle number. Adding any timing constraint to it cannot overflow.
pub const MAX_CYCLE: u64 = 999_999_999_999_999_999;

/// The native file formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Format {
    /// Timed DRAM commands.
    Trace,
    /// Transactions and fences.
    Stream,
}

/// The device metadata in the comments before the first command.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Header {
    /// The name in `# target: NAME`.
    pub target: Option<String>,
    /// The number in `# revision: N`. Without it, the target is at [`Target::FIRST_REVISION`].
    ///
    /// [`Target::FIRST_REVISION`]: fimdram_arch::Target::FIRST_REVISION
    pub revision: Option<u32>,
    /// The number in `# channels: N`.
    pub channels: Option<usize>,
}

/// One parsed line of a trace or stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record {
    /// The 1-based line number.
    pub line: u64,
    /// The addressed channel.
    pub channel: Channel,
    /// The command or transaction.
    pub payload: Payload,
    /// The expected read data of an RD, if the line specifies it.
    pub expected: Option<Burst>,
}

/// The command or transaction of a record. All records of one file have the same variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Payload {
    /// A line of a trace.
    Command(TimedCommand),
    /// A line of a stream.
    Transaction(Transaction),
}

impl Payload {
    /// Returns the equivalent host transactions. A trace does not record which orderings are
    /// required, so a fence follows each of its RDs and WRs.
    pub fn to_transactions(self) -> impl Iterator<Item = Transaction> {
        let append_fence = |transaction| [Some(transaction), Some(Transaction::Fence)];
        let transactions = match self {
            Payload::Transaction(transaction) => [Some(transaction), None],
            Payload::Command(timed) => match timed.command {
                Command::Read(address) => append_fence(Transaction::Read(address)),
                Command::Write(address, data) => append_fence(Transaction::Write(address, data)),
                _ => [None, None],
            },
        };
        transactions.into_iter().flatten()
    }
}
