//! Executes a trace or stream file on a device, and compares the read data with the file's.

use std::collections::VecDeque;
use std::io::{BufRead, Write};

use fimdram_arch::controller::{CommandSink, Controller, CycleBreakdown, CycleOrder};
use fimdram_arch::events::{EventCounter, Events};
use fimdram_arch::state::{ChannelState, Effect};
use fimdram_arch::{Burst, Channel, Command, Cycle, Mode, Target, TimedCommand, Transaction};
use fimdram_trace::text::{Format, Payload, Reader, Record};

use crate::batch::{CommandBatch, check_read_count};
use crate::device::{Device, DeviceError};
use crate::error::DriverError;
use crate::recorder::Recorder;

/// The statistics and mismatches of a replay.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ReplayReport {
    /// The number of lines with a command, transaction or fence.
    pub line_count: u64,
    /// The number of channels addressed.
    pub channel_count: usize,
    /// The end cycle of the slowest channel: from the file for a trace, or from the controller for
    /// a stream.
    pub cycles: Cycle,
    /// For a stream, the cycle breakdown of the slowest channel.
    pub breakdown: Option<CycleBreakdown>,
    /// The number of RD lines that specify expected data.
    pub reads_compared: u64,
    /// The number of those RDs for which the device returned different data or none.
    pub mismatch_count: u64,
    /// The first [`ReplayReport::MAX_MISMATCHES`] mismatches, in line order.
    pub first_mismatches: Vec<Mismatch>,
    /// The device's event counts.
    pub events: Events,
}

/// An RD whose data differs from the expected data on its line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// The 1-based line number.
    pub line: u64,
    /// The channel of the RD.
    pub channel: Channel,
    /// The data in the file.
    pub expected: Burst,
    /// The data from the device. `None` for an RD outside SB mode or of a reserved row.
    pub actual: Option<Burst>,
}

impl ReplayReport {
    /// The maximum length of `first_mismatches`.
    pub const MAX_MISMATCHES: usize = 10;

    fn compare_read(&mut self, channel: Channel, access: &AccessLine, actual: Option<Burst>) {
        let AccessLine { line, expected: Some(expected) } = *access else { return };
        self.reads_compared += 1;
        if actual != Some(expected) {
            self.mismatch_count += 1;
            let index = self.first_mismatches.partition_point(|earlier| earlier.line < line);
            self.first_mismatches.insert(index, Mismatch { line, channel, expected, actual });
            self.first_mismatches.truncate(Self::MAX_MISMATCHES);
        }
    }
}

/// Executes all records of `reader` on `device`, which must be newly opened for `target`.
///
/// A trace's commands execute unchanged, without timing checks. A stream is scheduled by the memory
/// controller. `trace` receives the commands with the device's read data.
pub fn replay(
    reader: &mut Reader<impl BufRead + Send>,
    target: &Target,
    device: &mut dyn Device,
    trace: Option<&mut dyn Write>,
) -> Result<ReplayReport, DriverError> {
    let mut replay = Replayer {
        target,
        device,
        trace: trace.map(|writer| Recorder::new(Format::Trace, target, writer)),
        channel_replays: (0..target.geometry.channels).map(|_| None).collect(),
        batch: CommandBatch::default(),
        lines: Vec::new(),
        is_stream: reader.format() == Some(Format::Stream),
        reads: Vec::new(),
        report: ReplayReport::default(),
    };
    // Group records by channel: files may interleave channels line by line, and a channel switch is
    // expensive on some devices.
    reader.for_each_block(&target.geometry, |block| {
        let mut by_channel: Vec<(Channel, &Record)> =
            block.iter().map(|record| (record.channel, record)).collect();
        by_channel.sort_by_key(|&(channel, _)| channel);
        let mut runs = by_channel.chunk_by(|a, b| a.0 == b.0);
        runs.try_for_each(|run| {
            replay.execute_records(run[0].0, run.iter().map(|&(_, record)| record))
        })
    })?;
    replay.finish()
}

