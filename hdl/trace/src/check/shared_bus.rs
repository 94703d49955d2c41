//! The rule for command buses that two pseudo-channels share.

use std::collections::VecDeque;

use super::Rule;
use super::log::ViolationLog;
use fimdram_arch::address::{Channel, Cycle};
use fimdram_arch::command::CommandKind;
use fimdram_arch::target::{CommandBus, Target, Timing};

/// The cycles `start..end` in which the command on `line` occupies its bus.
#[derive(Clone, Copy, Debug)]
struct Occupancy {
    start: u64,
    end: u64,
    line: u64,
}

/// A file may interleave two channels arbitrarily, so each channel's occupancies are retained until
/// the other channel has passed their cycles.
#[derive(Debug)]
pub(super) struct SharedBusChecker<'a> {
    timing: &'a Timing,
    /// Indexed by channel and bus. Empty if the target has no shared buses.
    occupancies: Vec<[VecDeque<Occupancy>; 2]>,
    pub logs: Vec<ViolationLog>,
}

impl<'a> SharedBusChecker<'a> {
    pub fn new(target: &'a Target, allowed: &[Rule]) -> SharedBusChecker<'a> {
        let is_shared = target.timing.channels_per_bus > 1;
        let channel_count = if is_shared { target.geometry.channels / 2 * 2 } else { 0 };
        let create_log = |index: usize| {
            let mut log = ViolationLog::new(Channel(index as u16));
            log.allowed.extend_from_slice(allowed);
            log
        };
        SharedBusChecker {
            timing: &target.timing,
            occupancies: vec![Default::default(); channel_count],
            logs: (0..channel_count).map(create_log).collect(),
        }
    }

    #[inline]
    pub fn check_command(&mut self, line: u64, channel: Channel, cycle: Cycle, kind: CommandKind) {
        let Some(log) = self.logs.get_mut(channel.index()) else { return };
        let (bus, partner) = (self.timing.get_bus_index(kind), channel.index() ^ 1);
        let (start, end) = (cycle.0, cycle.0 + u64::from(self.timing.get_command_cycles(kind)));
        let others = &mut self.occupancies[partner][bus];
        while others.pop_front_if(|other| other.end <= start).is_some() {}
        if let Some(other) = others.front().filter(|other| other.start < end) {
            let name = match self.timing.command_bus {
                CommandBus::Single => "command",
                CommandBus::Split => ["row", "column"][bus],
            };
            log.line = line;
            log.report_violation(Rule::SharedBus, || {
                format!(
                    "{kind} needs the {name} bus in cycle {}, when channel {partner} uses it on \
                     line {}",
                    start.max(other.start),
                    other.line
                )
            });
        }
        self.occupancies[channel.index()][bus].push_back(Occupancy { start, end, line });
    }
}
