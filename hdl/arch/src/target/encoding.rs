//! Target-dependent instruction encoding, decoding, formatting and operand checks.

use super::{Control, OperandError, Target};
use crate::isa::{Instruction, LaneInstruction, Operand, OperandKind, Operation, host};

impl Target {
    /// Decodes `word` as the device does. Every word decodes to an instruction. On a host-driven
    /// target the bank operand decodes as `EVEN_BANK`.
    #[inline]
    pub fn decode_word(&self, word: u32) -> Instruction {
        let instruction = match self.control {
            Control::Sequencer => Instruction::decode(word, self.geometry.registers),
            Control::Host => host::decode_word(word, self.geometry.registers),
        };
        match instruction {
            Instruction::Lanes(LaneInstruction { operation, .. })
                if !self.supports_operation(operation) =>
            {
                Instruction::Reserved { opcode: operation as u32 }
            }
            _ => instruction,
        }
    }

    /// Returns whether the device implements `operation`.
    #[inline]
    pub fn supports_operation(&self, operation: Operation) -> bool {
        !operation.is_extension() || self.operands.0.contains_key(&operation)
    }

    /// Encodes `instruction` as a word.
    ///
    /// # Panics
    /// If a count or an index does not fit its field, or if the target is host-driven and
    /// `instruction` requires a sequencer. Lane instructions that [`Target::check_operands`]
    /// accepts never panic.
    pub fn encode_instruction(&self, instruction: &Instruction) -> u32 {
        match self.control {
            Control::Sequencer => instruction.encode(),
            Control::Host => host::encode_instruction(instruction, self.geometry.registers)
                .unwrap_or_else(|| panic!("`{instruction}` has no host-driven form")),
        }
    }

    /// Decodes `word` and formats it as assembly text.
    pub fn disassemble_word(&self, word: u32) -> String {
        self.format_instruction(&self.decode_word(word))
    }

    /// Formats `instruction` with the target's operand names.
    pub fn format_instruction(&self, instruction: &Instruction) -> String {
        match (self.control, instruction) {
            (Control::Host, Instruction::Nop { extra: 0 }) => "NOP".into(),
            (Control::Host, Instruction::Lanes(lanes)) => {
                lanes.format_with(|operand| self.format_operand(operand))
            }
            _ => instruction.to_string(),
        }
    }

    /// Formats `operand` in the target's assembly syntax.
    pub fn format_operand(&self, operand: Operand) -> String {
        match self.control {
            Control::Sequencer => operand.to_string(),
            Control::Host => host::format_operand(operand, self.geometry.registers),
        }
    }

    /// Returns the number of triggers that `instruction` consumes.
    #[inline]
    pub fn count_triggers(&self, instruction: &Instruction) -> u32 {
        instruction.count_triggers(self.geometry.registers)
    }

    /// Checks that a program may use `instruction`: each operand kind, the source pair, and that
    /// its registers and banks exist.
    pub fn check_operands(&self, instruction: &LaneInstruction) -> Result<(), OperandError> {
        self.operands.check_instruction(instruction)?;
        self.restrictions.check_instruction(instruction)?;
        let geometry = &self.geometry;
        for &operand in
            instruction.used_operands().iter().filter(|operand| instruction.uses_index(operand))
        {
            let count = if operand.kind.is_grf() { geometry.registers } else { geometry.scalars };
            if usize::from(operand.index) >= count {
                return Err(OperandError::Index { operand, count });
            }
        }
        let has_odd_bank =
            instruction.used_operands().iter().any(|operand| operand.kind == OperandKind::OddBank);
        match self.control {
            _ if has_odd_bank && geometry.banks_per_unit == 1 => Err(OperandError::OddBank),
            Control::Host if instruction.auto => Err(OperandError::Auto),
            Control::Sequencer if !instruction.has_encodable_indices() => {
                let [_, _, src1, src2] = instruction.operands;
                Err(OperandError::SharedIndex(src1, src2))
            }
            _ => Ok(()),
        }
    }
}