struct Replayer<'a, W> {
    target: &'a Target,
    device: &'a mut dyn Device,
    trace: Option<Recorder<W>>,
    channel_replays: Vec<Option<Box<ChannelReplay>>>,
    batch: CommandBatch,
    /// For a trace, the line number of each command in `batch`.
    lines: Vec<u64>,
    is_stream: bool,
    reads: Vec<Burst>,
    report: ReplayReport,
}

/// The line number of an RD or WR, and the expected data of an RD.
struct AccessLine {
    line: u64,
    expected: Option<Burst>,
}

/// The replay state of one channel. A trace uses `state` and `end_cycle`; a stream uses
/// `controller` and `order`.
struct ChannelReplay {
    /// The number of commands in earlier batches.
    command_count: u64,
    /// The RDs and WRs from the oldest unexecuted one onwards, which has index `first_index`.
    accesses: VecDeque<AccessLine>,
    first_index: u64,
    state: ChannelState,
    end_cycle: u64,
    counter: EventCounter,
    controller: Controller,
    order: CycleOrder<Option<Burst>>,
}

impl ChannelReplay {
    fn new(target: &Target, channel: Channel) -> ChannelReplay {
        ChannelReplay {
            command_count: 0,
            accesses: VecDeque::new(),
            first_index: 0,
            state: ChannelState::new(target),
            end_cycle: 0,
            counter: EventCounter::new(target),
            controller: Controller::for_channel(target, channel),
            order: CycleOrder::default(),
        }
    }

    /// Appends the RD or WR of `record` to `accesses`, and returns its index.
    #[inline]
    fn push_access(&mut self, record: &Record) -> u64 {
        self.accesses.push_back(AccessLine { line: record.line, expected: record.expected });
        self.first_index + self.accesses.len() as u64 - 1
    }

    fn get_access(&self, index: u64) -> &AccessLine {
        &self.accesses[(index - self.first_index) as usize]
    }

    /// Appends the trace command `timed` to `batch` and updates the channel state. An illegal
    /// command is left for the device to report.
    #[inline]
    fn append_trace_command(
        &mut self,
        record: &Record,
        timed: &TimedCommand,
        batch: &mut CommandBatch,
    ) {
        let TimedCommand { cycle, command } = *timed;
        let was_in_sb = self.state.mode() == Mode::SingleBank;
        let effect = self.state.apply_command(&command).unwrap_or(Effect::None);
        let timing = &self.state.target().timing;
        let latency = match command {
            Command::Read(_) => timing.read_latency,
            Command::Write(..) => timing.write_latency,
            _ => {
                if !was_in_sb && self.state.mode() == Mode::SingleBank {
                    self.end_cycle = self.end_cycle.max(cycle.0);
                }
                return batch.issue(cycle, command);
            }
        };
        batch.issue_access(cycle, command, self.push_access(record), effect);
        self.end_cycle = self.end_cycle.max(cycle.0 + u64::from(latency));
    }

    /// Returns the line of the transaction that caused the command at `position` in a stream's
    /// `batch`, which is the next RD or WR to the same bank.
    fn find_stream_line(&self, batch: &CommandBatch, position: usize) -> Option<u64> {
        let bank = batch.commands.get(position)?.bank();
        let issued = (batch.accesses.iter())
            .filter(|access| access.position as usize >= position)
            .map(|access| (access.index, batch.commands[access.position as usize]));
        let mut accesses = issued.chain(self.controller.list_queued());
        let (index, _) = accesses.find(|(_, command)| command.bank() == bank)?;
        Some(self.get_access(index).line)
    }
}

