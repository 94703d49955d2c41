//! Encodes DRAM commands as the ops of command frames.
//!
//! An op is a byte with an [`Opcode`] in its upper three bits and an argument in the lower five. An
//! RD or WR accesses the open row of its bank at the bank's column cursor. The cursor is 0 after an
//! ACT, and otherwise the column after the bank's last access, on any channel.

use std::collections::VecDeque;
use std::ops::Range;

use super::constants::{MAX_OPS, MAX_READS};
use super::settings::encode_settings;
use crate::address::{Address, Bank, Channel, Column};
use crate::command::{Burst, Command};
use crate::state::{ChannelState, Effect};
use crate::target::Target;

/// The number of distinct values of an op's argument.
const ARGUMENT_COUNT: usize = 32;
/// The maximum number of RDs in a [`SpecialOpcode::ShortRun`].
const MAX_SHORT_RUN_LENGTH: usize = 8;
/// The maximum size of a run without its data: channel select, prefixes and the op.
const MAX_RUN_HEADER_BYTES: usize = 10;
/// The bytes per burst after [`SpecialOpcode::ShortData`], which is all that a host-driven
/// operation uses.
pub const SHORT_BYTES: usize = 8;

/// The upper three bits of an op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opcode {
    /// ACT of the bank in the argument. The row follows in two bytes.
    Activate = 0,
    /// PRE of a bank.
    Precharge = 1,
    /// RD of a bank.
    Read = 2,
    /// WR of a bank. The data follows, for each repetition.
    Write = 3,
    /// WR of a bank that reuses the data of the previous WR.
    WriteAgain = 4,
    /// The next RD or WR starts at this column, not at the cursor.
    Column = 5,
    /// The next RD or WR repeats over this many additional consecutive columns.
    Repeat = 6,
    /// The argument is a [`SpecialOpcode`].
    Special = 7,
}

/// The arguments of [`Opcode::Special`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpecialOpcode {
    /// REF.
    Refresh = 0,
    /// Switches to the channel that follows in two bytes.
    Select = 1,
    /// The next RD or WR addresses the row that follows in two bytes, which may not be the open
    /// row.
    Row = 2,
    /// A command whose bank or column exceeds the argument range. The device rejects it in
    /// sequence.
    Unaddressable = 3,
    /// Each burst of the next WR carries only its first [`SHORT_BYTES`]. The other bytes are zero.
    ShortData = 4,
    /// Plus the index of a [`Setting`](super::Setting), whose value follows in two bytes.
    Configure = 8,
    /// Plus 8 for bank 1, plus `n - 1`: `n` consecutive RDs of bank 0 or 1, the usual trigger
    /// pattern.
    ShortRun = 16,
}

/// The content of one command frame, and the expected size of its reply.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CommandFrame {
    /// The encoded ops.
    pub ops: Vec<u8>,
    /// The frame's commands, as ranges of indices into each channel's command sequence.
    pub spans: Vec<(Channel, Range<u64>)>,
    /// The number of bursts in the reply if no command is rejected.
    pub read_count: usize,
}

impl CommandFrame {
    /// Iterates over the channel and sequence index of each command.
    pub fn iter_commands(&self) -> impl Iterator<Item = (Channel, u64)> {
        self.spans.iter().flat_map(|(channel, range)| range.clone().map(|index| (*channel, index)))
    }

    fn push_op(&mut self, op: Opcode, argument: u8) {
        self.ops.push((op as u8) << 5 | argument);
    }

    fn push_op_with_word(&mut self, op: Opcode, argument: u8, word: u16) {
        self.push_op(op, argument);
        self.ops.extend(word.to_le_bytes());
    }
}

/// The packer's copy of a channel's state. It is used only to omit the row of an access to an open
/// row and to bound the reply size. The device validates every command itself.
#[derive(Clone, Debug)]
struct TrackedChannel {
    state: ChannelState,
    command_count: u64,
}

/// Packs the commands of one session into command frames.
#[derive(Debug)]
pub struct Packer {
    channels: Vec<TrackedChannel>,
    selected: Option<Channel>,
    cursors: [Option<Column>; ARGUMENT_COUNT],
    last_data: Option<Burst>,
    current_frame: CommandFrame,
    completed_frames: VecDeque<CommandFrame>,
}

