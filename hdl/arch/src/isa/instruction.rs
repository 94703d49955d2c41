//! Decoded instructions and their microkernel encoding.

use std::fmt;

use super::field::Field;
use super::operand::{Operand, OperandKind};
use super::operation::{EXIT_OPCODE, JUMP_OPCODE, NOP_OPCODE, Operation};
use crate::command::{Burst, LANES};

/// The SRF lane of `SRF_A[0]`. `SRF_M[0]` is in lane 0.
pub const SRF_A_LANE: usize = LANES / 2;
/// Instruction words per CRF register write.
pub const WORDS_PER_BURST: usize = LANES / 2;

/// A lane-wise (SIMD) instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LaneInstruction {
    /// The operation that is applied to each lane. It determines the operand count.
    pub operation: Operation,
    /// dst, src0, src1 and src2. Entries beyond [`Operation::operand_count`] have the default
    /// value.
    pub operands: [Operand; 4],
    /// Address-aligned mode: the instruction consumes one trigger per register of a GRF file, and
    /// the trigger addresses supply the GRF indices. Always set for FILL and never for MOV.
    pub auto: bool,
    /// Lanes with the sign bit set become zero. MOV and FILL only.
    pub relu: bool,
}

impl LaneInstruction {
    /// Returns the first [`Operation::operand_count`] operands, dst first.
    #[inline]
    pub fn used_operands(&self) -> &[Operand] {
        &self.operands[..self.operation.operand_count()]
    }

    /// Returns whether `operand.index` is used, rather than ignored or derived from the address.
    pub fn uses_index(&self, operand: &Operand) -> bool {
        operand.kind.is_srf() || operand.kind.is_grf() && !self.auto
    }

    /// Returns whether the indices of src1 and src2 fit one shared field, as a microkernel
    /// requires.
    pub fn has_encodable_indices(&self) -> bool {
        let [_, _, src1, src2] = self.used_operands() else { return true };
        // An SRF index ignores the top bit of the field.
        let shared_mask =
            if src1.kind.is_srf() || src2.kind.is_srf() { SRF_A_LANE as u8 - 1 } else { u8::MAX };
        !self.uses_index(src1)
            || !self.uses_index(src2)
            || (src1.index ^ src2.index) & shared_mask == 0
    }

    /// Formats the instruction, using `format_operand` for each operand with an explicit index.
    pub(crate) fn format_with(&self, format_operand: impl Fn(Operand) -> String) -> String {
        let format_any_operand = |&operand: &Operand| match operand.kind {
            file if file.is_grf() && self.auto => format!("{file}[*]"),
            _ => format_operand(operand),
        };
        let operands: Vec<String> = self.used_operands().iter().map(format_any_operand).collect();
        let auto = if self.auto && !self.operation.is_copy() { " auto" } else { "" };
        let relu = if self.relu { " relu" } else { "" };
        format!("{} {}{auto}{relu}", self.operation, operands.join(", "))
    }
}

/// A decoded instruction word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Instruction {
    /// Does nothing on an RD; on a WR, stores a GRF register to the bank.
    Nop {
        /// The number of triggers consumed after the first.
        extra: u32,
    },
    /// Arithmetic or a copy.
    Lanes(LaneInstruction),
    /// A backward branch that is taken `count` times and consumes no trigger.
    Jump {
        /// The number of times that the branch is taken.
        count: u32,
        /// The loop body's length plus one.
        offset: u32,
    },
    /// Ends the microkernel.
    Exit,
    /// Consumes one trigger and has no effect.
    Reserved {
        /// The unassigned opcode.
        opcode: u32,
    },
}

