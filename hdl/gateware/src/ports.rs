//! The interfaces between the core and the board-level blocks.
//!
//! Each uses a valid/ready handshake: a transfer occurs at a rising clock edge at which `valid` and
//! `ready` are both high. The sender keeps `valid` and its data stable until then.

// The derive macro adds public `join` methods that cannot be documented.
#![allow(missing_docs)]

use rust_hdl_core::prelude::*;

/// Width of a burst in bits.
pub const BURST_BITS: usize = 256;
/// Width of a memory address. Addresses are in units of bursts.
pub const ADDRESS_BITS: usize = 32;

/// The transmitting port of a byte stream.
#[derive(LogicInterface, Default)]
#[join = "ByteSink"]
pub struct ByteSource {
    /// The byte to transfer.
    pub data: Signal<Out, Bits<8>>,
    /// `data` is valid.
    pub valid: Signal<Out, Bit>,
    /// The sink accepts `data`.
    pub ready: Signal<In, Bit>,
}

/// The receiving port of a byte stream.
#[derive(LogicInterface, Default)]
#[join = "ByteSource"]
pub struct ByteSink {
    /// The byte to transfer.
    pub data: Signal<In, Bits<8>>,
    /// `data` is valid.
    pub valid: Signal<In, Bit>,
    /// This port accepts `data`.
    pub ready: Signal<Out, Bit>,
}

/// The requester side of the memory port. Requests are executed in order.
#[derive(LogicInterface, Default)]
#[join = "MemoryResponder"]
pub struct MemoryRequester {
    /// The request signals are valid.
    pub valid: Signal<Out, Bit>,
    /// The memory accepts the request and `write_data`.
    pub ready: Signal<In, Bit>,
    /// High for a write, low for a read.
    pub write: Signal<Out, Bit>,
    /// The burst address, less than the core's memory capacity.
    pub address: Signal<Out, Bits<ADDRESS_BITS>>,
    /// The write data, with lane 0 in the low bits.
    pub write_data: Signal<Out, Bits<BURST_BITS>>,
    /// One strobe per read, at least one cycle after the read is accepted. The core issues no
    /// request while a read is outstanding.
    pub read_valid: Signal<In, Bit>,
    /// The read data, valid while `read_valid` is high.
    pub read_data: Signal<In, Bits<BURST_BITS>>,
}

/// The memory side of the port. [`MemoryRequester`] documents the signals.
#[derive(LogicInterface, Default)]
#[join = "MemoryRequester"]
pub struct MemoryResponder {
    pub valid: Signal<In, Bit>,
    pub ready: Signal<Out, Bit>,
    pub write: Signal<In, Bit>,
    pub address: Signal<In, Bits<ADDRESS_BITS>>,
    pub write_data: Signal<In, Bits<BURST_BITS>>,
    pub read_valid: Signal<Out, Bit>,
    pub read_data: Signal<Out, Bits<BURST_BITS>>,
}
