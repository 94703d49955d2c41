//! The earliest legal cycle of each command class, for a scheduler that issues in cycle order.

use super::constraints::{CommandClass, Constraints};
use crate::address::Bank;
use crate::target::{Geometry, Scope};

type CyclesByClass = [u64; CommandClass::COUNT];

#[derive(Clone, Debug)]
pub(super) struct ReadyCycles {
    pub constraints: Constraints,
    /// The shift from a bank's index to its group's.
    group_shift: u32,
    /// The earliest cycles allowed by previous commands to each bank, each group and the channel.
    banks: [CyclesByClass; Geometry::MAX_BANKS],
    groups: [CyclesByClass; Geometry::MAX_BANKS],
    channel: CyclesByClass,
    /// For each of the last four ACTs, oldest first, the cycle in which its tFAW ends.
    t_faw_ends: [u64; 4],
}

impl ReadyCycles {
    pub fn new(geometry: &Geometry, constraints: Constraints) -> ReadyCycles {
        ReadyCycles {
            constraints,
            group_shift: geometry.banks_per_group.trailing_zeros(),
            banks: [[0; _]; _],
            groups: [[0; _]; _],
            channel: [0; _],
            t_faw_ends: [0; _],
        }
    }

    /// Returns a bank-independent lower bound on the cycle of `class`, at least `min_cycle`.
    #[inline(always)]
    pub fn get_lower_bound(&self, class: CommandClass, min_cycle: u64) -> u64 {
        self.constraints.align_to_slot(class, self.channel[class as usize].max(min_cycle))
    }

    /// Returns the earliest legal cycle of `class` to `bank`, at least `min_cycle`.
    #[inline(always)]
    pub fn get_first_cycle(&self, class: CommandClass, bank: Bank, min_cycle: u64) -> u64 {
        let (bank, group) = self.get_indices(bank);
        let ready = self.banks[bank][class as usize].max(self.groups[group][class as usize]);
        self.get_lower_bound(class, ready.max(min_cycle))
    }

    /// Returns the first cycle in which no timing constraint is pending.
    pub fn get_idle_cycle(&self) -> u64 {
        self.banks.as_flattened().iter().chain(&self.t_faw_ends).copied().fold(0, u64::max)
    }

    #[inline(always)]
    pub fn get_scope(&self, first: Bank, second: Bank) -> Scope {
        match first.0 ^ second.0 {
            0 => Scope::SameBank,
            difference if difference >> self.group_shift == 0 => Scope::SameGroup,
            _ => Scope::OtherGroup,
        }
    }

    /// Records a command in `cycle`. An all-bank REF has equal delays in every scope, so its `bank`
    /// is arbitrary.
    #[inline(always)]
    pub fn record_command(&mut self, class: CommandClass, bank: Bank, cycle: u64) {
        let (bank, group) = self.get_indices(bank);
        let scopes = [&mut self.banks[bank], &mut self.groups[group], &mut self.channel];
        for (ready, scope) in scopes.into_iter().zip(Scope::ALL) {
            for (ready, next) in ready.iter_mut().zip(CommandClass::ALL) {
                *ready = (*ready).max(cycle + self.constraints.get_min_delay(class, next, scope));
            }
        }
        if class == CommandClass::Act {
            let [_, oldest, second, third] = self.t_faw_ends;
            let newest = cycle + self.constraints.four_activate_window;
            self.t_faw_ends = [oldest, second, third, newest];
            self.channel[class as usize] = self.channel[class as usize].max(oldest);
        }
    }

    /// Adds `cycles` to the group and channel constraints of the next RD or WR.
    pub fn delay_columns(&mut self, cycles: u64) {
        for ready in self.groups.iter_mut().chain([&mut self.channel]) {
            ready[CommandClass::Rd as usize] += cycles;
            ready[CommandClass::Wr as usize] += cycles;
        }
    }

    /// Returns the bank and group indices. The modulo operations only eliminate bounds checks.
    #[inline(always)]
    fn get_indices(&self, bank: Bank) -> (usize, usize) {
        let index = bank.index() % Geometry::MAX_BANKS;
        (index, (index >> self.group_shift) % Geometry::MAX_BANKS)
    }
}
