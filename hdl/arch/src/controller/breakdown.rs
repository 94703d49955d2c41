//! Attribution of a channel's cycles to cost categories.
//!
//! An RD or WR is charged the cycles until another access of the same kind could be issued. Any
//! remaining delay is charged, in order, to bus turnaround, fences, and a refresh or row change.

use std::ops::{AddAssign, Index, Sub};

use serde::{Serialize, Serializer};
use strum::{EnumCount, EnumProperty, IntoStaticStr, VariantArray};

use crate::command::CommandKind;
use crate::state::Effect;
use crate::target::Register;

/// A category to which cycles are attributed.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, EnumCount, EnumProperty, IntoStaticStr, VariantArray,
)]
#[strum(serialize_all = "snake_case")]
pub enum CostCategory {
    /// Triggers that compute, load or store.
    Useful,
    /// Writing operands to registers or banks.
    #[strum(props(label = "operand upload"))]
    OperandUpload,
    /// Data bus turnaround between reads and writes (tRTW, tWTR).
    Turnaround,
    /// Waiting for PRE and ACT to open a row (tRP, tRCD).
    #[strum(props(label = "row change"))]
    RowChange,
    /// Waiting for a refresh (tRFC), including the PREs before it and the ACTs after it.
    Refresh,
    /// Mode entry and exit, parking and CRF writes, including the adjacent turnarounds and row
    /// changes.
    #[strum(props(label = "mode change"))]
    ModeChange,
    /// Reading data to the host.
    #[strum(props(label = "read-back"))]
    ReadBack,
    /// Triggers with no effect, which cover a result delay or end a microkernel.
    #[strum(props(label = "idle trigger"))]
    IdleTrigger,
    /// The `timing.fence` cycles of each fence.
    Fence,
}

impl CostCategory {
    /// Every cost, in the order of `cost as usize`.
    pub const ALL: [Self; Self::COUNT] = *Self::VARIANTS.as_array().unwrap();

    /// Returns the label for human-readable output.
    pub fn name(self) -> &'static str {
        self.get_str("label").unwrap_or(self.get_json_key())
    }

    /// Returns the key for JSON and CSV output.
    pub fn get_json_key(self) -> &'static str {
        self.into()
    }

    /// Classifies an RD or WR by its `effect`.
    #[inline(always)]
    pub(super) fn from_effect(effect: Effect, row_is_reserved: bool) -> CostCategory {
        match effect {
            Effect::Read | Effect::ReadGrf(_) => CostCategory::ReadBack,
            Effect::WriteRegister(Register::Mode | Register::Crf(_)) => CostCategory::ModeChange,
            Effect::Write | Effect::WriteRegister(_) => CostCategory::OperandUpload,
            Effect::None if row_is_reserved => CostCategory::ModeChange,
            Effect::None => CostCategory::IdleTrigger,
            _ => CostCategory::Useful,
        }
    }
}

/// Cycle counts by category. It is serialised as a map keyed by [`CostCategory::key`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CycleBreakdown([u64; CostCategory::ALL.len()]);

impl CycleBreakdown {
    /// Iterates over (category, cycles) pairs in the order of [`CostCategory::ALL`].
    pub fn iter(&self) -> impl Iterator<Item = (CostCategory, u64)> + use<> {
        CostCategory::ALL.into_iter().zip(self.0)
    }

    /// Returns the sum over all categories.
    pub fn sum_cycles(&self) -> u64 {
        self.0.iter().sum()
    }
}

impl Index<CostCategory> for CycleBreakdown {
    type Output = u64;

    fn index(&self, cost: CostCategory) -> &u64 {
        &self.0[cost as usize]
    }
}

impl AddAssign for CycleBreakdown {
    fn add_assign(&mut self, other: CycleBreakdown) {
        self.0.iter_mut().zip(other.0).for_each(|(total, more)| *total += more);
    }
}

impl Sub for CycleBreakdown {
    type Output = CycleBreakdown;

    fn sub(self, earlier: CycleBreakdown) -> CycleBreakdown {
        CycleBreakdown(std::array::from_fn(|cost| self.0[cost] - earlier.0[cost]))
    }
}

impl Serialize for CycleBreakdown {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter().map(|(cost, cycles)| (cost.get_json_key(), cycles)))
    }
}

/// The earliest cycle of an RD or WR, with successive causes of delay included.
#[derive(Clone, Copy, Debug)]
pub(super) struct AccessCycles {
    /// The earliest cycle if the access had the same direction as the previous one.
    pub before_turnaround: u64,
    pub after_turnaround: u64,
    pub after_fence: u64,
    pub issued: u64,
}

/// Attributes cycles to categories in ascending order, so that each cycle is charged once.
#[derive(Clone, Copy, Debug)]
pub(super) struct CycleAttribution {
    totals: CycleBreakdown,
    /// The first cycle that is not yet charged.
    first_uncharged: u64,
    /// The kind and category of the latest RD or WR.
    pub kind: CommandKind,
    cost_category: CostCategory,
    /// The first cycle in which the latest refresh allows an ACT.
    pub refresh_end: u64,
}

impl CycleAttribution {
    pub fn new() -> CycleAttribution {
        CycleAttribution {
            totals: CycleBreakdown::default(),
            first_uncharged: 0,
            kind: CommandKind::Rd,
            cost_category: CostCategory::RowChange,
            refresh_end: 0,
        }
    }

    /// Charges the cycles up to the RD or WR that is issued at `cycles.issued`.
    #[inline(always)]
    pub fn charge_access(
        &mut self,
        kind: CommandKind,
        cost_category: CostCategory,
        cycles: AccessCycles,
    ) {
        self.charge_until(cycles.before_turnaround, self.cost_category);
        if cycles.issued > self.first_uncharged {
            let changes_mode =
                [self.cost_category, cost_category].contains(&CostCategory::ModeChange);
            let select_category = |cost| if changes_mode { CostCategory::ModeChange } else { cost };
            self.charge_until(cycles.after_turnaround, select_category(CostCategory::Turnaround));
            self.charge_until(cycles.after_fence, CostCategory::Fence);
            let is_refreshing = self.refresh_end > self.first_uncharged;
            let cause = if is_refreshing {
                CostCategory::Refresh
            } else {
                select_category(CostCategory::RowChange)
            };
            self.charge_until(cycles.issued, cause);
        }
        (self.kind, self.cost_category) = (kind, cost_category);
    }

    /// Returns the totals for a last access that completes at `completion`, with trailing fences up
    /// to `end`.
    pub fn to_breakdown(mut self, completion: u64, end: u64) -> CycleBreakdown {
        self.charge_until(completion, self.cost_category);
        self.charge_until(end, CostCategory::Fence);
        self.totals
    }

    /// Clears the totals and restarts attribution at `cycle`.
    pub fn reset_totals(&mut self, cycle: u64) {
        (self.totals, self.first_uncharged) =
            (CycleBreakdown::default(), self.first_uncharged.max(cycle));
        if self.refresh_end > cycle {
            self.cost_category = CostCategory::Refresh;
        }
    }

    #[inline(always)]
    fn charge_until(&mut self, until: u64, cost: CostCategory) {
        self.totals.0[cost as usize] += until.saturating_sub(self.first_uncharged);
        self.first_uncharged = self.first_uncharged.max(until);
    }
}
