//! Evaluates statements, unrolling loops, and emits the lines of a stream.

use super::error::{AsmError, AsmErrorKind, AsmResult};
use super::expression::{LocatedExpression, Scope, VariableIndex};
use super::statement::{AddressOperand, HostCommand, Statement};
use super::stream_line::StreamLine;
use fimdram_arch::address::{Address, Bank, Channel, Column, Row};
use fimdram_arch::command::{Burst, Transaction};
use fimdram_arch::isa::{OperandKind, WORDS_PER_BURST, host, pack_words};
use fimdram_arch::target::{Register, Target};

pub(super) struct Evaluator<'a, E> {
    target: &'a Target,
    emit: &'a mut dyn FnMut(StreamLine) -> Result<(), E>,
    variables: Vec<i64>,
    /// The CRF contents up to the last assembled word of the current kernel.
    words: Vec<u32>,
}

impl<'a, E: From<AsmError>> Evaluator<'a, E> {
    pub fn new(target: &'a Target, emit: &'a mut dyn FnMut(StreamLine) -> Result<(), E>) -> Self {
        Evaluator { target, emit, variables: vec![0; Scope::LANE + 1], words: Vec::new() }
    }

    pub fn execute_statement(&mut self, statement: &Statement) -> Result<(), E> {
        let geometry = &self.target.geometry;
        match statement {
            Statement::ConstantDefinition => {}
            Statement::Let(variable, value) => {
                self.set_variable(*variable, value.evaluate(&self.variables)?)
            }
            Statement::Label(variable) => self.set_variable(*variable, self.words.len() as i64),
            Statement::For { counter, start, step, trip_count, body } => {
                for iteration in 0..*trip_count as i64 {
                    // The product may wrap, but the sum is always below the loop's upper bound.
                    self.set_variable(*counter, start.wrapping_add(iteration.wrapping_mul(*step)));
                    body.iter().try_for_each(|statement| self.execute_statement(statement))?;
                }
            }
            Statement::Instruction(_, position) if self.words.len() == geometry.crf_words => {
                return Err(position.to_error(AsmErrorKind::CrfFull(geometry.crf_words)).into());
            }
            Statement::Instruction(template, _) => {
                self.words.push(template.encode_word(
                    &self.variables,
                    self.words.len(),
                    self.target,
                )?);
            }
            Statement::Send(channel, command) => {
                let channel =
                    channel.evaluate_index(&self.variables, "the channel", geometry.channels)?;
                let channel = Channel(channel as u16);
                let (transactions, expected) = self.build_transactions(command)?;
                for transaction in transactions {
                    (self.emit)(StreamLine { channel, transaction, expected })?;
                }
            }
        }
        Ok(())
    }

    fn set_variable(&mut self, variable: VariableIndex, value: i64) {
        self.variables.resize(self.variables.len().max(variable + 1), 0);
        self.variables[variable] = value;
    }

    /// Returns the transactions of `command`, and the expected data of its RDs.
    fn build_transactions(
        &mut self,
        command: &HostCommand,
    ) -> Result<(Vec<Transaction>, Option<Burst>), E> {
        let target = self.target;
        let write = |data| move |address| Transaction::Write(address, data);
        let transactions = match command {
            HostCommand::Fence => vec![Transaction::Fence],
            HostCommand::Read(address_operand, data) => {
                let expected = data
                    .as_ref()
                    .map(|data| data.evaluate_burst(&mut self.variables))
                    .transpose()?;
                return Ok((
                    self.evaluate_addresses(address_operand)?.map(Transaction::Read).collect(),
                    expected,
                ));
            }
            HostCommand::Write(address_operand, data) => self
                .evaluate_addresses(address_operand)?
                .map(write(data.evaluate_burst(&mut self.variables)?))
                .collect(),
            HostCommand::HostOperation(address_operand, template, [multiplier, addend]) => {
                let variables = &self.variables;
                let word = template.encode_word(variables, 0, target)?;
                let data = host::pack_operation(
                    word,
                    multiplier.evaluate_bits(variables)?,
                    addend.evaluate_bits(variables)?,
                );
                self.evaluate_addresses(address_operand)?.map(write(data)).collect()
            }
            HostCommand::ChangeMode(banks, row) => {
                let build_address =
                    |&bank| Address { bank, row: *row, column: target.modes.column };
                banks.iter().map(build_address).map(write(Burst::ZERO)).collect()
            }
            HostCommand::Park => {
                let build_address =
                    |bank| Address { bank, row: target.rows.park, column: Column(0) };
                (0..target.geometry.bank_count() as u8)
                    .map(Bank)
                    .map(build_address)
                    .map(Transaction::Read)
                    .collect()
            }
            HostCommand::Kernel { first, bank, body } => {
                self.words = vec![0; first * WORDS_PER_BURST];
                body.iter().try_for_each(|statement| self.execute_statement(statement))?;
                let bank = self.evaluate_bank(bank)?;
                let bursts = (0..).zip(self.words.chunks(WORDS_PER_BURST)).skip(*first);
                let build_address =
                    |burst_index| target.get_register_address(Register::Crf(burst_index), bank);
                bursts
                    .map(|(burst_index, words)| {
                        Transaction::Write(build_address(burst_index), pack_words(words))
                    })
                    .collect()
            }
        };
        Ok((transactions, None))
    }

    fn evaluate_bank(&self, bank: &LocatedExpression) -> AsmResult<Bank> {
        Ok(Bank(bank.evaluate_index(
            &self.variables,
            "the bank",
            self.target.geometry.bank_count(),
        )? as u8))
    }

    fn evaluate_addresses(
        &self,
        address_operand: &AddressOperand,
    ) -> AsmResult<impl Iterator<Item = Address> + use<E>> {
        let (target, variables) = (self.target, &self.variables);
        let (first, end) = match address_operand {
            AddressOperand::Register { bank, register } => {
                (target.get_register_address(*register, self.evaluate_bank(bank)?), None)
            }
            AddressOperand::Grf { bank, register } => {
                let operand = register.evaluate_operand(variables, target)?;
                let file =
                    if operand.kind == OperandKind::GrfA { Register::GrfA } else { Register::GrfB };
                (target.get_register_address(file(operand.index), self.evaluate_bank(bank)?), None)
            }
            AddressOperand::Columns { bank, row, column, end } => {
                let (bank, columns) = (self.evaluate_bank(bank)?, target.geometry.columns);
                let row =
                    Row(row.evaluate_index(variables, "the row", target.geometry.rows)? as u16);
                let column = column.evaluate_index(variables, "the column", columns)? as i64;
                let evaluate_end = |end: &LocatedExpression| {
                    end.evaluate_in_range(variables, "the end", column..=columns as i64)
                };
                (
                    Address { bank, row, column: Column(column as u8) },
                    end.as_ref().map(evaluate_end).transpose()?,
                )
            }
        };
        let columns = first.column.0..end.map_or(first.column.0 + 1, |end| end as u8);
        Ok(columns.map(move |column| Address { column: Column(column), ..first }))
    }
}
