//! The control state of a channel: open rows, mode and sequencer. It excludes bank and GRF data.
//!
//! This module defines the semantics of each command. The model adds the data, and the memory
//! controller and replay use it to track the mode. The checker deliberately has an independent
//! implementation.

mod sequencer;

use crate::address::{Address, Bank, Row};
use crate::command::{Burst, Command};
use crate::fault::Fault;
use crate::isa::{Instruction, Operand, OperandKind, host};
use crate::mode::{Mode, ModeWord};
use crate::target::{Control, Geometry, Register, Target};
use sequencer::Sequencer;

/// The data movement that a command causes, at the command's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// No data moves.
    None,
    /// Returns a burst of a bank.
    Read,
    /// Returns a GRF register of the bank's unit.
    ReadGrf(Grf),
    /// Writes the host's data to a bank.
    Write,
    /// Writes the host's data to a register of all units.
    WriteRegister(Register),
    /// All-bank load into a GRF register.
    Load(Grf),
    /// All-bank store from a GRF register.
    Store(Grf),
    /// A NOP triggered by a WR: like `Store`, but to the row from
    /// `ReservedRows::to_instruction_row`.
    NopStore(Grf),
    /// Executes the lane instruction in this CRF slot. A host-driven channel stores the instruction
    /// of the WR in slot 0.
    Execute(u8),
}

impl Effect {
    /// Returns whether the command returns a burst to the host.
    #[inline]
    pub fn returns_data(self) -> bool {
        matches!(self, Effect::Read | Effect::ReadGrf(_))
    }
}

/// The index of a vector register in the concatenation of GRF_A and GRF_B.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grf(pub u8);

impl Grf {
    /// The index of `GRF_B[0]`, independent of the file size.
    pub const GRF_B_BASE: u8 = Geometry::MAX_REGISTERS as u8;

    #[inline]
    fn from_operand(register: Operand) -> Grf {
        Grf(u8::from(register.kind == OperandKind::GrfB) * Grf::GRF_B_BASE + register.index)
    }
}

/// Open rows, mode and sequencer of one channel.
#[derive(Clone, Debug)]
pub struct ChannelState {
    target: Target,
    open_rows: [Option<Row>; Geometry::MAX_BANKS],
    mode: Mode,
    mode_word: ModeWord,
    /// Bit masks of the banks that the next AB-mode entry and exit still require.
    pending_entry_banks: u32,
    pending_exit_banks: u32,
    sequencer: Sequencer,
}

fn to_bank_mask(banks: &[Bank]) -> u32 {
    banks.iter().fold(0, |mask, bank| mask | 1 << bank.0)
}

impl ChannelState {
    /// Creates the power-on state.
    pub fn new(target: &Target) -> ChannelState {
        ChannelState {
            target: target.clone(),
            open_rows: [None; Geometry::MAX_BANKS],
            mode: Mode::SingleBank,
            mode_word: ModeWord::get_power_on_value(target),
            pending_entry_banks: to_bank_mask(&target.modes.enter_banks),
            pending_exit_banks: to_bank_mask(&target.modes.leave_banks),
            sequencer: Sequencer::new(&target.geometry),
        }
    }

    /// Returns the channel's target.
    #[inline]
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// Returns the current mode.
    #[inline]
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// Returns the open row of `bank`, or `None` if it is closed.
    #[inline]
    pub fn get_open_row(&self, bank: Bank) -> Option<Row> {
        self.open_rows.get(bank.index()).copied().flatten()
    }

    /// Returns the instruction in the `slot` of an [`Effect::Execute`].
    #[inline]
    pub fn get_instruction(&self, slot: u8) -> &Instruction {
        self.sequencer.get_instruction(slot.into())
    }

    /// Returns whether `address` is within the target's geometry.
    #[inline]
    pub fn contains_address(&self, address: Address) -> bool {
        let geometry = &self.target.geometry;
        address.bank.index() < geometry.bank_count()
            && address.row.index() < geometry.rows
            && address.column.index() < geometry.columns
    }

