//! Parses and encodes one instruction.

use super::cursor::Cursor;
use super::error::{AsmError, AsmErrorKind, AsmResult, SourcePosition};
use super::expression::{LocatedExpression, Scope};
use fimdram_arch::isa::{Field, Instruction, LaneInstruction, Operand, OperandKind, Operation};
use fimdram_arch::target::{Control, Target};

/// Assembles one instruction, in the syntax of [`Target::disassemble_word`], to its word.
pub fn assemble_word(text: &str, target: &Target) -> Result<u32, AsmError> {
    let mut cursor = Cursor::new(text, 1)?;
    let template = InstructionTemplate::parse(&mut cursor, &Scope::new(), target)?;
    let template = template.ok_or_else(|| cursor.build_syntax_error("an instruction"))?;
    cursor.expect_end()?;
    template.encode_word(&[], 0, target)
}

/// An operand whose index may depend on a loop counter.
#[derive(Clone, Debug)]
pub(super) enum OperandTemplate {
    Unindexed(OperandKind),
    Indexed(OperandKind, LocatedExpression),
    /// `V[index]`: an index into the unified register file of a host-driven target.
    VectorRegister(LocatedExpression),
}

impl OperandTemplate {
    pub fn parse(cursor: &mut Cursor, scope: &Scope, target: &Target) -> AsmResult<Self> {
        let (start, name) = (*cursor, cursor.take_word().to_ascii_uppercase());
        let index = |cursor: &mut Cursor| {
            let index = LocatedExpression::parse(cursor, scope)?;
            cursor.expect_token("`]`").map(|()| index)
        };
        if target.control == Control::Host {
            return Ok(match (name.as_str(), name.strip_prefix('V').map(str::parse)) {
                ("BANK", _) => Self::Unindexed(OperandKind::EvenBank),
                ("IMM_M", _) => Self::Unindexed(OperandKind::SrfM),
                ("IMM_A", _) => Self::Unindexed(OperandKind::SrfA),
                ("V", _) if cursor.accept_symbol("[") => Self::VectorRegister(index(cursor)?),
                (_, Some(Ok(number))) => {
                    Self::VectorRegister(LocatedExpression::from_constant(number, start.position()))
                }
                _ => {
                    return Err(
                        start.build_syntax_error("a register such as V3, BANK, IMM_M or IMM_A")
                    );
                }
            });
        }
        let kind = OperandKind::ALL.into_iter().find(|kind| kind.to_string() == name);
        let kind = kind
            .ok_or_else(|| start.build_syntax_error("an operand such as GRF_A[0] or ODD_BANK"))?;
        if !kind.is_grf() && !kind.is_srf() {
            return Ok(Self::Unindexed(kind));
        }
        cursor.expect_token("`[`")?;
        match kind.is_grf() && cursor.accept_symbol("*") {
            true => cursor.expect_token("`]`").map(|()| Self::Unindexed(kind)),
            false => Ok(Self::Indexed(kind, index(cursor)?)),
        }
    }

    /// Returns `Some(true)` for a GRF indexed by the address, `Some(false)` for a GRF with an
    /// explicit index, and `None` for other operands.
    pub fn is_auto_grf(&self) -> Option<bool> {
        match self {
            Self::Unindexed(kind) => kind.is_grf().then_some(true),
            Self::Indexed(kind, _) => kind.is_grf().then_some(false),
            Self::VectorRegister(_) => Some(false),
        }
    }

    pub fn evaluate_operand(&self, variables: &[i64], target: &Target) -> AsmResult<Operand> {
        let (registers, scalars) = (target.geometry.registers, target.geometry.scalars);
        let (kind, index) = match self {
            Self::Unindexed(kind) => (*kind, 0),
            Self::Indexed(kind, index) => {
                let count = if kind.is_grf() { registers } else { scalars };
                (*kind, index.evaluate_index(variables, "the index", count)?)
            }
            Self::VectorRegister(number) => {
                let number = number.evaluate_index(variables, "the register", 2 * registers)?;
                ([OperandKind::GrfA, OperandKind::GrfB][number / registers], number % registers)
            }
        };
        Ok(Operand { kind, index: index as u8 })
    }
}

/// An instruction whose fields may depend on loop counters and labels.
#[derive(Clone, Debug)]
pub(super) enum InstructionTemplate {
    Word(LocatedExpression),
    Reserved(LocatedExpression),
    Nop(LocatedExpression),
    Jump { count: LocatedExpression, offset: LocatedExpression },
    JumpTo { slot: LocatedExpression, count: LocatedExpression },
    Exit,
    Lanes { base: LaneInstruction, operands: Vec<OperandTemplate>, position: SourcePosition },
}

