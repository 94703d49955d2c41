//! The timing parameters: the only definitions that the memory controller and the checker share.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use strum::{EnumCount, VariantArray};

use crate::command::CommandKind::{self, Act, Rd, Ref, Wr};

/// Timing constraints, command buses and refresh, in cycles. They are the same in every mode.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Timing {
    /// tCK: the duration of one cycle.
    #[serde(default)]
    pub clock_period_ns: ClockPeriod,
    /// The cycles from an RD until its data arrives at the host.
    pub read_latency: u32,
    /// The cycles from a WR until it completes.
    pub write_latency: u32,
    /// tREFI: each bank is refreshed once in this many cycles.
    pub refresh_interval: u32,
    /// Channel `c` has its first refresh due at `(c + 1) * refresh_stagger`, modulo the interval.
    #[serde(default)]
    pub refresh_stagger: u32,
    /// The number of tREFI intervals by which the checker lets a refresh be advanced or postponed.
    /// The default is 0 for native traces, and JEDEC's 8 for external ones.
    pub refresh_slack: Option<u32>,
    /// If present, the controller refreshes one bank at a time in SB mode.
    pub per_bank_refresh: Option<PerBankRefresh>,
    /// tXS: from a self-refresh exit to the next command. The default is tRFC.
    pub self_refresh_exit: Option<u32>,
    /// tFAW: at most four ACTs are issued in this many cycles. Zero means no constraint.
    #[serde(default)]
    pub four_activate_window: u32,
    /// Whether row and column commands use one bus or two.
    #[serde(default)]
    pub command_bus: CommandBus,
    /// The number of consecutive pseudo-channels that share the command buses.
    #[serde(default = "get_default_channels_per_bus")]
    pub channels_per_bus: u32,
    /// The cycles for which a command occupies its bus, where that is more than 1.
    #[serde(default)]
    pub command_cycles: BTreeMap<CommandKind, u32>,
    /// The number of transactions that the plain controller schedules from.
    #[serde(default = "get_default_queue_depth")]
    pub queue_depth: u32,
    /// The cost of a fence: cycles added to the minimum delay between the RD or WR before it and
    /// the one after it.
    #[serde(default)]
    pub fence: u32,
    /// The minimum delays between commands (tRCD, tRP, tCCD_L, ...) in data-sheet form: from the
    /// last cycle of one command to the last cycle of the next. [`Timing::get_min_delay`] converts
    /// them to issue cycles.
    pub gaps: Vec<TimingConstraint>,
}

fn get_default_channels_per_bus() -> u32 {
    1
}

fn get_default_queue_depth() -> u32 {
    64
}

/// A clock period in nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ClockPeriod(pub f64);

// Validation rejects NaN.
impl Eq for ClockPeriod {}

impl Default for ClockPeriod {
    fn default() -> Self {
        ClockPeriod(1.0)
    }
}

/// The constraints after a per-bank refresh (REFpb). The constraints before it are those of an ACT.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PerBankRefresh {
    /// tRFCpb: to an ACT or a refresh of the same bank.
    pub same_bank: u32,
    /// tRREFD: to an ACT or a refresh of another bank.
    #[serde(default)]
    pub other_bank: u32,
}

/// The command buses of a channel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CommandBus {
    /// One bus carries all commands.
    #[default]
    Single,
    /// A row bus carries ACT, PRE and REF, and a column bus RD and WR.
    Split,
}

/// The minimum delay between two command kinds, by scope. Zero means no constraint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TimingConstraint {
    /// The earlier command.
    pub from: CommandKind,
    /// The later command.
    pub to: CommandKind,
    /// The delay if both commands address the same bank. An all-bank REF addresses every bank.
    #[serde(default)]
    pub same_bank: u32,
    /// The delay for different banks of one bank group, such as tCCD_L or tRRD_L.
    #[serde(default)]
    pub same_group: u32,
    /// The delay for different bank groups, such as tCCD_S or tRRD_S.
    #[serde(default)]
    pub other_group: u32,
}

/// The relation between the banks of two commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount, VariantArray)]
pub enum Scope {
    /// The same bank.
    SameBank,
    /// Different banks of one bank group.
    SameGroup,
    /// Different bank groups.
    OtherGroup,
}

impl Scope {
    /// Every scope, in the order of `scope as usize`.
    pub const ALL: [Self; Self::COUNT] = *Self::VARIANTS.as_array().unwrap();
}

impl Timing {
    /// Returns the minimum delay between the issue cycles of `from` and `to`, or 0 if
    /// unconstrained.
    pub fn get_min_delay(&self, from: CommandKind, to: CommandKind, scope: Scope) -> u32 {
        self.to_issue_delay(self.get_nominal_delay(from, to, scope), from, to)
    }

    /// Like [`Timing::get_min_delay`], from a command to a per-bank refresh.
    pub fn get_delay_to_bank_refresh(&self, from: CommandKind, scope: Scope) -> u32 {
        self.to_issue_delay(self.get_nominal_delay(from, Act, scope), from, Ref)
    }

    /// Like [`Timing::get_min_delay`], from a per-bank refresh to a command.
    pub fn get_delay_from_bank_refresh(&self, to: CommandKind, scope: Scope) -> u32 {
        let nominal = match (self.per_bank_refresh, to, scope) {
            (Some(refresh), Act | Ref, Scope::SameBank) => refresh.same_bank,
            (Some(refresh), Act | Ref, _) => refresh.other_bank,
            _ => 0,
        };
        self.to_issue_delay(nominal, Ref, to)
    }

    /// Returns the number of cycles for which a command of `kind` occupies its bus.
    pub fn get_command_cycles(&self, kind: CommandKind) -> u32 {
        self.command_cycles.get(&kind).copied().unwrap_or(1)
    }

    /// Returns the bus index for `kind`: 1 for a separate column bus, otherwise 0.
    #[inline]
    pub fn get_bus_index(&self, kind: CommandKind) -> usize {
        usize::from(self.command_bus == CommandBus::Split && matches!(kind, Rd | Wr))
    }

    /// Converts `cycles` to nanoseconds.
    pub fn to_nanoseconds(&self, cycles: u64) -> f64 {
        cycles as f64 * self.clock_period_ns.0
    }

    fn get_nominal_delay(&self, from: CommandKind, to: CommandKind, scope: Scope) -> u32 {
        match (
            self.gaps.iter().find(|constraint| (constraint.from, constraint.to) == (from, to)),
            scope,
        ) {
            (Some(constraint), Scope::SameBank) => constraint.same_bank,
            (Some(constraint), Scope::SameGroup) => constraint.same_group,
            (Some(constraint), Scope::OtherGroup) => constraint.other_group,
            // tRFC delays the next REF as it does an ACT.
            (None, _) if (from, to) == (Ref, Ref) => self.get_nominal_delay(Ref, Act, scope),
            (None, _) => 0,
        }
    }

    /// Converts a `nominal` delay between last cycles, in which commands take effect, to one
    /// between first cycles, which traces record.
    fn to_issue_delay(&self, nominal: u32, from: CommandKind, to: CommandKind) -> u32 {
        match nominal {
            0 => 0,
            _ => (nominal + self.get_command_cycles(from))
                .saturating_sub(self.get_command_cycles(to)),
        }
    }
}
