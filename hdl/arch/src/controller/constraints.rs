//! A target's timing constraints and command buses, as lookup tables for both schedulers.

use strum::{EnumCount, VariantArray};

use crate::address::Channel;
use crate::command::CommandKind;
use crate::target::{Scope, Target};

/// A command kind for timing purposes, which distinguishes per-bank from all-bank refresh.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount, VariantArray)]
pub(super) enum CommandClass {
    Act,
    Pre,
    Rd,
    Wr,
    Ref,
    RefPerBank,
}

impl CommandClass {
    pub const COUNT: usize = <Self as EnumCount>::COUNT;
    /// Every class, in the order of `class as usize`.
    pub const ALL: [Self; Self::COUNT] = *Self::VARIANTS.as_array().unwrap();

    #[inline(always)]
    pub fn to_kind(self) -> CommandKind {
        match self {
            CommandClass::Act => CommandKind::Act,
            CommandClass::Pre => CommandKind::Pre,
            CommandClass::Rd => CommandKind::Rd,
            CommandClass::Wr => CommandKind::Wr,
            CommandClass::Ref | CommandClass::RefPerBank => CommandKind::Ref,
        }
    }
}

/// The cycles in which a channel may start a command on one bus: `phase` modulo `period`.
#[derive(Clone, Copy, Debug)]
struct BusSlots {
    period: u64,
    phase: u64,
}

#[derive(Clone, Debug)]
pub(super) struct Constraints {
    /// Minimum delays, indexed by earlier class, scope and later class. They include bus occupancy.
    min_delays: [[[u32; CommandClass::COUNT]; Scope::ALL.len()]; CommandClass::COUNT],
    /// Pseudo-channels that share a bus get alternating time slots, so their controllers stay
    /// independent. `None` if the buses are not shared.
    slots: Option<[BusSlots; CommandClass::COUNT]>,
    /// tFAW, or 0 if tRRD_S implies it.
    pub four_activate_window: u64,
    /// Whether a row command and a column command can share a cycle.
    pub has_column_bus: bool,
}

impl Constraints {
    pub fn new(target: &Target, channel: Channel) -> Constraints {
        let timing = &target.timing;
        let get_bus = |class: CommandClass| timing.get_bus_index(class.to_kind());
        let get_length = |class: CommandClass| timing.get_command_cycles(class.to_kind());
        let compute_delay = |from: CommandClass, scope: Scope, to: CommandClass| {
            // An all-bank refresh addresses every bank.
            let scope = if from == CommandClass::Ref || to == CommandClass::Ref {
                Scope::SameBank
            } else {
                scope
            };
            let constraint = match (from, to) {
                (CommandClass::RefPerBank, _) => {
                    timing.get_delay_from_bank_refresh(to.to_kind(), scope)
                }
                (_, CommandClass::RefPerBank) => {
                    timing.get_delay_to_bank_refresh(from.to_kind(), scope)
                }
                _ => timing.get_min_delay(from.to_kind(), to.to_kind(), scope),
            };
            let bus = if get_bus(from) == get_bus(to) { get_length(from) } else { 0 };
            constraint.max(bus).max((scope == Scope::SameBank).into())
        };
        let compute_slots = |class: CommandClass| {
            let on_bus =
                CommandClass::ALL.into_iter().filter(|&other| get_bus(other) == get_bus(class));
            let width = u64::from(on_bus.map(get_length).fold(1, u32::max));
            let count = u64::from(timing.channels_per_bus);
            BusSlots { period: width * count, phase: width * (u64::from(channel.0) % count) }
        };
        let implied_t_faw =
            4 * compute_delay(CommandClass::Act, Scope::OtherGroup, CommandClass::Act);
        let t_faw = Some(timing.four_activate_window).filter(|&t_faw| t_faw > implied_t_faw);
        Constraints {
            min_delays: CommandClass::ALL.map(|from| {
                Scope::ALL.map(|scope| CommandClass::ALL.map(|to| compute_delay(from, scope, to)))
            }),
            slots: (timing.channels_per_bus > 1).then(|| CommandClass::ALL.map(compute_slots)),
            four_activate_window: t_faw.unwrap_or(0).into(),
            has_column_bus: get_bus(CommandClass::Rd) != get_bus(CommandClass::Act),
        }
    }

    /// Returns the minimum delay from `from` to `to` in `scope`.
    #[inline(always)]
    pub fn get_min_delay(&self, from: CommandClass, to: CommandClass, scope: Scope) -> u64 {
        self.min_delays[from as usize][scope as usize][to as usize].into()
    }

    /// Returns the first cycle at or after `cycle` in which this channel may issue `class` on its
    /// bus.
    #[inline(always)]
    pub fn align_to_slot(&self, class: CommandClass, cycle: u64) -> u64 {
        let Some(slots) = &self.slots else { return cycle };
        let BusSlots { period, phase } = slots[class as usize];
        cycle.saturating_sub(phase).next_multiple_of(period) + phase
    }

    /// Returns the worst-case delay from any command to a REF, if only PREs are issued in between.
    pub fn get_max_refresh_latency(&self, bank_count: usize) -> u64 {
        let period = self.slots.map_or(1, |slots| slots[CommandClass::Pre as usize].period);
        let get_max_delay = |to| {
            let earlier = CommandClass::ALL.into_iter().filter(|&from| from != CommandClass::Ref);
            earlier.map(|from| self.get_min_delay(from, to, Scope::SameBank)).fold(0, u64::max)
                + period
        };
        let t_ppd = self.get_min_delay(CommandClass::Pre, CommandClass::Pre, Scope::SameGroup);
        get_max_delay(CommandClass::Pre)
            + bank_count as u64 * t_ppd.next_multiple_of(period)
            + get_max_delay(CommandClass::Ref).max(get_max_delay(CommandClass::RefPerBank))
    }
}