impl Instruction {
    /// Decodes a microkernel `word` for GRF files of `register_count` registers.
    pub(crate) fn decode(word: u32, register_count: usize) -> Instruction {
        let opcode = Field::OPCODE.extract_value(word);
        let Some(operation) = Operation::from_opcode(opcode) else {
            return match opcode {
                NOP_OPCODE => Instruction::Nop { extra: Field::EXTRA_TRIGGERS.extract_value(word) },
                JUMP_OPCODE => Instruction::Jump {
                    count: Field::LOOP_COUNT.extract_value(word),
                    offset: Field::LOOP_OFFSET.extract_value(word),
                },
                EXIT_OPCODE => Instruction::Exit,
                _ => Instruction::Reserved { opcode },
            };
        };
        let mut operands = [Operand::default(); 4];
        for (operand_index, operand) in
            operands.iter_mut().enumerate().take(operation.operand_count())
        {
            operand.kind =
                OperandKind::ALL[Field::KINDS[operand_index].extract_value(word) as usize];
            let index_count =
                SRF_A_LANE.max(if operand.kind.is_grf() { register_count } else { 0 });
            operand.index =
                (Field::INDICES[operand_index].extract_value(word) % index_count as u32) as u8;
        }
        Instruction::Lanes(LaneInstruction {
            operation,
            operands,
            auto: operation == Operation::Fill
                || !operation.is_copy() && Field::AUTO.extract_value(word) == 1,
            relu: operation.is_copy() && Field::RELU.extract_value(word) == 1,
        })
    }

    /// Encodes the instruction as a microkernel word. src1 and src2 of a MAD must have equal
    /// indices.
    ///
    /// # Panics
    /// If a count or an index does not fit its field.
    pub fn encode(&self) -> u32 {
        let (opcode, fields) = match *self {
            Instruction::Nop { extra } => (NOP_OPCODE, Field::EXTRA_TRIGGERS.encode_value(extra)),
            Instruction::Jump { count, offset } => (
                JUMP_OPCODE,
                Field::LOOP_COUNT.encode_value(count) | Field::LOOP_OFFSET.encode_value(offset),
            ),
            Instruction::Exit => (EXIT_OPCODE, 0),
            Instruction::Reserved { opcode } => (opcode, 0),
            Instruction::Lanes(lanes) => {
                let mut fields = if lanes.operation.is_copy() {
                    Field::RELU.encode_value(lanes.relu.into())
                } else {
                    Field::AUTO.encode_value(lanes.auto.into())
                };
                for (operand_index, operand) in lanes.used_operands().iter().enumerate() {
                    fields |= Field::KINDS[operand_index].encode_value(operand.kind as u32);
                    fields |= Field::INDICES[operand_index].encode_value(operand.index.into());
                }
                (lanes.operation as u32, fields)
            }
        };
        Field::OPCODE.encode_value(opcode) | fields
    }

    /// Returns the number of triggers that the instruction consumes, for GRF files of
    /// `register_count` registers.
    #[inline]
    pub fn count_triggers(&self, register_count: usize) -> u32 {
        match *self {
            Instruction::Nop { extra } => extra + 1,
            Instruction::Lanes(LaneInstruction { auto: true, .. }) => register_count as u32,
            Instruction::Jump { .. } => 0,
            _ => 1,
        }
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Instruction::Nop { extra } => write!(f, "NOP {extra}"),
            Instruction::Jump { count, offset } => write!(f, "JUMP count={count} offset={offset}"),
            Instruction::Exit => f.write_str("EXIT"),
            Instruction::Reserved { opcode } => write!(f, "RESERVED {opcode}"),
            Instruction::Lanes(lanes) => {
                f.write_str(&lanes.format_with(|operand| operand.to_string()))
            }
        }
    }
}

/// Packs up to eight `words` into the data of a CRF register write.
pub fn pack_words(words: &[u32]) -> Burst {
    let mut burst = Burst::ZERO;
    for (lanes, word) in burst.0.as_chunks_mut().0.iter_mut().zip(words) {
        *lanes = [*word as u16, (word >> 16) as u16];
    }
    burst
}

/// Unpacks the instruction words from the `data` of a CRF register write.
pub fn unpack_words(data: Burst) -> [u32; WORDS_PER_BURST] {
    std::array::from_fn(|word| u32::from(data.0[2 * word]) | u32::from(data.0[2 * word + 1]) << 16)
}
