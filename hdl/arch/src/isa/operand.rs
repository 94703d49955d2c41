//! Instruction operands.

use std::fmt;

use strum::{Display, EnumCount, VariantArray};

use crate::address::Parity;

/// The storage location of an operand. The discriminant is its encoding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Display, EnumCount, VariantArray)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum OperandKind {
    /// The A_OUT register. No instruction writes it implicitly.
    #[default]
    AOut,
    /// The M_OUT register. No instruction writes it implicitly.
    MOut,
    /// The unit's even bank, at the trigger's row and column.
    EvenBank,
    /// The unit's odd bank, at the trigger's row and column.
    OddBank,
    /// The first vector register file.
    GrfA,
    /// The second vector register file.
    GrfB,
    /// A multiplier scalar: lanes 0-7 of the SRF.
    SrfM,
    /// An addend scalar: lanes 8-15 of the SRF.
    SrfA,
}

impl OperandKind {
    /// Every kind, in the order of its encoding.
    pub const ALL: [Self; Self::COUNT] = *Self::VARIANTS.as_array().unwrap();

    /// Returns the bank operand kind of `parity`.
    pub fn from_bank_parity(parity: Parity) -> OperandKind {
        match parity {
            Parity::Even => Self::EvenBank,
            Parity::Odd => Self::OddBank,
        }
    }

    /// Returns the parity of a bank operand, or `None` for a register.
    #[inline]
    pub fn parity(self) -> Option<Parity> {
        match self {
            Self::EvenBank => Some(Parity::Even),
            Self::OddBank => Some(Parity::Odd),
            _ => None,
        }
    }

    /// Returns whether this is GRF_A or GRF_B.
    #[inline]
    pub fn is_grf(self) -> bool {
        matches!(self, Self::GrfA | Self::GrfB)
    }

    /// Returns whether this is SRF_M or SRF_A.
    #[inline]
    pub fn is_srf(self) -> bool {
        matches!(self, Self::SrfM | Self::SrfA)
    }
}

/// An operand as encoded in an instruction word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Operand {
    /// The storage location.
    pub kind: OperandKind,
    /// The register index within its file. Auto instructions derive GRF indices from the address.
    pub index: u8,
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Operand { kind, index } = self;
        if kind.is_grf() || kind.is_srf() { write!(f, "{kind}[{index}]") } else { kind.fmt(f) }
    }
}
