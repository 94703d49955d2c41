//! The result-delay rule: a pipelined unit's result may be read only after a number of further
//! triggers.

use super::Rule;
use super::bitmask::iter_set_bits;
use super::footprint::{Footprint, ResourceMask};
use super::log::ViolationLog;
use fimdram_arch::address::Address;
use fimdram_arch::target::Target;

/// Tracks when each register's latest result is ready, in triggers since power-on.
#[derive(Clone, Debug)]
pub(super) struct Pipeline {
    trigger_count: u64,
    ready: [u64; ResourceMask::COUNT],
    /// The registers that were last written by a MAC.
    accumulated: ResourceMask,
    /// The triggers since the last fence. `None` for a trace, whose order is fixed.
    group: Option<TriggerGroup>,
}

/// The triggers between two fences. A controller may reorder them, unless all have the same address
/// or none depends on its address.
#[derive(Clone, Debug, Default)]
struct TriggerGroup {
    start: u64,
    first: Option<Address>,
    has_distinct_addresses: bool,
    is_address_dependent: bool,
    /// (register, result delay) for each register that the triggers write.
    results: Vec<(usize, u32)>,
}

impl TriggerGroup {
    fn is_reorderable(&self) -> bool {
        self.has_distinct_addresses && self.is_address_dependent
    }

    /// Returns the maximum delay of the group's results in `register`, if any.
    fn get_max_delay(&self, register: usize) -> Option<u32> {
        let results = self.results.iter().filter(|&&(written, _)| written == register);
        results.map(|&(_, delay)| delay).max()
    }
}

impl Pipeline {
    pub fn new() -> Pipeline {
        Pipeline {
            trigger_count: 0,
            ready: [0; _],
            accumulated: ResourceMask::default(),
            group: None,
        }
    }

    /// Starts a new fence group. Each trigger is then checked at its worst-case position in its
    /// group.
    pub fn apply_fence(&mut self) {
        let ended = self
            .group
            .replace(TriggerGroup { start: self.trigger_count, ..TriggerGroup::default() });
        for (register, delay) in
            ended.filter(TriggerGroup::is_reorderable).map_or(Vec::new(), |group| group.results)
        {
            self.ready[register] = self.ready[register].max(self.trigger_count + u64::from(delay));
        }
    }

    /// Checks one RD or WR.
    pub fn check_access(
        &mut self,
        address: Address,
        footprint: &Footprint,
        target: &Target,
        log: &mut ViolationLog,
    ) {
        if let (Some(group), Some(_)) = (&mut self.group, footprint.delay) {
            group.has_distinct_addresses |= *group.first.get_or_insert(address) != address;
            group.is_address_dependent |= !footprint.is_address_independent;
        }
        let mut reads = footprint.reads;
        if target.restrictions.forwards_accumulator {
            let forwarded = ResourceMask(footprint.accumulator.0 & self.accumulated.0);
            reads = reads.difference(forwarded) | footprint.sources;
        }
        self.accumulated = self.accumulated.difference(footprint.writes) | footprint.accumulator;
        for register in iter_set_bits(reads.0 & ResourceMask::REGISTERS.0) {
            let reorderable_group = self
                .group
                .as_ref()
                .filter(|group| group.is_reorderable() || footprint.delay.is_none());
            // In the worst case the read is first in the group, or directly follows a write in it.
            let missing_count = match reorderable_group {
                Some(group) => (group.get_max_delay(register))
                    .map_or(self.ready[register].saturating_sub(group.start), u64::from),
                None => self.ready[register].saturating_sub(self.trigger_count),
            };
            if missing_count > 0 {
                log.report_violation(Rule::ResultNotReady, || {
                    format!(
                        "{} may be read while its result needs {missing_count} more triggers",
                        ResourceMask::describe_resource(register, target)
                    )
                });
                self.ready[register] = 0;
            }
        }
        self.trigger_count += u64::from(footprint.delay.is_some());
        for register in iter_set_bits(footprint.writes.0 & ResourceMask::REGISTERS.0) {
            self.ready[register] =
                footprint.delay.map_or(0, |delay| self.trigger_count + u64::from(delay));
            if let (Some(group), Some(delay)) = (&mut self.group, footprint.delay)
                && !group.results.contains(&(register, delay))
            {
                group.results.push((register, delay));
            }
        }
    }
}
