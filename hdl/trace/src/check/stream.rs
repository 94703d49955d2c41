//! Checks the transaction stream of one channel.

use super::Rule;
use super::footprint::{Footprint, ResourceMask};
use super::log::{ViolationLog, log_methods};
use super::order::FenceGroup;
use super::parking::ParkingChecker;
use super::pipeline::Pipeline;
use super::tracker::ChannelTracker;
use fimdram_arch::address::{Address, Channel};
use fimdram_arch::command::Transaction;
use fimdram_arch::mode::Mode;
use fimdram_arch::target::{ControllerKind, Target};

/// Checks modes, microkernels, reads and fences in one channel's stream.
///
/// An access to the entry or exit row represents its ACT or PRE. The `ahead` controller guarantees
/// that; with the `plain` controller the stream must park.
#[derive(Clone, Debug)]
pub struct StreamChecker {
    tracker: ChannelTracker,
    group: FenceGroup,
    /// `None` unless the target uses the plain controller.
    parking: Option<ParkingChecker>,
    /// The mode has changed between SB and AB since the last fence.
    has_transition_in_group: bool,
    /// AB mode has been entered, and only the entry row and the parking row have been accessed
    /// since.
    is_after_entry: bool,
    /// See [`StreamChecker::for_pim_library`].
    is_pim_library: bool,
    log: ViolationLog,
}

impl StreamChecker {
    /// Creates a checker for `channel` at power-on.
    pub fn new(target: &Target, channel: Channel) -> StreamChecker {
        StreamChecker::with_origin(target, channel, false)
    }

    /// Creates a checker for a kernel recorded by PIMLibrary. Such a recording omits the operand
    /// upload. Its kernels allow any accumulation order, and satisfy result delays only in issue
    /// order.
    pub fn for_pim_library(target: &Target, channel: Channel) -> StreamChecker {
        StreamChecker::with_origin(target, channel, true)
    }

    fn with_origin(target: &Target, channel: Channel, is_pim_library: bool) -> StreamChecker {
        let mut checker = StreamChecker {
            tracker: ChannelTracker::new(target),
            group: FenceGroup::new(),
            parking: (target.controller == ControllerKind::Plain)
                .then(|| ParkingChecker::new(target)),
            has_transition_in_group: false,
            is_after_entry: false,
            is_pim_library,
            log: ViolationLog::new(channel),
        };
        checker.tracker.written.is_preloaded = is_pim_library;
        checker.apply_fence();
        checker
    }

    /// Checks the next `transaction`, whose address must be within the target.
    pub fn check_transaction(&mut self, line: u64, transaction: &Transaction) {
        self.log.line = line;
        let (address, data) = match transaction {
            Transaction::Read(address) => (*address, None),
            Transaction::Write(address, data) => (*address, Some(data)),
            Transaction::Fence => return self.apply_fence(),
        };
        self.tracker.update_log_context(&mut self.log);
        if self.repeats_mode_change(address) {
            return;
        }
        self.is_after_entry &= address.row == self.tracker.target.rows.park;
        self.check_redundant_transition(address);
        if let Some(parking) = &mut self.parking {
            parking.check_access(address, self.tracker.mode, &mut self.log);
        }
        let mut footprint = self.tracker.check_access(address, data, &mut self.log);
        self.apply_mode_transition(address, &mut footprint);
        if self.is_pim_library {
            footprint.writes = footprint.writes.difference(footprint.accumulator);
        }
        self.group.check_access(address, &footprint, &self.tracker.target, &mut self.log);
    }

    /// Checks that the current state is a valid end of stream. Checking may continue afterwards.
    pub fn finish(&mut self) {
        self.tracker.check_final_state(&mut self.log);
        if let Some(parking) =
            self.parking.as_mut().filter(|_| self.tracker.mode == Mode::SingleBank)
        {
            parking.check_after_exit(&mut self.log);
        }
    }

    log_methods!();

    #[inline]
    fn apply_fence(&mut self) {
        self.group.apply_fence();
        self.parking.iter_mut().for_each(ParkingChecker::apply_fence);
        self.has_transition_in_group = false;
        if !self.is_pim_library {
            self.tracker.pipeline.iter_mut().for_each(Pipeline::apply_fence);
        }
    }

    /// Returns whether the access repeats one of the just-completed mode transition, and so has no
    /// effect.
    #[inline]
    fn repeats_mode_change(&self, Address { bank, row, .. }: Address) -> bool {
        let ChannelTracker { target, mode, entry, exit, .. } = &self.tracker;
        if *mode == Mode::SingleBank {
            return self.has_transition_in_group
                && row == target.rows.leave
                && exit.requires_bank(bank);
        }
        self.is_after_entry
            && row == target.rows.enter
            && entry.requires_bank(bank)
            && (self.has_transition_in_group || target.geometry.get_unit_index(bank) == 0)
    }

    #[inline]
    fn check_redundant_transition(&mut self, address: Address) {
        let ChannelTracker { target, mode, .. } = &self.tracker;
        let (invalid_row, change) = match mode {
            Mode::SingleBank => (target.rows.leave, "exit from"),
            Mode::AllBank | Mode::Pim => (target.rows.enter, "entry to"),
        };
        if address.row == invalid_row {
            self.log.report_violation(Rule::StrayModeChange, || {
                format!("row {invalid_row} is for the {change} AB mode, but the mode is {mode}")
            });
        }
    }

    /// Applies an entry or exit access. The accesses of one transition commute only with each
    /// other.
    #[inline]
    fn apply_mode_transition(&mut self, address: Address, footprint: &mut Footprint) {
        let Address { bank, row, .. } = address;
        let tracker = &mut self.tracker;
        let is_single_bank = tracker.mode == Mode::SingleBank;
        let (resource, is_complete) = if is_single_bank && row == tracker.target.rows.enter {
            if !tracker.entry.requires_bank(bank) {
                return;
            }
            (ResourceMask::ENTRY, tracker.record_entry_activate(bank, &mut self.log))
        } else if !is_single_bank && row == tracker.target.rows.leave {
            footprint.reads |= ResourceMask::MODE_WORD;
            if !tracker.exit.requires_bank(bank) {
                return;
            }
            (ResourceMask::EXIT, tracker.record_exit_precharge(bank, &mut self.log))
        } else {
            return;
        };
        footprint.reads = footprint.reads.difference(resource);
        if is_complete {
            footprint.writes |= resource;
            (self.has_transition_in_group, self.is_after_entry) = (true, is_single_bank);
        }
    }
}
