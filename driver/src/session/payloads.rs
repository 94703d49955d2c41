//! Per-channel write data for channels that share a controller.
//!
//! The controller stores only the first channel's data. A WR that is still queued when a batch is
//! submitted is *deferred*: each channel stores its own data until the WR is issued.

use std::ops::{Index, IndexMut};

use fimdram_arch::controller::Controller;
use fimdram_arch::{Burst, Command, Transaction};

use crate::batch::CommandBatch;

/// One channel's write data, indexed by transaction index.
///
/// Indexing panics if the transaction at that index is not a WR.
pub struct Payloads<'a> {
    commands: &'a mut [Command],
    /// For each transaction, the position of its WR in `commands`, if it is one.
    positions: &'a [usize],
}

/// The positions of per-channel data in a channel's copy of a batch. The copy contains the batch's
/// commands followed by the deferred WRs.
#[derive(Default)]
pub(super) struct PayloadLayout {
    deferred_commands: Vec<Command>,
    /// The position of each WR that was deferred at the previous submission.
    restored_positions: Vec<usize>,
    /// For each transaction whose data is to be filled in, the position of its WR.
    filled_positions: Vec<usize>,
}

impl PayloadLayout {
    /// `filled` are the transactions last pushed to `controller`, if their data differs among
    /// channels. `deferred_indices` is updated to the WRs that are deferred after this submission.
    pub fn new(
        batch: &CommandBatch,
        controller: &Controller,
        filled: &[Transaction],
        deferred_indices: &mut Vec<u64>,
    ) -> PayloadLayout {
        let mut layout = PayloadLayout::default();
        if filled.is_empty() && deferred_indices.is_empty() {
            return layout;
        }
        let is_access = |&index: &usize| !matches!(filled[index], Transaction::Fence);
        let transaction_indices: Vec<usize> = (0..filled.len()).filter(is_access).collect();
        let first_filled = controller.get_access_count() - transaction_indices.len() as u64;
        let restored_indices = std::mem::take(deferred_indices);
        layout.restored_positions = vec![0; restored_indices.len()];
        layout.filled_positions = vec![usize::MAX; filled.len()];

        // Records the access's position, and returns whether it has per-channel data.
        let mut record_position = |index: u64, position: usize| {
            let entry = match index.checked_sub(first_filled) {
                Some(offset) => &mut layout.filled_positions[transaction_indices[offset as usize]],
                None => match restored_indices.binary_search(&index) {
                    Ok(offset) => &mut layout.restored_positions[offset],
                    Err(_) => return false,
                },
            };
            *entry = position;
            true
        };
        for access in &batch.accesses {
            record_position(access.index, access.position as usize);
        }
        for (index, command) in controller.list_queued() {
            let position = batch.commands.len() + deferred_indices.len();
            if matches!(command, Command::Write(..)) && record_position(index, position) {
                deferred_indices.push(index);
                layout.deferred_commands.push(command);
            }
        }
        layout
    }

    /// Whether the first channel needs a copy of the batch too.
    pub fn has_deferred_writes(&self) -> bool {
        !self.deferred_commands.is_empty() || !self.restored_positions.is_empty()
    }

    /// Builds and returns one channel's version of `commands` in `copy`, which is empty or contains
    /// another channel's version. Updates that channel's `deferred_data`.
    pub fn build_channel_commands<'c>(
        &self,
        commands: &[Command],
        copy: &'c mut Vec<Command>,
        deferred_data: &mut Vec<Burst>,
        fill: impl FnOnce(&mut Payloads),
    ) -> &'c [Command] {
        if copy.is_empty() {
            copy.reserve(commands.len() + self.deferred_commands.len());
            copy.extend_from_slice(commands);
            copy.extend_from_slice(&self.deferred_commands);
        }
        for (&position, data) in self.restored_positions.iter().zip(deferred_data.drain(..)) {
            *get_data_mut(&mut copy[position]) = data;
        }
        fill(&mut Payloads { commands: copy, positions: &self.filled_positions });
        let (issued, deferred) = copy.split_at_mut(commands.len());
        deferred_data.extend(deferred.iter_mut().map(|command| *get_data_mut(command)));
        issued
    }
}

#[inline]
fn get_data_mut(command: &mut Command) -> &mut Burst {
    match command {
        Command::Write(_, data) => data,
        other => panic_on_non_write(other),
    }
}

#[cold]
fn panic_on_non_write(command: &Command) -> ! {
    panic!("invalid payload index: expected a WR, found {}", command.kind())
}

impl Index<usize> for Payloads<'_> {
    type Output = Burst;

    fn index(&self, transaction_index: usize) -> &Burst {
        match &self.commands[self.positions[transaction_index]] {
            Command::Write(_, data) => data,
            other => panic_on_non_write(other),
        }
    }
}

impl IndexMut<usize> for Payloads<'_> {
    #[inline]
    fn index_mut(&mut self, transaction_index: usize) -> &mut Burst {
        get_data_mut(&mut self.commands[self.positions[transaction_index]])
    }
}
