//! Tracks the mode and the semantics of RD and WR, for both the stream and the trace checker.

use super::Rule;
use super::bitmask::format_bank_list;
use super::footprint::{Footprint, InstructionKey, ResourceMask};
use super::log::{Suppression, ViolationLog};
use super::microkernel::Microkernel;
use super::pipeline::Pipeline;
use super::trigger::{Trigger, get_broadcast_banks};
use super::written::WrittenLocations;
use fimdram_arch::address::{Address, Bank};
use fimdram_arch::command::Burst;
use fimdram_arch::mode::{Mode, ModeWord};
use fimdram_arch::target::{Control, Register, Target};

/// Bit masks of the banks that a mode transition requires, and of those that have received its
/// command.
#[derive(Clone, Copy, Debug)]
pub(super) struct ModeTransition {
    required_banks: u32,
    completed_banks: u32,
}

impl ModeTransition {
    fn new(banks: &[Bank]) -> ModeTransition {
        ModeTransition {
            required_banks: banks.iter().map(|bank| 1 << bank.0).sum(),
            completed_banks: 0,
        }
    }

    pub fn requires_bank(&self, bank: Bank) -> bool {
        self.required_banks >> bank.0 & 1 == 1
    }

    /// Records the command to `bank`, and returns whether it completes the transition.
    fn record_bank(&mut self, bank: Bank) -> bool {
        self.completed_banks |= self.required_banks & 1 << bank.0;
        let is_complete = self.completed_banks == self.required_banks;
        if is_complete {
            self.completed_banks = 0;
        }
        is_complete
    }

    /// Reports a partial transition.
    #[inline]
    fn check_complete(&mut self, name: &str, log: &mut ViolationLog) {
        let ModeTransition { required_banks, completed_banks } = *self;
        if completed_banks != 0 {
            log.report_violation(Rule::PartialModeChange, || {
                format!(
                    "{name} reached {} but not {}",
                    format_bank_list(completed_banks),
                    format_bank_list(required_banks & !completed_banks)
                )
            });
            // Reset the transition, or the next one would also be misaligned.
            if log.is_suppressing(Suppression::Mode) {
                self.completed_banks = 0;
            }
        }
    }
}

const ENTRY: &str = "the entry to AB mode";
const EXIT: &str = "the exit from AB mode";

/// The control state of one channel, without data.
#[derive(Clone, Debug)]
pub(super) struct ChannelTracker {
    pub target: Target,
    pub mode: Mode,
    pub entry: ModeTransition,
    pub exit: ModeTransition,
    mode_word: ModeWord,
    microkernel: Microkernel,
    /// The last host-driven word whose operands were checked.
    checked_word: u32,
    pub written: WrittenLocations,
    /// `None` if the target has no result delays.
    pub pipeline: Option<Pipeline>,
}

impl ChannelTracker {
    pub fn new(target: &Target) -> ChannelTracker {
        ChannelTracker {
            target: target.clone(),
            mode: Mode::SingleBank,
            entry: ModeTransition::new(&target.modes.enter_banks),
            exit: ModeTransition::new(&target.modes.leave_banks),
            mode_word: ModeWord::get_power_on_value(target),
            microkernel: Microkernel::new(target),
            checked_word: 0,
            written: WrittenLocations::new(&target.geometry),
            pipeline: (!target.restrictions.result_delay.is_empty()).then(Pipeline::new),
        }
    }

    /// Stores the current mode and program counter in `log`, as context for the next command.
    #[inline]
    pub fn update_log_context(&self, log: &mut ViolationLog) {
        log.mode = Some(self.mode);
        log.pc = self.is_sequencing().then(|| self.microkernel.pc());
    }

    #[inline]
    fn is_sequencing(&self) -> bool {
        self.mode == Mode::Pim && self.target.control == Control::Sequencer
    }

    /// Returns whether the mode word makes accesses to reserved rows triggers.
    #[inline]
    fn has_any_row_triggers(&self) -> bool {
        self.mode_word.pim && self.mode_word.any_row
    }