impl Packer {
    /// Creates a packer for a device that has just been reset.
    pub fn new(target: &Target) -> Packer {
        let channel = TrackedChannel { state: ChannelState::new(target), command_count: 0 };
        Packer {
            channels: vec![channel; target.geometry.channels],
            selected: None,
            cursors: [None; ARGUMENT_COUNT],
            last_data: None,
            current_frame: CommandFrame::default(),
            completed_frames: VecDeque::new(),
        }
    }

    /// Appends `commands` for `channel`.
    ///
    /// # Panics
    /// If `channel` is out of range for the target.
    pub fn push_commands(&mut self, channel: Channel, commands: &[Command]) {
        let start = self.channels[channel.index()].command_count;
        self.channels[channel.index()].command_count += commands.len() as u64;
        // A controller interleaves banks, which would take one op for each burst. Data WRs cannot
        // fault and commute with other banks' commands, so they are deferred to form long runs.
        let mut deferred: Vec<(u64, Command)> = Vec::new();
        let mut index = 0;
        while let Some(&command) = commands.get(index) {
            let position = start + index as u64;
            let state = &self.channels[channel.index()].state;
            index += match command {
                Command::Write(address, _) if state.is_data_access(address) => {
                    deferred.push((position, command));
                    1
                }
                // The link has no op for a legal per-bank refresh, which changes no state.
                Command::RefreshBank(bank) if state.get_open_row(bank).is_none() => 1,
                _ => {
                    let only_bank = match command {
                        Command::Activate(bank, _) | Command::Precharge(bank) => Some(bank),
                        _ => None,
                    };
                    self.pack_deferred(channel, &mut deferred, only_bank);
                    self.pack_op(channel, &commands[index..], position..)
                }
            };
        }
        self.pack_deferred(channel, &mut deferred, None);
    }

    /// Packs the `deferred` WRs bank by bank, or only those of `only_bank`.
    fn pack_deferred(
        &mut self,
        channel: Channel,
        deferred: &mut Vec<(u64, Command)>,
        only_bank: Option<Bank>,
    ) {
        let get_bank = |(_, command): &(u64, Command)| match command {
            Command::Write(address, _) => Some(address.bank),
            _ => None,
        };
        let is_selected = |write: &mut _| only_bank.is_none() || get_bank(write) == only_bank;
        let mut writes = Vec::from_iter(deferred.extract_if(.., is_selected));
        writes.sort_by_key(get_bank);
        let (positions, commands): (Vec<u64>, Vec<Command>) = writes.into_iter().unzip();
        let mut index = 0;
        while index < commands.len() {
            index += self.pack_op(channel, &commands[index..], positions[index..].iter().copied());
        }
    }

    /// Packs a prefix of `commands`, which are at `positions`, as one op. Returns its length.
    fn pack_op(
        &mut self,
        channel: Channel,
        commands: &[Command],
        positions: impl Iterator<Item = u64>,
    ) -> usize {
        if self.selected.is_none() {
            self.pack_settings(channel);
        }
        let data = if matches!(commands[0], Command::Write(..)) { Burst::BYTES } else { 0 };
        if self.current_frame.ops.len() + MAX_RUN_HEADER_BYTES + data > MAX_OPS
            || self.current_frame.read_count == MAX_READS
        {
            self.finish_frame();
        }
        if self.selected.replace(channel) != Some(channel) {
            self.current_frame.push_op_with_word(
                Opcode::Special,
                SpecialOpcode::Select as u8,
                channel.0,
            );
        }
        let count = self.pack_run(channel, commands);
        for position in positions.take(count) {
            match self.current_frame.spans.last_mut() {
                Some((last, span)) if *last == channel && span.end == position => span.end += 1,
                _ => self.current_frame.spans.push((channel, position..position + 1)),
            }
        }
        count
    }

    /// Completes the current frame, unless it is empty.
    pub fn finish_frame(&mut self) {
        if !self.current_frame.ops.is_empty() {
            self.completed_frames.push_back(std::mem::take(&mut self.current_frame));
        }
    }

    /// Removes and returns the oldest completed frame.
    pub fn pop_frame(&mut self) -> Option<CommandFrame> {
        self.completed_frames.pop_front()
    }

    /// Configures the device for the target. These are the first ops of a session.
    fn pack_settings(&mut self, channel: Channel) {
        for (setting, value) in encode_settings(self.channels[channel.index()].state.target()) {
            self.current_frame.push_op_with_word(
                Opcode::Special,
                SpecialOpcode::Configure as u8 + setting as u8,
                value,
            );
        }
    }

