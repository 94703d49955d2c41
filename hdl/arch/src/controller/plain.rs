//! The first-ready, first-come-first-served (FR-FCFS) scheduler.
//!
//! In each cycle it issues the first of these that the timing constraints allow:
//!
//! 1. while a refresh is due, a PRE of the lowest open bank, or the REF once all are closed;
//! 2. the RD or WR of the oldest row hit in the window;
//! 3. the ACT of the oldest transaction in the window whose bank is closed;
//! 4. a PRE of an open bank that has no row hit in the window, round-robin.
//!
//! The last transaction before a fence gets neither its ACT nor its RD or WR until it is the
//! oldest. From then on, ACTs are also issued for the transactions after the fence.
//!
//! These rules were inferred from command traces of Samsung's PIMSimulator. The scheduler does not
//! step through cycles: it computes the earliest cycle of each candidate and takes the minimum.

use super::breakdown::AccessCycles;
use super::constraints::{CommandClass, Constraints};
use super::issuer::Issuer;
use super::queue::{Entry, Queue};
use super::ready::ReadyCycles;
use super::sink::CommandSink;
use crate::address::{Address, Bank, Row};
use crate::command::{Burst, Command};
use crate::mode::Mode;
use crate::target::{Geometry, Scope, Target};

/// A row that is activated across a fence is closed again if it is not accessed within tRAS. After
/// this many ACTs with no RD or WR, ACTs no longer cross fences, so that no timing table can starve
/// the queue.
const MAX_CONSECUTIVE_ACTIVATES: u32 = 128;
/// The controller detects a refresh one cycle after it is due.
const REFRESH_LATENCY: u64 = 1;
const ALL_BANKS: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
enum Action {
    None,
    /// The RD or WR at this position in the queue.
    Access(usize),
    Activate(Bank, Row),
    PrechargeIdle(Bank),
    PrechargeForRefresh(Bank),
    Refresh(Option<Bank>),
}

#[derive(Clone, Copy, Debug)]
struct Candidate {
    cycle: u64,
    action: Action,
}

impl Candidate {
    const NONE: Candidate = Candidate { cycle: u64::MAX, action: Action::None };