impl<W: Write> Replayer<'_, W> {
    /// Executes `records`, which all belong to `channel`.
    fn execute_records<'r>(
        &mut self,
        channel: Channel,
        records: impl Iterator<Item = &'r Record>,
    ) -> Result<(), DriverError> {
        let existing = self.channel_replays[channel.index()].take();
        let mut channel_replay =
            existing.unwrap_or_else(|| Box::new(ChannelReplay::new(self.target, channel)));
        for record in records {
            match &record.payload {
                Payload::Command(timed) => {
                    channel_replay.append_trace_command(record, timed, &mut self.batch);
                    self.lines.push(record.line);
                }
                Payload::Transaction(transaction) => {
                    if !matches!(transaction, Transaction::Fence) {
                        channel_replay.push_access(record);
                    }
                    self.batch.schedule_transaction(
                        &mut channel_replay.controller,
                        channel,
                        transaction,
                    )?;
                }
            }
            self.report.line_count += 1;
        }
        let settled = if self.is_stream {
            channel_replay.controller.get_min_issue_cycle()
        } else {
            Cycle(u64::MAX)
        };
        self.execute_batch(channel, &mut channel_replay, settled)?;
        self.channel_replays[channel.index()] = Some(channel_replay);
        Ok(())
    }

    /// Executes the batch on the device, and writes the trace up to cycle `settled`.
    fn execute_batch(
        &mut self,
        channel: Channel,
        channel_replay: &mut ChannelReplay,
        settled: Cycle,
    ) -> Result<(), DriverError> {
        let Replayer { batch, lines, reads, device, report, is_stream, .. } = self;
        let find_line = |position: u64| {
            let position = position.checked_sub(channel_replay.command_count)? as usize;
            match is_stream {
                true => channel_replay.find_stream_line(batch, position),
                false => lines.get(position).copied(),
            }
        };
        let result = device.submit(channel, &batch.commands, reads);
        result
            .and_then(|()| device.wait(reads))
            .map_err(|error| attach_line_number(error, find_line))?;
        check_read_count(channel, batch.expected_read_count, reads.len())?;
        for (&cycle, command) in batch.cycles.iter().zip(&batch.commands) {
            channel_replay.counter.count_command(cycle, command);
        }
        channel_replay.command_count += batch.commands.len() as u64;
        for (index, actual) in batch.zip_access_results(reads) {
            report.compare_read(channel, channel_replay.get_access(index), actual);
        }
        let finished_count = match is_stream {
            true => channel_replay.controller.get_first_unissued() - channel_replay.first_index,
            false => channel_replay.accesses.len() as u64,
        };
        channel_replay.accesses.drain(..finished_count as usize);
        channel_replay.first_index += finished_count;

        if let Some(trace) = &mut self.trace {
            let mut write = |(timed, read_data)| trace.record_command(channel, &timed, read_data);
            if *is_stream {
                batch
                    .zip_command_results(reads)
                    .for_each(|(timed, data)| channel_replay.order.push(timed, data));
                channel_replay.order.drain_before(settled).try_for_each(&mut write)?;
            } else {
                batch.zip_command_results(reads).try_for_each(&mut write)?;
            }
        }
        batch.clear();
        lines.clear();
        reads.clear();
        Ok(())
    }

    fn finish(mut self) -> Result<ReplayReport, DriverError> {
        for (index, channel_replay) in
            std::mem::take(&mut self.channel_replays).into_iter().enumerate()
        {
            let Some(mut channel_replay) = channel_replay else { continue };
            channel_replay.controller.finish(&mut self.batch);
            self.execute_batch(Channel(index as u16), &mut channel_replay, Cycle(u64::MAX))?;
            self.report.channel_count += 1;
            self.report.events += channel_replay.counter.events();
            let end =
                Cycle(channel_replay.end_cycle).max(channel_replay.controller.get_end_cycle());
            if self.report.channel_count == 1 || end > self.report.cycles {
                self.report.cycles = end;
                self.report.breakdown =
                    self.is_stream.then(|| channel_replay.controller.get_breakdown());
            }
        }
        self.trace.map_or(Ok(()), Recorder::finish)?;
        Ok(self.report)
    }
}

/// Adds the line number to an illegal-command error. `find_line` maps a command's index within its
/// channel to that number.
fn attach_line_number(
    error: DeviceError,
    find_line: impl FnOnce(u64) -> Option<u64>,
) -> DriverError {
    if let DeviceError::Illegal { channel, position, fault } = error
        && let Some(line) = find_line(position)
    {
        return DriverError::IllegalLine { line, channel, fault };
    }
    error.into()
}
