//! The in-order, PIM-aware scheduler.
//!
//! RDs and WRs are issued in stream order, so a fence costs only `timing.fence`. Each PRE and ACT
//! is scheduled in the earliest free legal cycle. That cycle may precede already scheduled RDs and
//! WRs to other banks, but never a mode change or an all-bank refresh.

use super::breakdown::AccessCycles;
use super::constraints::{CommandClass, Constraints};
use super::issuer::Issuer;
use super::sink::CommandSink;
use super::timeline::Timeline;
use crate::address::{Address, Bank, Row};
use crate::command::{Burst, Command};
use crate::target::Target;

#[derive(Clone, Debug)]
pub(super) struct AheadScheduler {
    pub timeline: Timeline,
    /// Banks outside unit 0 that the AB-mode entry left open. They must be closed, or the next
    /// entry would not issue their ACT.
    stale_entry_banks: Vec<Bank>,
    /// The cycle after the latest per-bank refresh. Per-bank refreshes are issued in order.
    after_bank_refresh: u64,
}

impl AheadScheduler {
    pub fn new(target: &Target, constraints: Constraints) -> AheadScheduler {
        let timeline = Timeline::new(target.geometry, constraints);
        AheadScheduler { timeline, stale_entry_banks: Vec::new(), after_bank_refresh: 0 }
    }

    /// Issues an RD, or a WR of `data`, preceded by any PRE and ACT that it requires.
    #[inline(always)]
    pub fn push_access(
        &mut self,
        issuer: &mut Issuer,
        index: u64,
        address: Address,
        data: Option<&Burst>,
        sink: &mut impl CommandSink,
    ) {
        let class = if data.is_some() { CommandClass::Wr } else { CommandClass::Rd };
        let after_turnaround = self.timeline.get_earliest_access(class, address.bank);
        let before_turnaround =
            match if issuer.is_last_access_write() { CommandClass::Wr } else { CommandClass::Rd } {
                last if last == class => after_turnaround,
                last => self.timeline.get_earliest_access(last, address.bank).min(after_turnaround),
            };
        let mut after_fence = after_turnaround;
        if issuer.fence_cycles > 0 {
            self.timeline.set_min_access_cycle(after_turnaround + issuer.fence_cycles);
            after_fence = self.timeline.get_earliest_access(class, address.bank);
        }
        let mut issued = after_fence;
        if issuer.state.get_open_row(address.bank) != Some(address.row)
            || issued >= issuer.refresh.due_cycle
            || !self.stale_entry_banks.is_empty()
        {
            issued = self.prepare_row(issuer, class, address, sink);
        }
        self.timeline.record_command(class, address.bank, issued);

        let previous_mode = issuer.state.mode();
        issuer.issue_access(
            index,
            address,
            data,
            AccessCycles { before_turnaround, after_turnaround, after_fence, issued },
            sink,
        );
        if issuer.state.mode() != previous_mode {
            self.timeline.set_min_issue_cycle(issued + 1);
        } else if address.row == issuer.state.target().rows.leave {
            self.complete_exit(issuer, sink);
        }
    }

    pub fn wait_until(&mut self, issuer: &mut Issuer, cycle: u64, sink: &mut impl CommandSink) {
        while issuer.refresh.due_cycle < cycle {
            self.issue_refresh(issuer, false, sink);
        }
        self.timeline.set_min_issue_cycle(cycle);
    }

    /// Closes all banks, and returns the first cycle in which no timing constraint is pending.
    pub fn close_all(&mut self, issuer: &mut Issuer, sink: &mut impl CommandSink) -> u64 {
        self.close_matching_banks(issuer, |_| true, sink);
        self.timeline.get_idle_cycle()
    }

    /// Opens the row of `address`, after any refresh that is due earlier, and returns the cycle of
    /// its RD or WR. Target validation guarantees that this fits between two refreshes.
    #[inline(never)]
    fn prepare_row(
        &mut self,
        issuer: &mut Issuer,
        class: CommandClass,
        address: Address,
        sink: &mut impl CommandSink,
    ) -> u64 {
        let Address { bank, row, .. } = address;
        self.close_stale_entry_banks(issuer, bank, sink);
        while issuer.state.get_open_row(bank) == Some(row) {
            let cycle = self.timeline.get_earliest_access(class, bank);
            if cycle < issuer.refresh.due_cycle {
                return cycle;
            }
            self.issue_refresh(issuer, false, sink);
        }

        self.close_bank(issuer, bank, sink);
        let is_entering = issuer.state.would_enter(bank, row);
        if is_entering {
            self.close_matching_banks(issuer, |open| open != row, sink);
        }
        let activate_cycle = loop {
            let min_cycle = if is_entering {
                self.timeline.get_frontier_cycle().max(issuer.bank_refresh_end)
            } else {
                0
            };
            let activate_cycle =
                self.timeline.find_earliest_row_command(CommandClass::Act, bank, min_cycle);
            // tREFIpb is too short to fit both the ACT and the access between two per-bank
            // refreshes.
            let last_cycle = match issuer.select_refresh_bank(is_entering) {
                Some(_) => activate_cycle,
                None => {
                    self.timeline.get_earliest_access_after_activate(activate_cycle, class, bank)
                }
            };
            if last_cycle < issuer.refresh.due_cycle {
                break activate_cycle;
            }
            self.issue_refresh(issuer, is_entering, sink);
        };
        self.timeline.record_command(CommandClass::Act, bank, activate_cycle);
        if issuer.issue_row_command(Command::Activate(bank, row), activate_cycle, sink) {
            self.timeline.set_min_issue_cycle(activate_cycle + 1);
            let geometry = issuer.state.target().geometry;
            let open = list_open_rows(issuer).map(|(bank, _)| bank);
            self.stale_entry_banks =
                open.filter(|&bank| geometry.get_unit_index(bank) != 0).collect();
        }
        self.timeline.get_earliest_access(class, bank)
    }

