//! The register kinds and the layout of the register row.

use serde::{Deserialize, Serialize};

use crate::address::Column;
use crate::isa::{Operand, OperandKind};

/// The first column of each register. Columns beyond the end of the register row continue in the
/// preceding rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RegisterColumns {
    /// The mode word.
    pub mode: Column,
    /// The scalar registers, if there is a sequencer.
    pub srf: Option<Column>,
    /// The microkernel, if there is a sequencer.
    pub crf: Option<Column>,
    /// GRF_A.
    pub grf_a: Column,
    /// GRF_B.
    pub grf_b: Column,
}

/// The register that one column of the register row maps to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Register {
    /// The mode word.
    Mode,
    /// All scalar registers.
    Srf,
    /// The eight CRF words with this burst index.
    Crf(u8),
    /// A register of GRF_A.
    GrfA(u8),
    /// A register of GRF_B.
    GrfB(u8),
}

impl Register {
    /// Returns the operand that denotes this register, or `None` if it is not a GRF register.
    #[inline]
    pub fn to_grf_operand(self) -> Option<Operand> {
        match self {
            Register::GrfA(index) => Some(Operand { kind: OperandKind::GrfA, index }),
            Register::GrfB(index) => Some(Operand { kind: OperandKind::GrfB, index }),
            _ => None,
        }
    }
}

/// The address bits from which an auto MAC derives the index of each GRF file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AutoMacIndices {
    /// The index of GRF_A.
    pub grf_a: AddressBits,
    /// The index of GRF_B.
    pub grf_b: AddressBits,
}

/// The bits of a trigger address that form a register index. With `n` registers per file, these are
/// the two least significant base-`n` digits of `row * columns + column`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AddressBits {
    /// The least significant digit: `column & 7` on `aam`.
    Low,
    /// The next digit: `4 * (row & 1) + (column >> 3)` on `aam`.
    High,
}