    /// Keeps the earlier candidate. Callers offer candidates in priority order, so the first wins a
    /// tie.
    #[inline(always)]
    fn keep_earliest(&mut self, cycle: u64, action: Action) {
        if cycle < self.cycle {
            *self = Candidate { cycle, action };
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct PlainScheduler {
    /// The lower bound on the cycle of every future command.
    pub now: u64,
    queue: Queue,
    ready: ReadyCycles,
    /// The bank at which the round-robin search for a PRE starts.
    precharge_start: u32,
    consecutive_activates: u32,
    /// The cycle and bank of the latest RD or WR.
    last_access: Option<(u64, Bank)>,
    /// The bit mask of the banks of unit 0, the only ones addressable outside SB mode.
    unit_banks: u32,
    /// The delay after its due cycle from which a refresh blocks all other commands to meet its
    /// deadline.
    max_refresh_delay: u64,
    /// The cycle from which the next refresh competes with transactions.
    refresh_start: u64,
    /// The cycles that REFs have waited for tRP since the channel was idle. PIMSimulator does not
    /// wait, and a small shift can change which accesses postpone a refresh. Later refreshes start
    /// this much later, so that they interrupt the stream at the same transactions as in
    /// PIMSimulator.
    refresh_drift: u64,
    last_precharge: Option<u64>,
}

impl PlainScheduler {
    pub fn new(target: &Target, constraints: Constraints, issuer: &Issuer) -> PlainScheduler {
        let refresh_latency = constraints.get_max_refresh_latency(target.geometry.bank_count());
        PlainScheduler {
            now: 0,
            queue: Queue::new(target.timing.queue_depth as usize),
            max_refresh_delay: issuer.refresh.interval.saturating_sub(refresh_latency),
            refresh_start: issuer.refresh.due_cycle + REFRESH_LATENCY,
            refresh_drift: 0,
            last_precharge: None,
            ready: ReadyCycles::new(&target.geometry, constraints),
            precharge_start: 0,
            consecutive_activates: 0,
            last_access: None,
            unit_banks: (1 << target.geometry.banks_per_unit) - 1,
        }
    }

    /// Queues an RD, or a WR of `data`. Commands are issued only while more transactions are
    /// buffered than the queue depth, so that each admitted entry's `fence_count` is final.
    #[inline]
    pub fn push_access(
        &mut self,
        issuer: &mut Issuer,
        index: u64,
        address: Address,
        data: Option<&Burst>,
        sink: &mut impl CommandSink,
    ) {
        let (class, data) =
            data.map_or((CommandClass::Rd, Burst::ZERO), |data| (CommandClass::Wr, *data));
        self.queue.entries.push_back(Entry { address, class, fence_count: 0, index, data });
        while self.queue.entries.len() > self.queue.depth {
            self.issue_next(issuer, u64::MAX, sink);
        }
    }

    #[inline]
    pub fn push_fence(&mut self, issuer: &mut Issuer) {
        match self.queue.entries.back_mut() {
            Some(entry) => entry.fence_count = entry.fence_count.saturating_add(1),
            None => self.charge_fences(issuer, 1),
        }
    }

    pub fn list_queued(&self) -> impl Iterator<Item = (u64, Command)> {
        self.queue.entries.iter().map(|entry| match entry.class {
            CommandClass::Wr => (entry.index, Command::Write(entry.address, entry.data)),
            _ => (entry.index, Command::Read(entry.address)),
        })
    }

    /// Issues every queued transaction, and the PREs that complete an exit from AB mode.
    pub fn drain_queue(&mut self, issuer: &mut Issuer, sink: &mut impl CommandSink) {
        while !self.queue.entries.is_empty()
            || issuer.state.would_exit(&issuer.state.target().modes.leave_banks)
        {
            self.issue_next(issuer, u64::MAX, sink);
        }
    }

    pub fn wait_until(&mut self, issuer: &mut Issuer, cycle: u64, sink: &mut impl CommandSink) {
        self.drain_queue(issuer, sink);
        (self.refresh_start, self.refresh_drift) = (issuer.refresh.due_cycle + REFRESH_LATENCY, 0);
        while self.issue_next(issuer, cycle, sink) {}
        self.now = self.now.max(cycle);
        self.queue.delay_admission(self.now);
    }

    /// Closes all banks, issues any pending refresh, and returns the first cycle in which no timing
    /// constraint is pending.
    pub fn close_all(&mut self, issuer: &mut Issuer, sink: &mut impl CommandSink) -> u64 {
        while !self.queue.entries.is_empty()
            || self.queue.open_banks != 0
            || self.now >= self.refresh_start
        {
            self.issue_next(issuer, u64::MAX, sink);
        }
        self.ready.get_idle_cycle().max(self.now)
    }

    /// Issues the next command if its cycle is before `end_cycle`. Returns whether it was issued.
    #[inline(never)]
    fn issue_next(
        &mut self,
        issuer: &mut Issuer,
        end_cycle: u64,
        sink: &mut impl CommandSink,
    ) -> bool {
        loop {
            self.queue.admit_until(self.now);
            let (best, valid_until) = match self.refresh_start {
                start if self.now < start => (self.select_without_refresh(issuer), start),
                _ => self.select_with_refresh(issuer),
            };
            let next_event =
                valid_until.min(self.queue.get_relevant_admission().unwrap_or(u64::MAX));
            if best.cycle.min(next_event) >= end_cycle {
                return false;
            }
            if best.cycle < next_event {
                self.issue_candidate(issuer, best, sink);
                return true;
            }
            self.now = next_event;
        }
    }

    #[inline(always)]
    fn select_without_refresh(&self, issuer: &Issuer) -> Candidate {
        let mut best = Candidate::NONE;
        self.offer_accesses(&mut best, ALL_BANKS);
        self.offer_activates(&mut best, issuer, self.get_addressable_banks(issuer));
        self.offer_idle_precharges(&mut best);
        if matches!(best.action, Action::None) {
            // The stream addresses a bank outside unit 0 in AB or PIM mode. The device reports that
            // fault.
            self.offer_activates(&mut best, issuer, ALL_BANKS);
        }
        best
    }

    /// Returns the best candidate while a refresh is due, and the cycle at which that selection
    /// expires.
    ///
    /// Transactions are still served, and so can postpone the refresh. They are blocked only when
    /// it would otherwise miss its deadline.
    #[inline(never)]
    fn select_with_refresh(&self, issuer: &Issuer) -> (Candidate, u64) {
        let entry_row = issuer.state.target().rows.enter;
        let mut window = self.queue.entries.range(..self.queue.window_length);
        let is_entering = issuer.refresh.next_bank.is_some()
            && window.any(|entry| entry.address.row == entry_row);
        let bank = issuer.select_refresh_bank(is_entering);
        let banks_to_close = self.queue.open_banks & bank.map_or(ALL_BANKS, |bank| 1 << bank.0);

        let mut best = Candidate::NONE;
        for bank in list_banks(banks_to_close, 0) {
            let cycle = self.ready.get_first_cycle(CommandClass::Pre, bank, self.now);
            best.keep_earliest(cycle, Action::PrechargeForRefresh(bank));
        }
        if banks_to_close == 0 {
            let class = if bank.is_some() { CommandClass::RefPerBank } else { CommandClass::Ref };
            let cycle = self.ready.get_first_cycle(class, bank.unwrap_or_default(), self.now);
            best.keep_earliest(cycle, Action::Refresh(bank));
        }

        let max_delay = self.max_refresh_delay;
        let (max_delay, served_banks) = match bank {
            Some(bank) => (max_delay.min(issuer.refresh.get_bank_interval()), !(1 << bank.0)),
            None => (max_delay, ALL_BANKS),
        };
        let deadline = issuer.refresh.due_cycle + max_delay;
        if self.now >= deadline {
            return (best, u64::MAX);
        }
        self.offer_accesses(&mut best, served_banks);
        if banks_to_close != 0 {
            self.offer_activates(&mut best, issuer, self.get_addressable_banks(issuer));
        }
        self.offer_idle_precharges(&mut best);
        (best, deadline)
    }

    #[inline(always)]
    fn get_addressable_banks(&self, issuer: &Issuer) -> u32 {
        if issuer.state.mode() == Mode::SingleBank { ALL_BANKS } else { self.unit_banks }
    }

    /// Offers the row hits in `banks` to `best`: only the oldest for each bank and direction.
    #[inline(always)]
    fn offer_accesses(&self, best: &mut Candidate, banks: u32) {
        let queue = &self.queue;
        let mut remaining_keys =
            queue.hits.mask & (u64::from(banks) << Geometry::MAX_BANKS | u64::from(banks));
        let lower_bound = (self.ready.get_lower_bound(CommandClass::Rd, self.now))
            .min(self.ready.get_lower_bound(CommandClass::Wr, self.now));
        let mut older_keys = 0_u64;
        for position in 0..queue.window_length {
            let entry = &queue.entries[position];
            if remaining_keys == 0 || position > 0 && entry.fence_count > 0 {
                break;
            }
            let key_bit = 1_u64 << entry.get_access_key();
            older_keys |= key_bit;
            if remaining_keys & key_bit == 0 || !queue.is_hit(entry) {
                continue;
            }
            // An RD and a WR to the same address are not reordered.
            if older_keys & key_bit.rotate_left(Geometry::MAX_BANKS as u32) != 0
                && queue.entries.range(..position).any(|older| older.address == entry.address)
            {
                continue;
            }
            remaining_keys &= !key_bit;
            let cycle = self.ready.get_first_cycle(entry.class, entry.address.bank, self.now);
            best.keep_earliest(cycle, Action::Access(position));
            if best.cycle <= lower_bound {
                break;
            }
        }
    }

    /// Offers the ACT of the oldest transaction of each closed bank in `banks`.
    #[inline(always)]
    fn offer_activates(&self, best: &mut Candidate, issuer: &Issuer, banks: u32) {
        let queue = &self.queue;
        let (length, requested_banks) =
            match queue.is_at_fence() && self.consecutive_activates < MAX_CONSECUTIVE_ACTIVATES {
                true => (queue.admitted_count, ALL_BANKS),
                false => (queue.window_length, queue.requests.get_banks()),
            };
        let mut remaining_banks = requested_banks & banks & !queue.open_banks;
        if remaining_banks == 0 {
            return;
        }
        let lower_bound = self.ready.get_lower_bound(CommandClass::Act, self.now);
        for (position, entry) in queue.entries.range(..length).enumerate() {
            if remaining_banks == 0
                || best.cycle <= lower_bound
                || position > 0 && entry.fence_count > 0
            {
                break;
            }
            let Address { bank, row, .. } = entry.address;
            if remaining_banks >> bank.0 & 1 == 1 {
                remaining_banks &= !(1 << bank.0);
                let mut min_cycle = self.now;
                if issuer.bank_refresh_end > min_cycle && issuer.state.would_enter(bank, row) {
                    min_cycle = issuer.bank_refresh_end;
                }
                let cycle = self.ready.get_first_cycle(CommandClass::Act, bank, min_cycle);
                best.keep_earliest(cycle, Action::Activate(bank, row));
            }
        }
    }

    #[inline(always)]
    fn offer_idle_precharges(&self, best: &mut Candidate) {
        let idle_banks = self.queue.open_banks & !self.queue.hits.get_banks();
        for bank in list_banks(idle_banks, self.precharge_start) {
            let cycle = self.ready.get_first_cycle(CommandClass::Pre, bank, self.now);
            best.keep_earliest(cycle, Action::PrechargeIdle(bank));
        }
    }

    #[inline(always)]
    fn issue_candidate(
        &mut self,
        issuer: &mut Issuer,
        best: Candidate,
        sink: &mut impl CommandSink,
    ) {
        let Candidate { cycle, action } = best;
        self.now = cycle + u64::from(!self.ready.constraints.has_column_bus);
        match action {
            Action::None => unreachable!("Action::None has cycle u64::MAX and is never issued"),
            Action::Access(position) => self.issue_access(issuer, position, cycle, sink),
            Action::Activate(bank, row) => {
                self.consecutive_activates = self.consecutive_activates.saturating_add(1);
                self.queue.open_row(bank, row);
                self.ready.record_command(CommandClass::Act, bank, cycle);
                issuer.issue_row_command(Command::Activate(bank, row), cycle, sink);
            }
            Action::PrechargeIdle(bank) | Action::PrechargeForRefresh(bank) => {
                if matches!(action, Action::PrechargeIdle(_)) {
                    self.precharge_start = bank.0.into();
                }
                self.queue.close_bank(bank);
                self.last_precharge = Some(cycle);
                self.ready.record_command(CommandClass::Pre, bank, cycle);
                issuer.issue_row_command(Command::Precharge(bank), cycle, sink);
            }
            Action::Refresh(bank) => self.issue_refresh(issuer, bank, cycle, sink),
        }
    }

    #[inline(never)]
    fn issue_refresh(
        &mut self,
        issuer: &mut Issuer,
        bank: Option<Bank>,
        cycle: u64,
        sink: &mut impl CommandSink,
    ) {
        let class = if bank.is_some() { CommandClass::RefPerBank } else { CommandClass::Ref };
        let was_forced = cycle >= issuer.refresh.due_cycle + self.max_refresh_delay;
        self.ready.record_command(class, bank.unwrap_or_default(), cycle);
        issuer.issue_refresh(bank, cycle, sink);

        if let (None, Some(precharge)) = (issuer.refresh.next_bank, self.last_precharge) {
            let closed = precharge
                + self.ready.constraints.get_min_delay(CommandClass::Pre, class, Scope::SameBank);
            self.refresh_drift += closed.saturating_sub(self.refresh_start.max(precharge + 1));
            // Bound the drift, so that it cannot consume the slack before the deadline.
            self.refresh_drift %= issuer.refresh.interval.div_ceil(4);
        }
        self.refresh_start = issuer.refresh.due_cycle + REFRESH_LATENCY + self.refresh_drift;
        if was_forced && bank.is_none() {
            // The next refresh is already due. Transactions resume first, and may postpone it too.
            let resumed = self.ready.get_lower_bound(CommandClass::Act, cycle) + 1;
            let deadline = issuer.refresh.due_cycle + self.max_refresh_delay;
            self.refresh_start = self.refresh_start.max(resumed.min(deadline));
        }
    }

    #[inline(always)]
    fn issue_access(
        &mut self,
        issuer: &mut Issuer,
        position: usize,
        issued: u64,
        sink: &mut impl CommandSink,
    ) {
        let Entry { address, class, fence_count, index, data } =
            self.queue.remove_entry(position, issued);
        let last_class =
            if issuer.is_last_access_write() { CommandClass::Wr } else { CommandClass::Rd };
        let get_unblocked_cycle = |class| {
            self.last_access.map_or(0, |(cycle, bank)| {
                let scope = self.ready.get_scope(bank, address.bank);
                let min_delay = self.ready.constraints.get_min_delay(last_class, class, scope);
                self.ready.constraints.align_to_slot(class, cycle + min_delay)
            })
        };
        let after_turnaround = get_unblocked_cycle(class);
        let before_turnaround = if last_class == class {
            after_turnaround
        } else {
            get_unblocked_cycle(last_class).min(after_turnaround)
        };
        let after_fence = (after_turnaround + issuer.fence_cycles).min(issued);
        let cycles = AccessCycles { before_turnaround, after_turnaround, after_fence, issued };
        issuer.issue_access(
            index,
            address,
            (class == CommandClass::Wr).then_some(&data),
            cycles,
            sink,
        );
        self.ready.record_command(class, address.bank, issued);
        (self.last_access, self.consecutive_activates) = (Some((issued, address.bank)), 0);
        if fence_count > 0 {
            self.charge_fences(issuer, fence_count);
        }
    }

    fn charge_fences(&mut self, issuer: &mut Issuer, count: u32) {
        let previous_cycles = issuer.fence_cycles;
        issuer.charge_fences(count);
        if issuer.fence_cycles > previous_cycles {
            self.ready.delay_columns(issuer.fence_cycles - previous_cycles);
        }
    }
}

/// Iterates over the banks in `mask` in ascending order from bank `start`, wrapping to bank 0.
#[inline(always)]
fn list_banks(mask: u32, start: u32) -> impl Iterator<Item = Bank> {
    let mut rotated = mask.rotate_right(start);
    std::iter::from_fn(move || {
        let offset = (rotated != 0).then(|| rotated.trailing_zeros())?;
        rotated &= rotated - 1;
        Some(Bank(((start + offset) % u32::BITS) as u8))
    })
}
