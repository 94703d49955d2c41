//! The target parameters that are run-time inputs of the channel, not synthesis-time constants.

use crate::prelude::*;

/// Shared by all channels. After the first command, the values must not change until the next
/// reset.
#[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct)]
pub struct Settings {
    /// One-hot mask of the reserved row bit.
    pub reserved_mask: Bits<16>,
    pub enter_row: Bits<16>,
    pub exit_row: Bits<16>,
    /// An AAM MAC indexes this GRF with the high address bits.
    pub grf_a_high: Bit,
    pub grf_b_high: Bit,
    /// The mode word has the `wide` bit, which selects moves over both GRFs.
    pub has_full_grf_move: Bit,
}