    /// Writes one op with its prefixes, and returns the number of `commands` that it encodes.
    fn pack_run(&mut self, channel: Channel, commands: &[Command]) -> usize {
        let fits_argument = |number: usize| number < ARGUMENT_COUNT;
        match commands[0] {
            Command::Read(address) | Command::Write(address, _)
                if fits_argument(address.bank.index()) && fits_argument(address.column.index()) =>
            {
                return self.pack_accesses(channel, address, commands);
            }
            Command::Activate(bank, row) if fits_argument(bank.index()) => {
                self.current_frame.push_op_with_word(Opcode::Activate, bank.0, row.0);
                self.cursors[bank.index()] = Some(Column(0));
            }
            Command::Precharge(bank) if fits_argument(bank.index()) => {
                self.current_frame.push_op(Opcode::Precharge, bank.0)
            }
            Command::Refresh | Command::RefreshBank(_) => {
                self.current_frame.push_op(Opcode::Special, SpecialOpcode::Refresh as u8)
            }
            _ => self.current_frame.push_op(Opcode::Special, SpecialOpcode::Unaddressable as u8),
        }
        self.track_command(channel, &commands[0]);
        1
    }

    /// Writes one op for the longest run of consecutive columns from `first` that fits the frame.
    /// Returns the number of `commands` that it encodes.
    fn pack_accesses(&mut self, channel: Channel, first: Address, commands: &[Command]) -> usize {
        let select_op = |command: &Command, last_data: Option<Burst>| match *command {
            Command::Read(address) => Some((Opcode::Read, address, None)),
            Command::Write(address, data) if last_data == Some(data) => {
                Some((Opcode::WriteAgain, address, None))
            }
            Command::Write(address, data) => Some((Opcode::Write, address, Some(data))),
            _ => None,
        };
        let (op, _, burst) =
            select_op(&commands[0], self.last_data).expect("commands[0] must be an RD or WR");
        let is_short = |burst: Burst| burst.0[SHORT_BYTES / 2..].iter().all(|&lane| lane == 0);
        let uses_short_data = burst.is_some_and(is_short);
        let length = if uses_short_data { SHORT_BYTES } else { Burst::BYTES };
        let row_is_open =
            self.channels[channel.index()].state.get_open_row(first.bank) == Some(first.row);
        let free_bytes =
            MAX_OPS.saturating_sub(self.current_frame.ops.len() + MAX_RUN_HEADER_BYTES);
        let mut data = Vec::new();
        let mut count = 0;
        for (command, column) in commands.iter().zip(first.column.0..ARGUMENT_COUNT as u8) {
            let Some((this_op, address, burst)) = select_op(command, self.last_data) else { break };
            let frame_is_full = self.current_frame.read_count == MAX_READS
                || data.len() + Burst::BYTES > free_bytes;
            let continues_run = this_op == op
                && burst.is_some_and(is_short) == uses_short_data
                && address == Address { column: Column(column), ..first };
            if count > 0 && (frame_is_full || !continues_run) {
                break;
            }
            data.extend(burst.iter().flat_map(|burst| burst.to_bytes()).take(length));
            self.last_data = burst.or(self.last_data);
            self.track_command(channel, command);
            count += 1;
        }

        if !row_is_open {
            self.current_frame.push_op_with_word(
                Opcode::Special,
                SpecialOpcode::Row as u8,
                first.row.0,
            );
        }
        let next_column = Column(((first.column.index() + count) % ARGUMENT_COUNT) as u8);
        if self.cursors[first.bank.index()].replace(next_column) != Some(first.column) {
            self.current_frame.push_op(Opcode::Column, first.column.0);
        }
        if uses_short_data {
            self.current_frame.push_op(Opcode::Special, SpecialOpcode::ShortData as u8);
        }
        let repeat_count = count as u8 - 1;
        if op == Opcode::Read && first.bank <= Bank(1) && count <= MAX_SHORT_RUN_LENGTH {
            let bank = first.bank.0 * MAX_SHORT_RUN_LENGTH as u8;
            self.current_frame
                .push_op(Opcode::Special, SpecialOpcode::ShortRun as u8 + bank + repeat_count);
        } else {
            if repeat_count > 0 {
                self.current_frame.push_op(Opcode::Repeat, repeat_count);
            }
            self.current_frame.push_op(op, first.bank.0);
        }
        self.current_frame.ops.extend(data);
        count
    }

    fn track_command(&mut self, channel: Channel, command: &Command) {
        let effect = self.channels[channel.index()].state.apply_command(command);
        self.current_frame.read_count += usize::from(effect.is_ok_and(Effect::returns_data));
    }
}
