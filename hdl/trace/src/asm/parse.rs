//! Parses assembly text, one top-level statement at a time.

use std::iter::Zip;
use std::ops::RangeFrom;
use std::str::Lines;

use super::cursor::Cursor;
use super::data::{BurstData, LaneValue};
use super::error::{AsmErrorKind, AsmResult, SourcePosition};
use super::expression::{LocatedExpression, Scope};
use super::instruction::{InstructionTemplate, OperandTemplate};
use super::limits::{MAX_BLOCK_STATEMENTS, MAX_DEPTH, MAX_STEPS};
use super::statement::{AddressOperand, HostCommand, Statement};
use crate::expression::Expression;
use fimdram_arch::command::Burst;
use fimdram_arch::isa::WORDS_PER_BURST;
use fimdram_arch::mode::ModeWord;
use fimdram_arch::target::{Control, Register, Target};

/// Returns the assembly keyword of each flag of `word`, with a reference to the flag.
pub(super) fn list_mode_flags(word: &mut ModeWord) -> [(&'static str, &mut bool); 7] {
    let ModeWord { pim, wide, masked: [even, odd], any_row, clear: [clear_a, clear_b] } = word;
    [
        ("pim", pim),
        ("wide", wide),
        ("mask_even", even),
        ("mask_odd", odd),
        ("any_row", any_row),
        ("clear_a", clear_a),
        ("clear_b", clear_b),
    ]
}

pub(super) struct Parser<'a> {
    target: &'a Target,
    lines: Zip<Lines<'a>, RangeFrom<u32>>,
    scope: Scope<'a>,
    in_kernel: bool,
    /// The number of times that the current block will execute.
    execution_count: u64,
    step_count: u64,
    /// The number of statements in the current top-level statement.
    statement_count: usize,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, target: &'a Target) -> Parser<'a> {
        let lines = text.trim_prefix('\u{feff}').lines().zip(1..);
        Parser {
            target,
            lines,
            scope: Scope::new(),
            in_kernel: false,
            execution_count: 1,
            step_count: 0,
            statement_count: 0,
        }
    }

    pub fn parse_next_statement(&mut self) -> AsmResult<Option<Statement>> {
        self.statement_count = 0;
        self.read_next_line()?.map(|cursor| self.parse_statement(cursor)).transpose()
    }

    fn read_next_line(&mut self) -> AsmResult<Option<Cursor<'a>>> {
        let mut cursors = self.lines.by_ref().map(|(text, line)| Cursor::new(text, line));
        cursors.find(|cursor| !cursor.as_ref().is_ok_and(Cursor::is_empty)).transpose()
    }

    fn count_step(&mut self, position: SourcePosition) -> AsmResult<()> {
        self.step_count = self.step_count.saturating_add(self.execution_count);
        self.statement_count += 1;
        if self.statement_count > MAX_BLOCK_STATEMENTS {
            return Err(position.to_error(AsmErrorKind::BlockTooLong));
        }
        if self.step_count > MAX_STEPS {
            Err(position.to_error(AsmErrorKind::TooManySteps(self.step_count)))
        } else {
            Ok(())
        }
    }

    /// Parses through the `end` of the block that starts at `position`, and pops the block's scope.
    fn parse_block(&mut self, position: SourcePosition) -> AsmResult<Vec<Statement>> {
        if self.scope.depth() > MAX_DEPTH {
            return Err(position.to_error(AsmErrorKind::TooDeep));
        }
        let mut body = Vec::new();
        loop {
            let mut cursor = self
                .read_next_line()?
                .ok_or_else(|| position.to_error(AsmErrorKind::UnclosedBlock))?;
            let mut lookahead = cursor;
            if self.in_kernel
                && let Ok(label) = lookahead.expect_identifier()
                && lookahead.accept_symbol(":")
            {
                self.count_step(cursor.position())?;
                body.push(Statement::Label(self.scope.define_variable(label)));
                cursor = lookahead;
            }
            if cursor.accept_keyword("end") {
                self.scope.pop_block();
                return cursor.expect_end().map(|()| body);
            } else if !cursor.is_empty() {
                body.push(self.parse_statement(cursor)?);
            }
        }
    }

    fn parse_statement(&mut self, mut cursor: Cursor<'a>) -> AsmResult<Statement> {
        let (position, cursor) = (cursor.position(), &mut cursor);
        self.count_step(position)?;
        let statement = if cursor.accept_keyword("let") {
            self.parse_let(cursor)?
        } else if cursor.accept_keyword("for") {
            self.parse_for_loop(cursor, position)?
        } else if self.in_kernel {
            let template = InstructionTemplate::parse(cursor, &self.scope, self.target)?;
            Statement::Instruction(
                template.ok_or_else(|| cursor.build_syntax_error("an instruction"))?,
                position,
            )
        } else {
            Statement::Send(
                self.scope.resolve_identifier("channel", position)?,
                Box::new(self.parse_command(cursor)?),
            )
        };
        cursor.expect_end().map(|()| statement)
    }

    fn parse_expression(&self, cursor: &mut Cursor) -> AsmResult<LocatedExpression> {
        LocatedExpression::parse(cursor, &self.scope)
    }

    fn parse_let(&mut self, cursor: &mut Cursor<'a>) -> AsmResult<Statement> {
        let name = cursor.expect_identifier()?;
        cursor.expect_token("`=`")?;
        let value = self.parse_expression(cursor)?;
        let Expression::Constant(_) = value.tree else {
            return Ok(Statement::Let(self.scope.define_variable(name), value));
        };
        self.scope.define_identifier(name, value.tree);
        Ok(Statement::ConstantDefinition)
    }

    fn parse_for_loop(
        &mut self,
        cursor: &mut Cursor<'a>,
        position: SourcePosition,
    ) -> AsmResult<Statement> {
        let name = cursor.expect_identifier()?;
        cursor.expect_token("`in`")?;
        let start = self.parse_expression(cursor)?.require_constant()?;
        cursor.expect_token("`..`")?;
        let end = self.parse_expression(cursor)?;
        let end = end
            .require_constant()
            .and_then(|_| end.evaluate_in_range(&[], "the loop's end", start..=i64::MAX))?;
        let step = if cursor.accept_keyword("step") {
            self.parse_expression(cursor)?
        } else {
            LocatedExpression::from_constant(1, position)
        };
        let step = step
            .require_constant()
            .and_then(|_| step.evaluate_in_range(&[], "the step", 1..=i64::MAX))?;
        cursor.expect_end()?;

        let (trip_count, outer_execution_count) =
            (end.abs_diff(start).div_ceil(step as u64), self.execution_count);
        self.execution_count = outer_execution_count.saturating_mul(trip_count);
        self.count_step(position)?;
        self.scope.push_block();
        let counter = self.scope.define_variable(name);
        let body = self.parse_block(position)?;
        self.execution_count = outer_execution_count;
        Ok(Statement::For { counter, start, step, trip_count, body })
    }

    fn parse_command(&mut self, cursor: &mut Cursor<'a>) -> AsmResult<HostCommand> {
        let (start, target) = (*cursor, self.target);
        if let Some(template) = InstructionTemplate::parse(cursor, &self.scope, target)? {
            return self.parse_host_operation(template, start.position(), cursor);
        }
        Ok(match cursor.take_word().to_ascii_uppercase().as_str() {
            "FENCE" => HostCommand::Fence,
            "RD" => HostCommand::Read(
                self.parse_column_range(cursor)?,
                self.parse_optional_data(cursor)?,
            ),
            "WR" => {
                let (address_operand, data) =
                    (self.parse_column_range(cursor)?, self.parse_optional_data(cursor)?);
                HostCommand::Write(
                    address_operand,
                    data.unwrap_or(BurstData::Constant(Burst::ZERO)),
                )
            }
            "GET" => {
                HostCommand::Read(self.parse_register(cursor)?, self.parse_optional_data(cursor)?)
            }
            "SET" => {
                let address_operand = self.parse_register(cursor)?;
                cursor.expect_token("`,`")?;
                HostCommand::Write(address_operand, BurstData::parse(cursor, &mut self.scope)?)
            }
            "MODE" => {
                let mut word = ModeWord::default();
                let mut flags = list_mode_flags(&mut word);
                while let Some((_, flag)) =
                    flags.iter_mut().find(|(name, _)| cursor.accept_keyword(name))
                {
                    **flag = true;
                }
                let address_operand = AddressOperand::Register {
                    bank: self.parse_via_bank(cursor)?,
                    register: Register::Mode,
                };
                HostCommand::Write(address_operand, BurstData::Constant(word.encode()))
            }
            "ENTER" => HostCommand::ChangeMode(target.modes.enter_banks.clone(), target.rows.enter),
            "LEAVE" => HostCommand::ChangeMode(target.modes.leave_banks.clone(), target.rows.leave),
            "PARK" => HostCommand::Park,
            "KERNEL" => self.parse_kernel(start.position(), cursor)?,
            _ => {
                return Err(start.build_syntax_error("a command such as RD, WR, FENCE or `kernel`"));
            }
        })
    }

    fn parse_host_operation(
        &self,
        template: InstructionTemplate,
        position: SourcePosition,
        cursor: &mut Cursor,
    ) -> AsmResult<HostCommand> {
        if self.target.control == Control::Sequencer {
            return Err(position.to_error(AsmErrorKind::InvalidContext(
                "on a target with a sequencer, an instruction belongs in a `kernel` block",
            )));
        }
        cursor.expect_token("`at`")?;
        let address_operand = self.parse_column_range(cursor)?;
        let mut immediates = [LaneValue::Bits(0), LaneValue::Bits(0)];
        if cursor.accept_keyword("with") {
            immediates[0] = LaneValue::parse(cursor, &self.scope)?;
            cursor.expect_token("`,`")?;
            immediates[1] = LaneValue::parse(cursor, &self.scope)?;
        }
        Ok(HostCommand::HostOperation(address_operand, template, immediates))
    }

    fn parse_kernel(
        &mut self,
        position: SourcePosition,
        cursor: &mut Cursor,
    ) -> AsmResult<HostCommand> {
        if self.target.control == Control::Host {
            return Err(position.to_error(AsmErrorKind::InvalidContext(
                "a `kernel` block requires a CRF, but the target is host-driven",
            )));
        }
        let from = if cursor.accept_keyword("from") {
            self.parse_expression(cursor)?
        } else {
            LocatedExpression::from_constant(0, position)
        };
        let words = self.target.geometry.crf_words;
        let word = from
            .require_constant()
            .and_then(|_| from.evaluate_index(&[], "the first word", words))?;
        if word % WORDS_PER_BURST != 0 {
            return Err(from.position.to_error(AsmErrorKind::UnalignedKernel(word)));
        }
        let bank = self.parse_via_bank(cursor)?;
        cursor.expect_end()?;
        self.scope.push_block();
        self.in_kernel = true;
        let body = self.parse_block(position)?;
        self.in_kernel = false;
        Ok(HostCommand::Kernel { first: word / WORDS_PER_BURST, bank, body })
    }

    fn parse_column_range(&self, cursor: &mut Cursor) -> AsmResult<AddressOperand> {
        let bank = self.parse_expression(cursor)?;
        cursor.expect_token("`,`")?;
        let row = self.parse_expression(cursor)?;
        cursor.expect_token("`,`")?;
        let column = self.parse_expression(cursor)?;
        let end = cursor.accept_symbol("..").then(|| self.parse_expression(cursor)).transpose()?;
        Ok(AddressOperand::Columns { bank, row, column, end })
    }

    fn parse_register(&self, cursor: &mut Cursor) -> AsmResult<AddressOperand> {
        if self.target.control == Control::Sequencer && cursor.accept_keyword("SRF") {
            return Ok(AddressOperand::Register {
                bank: self.parse_via_bank(cursor)?,
                register: Register::Srf,
            });
        }
        let start = *cursor;
        let register = OperandTemplate::parse(cursor, &self.scope, self.target)?;
        if register.is_auto_grf() != Some(false) {
            return Err(start.build_syntax_error("one vector register"));
        }
        Ok(AddressOperand::Grf { bank: self.parse_via_bank(cursor)?, register })
    }

    /// Parses an optional `via BANK`: the bank through which a register is accessed. The default is
    /// 0.
    fn parse_via_bank(&self, cursor: &mut Cursor) -> AsmResult<LocatedExpression> {
        let position = cursor.position();
        if cursor.accept_keyword("via") {
            self.parse_expression(cursor)
        } else {
            Ok(LocatedExpression::from_constant(0, position))
        }
    }

    fn parse_optional_data(&mut self, cursor: &mut Cursor) -> AsmResult<Option<BurstData>> {
        cursor.accept_symbol(",").then(|| BurstData::parse(cursor, &mut self.scope)).transpose()
    }
}
