//! The datapath's micro-operation. Instructions, ordinary reads and writes, register writes and
//! context switches are all executed as jobs.

use crate::prelude::*;

/// Indices into one unit's section of the register file. GRF_A starts at index 0.
pub mod register_index {
    /// The first register of GRF_B.
    pub const GRF_B: u8 = 8;
    /// The first of four shadow copies of the CRF's bursts, so that a context save includes the
    /// CRF.
    pub const CRF: u8 = 16;
    pub const SRF: u8 = 20;
    pub const A_OUT: u8 = 21;
    pub const M_OUT: u8 = 22;
    /// The number of register indices in use.
    pub const COUNT: u8 = 23;
}

/// The storage class of a job's source or destination.
#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
pub enum LocationKind {
    /// The unit's register `index`.
    Register,
    /// Bank `index` within the unit, at the job's column of the current frame.
    Bank,
    /// The datapath's `data` input, or its `result` output.
    External,
    /// Lane `index` of the unit's SRF, broadcast to all lanes. As a destination, the entire SRF.
    Scalar,
    /// Lane `index` of the datapath's `data` input, broadcast to all lanes. As a destination, the
    /// result is discarded.
    Immediate,
    Zero,
    One,
    NegativeZero,
}

/// A source or destination operand of a job.
#[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct)]
pub struct Location {
    pub kind: LocationKind,
    pub index: Bits<5>,
}

/// `destination = source`, or `destination = left * right + source` if `arithmetic` is set, in one
/// unit or in all units.
#[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct)]
pub struct Job {
    pub destination: Location,
    pub source: Location,
    pub left: Location,
    pub right: Location,
    pub arithmetic: Bit,
    /// For a copy: set negative lanes to zero.
    pub relu: Bit,
    /// For arithmetic: compute `max(left, source)` instead of the multiply-add.
    pub maximum: Bit,
    /// Execute in `unit` only, not in all units.
    pub single_unit: Bit,
    pub unit: Bits<4>,
    pub column: Bits<5>,
}
