//! The transaction queue of the plain controller.
//!
//! One transaction is admitted in each cycle while there is a free entry. The *window* is the
//! admitted transactions up to the first one that a fence follows. Per-bank counts over the window
//! let the scheduler skip most scans.

use std::collections::VecDeque;

use super::constraints::CommandClass;
use crate::address::{Address, Bank, Row};
use crate::command::Burst;
use crate::target::Geometry;

/// The cycles from when the host sends a transaction until its first command can be issued.
const ADMISSION_LATENCY: u64 = 2;

#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub address: Address,
    /// `CommandClass::Rd` or `CommandClass::Wr`.
    pub class: CommandClass,
    /// The number of fences that follow this transaction.
    pub fence_count: u32,
    pub index: u64,
    /// Zero for an RD.
    pub data: Burst,
}

impl Entry {
    /// Returns a key below 64 for the bank and direction: the bank index, plus 32 for a WR.
    #[inline(always)]
    pub fn get_access_key(&self) -> usize {
        self.address.bank.index() % Geometry::MAX_BANKS
            + usize::from(self.class == CommandClass::Wr) * Geometry::MAX_BANKS
    }
}

/// Counts by [access key](Entry::get_access_key), with a bit mask of the non-zero counts.
#[derive(Clone, Debug)]
pub(super) struct AccessCounts {
    counts: [u16; 2 * Geometry::MAX_BANKS],
    pub mask: u64,
}

impl AccessCounts {
    const ZERO: AccessCounts = AccessCounts { counts: [0; _], mask: 0 };

    /// Returns the bit mask of the banks with a non-zero count in either direction.
    #[inline(always)]
    pub fn get_banks(&self) -> u32 {
        (self.mask | self.mask >> Geometry::MAX_BANKS) as u32
    }

    #[inline(always)]
    fn increment_count(&mut self, key: usize) {
        self.counts[key] += 1;
        self.mask |= 1 << key;
    }

    #[inline(always)]
    fn decrement_count(&mut self, key: usize) {
        self.counts[key] -= 1;
        self.mask &= !(u64::from(self.counts[key] == 0) << key);
    }
}

#[derive(Clone, Debug)]
pub(super) struct Queue {
    /// Oldest first. Entries from `admitted_count` on have not reached the controller.
    pub entries: VecDeque<Entry>,
    pub depth: usize,
    pub admitted_count: usize,
    /// The first cycle in which another transaction can be admitted.
    next_admission: u64,
    pub window_length: usize,
    /// Whether a fence follows the last entry of the window.
    pub window_is_fenced: bool,
    /// Counts of all entries in the window (`requests`) and of its row hits (`hits`).
    pub requests: AccessCounts,
    pub hits: AccessCounts,
    open_rows: [Option<Row>; Geometry::MAX_BANKS],
    pub open_banks: u32,
}

impl Queue {
    pub fn new(depth: usize) -> Queue {
        Queue {
            entries: VecDeque::with_capacity(depth + 1),
            depth,
            admitted_count: 0,
            next_admission: ADMISSION_LATENCY,
            window_length: 0,
            window_is_fenced: false,
            requests: AccessCounts::ZERO,
            hits: AccessCounts::ZERO,
            open_rows: [None; _],
            open_banks: 0,
        }
    }

    /// Delays the next admission to that of a transaction sent in `cycle`.
    pub fn delay_admission(&mut self, cycle: u64) {
        self.next_admission = self.next_admission.max(cycle + ADMISSION_LATENCY);
    }

    #[inline(always)]
    pub fn is_hit(&self, entry: &Entry) -> bool {
        self.open_rows[entry.address.bank.index() % Geometry::MAX_BANKS] == Some(entry.address.row)
    }

    /// Returns whether the window contains only the last transaction before a fence.
    #[inline(always)]
    pub fn is_at_fence(&self) -> bool {
        self.window_is_fenced && self.window_length == 1
    }

    /// Returns the cycle of the next admission, if it can change the scheduler's selection.
    #[inline(always)]
    pub fn get_relevant_admission(&self) -> Option<u64> {
        (self.can_admit() && (!self.window_is_fenced || self.is_at_fence()))
            .then_some(self.next_admission)
    }

    /// Admits the transactions that arrive up to and including `cycle`.
    #[inline(always)]
    pub fn admit_until(&mut self, cycle: u64) {
        while self.next_admission <= cycle && self.can_admit() {
            self.admitted_count += 1;
            self.next_admission += 1;
        }
        while !self.window_is_fenced && self.window_length < self.admitted_count {
            let entry = &self.entries[self.window_length];
            self.requests.increment_count(entry.get_access_key());
            if self.is_hit(entry) {
                self.hits.increment_count(entry.get_access_key());
            }
            self.window_is_fenced = entry.fence_count > 0;
            self.window_length += 1;
        }
    }

    /// Removes the row hit at `position` in the window, which is issued in `cycle`.
    #[inline(always)]
    pub fn remove_entry(&mut self, position: usize, cycle: u64) -> Entry {
        self.admit_until(cycle);
        let entry = match position {
            0 => self.entries.pop_front(),
            _ => self.entries.remove(position),
        };
        let entry = entry.expect("position must be within the window");
        self.requests.decrement_count(entry.get_access_key());
        self.hits.decrement_count(entry.get_access_key());
        self.window_is_fenced &= entry.fence_count == 0;
        self.window_length -= 1;
        self.admitted_count -= 1;
        self.next_admission = self.next_admission.max(cycle + 1);
        entry
    }

    pub fn open_row(&mut self, bank: Bank, row: Row) {
        self.open_rows[bank.index()] = Some(row);
        self.open_banks |= 1 << bank.0;
        for entry in self.entries.range(..self.window_length) {
            if entry.address.bank == bank && entry.address.row == row {
                self.hits.increment_count(entry.get_access_key());
            }
        }
    }

    pub fn close_bank(&mut self, bank: Bank) {
        self.open_rows[bank.index()] = None;
        self.open_banks &= !(1 << bank.0);
        for key in [bank.index(), bank.index() + Geometry::MAX_BANKS] {
            self.hits.counts[key] = 0;
            self.hits.mask &= !(1 << key);
        }
    }

    #[inline(always)]
    fn can_admit(&self) -> bool {
        self.admitted_count < self.entries.len().min(self.depth)
    }
}
