//! The abstract syntax of assembly statements.

use super::data::{BurstData, LaneValue};
use super::error::SourcePosition;
use super::expression::{LocatedExpression, VariableIndex};
use super::instruction::{InstructionTemplate, OperandTemplate};
use fimdram_arch::address::{Bank, Row};
use fimdram_arch::target::Register;

#[derive(Debug)]
pub(super) enum Statement {
    /// A `let` of a constant, which the parser substitutes at each use.
    ConstantDefinition,
    Let(VariableIndex, LocatedExpression),
    For {
        counter: VariableIndex,
        start: i64,
        step: i64,
        trip_count: u64,
        body: Vec<Statement>,
    },
    /// A label in a kernel: assigns the next CRF slot index to the variable.
    Label(VariableIndex),
    /// An instruction in a kernel.
    Instruction(InstructionTemplate, SourcePosition),
    /// A command for the channel that the expression selects.
    Send(LocatedExpression, Box<HostCommand>),
}

#[derive(Debug)]
pub(super) enum HostCommand {
    Fence,
    Read(AddressOperand, Option<BurstData>),
    Write(AddressOperand, BurstData),
    /// A host-driven operation, with its multiplier and addend.
    HostOperation(AddressOperand, InstructionTemplate, [LaneValue; 2]),
    /// A WR of the row in each of the banks.
    ChangeMode(Vec<Bank>, Row),
    Park,
    /// Writes the CRF, starting at burst index `first`.
    Kernel {
        first: usize,
        bank: LocatedExpression,
        body: Vec<Statement>,
    },
}

#[derive(Debug)]
pub(super) enum AddressOperand {
    /// The single `column`, or the range `column..end`.
    Columns {
        bank: LocatedExpression,
        row: LocatedExpression,
        column: LocatedExpression,
        end: Option<LocatedExpression>,
    },
    Register {
        bank: LocatedExpression,
        register: Register,
    },
    Grf {
        bank: LocatedExpression,
        register: OperandTemplate,
    },
}
