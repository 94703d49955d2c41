//! The memory controller, which schedules a host's transactions as timed DRAM commands.
//!
//! The target selects one of two schedulers. `ahead` issues RDs and WRs in stream order and is
//! PIM-aware. `plain` is a first-ready, first-come-first-served scheduler with a bounded queue, so
//! it issues a transaction some time after it is pushed.
//!
//! A command is emitted only when no later transaction can change its cycle, so cycles do not
//! depend on how a stream is split into calls. Commands are emitted in scheduling order. That
//! differs from cycle order only in the position of a row command relative to commands to other
//! banks within one mode, so a device returns identical data for both. [`CycleOrder`] sorts
//! commands for traces and the checker.

mod ahead;
mod breakdown;
mod constraints;
mod issuer;
mod order;
mod plain;
mod queue;
mod ready;
mod refresh;
mod sink;
mod timeline;

use std::borrow::Cow;

use crate::address::{Channel, Cycle};
use crate::command::{Command, Transaction};
use crate::fault::Fault;
use crate::mode::Mode;
use crate::target::{ControllerKind, Target};
use ahead::AheadScheduler;
use constraints::Constraints;
use issuer::Issuer;
use plain::PlainScheduler;

pub use breakdown::{CostCategory, CycleBreakdown};
pub use order::CycleOrder;
pub use sink::CommandSink;

/// The controller of one channel.
#[derive(Clone, Debug)]
pub struct Controller {
    issuer: Issuer,
    scheduler: Scheduler,
    access_count: u64,
}

#[derive(Clone, Debug)]
enum Scheduler {
    Ahead(Box<AheadScheduler>),
    Plain(Box<PlainScheduler>),
}

impl Controller {
    /// Creates the controller of channel 0 at power-on, in cycle 0.
    pub fn new(target: &Target) -> Controller {
        Controller::for_channel(target, Channel(0))
    }

    /// Creates the controller of `channel` at power-on, in cycle 0.
    pub fn for_channel(target: &Target, channel: Channel) -> Controller {
        let (constraints, issuer) =
            (Constraints::new(target, channel), Issuer::new(target, channel));
        let scheduler = match target.controller {
            ControllerKind::Ahead => {
                Scheduler::Ahead(AheadScheduler::new(target, constraints).into())
            }
            ControllerKind::Plain => {
                Scheduler::Plain(PlainScheduler::new(target, constraints, &issuer).into())
            }
        };
        Controller { issuer, scheduler, access_count: 0 }
    }

    /// Returns a key such that channels with equal keys schedule equal streams identically, and so
    /// can share a controller.
    pub fn get_sharing_key(target: &Target, channel: Channel) -> (u64, u32) {
        (target.get_first_refresh(channel), u32::from(channel.0) % target.timing.channels_per_bus)
    }

    /// Accepts `transaction`, and emits the commands that later transactions cannot change.
    ///
    /// Fails, emitting nothing, only if the address is out of range. Any other illegal transaction
    /// is scheduled without changing the tracked state, and the device rejects it.
    #[inline(always)]
    pub fn push_transaction(
        &mut self,
        transaction: &Transaction,
        sink: &mut impl CommandSink,
    ) -> Result<(), Fault> {
        let Controller { issuer, scheduler, access_count } = self;
        let (address, data) = match transaction {
            Transaction::Read(address) => (*address, None),
            Transaction::Write(address, data) => (*address, Some(data)),
            Transaction::Fence => {
                match scheduler {
                    Scheduler::Ahead(_) => issuer.charge_fences(1),
                    Scheduler::Plain(plain) => plain.push_fence(issuer),
                }
                return Ok(());
            }
        };
        if !issuer.state.contains_address(address) {
            return Err(Fault::AddressOutOfRange);
        }
        match scheduler {
            Scheduler::Ahead(ahead) => {
                ahead.push_access(issuer, *access_count, address, data, sink)
            }
            Scheduler::Plain(plain) => {
                plain.push_access(issuer, *access_count, address, data, sink)
            }
        }
        *access_count += 1;
        Ok(())
    }

    /// Issues every queued transaction, as if the host waited before sending more.
    pub fn drain_queue(&mut self, sink: &mut impl CommandSink) {
        if let Scheduler::Plain(plain) = &mut self.scheduler {
            plain.drain_queue(&mut self.issuer, sink);
        }
    }

    /// Ends the stream and issues all remaining commands.
    pub fn finish(&mut self, sink: &mut impl CommandSink) {
        if let Scheduler::Plain(plain) = &mut self.scheduler {
            plain.close_all(&mut self.issuer, sink);
        }
    }

    /// Returns the number of RDs and WRs pushed, which is the index of the next one.
    #[inline]
    pub fn get_access_count(&self) -> u64 {
        self.access_count
    }

    /// Iterates over the pushed but unissued RDs and WRs with their indices, oldest first.
    pub fn list_queued(&self) -> impl Iterator<Item = (u64, Command)> {
        let plain = match &self.scheduler {
            Scheduler::Ahead(_) => None,
            Scheduler::Plain(plain) => Some(plain),
        };
        plain.into_iter().flat_map(|plain| plain.list_queued())
    }

    /// Returns the lowest index of an unissued RD or WR.
    pub fn get_first_unissued(&self) -> u64 {
        self.list_queued().next().map_or(self.access_count, |(index, _)| index)
    }

    /// Returns the mode after all pushed transactions.
    pub fn mode(&self) -> Mode {
        self.to_drained().issuer.state.mode()
    }

    /// Returns the cycle in which all pushed transactions are complete: the last read has arrived,
    /// the last write is complete, any exit to SB mode is done, and trailing fences have elapsed.
    pub fn get_end_cycle(&self) -> Cycle {
        Cycle(self.to_drained().issuer.get_end_cycle())
    }

    /// Returns the attribution of the cycles from the last [`Controller::wait_until`] to
    /// [`Controller::get_end_cycle`].
    pub fn get_breakdown(&self) -> CycleBreakdown {
        self.to_drained().issuer.get_breakdown()
    }

    /// Returns a lower bound on the cycle of every future command.
    pub fn get_min_issue_cycle(&self) -> Cycle {
        Cycle(match &self.scheduler {
            Scheduler::Ahead(ahead) => ahead.timeline.get_min_issue_cycle(),
            Scheduler::Plain(plain) => plain.now,
        })
    }

    /// Drains the queue and idles until `cycle`, issuing the refreshes that are due before it.
    pub fn wait_until(&mut self, cycle: Cycle, sink: &mut impl CommandSink) {
        match &mut self.scheduler {
            Scheduler::Ahead(ahead) => ahead.wait_until(&mut self.issuer, cycle.0, sink),
            Scheduler::Plain(plain) => plain.wait_until(&mut self.issuer, cycle.0, sink),
        }
        self.issuer.reset_breakdown(cycle.0);
    }

    /// Closes all banks, and returns the first cycle in which no timing constraint is pending.
    pub fn close_all_banks(&mut self, sink: &mut impl CommandSink) -> Cycle {
        Cycle(match &mut self.scheduler {
            Scheduler::Ahead(ahead) => ahead.close_all(&mut self.issuer, sink),
            Scheduler::Plain(plain) => plain.close_all(&mut self.issuer, sink),
        })
    }

    /// Returns the state after [`Controller::drain`], cloning only if transactions are queued.
    fn to_drained(&self) -> Cow<'_, Controller> {
        let mut controller = Cow::Borrowed(self);
        if self.list_queued().next().is_some() {
            controller.to_mut().drain_queue(&mut ());
        }
        controller
    }
}
