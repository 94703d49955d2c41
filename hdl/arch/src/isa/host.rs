//! The instruction encoding of a host-driven device. The data of a WR carries one instruction: the
//! word in lanes 0 and 1, followed by two immediates.
//!
//! Operands use the microkernel representation. The flat register file is GRF_A followed by GRF_B,
//! the immediates are `SRF_M[0]` and `SRF_A[0]`, and both bank kinds denote the bank of the WR.

use super::{Field, Instruction, LaneInstruction, NOP_OPCODE, Operand, OperandKind, Operation};
use crate::command::Burst;

/// The lanes of the word's low and high half.
pub const WORD_LANES: [usize; 2] = [0, 1];
/// The lane of the immediate `IMM_M`.
pub const MULTIPLIER_LANE: usize = 2;
/// The lane of the immediate `IMM_A`.
pub const ADDEND_LANE: usize = 3;

/// The opcode, numbered as in a microkernel. FILL, JUMP and EXIT are reserved.
pub const OPCODE: Field = Field::new(0, 4);
/// The ReLU flag of MOV.
pub const RELU: Field = Field::new(7, 1);
/// dst, src0, src1 and src2. A value below [`BANK`] is a register index.
pub const OPERANDS: [Field; 4] =
    [Field::new(8, 6), Field::new(14, 6), Field::new(20, 6), Field::new(26, 6)];
/// The operand code of the bank, at the address of the WR.
pub const BANK: u32 = 32;
/// The operand code of `IMM_M`.
pub const MULTIPLIER: u32 = BANK | 1;
/// The operand code of `IMM_A`.
pub const ADDEND: u32 = BANK | 2;

/// Packs `word` and the two immediates into the data of a WR.
pub fn pack_operation(word: u32, multiplier: u16, addend: u16) -> Burst {
    let mut data = super::pack_words(&[word]);
    (data.0[MULTIPLIER_LANE], data.0[ADDEND_LANE]) = (multiplier, addend);
    data
}

/// Extracts the instruction word from the `data` of a WR.
#[inline]
pub fn extract_word(data: &Burst) -> u32 {
    u32::from(data.0[WORD_LANES[0]]) | u32::from(data.0[WORD_LANES[1]]) << 16
}

/// Decodes `word` for a flat register file of `2 * register_count` registers.
#[inline]
pub(crate) fn decode_word(word: u32, register_count: usize) -> Instruction {
    let opcode = OPCODE.extract_value(word);
    let operation = match Operation::from_opcode(opcode) {
        None if opcode == NOP_OPCODE => return Instruction::Nop { extra: 0 },
        None | Some(Operation::Fill) => return Instruction::Reserved { opcode },
        Some(operation) => operation,
    };
    let mut operands = [Operand::default(); 4];
    for (operand, field) in operands.iter_mut().zip(OPERANDS).take(operation.operand_count()) {
        let (kind, index) = match field.extract_value(word) {
            code if code < register_count as u32 => (OperandKind::GrfA, code),
            code if code < BANK => (OperandKind::GrfB, code - register_count as u32),
            code if code & ADDEND == ADDEND => (OperandKind::SrfA, 0),
            code if code & MULTIPLIER == MULTIPLIER => (OperandKind::SrfM, 0),
            _ => (OperandKind::EvenBank, 0),
        };
        *operand = Operand { kind, index: index as u8 };
    }
    let relu = operation.is_copy() && RELU.extract_value(word) == 1;
    Instruction::Lanes(LaneInstruction { operation, operands, auto: false, relu })
}

/// Encodes `instruction`, or returns `None` if it has no host-driven encoding.
pub(crate) fn encode_instruction(instruction: &Instruction, register_count: usize) -> Option<u32> {
    let lanes = match *instruction {
        Instruction::Nop { extra: 0 } => return Some(OPCODE.encode_value(NOP_OPCODE)),
        Instruction::Reserved { opcode } => return Some(OPCODE.encode_value(opcode)),
        Instruction::Lanes(lanes) if !lanes.auto => lanes,
        _ => return None,
    };
    let mut word =
        OPCODE.encode_value(lanes.operation as u32) | RELU.encode_value(lanes.relu.into());
    for (operand, field) in lanes.used_operands().iter().zip(OPERANDS) {
        word |= field.encode_value(encode_operand(*operand, register_count)?);
    }
    Some(word)
}

fn encode_operand(Operand { kind, index }: Operand, register_count: usize) -> Option<u32> {
    let (index, register_count) = (u32::from(index), register_count as u32);
    match kind {
        OperandKind::GrfA if index < register_count => Some(index),
        OperandKind::GrfB if register_count + index < BANK => Some(register_count + index),
        OperandKind::EvenBank | OperandKind::OddBank => Some(BANK),
        OperandKind::SrfM if index == 0 => Some(MULTIPLIER),
        OperandKind::SrfA if index == 0 => Some(ADDEND),
        _ => None,
    }
}

/// Formats `operand` as `V3`, `BANK`, `IMM_M` or `IMM_A`.
pub(crate) fn format_operand(operand: Operand, register_count: usize) -> String {
    match encode_operand(operand, register_count) {
        Some(BANK) => "BANK".into(),
        Some(MULTIPLIER) => "IMM_M".into(),
        Some(ADDEND) => "IMM_A".into(),
        Some(number) => format!("V{number}"),
        None => operand.to_string(),
    }
}
