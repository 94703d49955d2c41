//! Requests from the link interpreter to the channel.

use fimdram_arch::link::StopReason;

use crate::prelude::*;

/// The five DRAM commands, and the control requests that multiplex the physical channel.
#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
pub enum RequestKind {
    Activate,
    Precharge,
    Read,
    Write,
    Refresh,
    /// Switch to the context of channel `argument`.
    Select,
    /// Reset every channel to its power-on state.
    Reset,
    /// A command whose address is out of range for every target.
    InvalidAddress,
}

/// One command. The data of a WR is a separate signal.
#[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct)]
pub struct Request {
    pub kind: RequestKind,
    pub bank: Bits<5>,
    pub column: Bits<5>,
    /// The row address or the channel index.
    pub argument: Bits<16>,
    /// An RD or WR has an explicit row in `argument`. Otherwise it addresses the open row.
    pub has_row: Bit,
}

/// Encodes `stop` as the stop code of a reply frame.
pub fn encode_stop(stop: StopReason) -> Param<Bits<4>> {
    Param::from_int(stop.to_code())
}