    /// Closes each stale entry bank whose PRE fits before the latest command, and so adds no delay.
    fn close_stale_entry_banks(
        &mut self,
        issuer: &mut Issuer,
        excluded_bank: Bank,
        sink: &mut impl CommandSink,
    ) {
        while let Some(&bank) = self.stale_entry_banks.iter().find(|&&bank| {
            bank != excluded_bank
                && self.timeline.find_earliest_row_command(CommandClass::Pre, bank, 0)
                    < self.timeline.get_frontier_cycle()
        }) {
            self.close_bank(issuer, bank, sink);
        }
    }

    /// Precharges the exit rows once that completes the exit to SB mode, because the host does not
    /// park.
    #[inline(never)]
    fn complete_exit(&mut self, issuer: &mut Issuer, sink: &mut impl CommandSink) {
        let target = issuer.state.target();
        if issuer.state.would_exit(&target.modes.leave_banks) {
            let exit_row = target.rows.leave;
            self.close_matching_banks(issuer, |open| open != exit_row, sink);
            self.close_matching_banks(issuer, |_| true, sink);
        }
    }

    fn issue_refresh(
        &mut self,
        issuer: &mut Issuer,
        is_entering: bool,
        sink: &mut impl CommandSink,
    ) {
        let bank = issuer.select_refresh_bank(is_entering);
        let cycle = match bank {
            Some(bank) => {
                self.close_bank(issuer, bank, sink);
                let min_cycle = issuer.refresh.due_cycle.max(self.after_bank_refresh);
                let cycle = self.timeline.find_earliest_row_command(
                    CommandClass::RefPerBank,
                    bank,
                    min_cycle,
                );
                self.timeline.record_command(CommandClass::RefPerBank, bank, cycle);
                self.after_bank_refresh = cycle + 1;
                cycle
            }
            None => {
                self.close_matching_banks(issuer, |_| true, sink);
                let cycle = self.timeline.get_earliest_refresh(issuer.refresh.due_cycle);
                self.timeline.record_refresh(cycle);
                cycle
            }
        };
        issuer.issue_refresh(bank, cycle, sink);
    }

    /// Closes the banks whose open row satisfies `filter`, in order of their earliest PRE cycle.
    fn close_matching_banks(
        &mut self,
        issuer: &mut Issuer,
        filter: impl Fn(Row) -> bool,
        sink: &mut impl CommandSink,
    ) {
        let mut banks: Vec<(u64, Bank)> = list_open_rows(issuer)
            .filter(|&(_, row)| filter(row))
            .map(|(bank, _)| {
                (self.timeline.find_earliest_row_command(CommandClass::Pre, bank, 0), bank)
            })
            .collect();
        banks.sort_unstable();
        for (_, bank) in banks {
            self.close_bank(issuer, bank, sink);
        }
    }

    fn close_bank(&mut self, issuer: &mut Issuer, bank: Bank, sink: &mut impl CommandSink) {
        if issuer.state.get_open_row(bank).is_none() {
            return;
        }
        let is_exiting = issuer.state.would_exit(&[bank]);
        let min_cycle = if is_exiting { self.timeline.get_frontier_cycle() } else { 0 };
        let cycle = self.timeline.find_earliest_row_command(CommandClass::Pre, bank, min_cycle);
        self.timeline.record_command(CommandClass::Pre, bank, cycle);
        if issuer.issue_row_command(Command::Precharge(bank), cycle, sink) {
            self.timeline.set_min_issue_cycle(cycle + 1);
        }
        self.stale_entry_banks.retain(|&stale_bank| stale_bank != bank);
    }
}

fn list_open_rows(issuer: &Issuer) -> impl Iterator<Item = (Bank, Row)> {
    let banks = (0..issuer.state.target().geometry.bank_count() as u8).map(Bank);
    banks.filter_map(|bank| Some((bank, issuer.state.get_open_row(bank)?)))
}
