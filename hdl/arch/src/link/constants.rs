//! The protocol version and frame size limits.

/// The protocol version: the first byte of every frame.
pub const VERSION: u8 = 3;
/// The number of command frames that the gateware buffers, each with its reply.
pub const SLOTS: usize = 8;
/// The maximum size of the ops of a command frame, in bytes.
pub const MAX_OPS: usize = 1020;
/// The maximum number of bursts in a reply.
pub const MAX_READS: usize = 32;
