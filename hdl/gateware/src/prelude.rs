//! Common imports of the RustHDL blocks.

pub use rust_hdl_core::prelude::*;
pub use rust_hdl_widgets::dff::DFF;
pub use rust_hdl_widgets::dff_setup;
pub use rust_hdl_widgets::ramrom::ram::RAM;

pub use crate::param::Param;
use crate::ports::BURST_BITS;

/// A burst as a bit vector, with lane 0 in the low bits.
pub type BurstBits = Bits<BURST_BITS>;
