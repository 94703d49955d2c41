//! A foreign stream with the input data filled in, and with the host's writes and reads inserted.

use fimdram_arch::{Address, Burst, Channel, Target, Transaction};
use fimdram_compiler::graph::{ElementType, Values};
use fimdram_trace::check::{CheckReport, FileChecker, Rule};
use fimdram_trace::text::Payload;
use half::f16;
use rustc_hash::{FxHashMap, FxHashSet};

use super::error::LayoutError;
use super::layout::Layout;
use super::placement::{LaneLocation, Placement, TensorRole, TransferMode};
use super::stream::{ChannelStream, ForeignStream};

/// The line number that the checker reports for an inserted transaction.
pub const INSERTED_LINE: u64 = 0;

/// The consecutive segments of a channel's transactions.
#[derive(Clone, Copy)]
pub enum StreamSegment {
    /// The inserted writes of each argument's first copy, then the stream's leading bank writes.
    Load,
    /// The inserted writes of further copies, then the stream up to its trailing reads.
    Compute,
    /// The stream's trailing reads, then the inserted reads.
    Fetch,
}

/// The transactions of all channels.
pub struct TransferPlan {
    target: Target,
    channels: Vec<ChannelPlan>,
}

#[derive(Default)]
struct ChannelPlan {
    stream: ChannelStream,
    /// For each of the stream's transactions, the bit mask of the lanes that contain an argument.
    lane_masks: Vec<u16>,
    inserted_writes: FxHashMap<Address, InsertedWrite>,
    /// The inserted reads. `read_indices` maps an address to its index in this list.
    inserted_reads: Vec<Transaction>,
    read_indices: FxHashMap<Address, usize>,
}

/// An inserted write.
#[derive(Default)]
struct InsertedWrite {
    data: Burst,
    lane_mask: u16,
    /// Whether the burst contains the first copy of any element.
    is_first_copy: bool,
}

fn claim_lane(lane_mask: &mut u16, location: &LaneLocation) -> Result<(), String> {
    let LaneLocation { channel, address, lane, .. } = *location;
    if *lane_mask >> lane & 1 == 1 {
        return Err(format!(
            "channel {channel} {address} lane {lane} is already assigned to another element"
        ));
    }
    *lane_mask |= 1 << lane;
    Ok(())
}

impl ChannelPlan {
    fn store_element(
        &mut self,
        transfer_mode: TransferMode,
        location: &LaneLocation,
        value: f16,
    ) -> Result<(), String> {
        if transfer_mode == TransferMode::Host {
            let write = self.inserted_writes.entry(location.address).or_default();
            write.data.0[location.lane] = value.to_bits();
            write.is_first_copy |= location.is_first_copy;
            return claim_lane(&mut write.lane_mask, location);
        }
        let position = self.stream.find_write(location)?;
        claim_lane(&mut self.lane_masks[position], location)?;
        let line = self.stream.lines[position];
        let lane = &mut self.stream.get_write_data_mut(position).0[location.lane];
        if transfer_mode == TransferMode::Stream {
            *lane = value.to_bits();
        } else if *lane != value.to_bits() && location.element.is_some() {
            let stream_value = f16::from_bits(*lane);
            return Err(format!(
                "line {line} of the stream writes {stream_value}, but the element is {value}"
            ));
        }
        Ok(())
    }

    /// Returns the index of the burst that contains `location` in the channel's read data. For a
    /// host transfer, it inserts the read if necessary.
    fn find_or_insert_read(
        &mut self,
        transfer_mode: TransferMode,
        location: &LaneLocation,
    ) -> Result<usize, String> {
        if transfer_mode != TransferMode::Host {
            return self.stream.find_read(location);
        } else if self.stream.ends_outside_sb {
            // The checker reports this violation, and the stream is not run.
            return Ok(0);
        }
        let inserted_index = *self.read_indices.entry(location.address).or_insert_with(|| {
            self.inserted_reads.push(Transaction::Read(location.address));
            self.inserted_reads.len() - 1
        });
        Ok(self.stream.read_count + inserted_index)
    }

    /// Lists the inserted writes whose `is_first_copy` matches, in an order that minimises row
    /// switches.
    fn list_inserted_writes(&self, is_first_copy: bool, target: &Target) -> Vec<Transaction> {
        let mut bursts: Vec<_> = self
            .inserted_writes
            .iter()
            .filter(|(_, it)| it.is_first_copy == is_first_copy)
            .collect();
        let banks_per_group = target.geometry.banks_per_group;
        bursts.sort_by_key(|(address, _)| {
            (address.row, address.column, address.bank.index() % banks_per_group, address.bank)
        });
        let writes =
            bursts.into_iter().map(|(&address, write)| Transaction::Write(address, write.data));
        writes.collect()
    }

