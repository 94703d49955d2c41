//! Groups of channels whose transactions have been identical except for write data.
//!
//! Controllers and checkers depend only on addresses and instructions, so a group shares one of
//! each. Both are cloned when the channels' streams diverge.

use fimdram_arch::controller::Controller;
use fimdram_arch::{Channel, Cycle, Target, TimedCommand};

use super::fences::FenceFilter;
use super::observe::ObserverState;
use crate::batch::CommandBatch;

/// The state of a channel group that persists between runs. Counts are per channel.
#[derive(Clone)]
pub(super) struct ChannelGroup {
    /// Sorted in ascending order, and never empty.
    pub channels: Vec<Channel>,
    pub controller: Controller,
    /// Between runs, contains the commands issued by barriers and idle periods.
    pub batch: CommandBatch,
    /// The stream indices of the queued WRs whose data differs between channels, in ascending
    /// order.
    pub deferred_indices: Vec<u64>,
    pub filter: FenceFilter,
    pub fence_count: u64,
    pub fence_count_at_barrier: u64,
    pub observer: Option<ObserverState>,
    /// The commands submitted since timeline recording started.
    pub timeline: Option<Vec<TimedCommand>>,
}

impl ChannelGroup {
    /// Creates a group that has idled from power-on until `start_cycle`. All `channels` must have
    /// the same controller sharing key.
    pub fn new(
        target: &Target,
        channels: Vec<Channel>,
        start_cycle: Cycle,
        observer: Option<ObserverState>,
    ) -> ChannelGroup {
        let (mut controller, mut batch) =
            (Controller::for_channel(target, channels[0]), CommandBatch::default());
        controller.wait_until(start_cycle, &mut batch);
        ChannelGroup {
            channels,
            controller,
            batch,
            deferred_indices: Vec::new(),
            filter: FenceFilter::default(),
            fence_count: 0,
            fence_count_at_barrier: 0,
            observer,
            timeline: None,
        }
    }

    /// Splits each group by `get_key`, and sorts `groups` by first channel.
    pub fn split_by_key(
        groups: &mut Vec<ChannelGroup>,
        get_key: impl Fn(Channel) -> Option<usize>,
    ) {
        for index in 0..groups.len() {
            let first_key = get_key(groups[index].channels[0]);
            let mut others: Vec<Channel> = groups[index]
                .channels
                .extract_if(.., |channel| get_key(*channel) != first_key)
                .collect();
            others.sort_by_key(|&channel| get_key(channel));
            for channels in others.chunk_by(|&a, &b| get_key(a) == get_key(b)) {
                groups.push(ChannelGroup { channels: channels.to_vec(), ..groups[index].clone() });
            }
        }
        groups.sort_by_cached_key(|group| group.channels[0]);
    }
}
