//! The bus occupancy of a channel, used to find the earliest legal cycle of the next command.
//!
//! Commands to one bank are recorded in cycle order. An RD, WR or all-bank REF follows all recorded
//! commands; any other command may use an earlier free slot.

use super::constraints::{CommandClass, Constraints};
use crate::address::Bank;
use crate::target::{Geometry, Scope};

/// The maximum number of cycles by which an ACT or PRE may precede the latest command. It bounds
/// memory use, and spans several tRC, beyond which an earlier ACT saves no time.
const LOOKAHEAD: u64 = 192;

/// The command on one bus in one cycle. It is tagged with that cycle, because the ring reuses
/// slots.
#[derive(Clone, Copy, Debug)]
struct RingSlot(u64);

impl RingSlot {
    const EMPTY: RingSlot = RingSlot(u64::MAX);

    #[inline]
    fn new(cycle: u64, class: CommandClass, bank: Bank) -> RingSlot {
        RingSlot(cycle << 8 | (class as u64) << 5 | u64::from(bank.0))
    }

    #[inline]
    fn get_command(self, cycle: u64) -> Option<(CommandClass, Bank)> {
        (self.0 >> 8 == cycle)
            .then(|| (CommandClass::ALL[self.0 as usize >> 5 & 7], Bank(self.0 as u8 & 31)))
    }
}

#[derive(Clone, Debug)]
pub(super) struct Timeline {
    geometry: Geometry,
    constraints: Constraints,
    /// For each class, the maximum delay in either direction between it and a command to another
    /// bank.
    max_delays: [u64; CommandClass::COUNT],
    /// A slot for each bus in each recent cycle.
    ring: Vec<RingSlot>,
    /// By bank and class, the cycle of the last such command plus 1, or 0 if there is none.
    after_last: [[u64; CommandClass::COUNT]; Geometry::MAX_BANKS],
    /// The earliest RD and WR cycles that each bank, each group and the channel allow.
    bank_ready: [[u64; 2]; Geometry::MAX_BANKS],
    group_ready: [[u64; 2]; Geometry::MAX_BANKS],
    channel_ready: [u64; 2],
    /// The cycles of the ACTs that may still be within tFAW, in ascending order.
    activates: Vec<u64>,
    /// The first cycle after all commands, and at least `min_issue_cycle`.
    frontier_cycle: u64,
    min_issue_cycle: u64,
}

impl Timeline {
    pub fn new(geometry: Geometry, constraints: Constraints) -> Timeline {
        let max_delays = CommandClass::ALL.map(|class| {
            let get_min_delay = |from, to| constraints.get_min_delay(from, to, Scope::SameGroup);
            let others = CommandClass::ALL
                .into_iter()
                .filter(|&other| class != CommandClass::Ref && other != CommandClass::Ref);
            others
                .map(|other| get_min_delay(class, other).max(get_min_delay(other, class)))
                .fold(1, u64::max)
        });
        let span = LOOKAHEAD + max_delays.into_iter().fold(0, u64::max) + 1;
        let slot_count = span.next_power_of_two() << u32::from(constraints.has_column_bus);
        Timeline {
            geometry,
            constraints,
            max_delays,
            ring: vec![RingSlot::EMPTY; slot_count as usize],
            after_last: [[0; CommandClass::COUNT]; Geometry::MAX_BANKS],
            bank_ready: [[0; 2]; Geometry::MAX_BANKS],
            group_ready: [[0; 2]; Geometry::MAX_BANKS],
            channel_ready: [0; 2],
            activates: Vec::new(),
            frontier_cycle: 0,
            min_issue_cycle: 0,
        }
    }

    /// Returns the first cycle after all commands.
    #[inline]
    pub fn get_frontier_cycle(&self) -> u64 {
        self.frontier_cycle
    }

    /// Returns a lower bound on the cycle of every future command.
    pub fn get_min_issue_cycle(&self) -> u64 {
        self.min_issue_cycle.max(self.frontier_cycle.saturating_sub(LOOKAHEAD))
    }

