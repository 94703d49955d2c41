//! The due cycles of a channel's refreshes.

use crate::address::{Bank, Channel};
use crate::target::Target;

/// Per-bank refreshes are evenly spaced over each tREFI, in bank order. An all-bank refresh
/// replaces the per-bank refreshes of one tREFI.
#[derive(Clone, Debug)]
pub(super) struct RefreshSchedule {
    /// The cycle in which the next refresh is due.
    pub due_cycle: u64,
    pub interval: u64,
    /// The bank of the next per-bank refresh, if the target uses per-bank refresh.
    pub next_bank: Option<Bank>,
    bank_count: u64,
}

impl RefreshSchedule {
    pub fn new(target: &Target, channel: Channel) -> RefreshSchedule {
        RefreshSchedule {
            due_cycle: target.get_first_refresh(channel),
            interval: target.timing.refresh_interval.into(),
            next_bank: target.timing.per_bank_refresh.map(|_| Bank(0)),
            bank_count: target.geometry.bank_count() as u64,
        }
    }

    /// Returns tREFIpb, rounded down.
    pub fn get_bank_interval(&self) -> u64 {
        self.interval / self.bank_count
    }

    /// Advances the schedule after a refresh of `bank`, or of all banks if it is `None`.
    pub fn record_refresh(&mut self, bank: Option<Bank>) {
        let Some(Bank(bank)) = bank else {
            self.due_cycle += self.interval;
            return;
        };
        let (index, next) = (u64::from(bank), u64::from(bank) + 1);
        let get_offset = |index: u64| index * self.interval / self.bank_count;
        self.due_cycle += get_offset(next) - get_offset(index);
        self.next_bank = Some(Bank((next % self.bank_count) as u8));
    }
}
