//! Session statistics and rule violations.

use std::ops::{AddAssign, Sub};

use fimdram_arch::CommandKind;
use fimdram_arch::controller::CycleBreakdown;
use fimdram_trace::check::Violation;
use serde::{Serialize, Serializer};

type CommandCounts = [u64; CommandKind::ALL.len()];

/// The command counts and rule violations since the last report.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The command counts over all channels, indexed by `kind as usize`.
    pub commands: CommandCounts,
    /// The fence count over all channels.
    pub fences: u64,
    /// The number of rule violations. Always 0 unless [`Observers::check`](crate::Observers::check)
    /// is set.
    pub violation_count: u64,
    /// The first [`Report::MAX_VIOLATIONS`] violations, sorted by channel. `line` is the 1-based
    /// index among the channel's transactions, or among its commands for a timing rule.
    pub violations: Vec<Violation>,
}

impl Report {
    /// The maximum length of `violations`.
    pub const MAX_VIOLATIONS: usize = 100;

    /// Returns the number of commands of `kind`, over all channels.
    pub fn count_commands(&self, kind: CommandKind) -> u64 {
        self.commands[kind as usize]
    }
}

/// The command counts and cycle breakdown of a time interval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Activity {
    /// The cycle breakdown of the slowest channel, summed over the intervals between barriers.
    pub breakdown: CycleBreakdown,
    /// The command counts over all channels, indexed by `kind as usize`.
    #[serde(serialize_with = "serialize_by_kind")]
    pub commands: CommandCounts,
    /// The fence count over all channels.
    pub fences: u64,
    /// The fence count of the slowest channel, summed over the intervals between barriers.
    pub channel_fences: u64,
}

fn serialize_by_kind<S: Serializer>(
    counts: &CommandCounts,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(CommandKind::ALL.into_iter().zip(counts))
}

impl Activity {
    /// Returns the number of commands of `kind`, over all channels.
    pub fn count_commands(&self, kind: CommandKind) -> u64 {
        self.commands[kind as usize]
    }
}

impl AddAssign for Activity {
    fn add_assign(&mut self, other: Activity) {
        self.breakdown += other.breakdown;
        self.commands.iter_mut().zip(other.commands).for_each(|(total, other)| *total += other);
        self.fences += other.fences;
        self.channel_fences += other.channel_fences;
    }
}

impl Sub for Activity {
    type Output = Activity;

    fn sub(self, earlier: Activity) -> Activity {
        Activity {
            breakdown: self.breakdown - earlier.breakdown,
            commands: std::array::from_fn(|kind| self.commands[kind] - earlier.commands[kind]),
            fences: self.fences - earlier.fences,
            channel_fences: self.channel_fences - earlier.channel_fences,
        }
    }
}