    /// Prevents any future command from being issued before `cycle`.
    pub fn set_min_issue_cycle(&mut self, cycle: u64) {
        self.min_issue_cycle = self.min_issue_cycle.max(cycle);
        self.frontier_cycle = self.frontier_cycle.max(cycle);
        self.set_min_access_cycle(cycle);
    }

    /// Prevents any future RD or WR from being issued before `cycle`.
    pub fn set_min_access_cycle(&mut self, cycle: u64) {
        self.channel_ready = self.channel_ready.map(|ready| ready.max(cycle));
    }

    /// Returns the first cycle in which no timing constraint is pending.
    pub fn get_idle_cycle(&self) -> u64 {
        let t_faw = self.constraints.four_activate_window;
        let t_faw_end = self.activates.last().map_or(0, |cycle| cycle + t_faw);
        CommandClass::ALL
            .map(|class| self.apply_all_bank_delays(class))
            .into_iter()
            .fold(t_faw_end, u64::max)
    }

    /// Returns the earliest cycle of an all-bank REF, at least `min_cycle`.
    pub fn get_earliest_refresh(&self, min_cycle: u64) -> u64 {
        self.constraints.align_to_slot(
            CommandClass::Ref,
            self.apply_all_bank_delays(CommandClass::Ref).max(min_cycle),
        )
    }

    /// Returns the earliest cycle of an RD or WR. `channel_ready` keeps it after all recorded
    /// commands.
    #[inline(always)]
    pub fn get_earliest_access(&self, class: CommandClass, bank: Bank) -> u64 {
        let (bank, group) = self.get_indices(bank);
        let direction = usize::from(class == CommandClass::Wr);
        let shared = self.group_ready[group][direction].max(self.channel_ready[direction]);
        self.constraints.align_to_slot(class, self.bank_ready[bank][direction].max(shared))
    }

    /// Returns the earliest cycle of an RD or WR whose row is activated in `activate_cycle` (tRCD).
    pub fn get_earliest_access_after_activate(
        &self,
        activate_cycle: u64,
        class: CommandClass,
        bank: Bank,
    ) -> u64 {
        let after_activate = activate_cycle
            + self.constraints.get_min_delay(CommandClass::Act, class, Scope::SameBank);
        self.get_earliest_access(class, bank)
            .max(self.constraints.align_to_slot(class, after_activate))
    }

    /// Returns the earliest cycle of an ACT, PRE or per-bank refresh, at least `min_cycle`.
    pub fn find_earliest_row_command(
        &self,
        class: CommandClass,
        bank: Bank,
        min_cycle: u64,
    ) -> u64 {
        let mut cycle =
            self.apply_same_bank_delays(class, bank).max(self.get_min_issue_cycle()).max(min_cycle);
        loop {
            cycle = self.constraints.align_to_slot(class, cycle);
            match self
                .find_conflict(class, bank, cycle)
                .or_else(|| self.find_window_end(class, cycle))
            {
                Some(later) => cycle = later,
                None => return cycle,
            }
        }
    }

