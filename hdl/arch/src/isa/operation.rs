//! Opcodes and lane-wise operations.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumCount, VariantArray};

/// The opcode of NOP.
pub const NOP_OPCODE: u32 = 0;
/// The opcode of JUMP.
pub const JUMP_OPCODE: u32 = 14;
/// The opcode of EXIT.
pub const EXIT_OPCODE: u32 = 15;

/// The lane-wise (SIMD) operations. The discriminant is the opcode.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Display,
    EnumCount,
    VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "UPPERCASE")]
pub enum Operation {
    /// `dst = src0 + src1`
    Add = 1,
    /// `dst = src0 * src1`
    Mul = 2,
    /// `dst = (src0 * src1) + dst`, rounded twice.
    Mac = 3,
    /// `dst = (src0 * src1) + src2`, rounded twice.
    Mad = 4,
    /// `dst = max(src0, src1)`, with +0 greater than -0 and NaN propagation. This is an ISA
    /// extension.
    Max = 5,
    /// `dst = src0`
    Mov = 8,
    /// `dst = src0`, always address-aligned.
    Fill = 9,
}

impl Operation {
    /// Every operation.
    pub const ALL: [Self; Self::COUNT] = *Self::VARIANTS.as_array().unwrap();

    #[inline]
    pub(super) fn from_opcode(opcode: u32) -> Option<Operation> {
        Operation::ALL.into_iter().find(|&operation| operation as u32 == opcode)
    }

    /// Returns the number of operands, including dst.
    pub fn operand_count(self) -> usize {
        match self {
            Self::Mov | Self::Fill => 2,
            Self::Add | Self::Mul | Self::Mac | Self::Max => 3,
            Self::Mad => 4,
        }
    }

    /// Returns whether the opcode is reserved on targets whose operand table omits the operation.
    #[inline]
    pub fn is_extension(self) -> bool {
        matches!(self, Self::Max)
    }

    /// Returns whether this is MOV or FILL, which have a ReLU flag and no auto flag.
    pub fn is_copy(self) -> bool {
        matches!(self, Self::Mov | Self::Fill)
    }
}
