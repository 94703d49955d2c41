//! The output of the assembler and the input of the disassembler.

use fimdram_arch::address::Channel;
use fimdram_arch::command::{Burst, Transaction};

/// One line of a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StreamLine {
    /// The addressed channel.
    pub channel: Channel,
    /// The transaction to send.
    pub transaction: Transaction,
    /// The expected read data of an RD, if specified.
    pub expected: Option<Burst>,
}
