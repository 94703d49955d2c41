//! Sorts commands from scheduling order into cycle order.

use crate::address::Cycle;
use crate::command::TimedCommand;

/// Buffers a channel's commands, each with metadata of type `T`, until no earlier one can arrive.
#[derive(Clone, Debug, Default)]
pub struct CycleOrder<T> {
    pending: Vec<(TimedCommand, T)>,
}

impl<T> CycleOrder<T> {
    /// Inserts the next `command` from the controller.
    #[inline]
    pub fn push(&mut self, command: TimedCommand, metadata: T) {
        if self.pending.last().is_none_or(|(last, _)| last.cycle <= command.cycle) {
            self.pending.push((command, metadata));
        } else {
            // Commands with equal cycles stay in scheduling order.
            self.pending.insert(self.count_before(Cycle(command.cycle.0 + 1)), (command, metadata));
        }
    }

    /// Removes and returns the commands before `min_issue_cycle`, in cycle order. Pass
    /// [`Controller::get_min_issue_cycle`](super::Controller::get_min_issue_cycle), or
    /// `Cycle(u64::MAX)` at the end of the stream.
    pub fn drain_before(
        &mut self,
        min_issue_cycle: Cycle,
    ) -> impl Iterator<Item = (TimedCommand, T)> {
        self.pending.drain(..self.count_before(min_issue_cycle))
    }

    /// Releases unused buffer capacity.
    pub fn shrink_to_fit(&mut self) {
        self.pending.shrink_to_fit();
    }

    fn count_before(&self, cycle: Cycle) -> usize {
        self.pending.partition_point(|(timed, _)| timed.cycle < cycle)
    }
}
