//! Another compiler's stream, split by channel and indexed by address.

use std::io::BufRead;

use fimdram_arch::controller::{CommandSink, Controller};
use fimdram_arch::state::Effect;
use fimdram_arch::{Address, Burst, Channel, Command, Cycle, Mode, Target, Transaction};
use fimdram_trace::text::{Reader, TextError};
use half::f16;
use rustc_hash::FxHashMap;

use super::error::LayoutError;
use super::layout::Layout;
use super::placement::{LaneLocation, TensorRole, TransferMode};
use crate::tensor::Tensor;

/// The transactions of a stream, for all channels.
pub struct ForeignStream {
    pub(super) target: Target,
    pub(super) channels: Vec<ChannelStream>,
}

/// The transactions of one channel.
#[derive(Default)]
pub(super) struct ChannelStream {
    pub transactions: Vec<Transaction>,
    /// The line number of each transaction in the file.
    pub lines: Vec<u64>,
    /// The number of leading transactions that are bank writes or fences.
    pub load_end: usize,
    /// The index at which the trailing reads start.
    pub fetch_start: usize,
    /// The transaction indices of the WRs to each address.
    writes: FxHashMap<Address, Vec<usize>>,
    /// For each address, the indices of its RDs among all RDs that return data.
    reads: FxHashMap<Address, Vec<usize>>,
    /// The number of RDs that return data.
    pub read_count: usize,
    pub ends_outside_sb: bool,
}

impl ChannelStream {
    /// Indexes `records`, the transactions of `channel` with their line numbers.
    fn new(target: &Target, channel: Channel, records: Vec<(u64, Transaction)>) -> ChannelStream {
        let mut controller = Controller::for_channel(target, channel);
        let mut effects = EffectsByIndex(vec![Effect::None; records.len()]);
        for (_, transaction) in &records {
            // The checker reports illegal transactions later, so errors are ignored here.
            controller.push_transaction(transaction, &mut effects).ok();
        }
        controller.drain_queue(&mut effects);
        let mut stream = ChannelStream {
            ends_outside_sb: controller.mode() != Mode::SingleBank,
            ..ChannelStream::default()
        };
        let mut effects = effects.0.into_iter();
        for (line, transaction) in records {
            let effect = if transaction == Transaction::Fence { None } else { effects.next() };
            stream.push_transaction(line, transaction, effect.unwrap_or(Effect::None));
        }
        stream
    }

    fn push_transaction(&mut self, line: u64, transaction: Transaction, effect: Effect) {
        let position = self.transactions.len();
        match transaction {
            Transaction::Write(address, _) => {
                self.writes.entry(address).or_default().push(position)
            }
            Transaction::Read(address) if effect.returns_data() => {
                self.reads.entry(address).or_default().push(self.read_count);
                self.read_count += 1;
            }
            _ => {}
        }
        let is_fence = transaction == Transaction::Fence;
        if self.load_end == position && (is_fence || effect == Effect::Write) {
            self.load_end += 1;
        }
        if !is_fence && !effect.returns_data() || self.load_end > position {
            self.fetch_start = position + 1;
        }
        self.transactions.push(transaction);
        self.lines.push(line);
    }

    /// Returns the transaction index of the WR that contains `location`.
    pub fn find_write(&self, location: &LaneLocation) -> Result<usize, String> {
        find_access(&self.writes, location, "WRs to")
    }

    /// Returns the index of the burst that contains `location` in the channel's read data.
    pub fn find_read(&self, location: &LaneLocation) -> Result<usize, String> {
        find_access(&self.reads, location, "RDs that return the data of")
    }

    /// Returns the data of the WR at `position`.
    pub fn get_write_data_mut(&mut self, position: usize) -> &mut Burst {
        match &mut self.transactions[position] {
            Transaction::Write(_, data) => data,
            _ => unreachable!("`writes` contains only the indices of WRs"),
        }
    }
}

fn find_access(
    accesses_by_address: &FxHashMap<Address, Vec<usize>>,
    location: &LaneLocation,
    description: &str,
) -> Result<usize, String> {
    let LaneLocation { channel, address, access_index, .. } = *location;
    let accesses = accesses_by_address.get(&address).map_or(&[][..], Vec::as_slice);
    let index = if access_index < 0 { access_index + accesses.len() as i64 } else { access_index };
    usize::try_from(index).ok().and_then(|index| accesses.get(index).copied()).ok_or_else(|| {
        let count = accesses.len();
        format!(
            "`turn` is {access_index}, but the stream has {count} {description} \
            channel {channel} {address}"
        )
    })
}

impl ForeignStream {
    /// Reads a stream. From a trace it extracts the RDs and WRs, with a fence after each.
    pub fn read(
        reader: &mut Reader<impl BufRead>,
        target: &Target,
    ) -> Result<ForeignStream, TextError> {
        let mut records: Vec<Vec<(u64, Transaction)>> = vec![Vec::new(); target.geometry.channels];
        while let Some(record) = reader.next_record(&target.geometry)? {
            let transactions = record.payload.to_transactions().map(|it| (record.line, it));
            records[record.channel.index()].extend(transactions);
        }
        let channels = (0..).map(Channel).zip(records);
        let channels = channels
            .map(|(channel, records)| ChannelStream::new(target, channel, records))
            .collect();
        Ok(ForeignStream { target: target.clone(), channels })
    }

    /// Replaces each of `arguments` that `layout` marks as `stream-data` with the values in the
    /// stream's WRs.
    pub fn extract_arguments(
        &mut self,
        layout: &Layout,
        arguments: &mut [Tensor],
    ) -> Result<(), LayoutError> {
        for placement in
            layout.placements.iter().filter(|it| it.transfer_mode == TransferMode::StreamData)
        {
            let TensorRole::Argument(argument_index) = placement.role else { continue };
            let mut values = vec![f16::ZERO; placement.shape.iter().product()];
            placement.for_each_lane(&self.target, |location| {
                if let (Some(element), true) = (location.element, location.is_first_copy) {
                    let stream = &mut self.channels[location.channel.index()];
                    values[element] = f16::from_bits(
                        stream.get_write_data_mut(stream.find_write(&location)?).0[location.lane],
                    );
                }
                Ok(())
            })?;
            if values.iter().all(|&value| value == f16::ZERO) {
                let message = "the stream's data is only zeros, which is too weak a test input; \
                    with `by = \"stream\"`, the inputs are written into those WRs";
                return Err(placement.build_error(message.to_owned()));
            }
            arguments[argument_index] = Tensor::new(placement.shape.clone(), values)
                .expect("`values` has the length that the shape requires");
        }
        Ok(())
    }
}

/// Records the effect of each RD and WR. A stream has no ACT or PRE, so a controller is needed to
/// track its mode.
struct EffectsByIndex(Vec<Effect>);

impl CommandSink for EffectsByIndex {
    fn issue(&mut self, _: Cycle, _: Command) {}

    fn issue_access(&mut self, _: Cycle, _: Command, index: u64, effect: Effect) {
        self.0[index as usize] = effect;
    }
}