    /// Records an ACT of the entry row in `bank` in SB mode. Returns whether it enters AB mode.
    pub fn record_entry_activate(&mut self, bank: Bank, log: &mut ViolationLog) -> bool {
        let is_complete = self.entry.record_bank(bank);
        if is_complete {
            self.mode = Mode::AllBank;
            log.clear_suppression(Suppression::Mode);
        }
        is_complete
    }

    /// Records a PRE of the exit row in `bank` outside SB mode. Returns whether it restores SB
    /// mode.
    pub fn record_exit_precharge(&mut self, bank: Bank, log: &mut ViolationLog) -> bool {
        if self.mode == Mode::Pim {
            log.report_violation(Rule::ExitInPim, || {
                format!(
                    "{EXIT} requires AB mode, but the mode is PIM; write a mode word with `pim` \
                     clear first"
                )
            });
        }
        let is_complete = self.mode == Mode::AllBank && self.exit.record_bank(bank);
        if is_complete {
            self.mode = Mode::SingleBank;
            log.clear_suppression(Suppression::Mode);
        }
        is_complete
    }

    #[inline]
    pub fn check_bank(&self, bank: Bank, log: &mut ViolationLog) {
        let geometry = &self.target.geometry;
        if self.mode != Mode::SingleBank && geometry.get_unit_index(bank) != 0 {
            log.report_violation(Rule::BankOutsideSb, || {
                let allowed = format_bank_list((1 << geometry.banks_per_unit) - 1);
                format!("bank {bank} is addressed, but outside SB mode only {allowed} may be")
            });
        }
    }

    /// Checks an RD, or a WR of `data`, and returns its footprint.
    #[inline]
    pub fn check_access(
        &mut self,
        address: Address,
        data: Option<&Burst>,
        log: &mut ViolationLog,
    ) -> Footprint {
        let mut footprint =
            Footprint { reads: ResourceMask::ENTRY | ResourceMask::EXIT, ..Footprint::default() };
        if self.mode == Mode::SingleBank {
            self.check_single_bank_access(address, data.is_some(), log);
        } else {
            self.check_all_bank_access(address, data, &mut footprint, log);
        }
        let read_back = self
            .pipeline
            .as_ref()
            .and_then(|_| self.find_read_back_register(address, data.is_some()));
        if let Some(pipeline) = &mut self.pipeline {
            pipeline.check_access(
                address,
                &Footprint { reads: read_back.unwrap_or(footprint.reads), ..footprint },
                &self.target,
                log,
            );
        }
        footprint
    }

    /// Returns the GRF register that the access reads back, if it is a register RD in SB mode.
    fn find_read_back_register(&self, address: Address, is_write: bool) -> Option<ResourceMask> {
        if is_write || self.mode != Mode::SingleBank {
            return None;
        }
        self.target
            .find_register(address.row, address.column)?
            .to_grf_operand()
            .map(ResourceMask::from_register)
    }

    pub fn check_final_state(&mut self, log: &mut ViolationLog) {
        self.update_log_context(log);
        self.entry.check_complete(ENTRY, log);
        self.exit.check_complete(EXIT, log);
        let mode = self.mode;
        if mode != Mode::SingleBank {
            log.report_violation(Rule::EndOutsideSb, || {
                format!("the channel ends in {mode} mode, not SB")
            });
        }
    }

    /// SB-mode accesses add nothing to a footprint: each affects only its own address, and none
    /// writes a GRF.
    #[inline]
    fn check_single_bank_access(
        &mut self,
        address: Address,
        is_write: bool,
        log: &mut ViolationLog,
    ) {
        let Address { bank, row, column } = address;
        if !self.target.rows.is_reserved(row) {
            if is_write {
                self.written.mark_written(1 << bank.0, row, column);
            } else {
                self.written.check_read(1 << bank.0, row, column, "RD", log);
            }
        } else if is_write && self.target.is_register_row(row) {
            self.entry.check_complete(ENTRY, log);
            log.report_violation(Rule::RegisterWriteInSb, || {
                format!("the WR to column {column} of the register row is dropped in SB mode")
            });
        }
    }

