//! The rules for one instruction and the command that triggers it.

use super::Rule;
use super::footprint::{Footprint, ResourceMask};
use super::log::ViolationLog;
use super::written::WrittenLocations;
use fimdram_arch::address::Address;
use fimdram_arch::command::Burst;
use fimdram_arch::isa::{Instruction, LaneInstruction, Operand, Operation, host};
use fimdram_arch::target::{Control, Target};

/// Returns the bit mask of bank `bank_in_unit` of every unit.
#[inline]
pub(super) fn get_broadcast_banks(target: &Target, bank_in_unit: usize) -> u32 {
    let first_of_each_unit: u32 = match target.geometry.banks_per_unit {
        1 => 0xFFFF_FFFF,
        2 => 0x5555_5555,
        _ => 0x1111_1111,
    };
    first_of_each_unit >> (u32::BITS as usize - target.geometry.bank_count()) << bank_in_unit
}

/// One RD or WR that triggers an instruction.
pub(super) struct Trigger<'a> {
    pub target: &'a Target,
    pub address: Address,
    pub is_write: bool,
    pub written: &'a mut WrittenLocations,
    pub footprint: &'a mut Footprint,
    pub log: &'a mut ViolationLog,
}

impl Trigger<'_> {
    /// Checks a host-driven WR. `checked_word` is the last word whose operands were checked.
    #[inline]
    pub fn check_host_operation(&mut self, data: &Burst, checked_word: &mut u32) {
        let word = host::extract_word(data);
        let instruction = self.target.decode_word(word);
        if std::mem::replace(checked_word, word) != word {
            self.check_operands(instruction);
        }
        if let Instruction::Lanes(lanes) = &instruction {
            self.record_operands(lanes);
            // Immediates are not architectural state.
            self.footprint.writes = self.footprint.writes.difference(ResourceMask::SRF);
        }
    }

    pub fn check_operands(&mut self, instruction: Instruction) {
        match instruction {
            Instruction::Reserved { opcode } => {
                self.log.report_violation(Rule::ReservedOpcode, || {
                    format!("opcode {opcode} is reserved")
                });
            }
            Instruction::Lanes(lanes) => {
                if let Err(error) = self.target.check_operands(&lanes) {
                    self.log.report_violation(Rule::OperandForm, || {
                        format!("`{}`: {error}", self.target.format_instruction(&instruction))
                    });
                }
            }
            _ => {}
        }
    }

    /// Applies a NOP triggered by a WR. The footprint omits the bank location: any other unfenced
    /// access to it has a different instruction key, or is a NOP that stores the same register.
    #[inline]
    pub fn record_store(&mut self) {
        let Address { bank, row, column } = self.address;
        self.footprint.reads |=
            ResourceMask::from_register(self.target.select_store_register(self.address));
        let row = self.target.rows.to_instruction_row(row);
        self.written.mark_written(
            get_broadcast_banks(self.target, self.target.geometry.get_bank_in_unit(bank)),
            row,
            column,
        );
    }

    /// Adds the operands of `lanes` to the footprint, and returns the index of each GRF operand.
    #[inline]
    pub fn record_operands(&mut self, lanes: &LaneInstruction) -> [Option<usize>; 4] {
        let Address { bank, row, column } = self.address;
        let row = self.target.rows.to_instruction_row(row);
        self.footprint.row = row;
        self.footprint.delay = Some(self.target.restrictions.get_result_delay(lanes.operation));
        let mut indices = [None; 4];
        let mut parities =
            lanes.used_operands().iter().filter_map(|operand| operand.kind.parity()).peekable();
        if self.target.control == Control::Sequencer
            && parities.peek().is_some()
            && parities.all(|parity| parity != bank.parity())
        {
            self.log.report_violation(Rule::TriggerParity, || {
                let instruction = Instruction::Lanes(*lanes);
                format!("`{instruction}` is triggered through bank {bank}, of the other parity")
            });
        }
        // Iterate in reverse, so that the sources are read before dst is written.
        for (operand_index, &operand) in lanes.used_operands().iter().enumerate().rev() {
            let index = self.target.resolve_register_index(lanes, operand, row, column);
            indices[operand_index] = operand.kind.is_grf().then_some(index);
            let bank_in_unit =
                operand.kind.parity().map(|parity| self.target.resolve_bank_in_unit(parity, bank));
            let register = ResourceMask::from_register(Operand { index: index as u8, ..operand });
            let resource = bank_in_unit.map_or(register, ResourceMask::from_bank_in_unit);
            let resources = if operand_index == 0 {
                &mut self.footprint.writes
            } else {
                &mut self.footprint.reads
            };
            *resources |= resource;
            if operand_index != 0 {
                self.footprint.sources |= resource;
            } else if lanes.operation == Operation::Mac {
                self.footprint.reads |= resource;
                self.footprint.accumulator = register;
            }
            let Some(bank_in_unit) = bank_in_unit else { continue };
            let banks = get_broadcast_banks(self.target, bank_in_unit);
            if operand_index == 0 && lanes.operation != Operation::Mac {
                self.written.mark_written(banks, row, column);
            } else {
                let name = std::fmt::from_fn(|f| f.write_str(&self.target.format_operand(operand)));
                self.written.check_read(banks, row, column, name, self.log);
            }
        }
        indices
    }
}