    /// Returns whether an RD or WR of `address` is legal and accesses only that burst of one bank.
    pub fn is_data_access(&self, address: Address) -> bool {
        self.mode == Mode::SingleBank
            && self.get_open_row(address.bank) == Some(address.row)
            && address.column.index() < self.target.geometry.columns
            && !self.target.rows.is_reserved(address.row)
    }

    /// Returns whether an ACT of `row` in `bank` would enter AB mode.
    pub fn would_enter(&self, bank: Bank, row: Row) -> bool {
        self.mode == Mode::SingleBank
            && row == self.target.rows.enter
            && self.pending_entry_banks == 1 << bank.0
    }

    /// Returns whether precharging all `banks` would exit AB mode.
    pub fn would_exit(&self, banks: &[Bank]) -> bool {
        let exit_banks =
            banks.iter().filter(|&&bank| self.get_open_row(bank) == Some(self.target.rows.leave));
        self.mode == Mode::AllBank
            && exit_banks.fold(self.pending_exit_banks, |pending, bank| pending & !(1 << bank.0))
                == 0
    }

    /// Applies `command` to the state and returns its effect on data.
    #[inline(always)]
    pub fn apply_command(&mut self, command: &Command) -> Result<Effect, Fault> {
        match command {
            Command::Read(address) => self.apply_access(*address, None),
            Command::Write(address, data) => self.apply_access(*address, Some(data)),
            Command::Activate(bank, row) => self.apply_activate(*bank, *row).map(|()| Effect::None),
            Command::Precharge(bank) => self.apply_precharge(*bank).map(|()| Effect::None),
            Command::Refresh if self.open_rows.iter().all(Option::is_none) => Ok(Effect::None),
            Command::RefreshBank(bank) if self.get_open_row(*bank).is_none() => Ok(Effect::None),
            Command::Refresh | Command::RefreshBank(_) => Err(Fault::RefreshWhileOpen),
        }
    }

    fn apply_activate(&mut self, bank: Bank, row: Row) -> Result<(), Fault> {
        if !self.contains_address(Address { bank, row, ..Address::default() }) {
            return Err(Fault::AddressOutOfRange);
        }
        if self.get_open_row(bank).is_some() {
            return Err(Fault::BankOpen);
        }
        let rows = &self.target.rows;
        if self.would_enter(bank, row) {
            if self.open_rows.iter().flatten().any(|&open| !rows.is_reserved(open)) {
                return Err(Fault::EntryWhileOpen);
            }
            self.mode = Mode::AllBank;
            self.pending_entry_banks = to_bank_mask(&self.target.modes.enter_banks);
        } else if self.mode == Mode::SingleBank && row == rows.enter {
            self.pending_entry_banks &= !(1 << bank.0);
        }
        self.open_rows[bank.index()] = Some(row);
        Ok(())
    }

    fn apply_precharge(&mut self, bank: Bank) -> Result<(), Fault> {
        if !self.contains_address(Address { bank, ..Address::default() }) {
            return Err(Fault::AddressOutOfRange);
        }
        let row = self.open_rows[bank.index()].take().ok_or(Fault::BankClosed)?;
        if self.mode == Mode::AllBank && row == self.target.rows.leave {
            self.pending_exit_banks &= !(1 << bank.0);
            if self.pending_exit_banks == 0 {
                self.mode = Mode::SingleBank;
                self.pending_exit_banks = to_bank_mask(&self.target.modes.leave_banks);
            }
        }
        Ok(())
    }

