//! An adversarial, PIM-unaware memory controller: it respects fences and randomises all else.
//!
//! It shares no code with the production controllers and is untimed, because results depend only on
//! command order.

use std::collections::VecDeque;

use fimdram_arch::{Address, Bank, Burst, Command, Row, Target, Transaction};
use fimdram_model::ChannelModel;
use fimdram_trace::text::{Payload, Reader};
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

use crate::shuffle::shuffle_fence_group;

/// When the controller issues a PRE or an ACT.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowPolicy {
    /// Immediately before the RD or WR that requires the row.
    Late,
    /// A random subset of banks activates the row of its next access immediately, across fences.
    /// The other banks behave as `Late`.
    Early,
    /// Like `Early`, with refreshes at random points that precharge all banks.
    EarlyWithRefresh,
}

impl RowPolicy {
    /// All variants.
    pub const ALL: [RowPolicy; 3] = [Self::Late, Self::Early, Self::EarlyWithRefresh];
}

/// An RD or WR of a stream.
#[derive(Clone, Copy, Debug)]
pub struct StreamAccess {
    /// The line number in the stream text.
    pub line: u64,
    /// The bank, row and column.
    pub address: Address,
    /// The data of a WR.
    pub data: Option<Burst>,
    /// The data that an RD must return.
    pub expected: Option<Burst>,
}

/// The accesses between two fences.
pub type FenceGroup = Vec<StreamAccess>;

/// Parses the stream `text` into fence groups, indexed by channel.
pub fn parse_groups(text: &[u8], target: &Target) -> Vec<Vec<FenceGroup>> {
    let mut reader = Reader::new(text).expect("the stream header is valid");
    let mut channels = vec![vec![FenceGroup::new()]; target.geometry.channels];
    while let Some(record) = reader.next_record(&target.geometry).expect("the stream is valid") {
        let groups = &mut channels[record.channel.index()];
        let (address, data) = match record.payload {
            Payload::Transaction(Transaction::Read(address)) => (address, None),
            Payload::Transaction(Transaction::Write(address, data)) => (address, Some(data)),
            _ => {
                groups.push(FenceGroup::new());
                continue;
            }
        };
        let access = StreamAccess { line: record.line, address, data, expected: record.expected };
        groups.last_mut().expect("each channel starts with one group").push(access);
    }
    channels
}

/// A channel model with the open row of each bank.
struct TrackedChannel {
    model: ChannelModel,
    open_rows: Vec<Option<Row>>,
}

impl TrackedChannel {
    fn issue_command(&mut self, command: Command) -> Result<Option<Burst>, String> {
        let mut reads = Vec::new();
        self.model
            .run_commands(&[command], &mut reads)
            .map_err(|error| format!("{command:?}: {error:?}"))?;
        Ok(reads.pop())
    }

    fn close_row(&mut self, bank: Bank) -> Result<(), String> {
        if self.open_rows[bank.index()].take().is_some() {
            self.issue_command(Command::Precharge(bank))?;
        }
        Ok(())
    }

    fn open_row(&mut self, bank: Bank, row: Row) -> Result<(), String> {
        if self.open_rows[bank.index()] != Some(row) {
            self.close_row(bank)?;
            self.issue_command(Command::Activate(bank, row))?;
            self.open_rows[bank.index()] = Some(row);
        }
        Ok(())
    }
}

/// Runs one channel's `groups` on the model, and returns the number of reads compared. The error
/// describes the first read mismatch, or the first command that the model rejects.
pub fn run_adversary(
    target: &Target,
    groups: &[FenceGroup],
    policy: RowPolicy,
    rng: &mut impl Rng,
) -> Result<usize, String> {
    let mut accesses = Vec::new();
    for group in groups {
        let start = accesses.len();
        accesses.extend_from_slice(group);
        shuffle_fence_group(&mut accesses[start..], |access| access.address, rng);
    }
    let mut banks = Vec::from_iter((0..target.geometry.bank_count() as u8).map(Bank));
    let mut pending_rows = vec![VecDeque::new(); banks.len()];
    for StreamAccess { address, .. } in &accesses {
        pending_rows[address.bank.index()].push_back(address.row);
    }
    let early_banks = Vec::from_iter(
        banks.iter().copied().filter(|_| policy != RowPolicy::Late && rng.random_bool(0.5)),
    );
    let mut channel =
        TrackedChannel { model: ChannelModel::new(target), open_rows: vec![None; banks.len()] };
    let mut compared_count = 0;
    for StreamAccess { line, address, data, expected } in accesses {
        for &bank in &early_banks {
            if let Some(&row) = pending_rows[bank.index()].front() {
                channel.open_row(bank, row)?;
            }
        }
        if policy == RowPolicy::EarlyWithRefresh && rng.random_bool(0.2) {
            banks.shuffle(rng);
            banks.iter().try_for_each(|&bank| channel.close_row(bank))?;
            channel.issue_command(Command::Refresh)?;
        }
        channel.open_row(address.bank, address.row)?;
        pending_rows[address.bank.index()].pop_front();
        let command = data.map_or(Command::Read(address), |data| Command::Write(address, data));
        let actual = channel.issue_command(command)?;
        if actual != expected {
            return Err(format!("line {line}: expected {expected:x?}, found {actual:x?}"));
        }
        compared_count += usize::from(expected.is_some());
    }
    Ok(compared_count)
}