impl InstructionTemplate {
    /// Parses an instruction. Returns `None`, consuming nothing, if no mnemonic is next.
    pub fn parse(cursor: &mut Cursor, scope: &Scope, target: &Target) -> AsmResult<Option<Self>> {
        let (mut lookahead, position) = (*cursor, cursor.position());
        let (name, has_sequencer) =
            (lookahead.take_word().to_ascii_uppercase(), target.control == Control::Sequencer);
        let parse_expression = |cursor: &mut Cursor| LocatedExpression::parse(cursor, scope);
        let template = match name.as_str() {
            "WORD" => Self::Word(parse_expression(&mut lookahead)?),
            "RESERVED" => Self::Reserved(parse_expression(&mut lookahead)?),
            "NOP" if !has_sequencer || lookahead.is_empty() => {
                Self::Nop(LocatedExpression::from_constant(0, position))
            }
            "NOP" => Self::Nop(parse_expression(&mut lookahead)?),
            "JUMP" | "EXIT" if !has_sequencer => {
                return Err(position.to_error(AsmErrorKind::InvalidContext(
                    "JUMP and EXIT require a sequencer, but the target is host-driven",
                )));
            }
            "JUMP" if lookahead.accept_keyword("count") => {
                lookahead.expect_token("`=`")?;
                let count = parse_expression(&mut lookahead)?;
                lookahead.expect_token("`offset`").and_then(|()| lookahead.expect_token("`=`"))?;
                Self::Jump { count, offset: parse_expression(&mut lookahead)? }
            }
            "JUMP" => {
                let slot = parse_expression(&mut lookahead)?;
                lookahead.expect_token("`,`")?;
                Self::JumpTo { slot, count: parse_expression(&mut lookahead)? }
            }
            "EXIT" => Self::Exit,
            _ => match Operation::ALL.into_iter().find(|operation| operation.to_string() == name) {
                Some(operation)
                    if !target.supports_operation(operation)
                        || operation == Operation::Fill && !has_sequencer =>
                {
                    return Err(position.to_error(AsmErrorKind::UnsupportedOperation(operation)));
                }
                Some(operation) => Self::parse_lane_instruction(
                    operation,
                    position,
                    &mut lookahead,
                    scope,
                    target,
                )?,
                None => return Ok(None),
            },
        };
        *cursor = lookahead;
        Ok(Some(template))
    }

    fn parse_lane_instruction(
        operation: Operation,
        position: SourcePosition,
        cursor: &mut Cursor,
        scope: &Scope,
        target: &Target,
    ) -> AsmResult<Self> {
        let mut operands = vec![OperandTemplate::parse(cursor, scope, target)?];
        while operands.len() < operation.operand_count() {
            cursor.expect_token("`,`")?;
            operands.push(OperandTemplate::parse(cursor, scope, target)?);
        }
        let relu = operation.is_copy() && cursor.accept_keyword("relu");
        let auto = operation == Operation::Fill
            || !operation.is_copy()
                && target.control == Control::Sequencer
                && cursor.accept_keyword("auto");
        if operands.iter().any(|operand| operand.is_auto_grf() == Some(!auto)) {
            return Err(position.to_error(AsmErrorKind::InvalidContext(
                "FILL and `auto` instructions have `[*]` for each GRF index, and no others do",
            )));
        }
        let base = LaneInstruction { operation, operands: Default::default(), auto, relu };
        Ok(Self::Lanes { base, operands, position })
    }

    /// Encodes the instruction for CRF index `slot`.
    pub fn encode_word(&self, variables: &[i64], slot: usize, target: &Target) -> AsmResult<u32> {
        let evaluate_field = |value: &LocatedExpression, description, max: u32| {
            Ok(value.evaluate_in_range(variables, description, 0..=max.into())? as u32)
        };
        let count = |count| evaluate_field(count, "the count", Field::LOOP_COUNT.max_value());
        let instruction = match self {
            Self::Word(word) => return evaluate_field(word, "the word", u32::MAX),
            Self::Reserved(value) => {
                let opcode = evaluate_field(value, "the opcode", Field::OPCODE.max_value())?;
                let reserved = Instruction::Reserved { opcode };
                if target.decode_word(target.encode_instruction(&reserved)) != reserved {
                    return Err(value.position.to_error(AsmErrorKind::AssignedOpcode(opcode)));
                }
                reserved
            }
            Self::Nop(extra) => Instruction::Nop {
                extra: evaluate_field(extra, "the count", Field::EXTRA_TRIGGERS.max_value())?,
            },
            Self::Jump { count: trip_count, offset } => Instruction::Jump {
                count: count(trip_count)?,
                offset: evaluate_field(offset, "the offset", Field::LOOP_OFFSET.max_value())?,
            },
            Self::JumpTo { slot: destination, count: trip_count } => Instruction::Jump {
                count: count(trip_count)?,
                offset: slot as u32 + 1 - evaluate_field(destination, "the slot", slot as u32)?,
            },
            Self::Exit => Instruction::Exit,
            Self::Lanes { base, operands, position } => {
                let mut lanes = *base;
                for (operand, template) in lanes.operands.iter_mut().zip(operands) {
                    *operand = template.evaluate_operand(variables, target)?;
                }
                if target.control == Control::Sequencer && !lanes.has_encodable_indices() {
                    let [_, _, src1, src2] = lanes.operands;
                    return Err(position.to_error(AsmErrorKind::SharedIndex(src1, src2)));
                }
                Instruction::Lanes(lanes)
            }
        };
        Ok(target.encode_instruction(&instruction))
    }
}