    /// Applies an RD (`data` is `None`) or a WR of `data`.
    #[inline(always)]
    pub fn apply_access(
        &mut self,
        address: Address,
        data: Option<&Burst>,
    ) -> Result<Effect, Fault> {
        if self.get_open_row(address.bank) != Some(address.row)
            || address.column.index() >= self.target.geometry.columns
        {
            return Err(self.diagnose_access_fault(address));
        }
        let is_reserved = self.target.rows.is_reserved(address.row);
        if self.mode == Mode::SingleBank {
            return Ok(match (is_reserved, data) {
                (false, None) => Effect::Read,
                (false, Some(_)) => Effect::Write,
                (true, None) => (self.find_register(address).and_then(Register::to_grf_operand))
                    .map_or(Effect::None, |register| Effect::ReadGrf(Grf::from_operand(register))),
                (true, Some(_)) => Effect::None,
            });
        }

        let parity = address.bank.parity();
        let is_trigger = self.mode == Mode::Pim
            && !self.sequencer.is_done()
            && !self.mode_word.masked[parity as usize]
            && (!is_reserved || self.mode_word.any_row);
        if self.target.geometry.get_unit_index(address.bank) != 0
            && (is_trigger
                || !is_reserved
                || data.is_some() && self.target.is_register_row(address.row))
        {
            return Err(Fault::UpperBank);
        }
        if is_trigger && self.target.control == Control::Host {
            return Ok(data.map_or(Effect::None, |data| self.apply_host_operation(data)));
        }
        let target = &self.target;
        if is_trigger {
            let slot = self.sequencer.consume_trigger()?;
            return Ok(match self.sequencer.get_instruction(slot) {
                Instruction::Lanes(_) => Effect::Execute(slot as u8),
                Instruction::Nop { .. } if data.is_some() => {
                    Effect::NopStore(Grf::from_operand(target.select_store_register(address)))
                }
                _ => Effect::None,
            });
        }
        Ok(match (is_reserved, data, self.mode_word.wide) {
            (true, Some(data), _) => self.write_register(address, data),
            (true, None, _) => Effect::None,
            (false, None, true) => {
                Effect::Load(Grf::from_operand(target.select_move_register(address)))
            }
            (false, None, false) => {
                Effect::Load(Grf::from_operand(target.select_grf_register(true, address.column)))
            }
            (false, Some(_), true) => {
                Effect::Store(Grf::from_operand(target.select_move_register(address)))
            }
            (false, Some(_), false) => {
                Effect::Store(Grf::from_operand(target.select_store_register(address)))
            }
        })
    }

    /// Directly after an [`Effect::Execute`], applies up to `max_count` further RDs of the same
    /// bank and row while they trigger the same instruction. Returns the number applied.
    #[inline]
    pub fn repeat_trigger(&mut self, max_count: usize) -> usize {
        self.sequencer.repeat_trigger(max_count)
    }

    /// Decodes and latches the host-driven instruction in the `data` of a WR.
    #[inline]
    fn apply_host_operation(&mut self, data: &Burst) -> Effect {
        let instruction = self.target.decode_word(host::extract_word(data));
        self.sequencer.latch_instruction(instruction);
        if matches!(instruction, Instruction::Lanes(_)) { Effect::Execute(0) } else { Effect::None }
    }

    fn find_register(&self, address: Address) -> Option<Register> {
        self.target.find_register(address.row, address.column)
    }

    fn write_register(&mut self, address: Address, data: &Burst) -> Effect {
        let register = self.find_register(address);
        match register {
            Some(Register::Crf(burst_index)) => {
                self.sequencer.write_crf(burst_index, *data, &self.target)
            }
            Some(Register::Mode) => {
                self.mode_word = ModeWord::decode(*data).restrict_to(&self.target);
                self.mode = if self.mode_word.pim { Mode::Pim } else { Mode::AllBank };
                self.sequencer.reset();
            }
            _ => {}
        }
        register.map_or(Effect::None, Effect::WriteRegister)
    }

    #[cold]
    fn diagnose_access_fault(&self, address: Address) -> Fault {
        match self.get_open_row(address.bank) {
            _ if !self.contains_address(address) => Fault::AddressOutOfRange,
            None => Fault::BankClosed,
            Some(_) => Fault::WrongRow,
        }
    }
}
