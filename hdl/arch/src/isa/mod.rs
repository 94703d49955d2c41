//! Microkernel instructions: their fields, encoding and disassembly.

mod field;
pub mod host;
mod instruction;
mod operand;
mod operation;

pub use field::Field;
pub use instruction::{
    Instruction, LaneInstruction, SRF_A_LANE, WORDS_PER_BURST, pack_words, unpack_words,
};
pub use operand::{Operand, OperandKind};
pub use operation::{EXIT_OPCODE, JUMP_OPCODE, NOP_OPCODE, Operation};
