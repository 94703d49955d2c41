//! The rules for the rate and the order of a channel's refreshes.

use super::Rule;
use super::bitmask::format_bank_list;
use super::log::ViolationLog;
use fimdram_arch::address::{Bank, Channel};
use fimdram_arch::target::Target;

#[derive(Clone, Debug)]
pub(super) struct RefreshChecker {
    /// tREFI.
    interval: u64,
    /// The cycles by which a refresh may be advanced or postponed.
    slack: u64,
    bank_count: u64,
    /// The due cycle of the current round of per-bank refreshes, and the number completed. An
    /// all-bank refresh advances the round by one tREFI.
    round_start: u64,
    round_position: u64,
    /// The bit mask of the banks refreshed since the last complete round of per-bank refreshes.
    refreshed_banks: u32,
    /// The due cycle of the next refresh, which may be in the past.
    due_cycle: u64,
    /// The number of early REFs minus the number of missed refreshes. A single mistimed REF appears
    /// as one of each, and the second is not reported.
    surplus: i64,
}

impl RefreshChecker {
    /// `default_slack` is in tREFI intervals, and applies if the target has no `refresh_slack`.
    pub fn new(target: &Target, channel: Channel, default_slack: u32) -> RefreshChecker {
        let interval = u64::from(target.timing.refresh_interval);
        let due_cycle = target.get_first_refresh(channel);
        RefreshChecker {
            interval,
            slack: u64::from(target.timing.refresh_slack.unwrap_or(default_slack)) * interval,
            bank_count: target.geometry.bank_count() as u64,
            round_start: due_cycle,
            round_position: 0,
            refreshed_banks: 0,
            due_cycle,
            surplus: 0,
        }
    }

    /// Checks that no refresh is overdue in `cycle`.
    #[inline]
    pub fn check_deadline(&mut self, cycle: u64, log: &mut ViolationLog) {
        let RefreshChecker { interval, slack, due_cycle, surplus, .. } = *self;
        let delay = cycle.saturating_sub(due_cycle + slack);
        if delay < interval {
            return;
        }
        self.advance_schedule(delay / interval, 0);
        self.surplus -= (delay / interval) as i64;
        if self.surplus < 0 {
            log.report_violation(Rule::RefreshLate, || {
                let missed_due_cycle = due_cycle + surplus.max(0) as u64 * interval;
                format!(
                    "the refresh due at cycle {missed_due_cycle} was not issued before cycle {} \
                     (tREFI is {interval})",
                    missed_due_cycle + interval + slack
                )
            });
        }
    }

    /// Checks a refresh of `bank`, or of all banks.
    pub fn check_refresh(&mut self, cycle: u64, bank: Option<Bank>, log: &mut ViolationLog) {
        let RefreshChecker { interval, due_cycle, .. } = *self;
        let is_early = cycle + self.slack < due_cycle;
        match bank {
            Some(bank) => {
                self.check_order(bank, log);
                self.advance_schedule(0, 1);
            }
            None => {
                self.refreshed_banks = 0;
                self.surplus += i64::from(is_early);
                self.advance_schedule((!is_early).into(), 0);
            }
        }
        if is_early && (bank.is_some() || self.surplus > 0) {
            log.report_violation(Rule::RefreshEarly, || {
                format!(
                    "REF at cycle {cycle}, but the next refresh is due at cycle {due_cycle} \
                     (tREFI is {interval})"
                )
            });
        }
    }

    /// Records a self-refresh exit in `cycle`, which satisfies all refreshes due up to then.
    pub fn exit_self_refresh(&mut self, cycle: u64) {
        self.refreshed_banks = 0;
        self.advance_schedule(
            (cycle + 1).saturating_sub(self.due_cycle).div_ceil(self.interval),
            0,
        );
    }

    fn check_order(&mut self, bank: Bank, log: &mut ViolationLog) {
        let all_banks = u32::MAX >> (u64::from(u32::BITS) - self.bank_count);
        if self.refreshed_banks >> bank.0 & 1 == 1 {
            let remaining = format_bank_list(all_banks & !self.refreshed_banks);
            log.report_violation(Rule::RefreshOrder, || {
                format!("bank {bank} receives a second REFpb before the first REFpb of {remaining}")
            });
        }
        self.refreshed_banks |= 1 << bank.0;
        if self.refreshed_banks == all_banks {
            self.refreshed_banks = 0;
        }
    }

    fn advance_schedule(&mut self, interval_count: u64, bank_refresh_count: u64) {
        let position = self.round_position + bank_refresh_count;
        self.round_start += (interval_count + position / self.bank_count) * self.interval;
        self.round_position = position % self.bank_count;
        self.due_cycle = self.round_start + self.round_position * self.interval / self.bank_count;
    }
}