    fn list_numbered_transactions(
        &self,
        segment: StreamSegment,
        target: &Target,
    ) -> Vec<(u64, Transaction)> {
        let ChannelStream { transactions, lines, load_end, fetch_start, .. } = &self.stream;
        let original = match segment {
            StreamSegment::Load => 0..*load_end,
            StreamSegment::Compute => *load_end..*fetch_start,
            StreamSegment::Fetch => *fetch_start..lines.len(),
        };
        let original = original.map(|index| (lines[index], transactions[index]));
        let create_fence =
            |inserted: &[Transaction]| (!inserted.is_empty()).then_some(Transaction::Fence);
        let mark_inserted = |transaction| (INSERTED_LINE, transaction);
        if let StreamSegment::Fetch = segment {
            let reads = create_fence(&self.inserted_reads)
                .into_iter()
                .chain(self.inserted_reads.iter().copied());
            return original.chain(reads.map(mark_inserted)).collect();
        }
        let writes = self.list_inserted_writes(matches!(segment, StreamSegment::Load), target);
        let fence = create_fence(&writes);
        writes.into_iter().chain(fence).map(mark_inserted).chain(original).collect()
    }
}

impl TransferPlan {
    /// Writes `arguments` to the addresses in `layout`, and locates the reads of the results.
    pub fn new(
        stream: ForeignStream,
        layout: &Layout,
        arguments: &[Values],
    ) -> Result<TransferPlan, LayoutError> {
        let channels = stream.channels.into_iter().map(|stream| ChannelPlan {
            lane_masks: vec![0; stream.lines.len()],
            stream,
            ..ChannelPlan::default()
        });
        let mut plan = TransferPlan { target: stream.target, channels: channels.collect() };
        for placement in &layout.placements {
            let values = match placement.role {
                TensorRole::Argument(argument_index) => {
                    Some(arguments[argument_index].convert_to(ElementType::F16))
                }
                TensorRole::Result(_) => None,
            };
            let values = values.as_ref().and_then(Values::as_f16);
            placement.for_each_lane(&plan.target, |location| {
                let channel = &mut plan.channels[location.channel.index()];
                let Some(values) = values else {
                    return channel
                        .find_or_insert_read(placement.transfer_mode, &location)
                        .map(drop);
                };
                channel.store_element(
                    placement.transfer_mode,
                    &location,
                    location.element.map_or(f16::ZERO, |index| values[index]),
                )
            })?;
        }
        Ok(plan)
    }

    /// Returns the number of channels used, counted from channel 0.
    pub fn count_channels(&self) -> usize {
        let is_used = |it: &ChannelPlan| {
            !(it.stream.lines.is_empty()
                && it.inserted_writes.is_empty()
                && it.inserted_reads.is_empty())
        };
        self.channels.iter().rposition(is_used).map_or(0, |last| last + 1)
    }

    /// Returns the maximum number of data rows that any channel writes.
    pub fn count_rows(&self) -> usize {
        let count_channel_rows = |channel: &ChannelPlan| {
            let written = channel.stream.transactions.iter().filter_map(|it| match it {
                Transaction::Write(address, _) => Some(address),
                _ => None,
            });
            let rows = written.chain(channel.inserted_writes.keys()).map(|address| address.row);
            rows.filter(|&row| !self.target.rows.is_reserved(row)).collect::<FxHashSet<_>>().len()
        };
        self.channels.iter().map(count_channel_rows).max().unwrap_or(0)
    }

    /// Lists the transactions of one `segment` of `channel`.
    pub fn list_transactions(&self, channel: Channel, segment: StreamSegment) -> Vec<Transaction> {
        let lines =
            self.channels[channel.index()].list_numbered_transactions(segment, &self.target);
        lines.into_iter().map(|(_, transaction)| transaction).collect()
    }

    /// Checks the target's rules. Violations have the line numbers of the stream file.
    pub fn check_rules(&self, allowed: &[Rule]) -> CheckReport {
        let mut checker = FileChecker::new(&self.target, allowed);
        for (channel, plan) in (0..).map(Channel).zip(&self.channels) {
            for segment in [StreamSegment::Load, StreamSegment::Compute, StreamSegment::Fetch] {
                for (line, transaction) in plan.list_numbered_transactions(segment, &self.target) {
                    checker.check_payload(line, channel, &Payload::Transaction(transaction));
                }
            }
        }
        checker.finish()
    }

    /// Assembles `result` from each channel's `read_data`. Partial sums are added in f32.
    pub fn gather_result(
        &mut self,
        result: &Placement,
        read_data: &[Vec<Burst>],
    ) -> Result<Values, LayoutError> {
        let mut totals = vec![0f32; result.shape.iter().product()];
        result.for_each_lane(&self.target, |location| {
            let index = self.channels[location.channel.index()]
                .find_or_insert_read(result.transfer_mode, &location)?;
            let burst =
                read_data.get(location.channel.index()).and_then(|bursts| bursts.get(index));
            let term =
                f16::from_bits(burst.ok_or("the element's RD returned no data")?.0[location.lane]);
            let total = &mut totals[location.element.expect("a result has no padding")];
            *total = if location.is_first_copy { term.to_f32() } else { *total + term.to_f32() };
            Ok(())
        })?;
        Ok(totals.into())
    }
}