    #[inline]
    fn check_all_bank_access(
        &mut self,
        address: Address,
        data: Option<&Burst>,
        footprint: &mut Footprint,
        log: &mut ViolationLog,
    ) {
        let rows = self.target.rows;
        // With the plain controller, parking completes the exit, in any bank order.
        if self.mode == Mode::AllBank && address.row == rows.park {
            footprint.reads |= ResourceMask::ANY_ROW;
            return;
        }
        if address.row != rows.leave {
            self.exit.check_complete(EXIT, log);
        }
        self.check_bank(address.bank, log);
        let (is_reserved, is_write) = (rows.is_reserved(address.row), data.is_some());
        footprint.reads |=
            if is_reserved { ResourceMask::ANY_ROW } else { ResourceMask::MODE_WORD };
        let is_masked = self.mode_word.masked[address.bank.parity() as usize];
        if self.mode == Mode::Pim && !is_masked && (!is_reserved || self.mode_word.any_row) {
            let (target, written) = (&self.target, &mut self.written);
            let mut trigger = Trigger { target, address, is_write, written, footprint, log };
            if target.control == Control::Host {
                return data
                    .map_or((), |data| trigger.check_host_operation(data, &mut self.checked_word));
            }
            trigger.footprint.instruction_key = Some(InstructionKey::ENDED);
            if !self.microkernel.is_done() {
                return self.microkernel.check_trigger(trigger);
            }
            if !is_reserved {
                self.microkernel.report_access_after_end(is_write, log);
            }
        }
        if !is_reserved {
            self.check_all_bank_move(address, is_write, footprint, log);
        } else if let Some(&data) = data
            && let Some(register) = self.target.find_register(address.row, address.column)
        {
            footprint.writes = self.write_register(register, data, log);
        }
    }

    fn check_all_bank_move(
        &mut self,
        address: Address,
        is_store: bool,
        footprint: &mut Footprint,
        log: &mut ViolationLog,
    ) {
        let Address { bank, row, column } = address;
        let register = ResourceMask::from_register(match (self.mode_word.wide, is_store) {
            (true, _) => self.target.select_move_register(address),
            (false, true) => self.target.select_store_register(address),
            (false, false) => self.target.select_grf_register(true, column),
        });
        let bank_in_unit = self.target.geometry.get_bank_in_unit(bank);
        let (bank_resource, banks) = (
            ResourceMask::from_bank_in_unit(bank_in_unit),
            get_broadcast_banks(&self.target, bank_in_unit),
        );
        let (from, to) =
            if is_store { (register, bank_resource) } else { (bank_resource, register) };
        (footprint.reads, footprint.writes, footprint.row) = (footprint.reads | from, to, row);
        if is_store {
            self.written.mark_written(banks, row, column);
        } else {
            self.written.check_read(banks, row, column, "an all-bank load", log);
        }
    }

    /// Applies a write of `register` and returns the resources that it changes.
    #[inline]
    fn write_register(
        &mut self,
        register: Register,
        data: Burst,
        log: &mut ViolationLog,
    ) -> ResourceMask {
        match register {
            Register::GrfA(_) | Register::GrfB(_) => {
                register.to_grf_operand().map_or_default(ResourceMask::from_register)
            }
            Register::Srf => ResourceMask::SRF,
            Register::Crf(burst) => {
                self.microkernel.write_crf(burst.into(), data, &self.target);
                ResourceMask::from_crf_burst(burst.into())
            }
            Register::Mode => {
                self.write_mode_word(ModeWord::decode(data).restrict_to(&self.target), log)
            }
        }
    }

    fn write_mode_word(&mut self, word: ModeWord, log: &mut ViolationLog) -> ResourceMask {
        if self.is_sequencing() {
            let action = if word.pim { "the sequencer is reset" } else { "PIM mode is exited" };
            self.microkernel.check_finished(action, &self.target, log);
        }
        log.clear_suppression(Suppression::Sequencer);
        self.microkernel.reset();
        let any_row_before = self.has_any_row_triggers();
        self.mode_word = word;
        self.mode = if word.pim { Mode::Pim } else { Mode::AllBank };

        let mut changed = ResourceMask::MODE_WORD;
        if any_row_before || self.has_any_row_triggers() {
            changed |= ResourceMask::ANY_ROW;
        }
        for file in (0..word.clear.len()).filter(|&file| word.clear[file]) {
            changed |= ResourceMask::from_grf_file(file, self.target.geometry.registers);
        }
        changed
    }
}
