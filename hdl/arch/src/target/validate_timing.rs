//! Timing validation, which guarantees that both schedulers make progress and meet refresh
//! deadlines.

use super::error::{find_duplicate, require_range, require_valid};
use super::{Scope, Target, TargetError, Timing, TimingConstraint};
use crate::command::CommandKind;

/// The maximum timing constraint or latency, in cycles. The controller's memory use grows with it.
const MAX_DELAY: usize = 10_000;
const MAX_COMMAND_CYCLES: usize = 8;
const MAX_QUEUE_DEPTH: usize = 1024;
const MAX_REFRESH_SLACK: usize = 1024;

impl Target {
    pub(super) fn validate_timing(&self) -> Result<(), TargetError> {
        self.timing.validate_constraints()?;
        self.timing.validate_ranges()?;
        let (timing, bank_count) = (&self.timing, self.geometry.bank_count() as u64);
        let min_interval = timing.get_min_refresh_interval(bank_count);
        require_valid(
            u64::from(timing.refresh_interval) >= min_interval,
            "timing.refresh_interval",
            format!(
                "is {}, but must be at least {min_interval} with these timing constraints",
                timing.refresh_interval
            ),
        )
    }
}

impl Timing {
    fn validate_constraints(&self) -> Result<(), TargetError> {
        let pairs: Vec<_> =
            self.gaps.iter().map(|constraint| (constraint.from, constraint.to)).collect();
        if let Some((from, to)) = find_duplicate(&pairs) {
            return require_valid(
                false,
                "timing.gaps",
                format!("has two rules for {from} to {to}"),
            );
        }
        self.gaps.iter().try_for_each(|&TimingConstraint { from, to, same_bank, same_group, other_group }| {
            require_valid(
                same_bank >= same_group && same_group >= other_group,
                "timing.gaps",
                format!(
                    "for {from} to {to} must not grow from same_bank ({same_bank}) to same_group \
                     ({same_group}) to other_group ({other_group})"
                ),
            )
        })
    }

    fn validate_ranges(&self) -> Result<(), TargetError> {
        let period = self.clock_period_ns.0;
        require_valid(
            (1e-3..=1e3).contains(&period),
            "timing.clock_period_ns",
            format!("is {period}, but must be from 0.001 to 1000"),
        )?;
        let (same_bank, other_bank) =
            self.per_bank_refresh.map_or((0, 0), |refresh| (refresh.same_bank, refresh.other_bank));
        let delays = [
            ("timing.read_latency", self.read_latency),
            ("timing.write_latency", self.write_latency),
            ("timing.fence", self.fence),
            ("timing.four_activate_window", self.four_activate_window),
            ("timing.self_refresh_exit", self.self_refresh_exit.unwrap_or(0)),
            ("timing.per_bank_refresh.same_bank", same_bank),
            (
                "timing.gaps",
                self.gaps.iter().map(|constraint| constraint.same_bank).fold(0, u32::max),
            ),
        ];
        for (key, delay) in delays {
            let problem = format!("has a delay of {delay} cycles, but must be at most {MAX_DELAY}");
            require_valid(delay as usize <= MAX_DELAY, key, problem)?;
        }
        let ranges = [
            ("timing.per_bank_refresh.other_bank", other_bank, 0, same_bank as usize),
            ("timing.refresh_stagger", self.refresh_stagger, 0, self.refresh_interval as usize),
            ("timing.refresh_slack", self.refresh_slack.unwrap_or(0), 0, MAX_REFRESH_SLACK),
            ("timing.channels_per_bus", self.channels_per_bus, 1, 2),
            ("timing.queue_depth", self.queue_depth, 1, MAX_QUEUE_DEPTH),
        ];
        let command_cycles = (self.command_cycles.values())
            .map(|&cycles| ("timing.command_cycles", cycles, 1, MAX_COMMAND_CYCLES));
        (ranges.into_iter().chain(command_cycles))
            .try_for_each(|(key, value, min, max)| require_range(key, value as usize, min, max))
    }

    /// Returns the minimum tREFI. With a shorter one, a controller could spend every interval on
    /// PRE, REF and ACT commands and never issue an access.
    fn get_min_refresh_interval(&self, bank_count: u64) -> u64 {
        let max_command_cycles = self.command_cycles.values().copied().fold(1, u32::max);
        let bus_period = u64::from(max_command_cycles * self.channels_per_bus);
        let t_ppd = self.get_min_delay(CommandKind::Pre, CommandKind::Pre, Scope::SameGroup);
        let t_faw = u64::from(self.four_activate_window);
        let delay_sum: u64 =
            self.gaps.iter().map(|constraint| u64::from(constraint.same_bank)).sum();
        let all_bank = 2 * (delay_sum + t_faw) + 4 * u64::from(t_ppd).max(bus_period) * bank_count;
        let Some(refresh) = self.per_bank_refresh else { return all_bank };
        let row_constraints =
            self.gaps.iter().filter(|constraint| constraint.from != CommandKind::Ref);
        let max_delay =
            row_constraints.map(|constraint| u64::from(constraint.same_bank)).fold(0, u64::max);
        let bank_interval = u64::from(refresh.other_bank) + 2 * max_delay + t_faw + 4 * bus_period;
        (all_bank + 2 * u64::from(refresh.same_bank)).max(bank_interval * bank_count)
    }
}
