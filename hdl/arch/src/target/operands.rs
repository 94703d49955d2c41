//! The operand forms that a target allows in programs. The device itself executes any form.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::isa::{LaneInstruction, Operand, OperandKind, Operation};

/// For each operation, the classes allowed for dst, src0, src1 and src2.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct OperandRules(pub BTreeMap<Operation, Vec<Vec<OperandClass>>>);

/// The operand classes of a target description.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OperandClass {
    /// GRF_A.
    GrfA,
    /// GRF_B.
    GrfB,
    /// The even or the odd bank.
    Bank,
    /// SRF_M.
    SrfM,
    /// SRF_A.
    SrfA,
}

impl OperandClass {
    fn contains_kind(self, kind: OperandKind) -> bool {
        match self {
            OperandClass::GrfA => kind == OperandKind::GrfA,
            OperandClass::GrfB => kind == OperandKind::GrfB,
            OperandClass::Bank => kind.parity().is_some(),
            OperandClass::SrfM => kind == OperandKind::SrfM,
            OperandClass::SrfA => kind == OperandKind::SrfA,
        }
    }
}

/// The reason that a target does not allow an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OperandError {
    /// The target does not list the operation.
    #[error("the target has no {0}")]
    Operation(Operation),
    /// The kind of an operand is not allowed at its position.
    #[error("{operation} does not take {kind} as {}", ["dst", "src0", "src1", "src2"][*slot])]
    Kind {
        /// The instruction's operation.
        operation: Operation,
        /// The operand's position; dst is 0.
        slot: usize,
        /// The operand's kind.
        kind: OperandKind,
    },
    /// The combination of src0 and src1 is forbidden.
    #[error("{0} does not take {1} together with {2}")]
    Pair(Operation, OperandKind, OperandKind),
    /// More than one operand is a bank.
    #[error("the instruction has several bank operands, but at most 1 is allowed: found {0}")]
    SeveralBanks(usize),
    /// A register index is out of range for its file.
    #[error("{operand} does not exist, as {} has {count} registers", operand.kind)]
    Index {
        /// The operand whose index is out of range.
        operand: Operand,
        /// The size of its file.
        count: usize,
    },
    /// ODD_BANK is used on a target with one bank per unit.
    #[error("ODD_BANK requires at least 2 banks per unit, but the target has 1")]
    OddBank,
    /// An address-aligned instruction on a host-driven target.
    #[error(
        "address-aligned (`auto`) instructions require a sequencer, but the target is host-driven"
    )]
    Auto,
    /// The last two operands of a MAD have different indices.
    #[error("src1 and src2 share one index field, but their indices differ: {0} and {1}")]
    SharedIndex(Operand, Operand),
}

impl OperandRules {
    /// Returns whether `operation` exists and allows `class` as operand `slot`; dst is 0.
    pub fn allows_operand(&self, operation: Operation, slot: usize, class: OperandClass) -> bool {
        self.0.get(&operation).is_some_and(|slots| slots[slot].contains(&class))
    }

    /// Checks the operands of `instruction`.
    pub(super) fn check_instruction(
        &self,
        instruction: &LaneInstruction,
    ) -> Result<(), OperandError> {
        let operation = instruction.operation;
        let allowed = self.0.get(&operation).ok_or(OperandError::Operation(operation))?;
        let operands = instruction.used_operands();
        for (slot, (operand, classes)) in operands.iter().zip(allowed).enumerate() {
            if !classes.iter().any(|class| class.contains_kind(operand.kind)) {
                return Err(OperandError::Kind { operation, slot, kind: operand.kind });
            }
        }
        match operands.iter().filter(|operand| operand.kind.parity().is_some()).count() {
            0 | 1 => Ok(()),
            count => Err(OperandError::SeveralBanks(count)),
        }
    }
}

/// Hardware restrictions in addition to the operand table.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Restrictions {
    /// Source combinations that are forbidden although each source is allowed.
    pub forbidden: Vec<SourcePair>,
    /// For each operation, the number of further triggers before its result may be read.
    pub result_delay: BTreeMap<Operation, u32>,
    /// Whether a MAC may accumulate into the result of another MAC with no delay.
    pub forwards_accumulator: bool,
}

/// Forbids every combination of a class in `src0` with a class in `src1`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SourcePair {
    /// The operations to which the restriction applies.
    pub operations: Vec<Operation>,
    /// The first source.
    pub src0: Vec<OperandClass>,
    /// The second source.
    pub src1: Vec<OperandClass>,
}

impl Restrictions {
    /// Returns whether `operation` forbids the combination of `src0` and `src1`.
    pub fn forbids_sources(
        &self,
        operation: Operation,
        src0: OperandKind,
        src1: OperandKind,
    ) -> bool {
        let any_contains =
            |classes: &[OperandClass], kind| classes.iter().any(|class| class.contains_kind(kind));
        (self.forbidden.iter()).any(|pair| {
            pair.operations.contains(&operation)
                && any_contains(&pair.src0, src0)
                && any_contains(&pair.src1, src1)
        })
    }

    /// Returns the number of further triggers before the result of `operation` may be read.
    #[inline]
    pub fn get_result_delay(&self, operation: Operation) -> u32 {
        self.result_delay.get(&operation).copied().unwrap_or(0)
    }

    pub(super) fn check_instruction(
        &self,
        instruction: &LaneInstruction,
    ) -> Result<(), OperandError> {
        match *instruction.used_operands() {
            [_, src0, src1, ..]
                if self.forbids_sources(instruction.operation, src0.kind, src1.kind) =>
            {
                Err(OperandError::Pair(instruction.operation, src0.kind, src1.kind))
            }
            _ => Ok(()),
        }
    }
}