    /// Records a command to `bank` in `cycle`.
    #[inline(always)]
    pub fn record_command(&mut self, class: CommandClass, bank: Bank, cycle: u64) {
        let has_column_bus = self.constraints.has_column_bus;
        let bus = u64::from(has_column_bus && matches!(class, CommandClass::Rd | CommandClass::Wr));
        let index = (cycle << u32::from(has_column_bus) | bus) as usize & (self.ring.len() - 1);
        self.ring[index] = RingSlot::new(cycle, class, bank);
        let (bank, group) = self.get_indices(bank);
        self.after_last[bank][class as usize] = cycle + 1;
        self.frontier_cycle = self.frontier_cycle.max(cycle + 1);
        for (direction, next) in [CommandClass::Rd, CommandClass::Wr].into_iter().enumerate() {
            let ready = [
                &mut self.bank_ready[bank][direction],
                &mut self.group_ready[group][direction],
                &mut self.channel_ready[direction],
            ];
            // A narrower scope never has a shorter delay, so the wider scopes may include this
            // bank.
            for (ready, scope) in ready.into_iter().zip(Scope::ALL) {
                *ready = (*ready).max(cycle + self.constraints.get_min_delay(class, next, scope));
            }
        }
        if class == CommandClass::Act && self.constraints.four_activate_window > 0 {
            let oldest =
                self.get_min_issue_cycle().saturating_sub(self.constraints.four_activate_window);
            self.activates.retain(|&activate| activate >= oldest);
            self.activates.insert(self.activates.partition_point(|&other| other < cycle), cycle);
        }
    }

    /// Records an all-bank REF in `cycle`.
    pub fn record_refresh(&mut self, cycle: u64) {
        for bank in 0..self.geometry.bank_count() {
            self.record_command(CommandClass::Ref, Bank(bank as u8), cycle);
        }
        self.set_min_issue_cycle(cycle + 1);
    }

    /// Returns the bank and group indices. The modulo operations only eliminate bounds checks.
    #[inline(always)]
    fn get_indices(&self, bank: Bank) -> (usize, usize) {
        (
            bank.index() % Geometry::MAX_BANKS,
            self.geometry.get_group_index(bank) % Geometry::MAX_BANKS,
        )
    }

    fn apply_same_bank_delays(&self, class: CommandClass, bank: Bank) -> u64 {
        let earlier = self.after_last[bank.index()].into_iter().zip(CommandClass::ALL);
        earlier.filter(|&(after, _)| after != 0).fold(0, |first, (after, from)| {
            first.max(after - 1 + self.constraints.get_min_delay(from, class, Scope::SameBank))
        })
    }

    fn apply_all_bank_delays(&self, class: CommandClass) -> u64 {
        let banks = (0..self.geometry.bank_count()).map(|bank| Bank(bank as u8));
        banks
            .map(|bank| self.apply_same_bank_delays(class, bank))
            .fold(self.frontier_cycle, u64::max)
    }

    /// If a command to another bank conflicts with `cycle`, returns the next cycle that it allows.
    fn find_conflict(&self, class: CommandClass, bank: Bank, cycle: u64) -> Option<u64> {
        let (max_delay, shift) =
            (self.max_delays[class as usize], u32::from(self.constraints.has_column_bus));
        let (start, end) =
            ((cycle + 1).saturating_sub(max_delay), (cycle + max_delay).min(self.frontier_cycle));
        (start << shift..end << shift).rev().find_map(|index| {
            let other_cycle = index >> shift;
            let (other, other_bank) =
                self.ring[index as usize & (self.ring.len() - 1)].get_command(other_cycle)?;
            let same_group =
                self.geometry.get_group_index(bank) == self.geometry.get_group_index(other_bank);
            let scope = if same_group { Scope::SameGroup } else { Scope::OtherGroup };
            let earliest_cycle = other_cycle + self.constraints.get_min_delay(other, class, scope);
            // Within one cycle, the command that is scheduled later is ordered second.
            let precedes =
                cycle + self.constraints.get_min_delay(class, other, scope).max(1) <= other_cycle;
            (cycle < earliest_cycle && !precedes).then_some(earliest_cycle)
        })
    }

    /// If an ACT in `cycle` would be the fifth within tFAW, returns the cycle in which that window
    /// ends.
    fn find_window_end(&self, class: CommandClass, cycle: u64) -> Option<u64> {
        let t_faw = self.constraints.four_activate_window;
        let mut quadruples = self.activates.array_windows().filter(|_| class == CommandClass::Act);
        quadruples.find_map(|&[first, _, _, last]| {
            (last.max(cycle) - first.min(cycle) < t_faw).then_some(first + t_faw)
        })
    }
}
