//! The protocol between a host and the gateware, over any byte stream. `docs/link.md` describes it.
//!
//! The driver and the gateware both use these definitions.

mod constants;
mod frame;
mod framing;
mod ops;
mod settings;

pub use constants::{MAX_OPS, MAX_READS, SLOTS, VERSION};
pub use frame::{Frame, FrameKind, HEADER_BYTES, Identity, Reply, Status, StopReason};
pub use framing::{CRC_BYTES, CRC_RESIDUE, Deframer, ESCAPE, ESCAPE_FLIP, FLAG, update_crc};
pub use ops::{CommandFrame, Opcode, Packer, SHORT_BYTES, SpecialOpcode};
pub use settings::{Setting, SettingFlag, compute_target_hash};
