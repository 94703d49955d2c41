//! Detects transactions between two fences that may not commute.
//!
//! Transactions to the same address are never reordered. Any others commute if both conditions
//! hold:
//!
//! - Neither writes a resource that the other reads or writes.
//! - All triggers in the group execute equal instructions, or all have the same address and so keep
//!   their order, or none of their instructions uses the address. A host-driven operation carries
//!   its own instruction, so this condition does not apply to it.
//!
//! A footprint includes the state that determines it, so it is then the same in every order.

use rustc_hash::FxHashMap;

use super::Rule;
use super::bitmask::iter_set_bits;
use super::footprint::{Footprint, InstructionKey, ResourceMask};
use super::log::ViolationLog;
use fimdram_arch::address::{Address, Column, Row};
use fimdram_arch::target::Target;

/// The capacity that the location map retains at a fence. Clearing takes time proportional to
/// capacity.
const RETAINED_LOCATION_CAPACITY: usize = 32;

#[derive(Clone, Copy, Debug)]
struct Access {
    address: Address,
    line: u64,
}

/// The accesses to one resource within the current fence group.
#[derive(Clone, Copy, Debug, Default)]
struct ResourceAccesses {
    /// The latest writer. Until there is a conflict, all writers have the same address.
    writer: Option<Access>,
    /// Readers at up to two distinct addresses, so that one of them differs from any other address.
    readers: [Option<Access>; 2],
}

impl ResourceAccesses {
    /// Records the access `new`. Returns an earlier conflicting access and whether that one was a
    /// write.
    #[inline]
    fn record_access(&mut self, new: Access, writes: bool) -> Option<(Access, bool)> {
        let filter_other_address =
            |earlier: Option<Access>| earlier.filter(|access| access.address != new.address);
        if let Some(writer) = filter_other_address(self.writer) {
            return Some((writer, true));
        }
        if writes {
            self.writer = Some(new);
            return self
                .readers
                .into_iter()
                .find_map(filter_other_address)
                .map(|reader| (reader, false));
        }
        self.readers[usize::from(filter_other_address(self.readers[0]).is_some())] = Some(new);
        None
    }
}

/// The transactions since the last fence.
#[derive(Clone, Debug)]
pub(super) struct FenceGroup {
    /// A missing fence is reported once per group, regardless of the number of conflicts.
    is_reported: bool,
    /// The bit mask of the entries of `resources` that are valid for this group.
    used_resources: u64,
    resources: [ResourceAccesses; ResourceMask::COUNT],
    locations: FxHashMap<(u8, Row, Column), ResourceAccesses>,
    /// The first trigger, and one that differs from it in instruction key or address.
    triggers: [Option<(InstructionKey, Access)>; 2],
    /// A trigger that differs from a later one in both instruction key and address.
    conflicting_trigger: Option<Access>,
    /// At least one trigger's instruction depends on its address.
    is_address_dependent: bool,
}

impl FenceGroup {
    pub fn new() -> FenceGroup {
        FenceGroup {
            is_reported: false,
            used_resources: 0,
            resources: [ResourceAccesses::default(); _],
            locations: FxHashMap::default(),
            triggers: [None; 2],
            conflicting_trigger: None,
            is_address_dependent: false,
        }
    }

    #[inline]
    pub fn apply_fence(&mut self) {
        (self.is_reported, self.used_resources, self.triggers) = (false, 0, [None; 2]);
        (self.conflicting_trigger, self.is_address_dependent) = (None, false);
        if !self.locations.is_empty() {
            self.locations.clear();
            self.locations.shrink_to(RETAINED_LOCATION_CAPACITY);
        }
    }

    #[inline]
    pub fn check_access(
        &mut self,
        address: Address,
        footprint: &Footprint,
        target: &Target,
        log: &mut ViolationLog,
    ) {
        if self.is_reported {
            return;
        }
        let new = Access { address, line: log.line };
        if let Some(instruction_key) = footprint.instruction_key
            && let Some(earlier) =
                self.record_trigger(instruction_key, footprint.is_address_independent, new)
        {
            self.is_reported = true;
            return log.report_violation(Rule::MissingFence, || {
                let line = earlier.line;
                format!(
                    "this command and line {line} trigger different instructions, with no fence \
                     between"
                )
            });
        }
        // Address-independent triggers access their registers in program order, whichever is issued
        // first.
        let register_access = match self.triggers[0] {
            Some((_, first)) if footprint.is_address_independent => {
                Access { address: first.address, ..new }
            }
            _ => new,
        };
        for bit in iter_set_bits((footprint.reads | footprint.writes).0) {
            let resource = 1 << bit;
            let accesses = if ResourceMask::BANKS.0 & resource != 0 {
                self.locations.entry((bit as u8, footprint.row, address.column)).or_default()
            } else {
                if self.used_resources & resource == 0 {
                    self.used_resources |= resource;
                    self.resources[bit] = ResourceAccesses::default();
                }
                &mut self.resources[bit]
            };
            let writes = footprint.writes.0 & resource != 0;
            let new = if ResourceMask::REGISTERS.0 & resource != 0 { register_access } else { new };
            if let Some((Access { line, .. }, earlier_writes)) = accesses.record_access(new, writes)
            {
                self.is_reported = true;
                return log.report_violation(Rule::MissingFence, || {
                    let [this, that] = [writes, earlier_writes]
                        .map(|is_write| if is_write { "writes" } else { "reads" });
                    let resource = ResourceMask::describe_resource(bit, target);
                    format!(
                        "this command {this} {resource}, which line {line} {that}, with no fence \
                         between"
                    )
                });
            }
        }
    }

    /// Records a trigger. Returns an earlier trigger if reordering the two can change the result.
    #[inline]
    fn record_trigger(
        &mut self,
        instruction_key: InstructionKey,
        is_address_independent: bool,
        new: Access,
    ) -> Option<Access> {
        let (first_key, first) = *self.triggers[0].get_or_insert((instruction_key, new));
        let mut earlier = self.triggers.into_iter().flatten();
        let conflicting_trigger = earlier
            .find(|&(other, access)| other != instruction_key && access.address != new.address);
        self.conflicting_trigger =
            conflicting_trigger.map(|(_, access)| access).or(self.conflicting_trigger);
        if first_key != instruction_key || first.address != new.address {
            self.triggers[1] = Some((instruction_key, new));
        }
        self.is_address_dependent |= !is_address_independent;
        self.conflicting_trigger.filter(|_| self.is_address_dependent)
    }
}
