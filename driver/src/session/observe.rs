//! A session's observers: the checkers, and the trace and stream writers.

use std::collections::VecDeque;
use std::io::Write;

use fimdram_arch::controller::{Controller, CycleOrder};
use fimdram_arch::{Burst, Channel, Cycle, Target, Transaction};
use fimdram_trace::check::{StreamChecker, TimingChecker, Violation};
use fimdram_trace::text::Format;

use super::report::Report;
use crate::batch::CommandBatch;
use crate::error::DriverError;
use crate::recorder::Recorder;

/// Selects a session's observers. They affect neither results nor cycles.
#[derive(Default)]
pub struct Observers {
    /// Checks every transaction, and the timing of every command, against the target's rules.
    pub check: bool,
    /// Receives the timed commands as text. Forces channels to run sequentially.
    pub trace: Option<Box<dyn Write + Send>>,
    /// Receives the transactions as text. Forces channels to run sequentially.
    pub stream: Option<Box<dyn Write + Send>>,
}

/// The trace and stream writers, shared by all channels.
pub(super) struct Recorders {
    trace: Option<Recorder<Box<dyn Write + Send>>>,
    stream: Option<Recorder<Box<dyn Write + Send>>>,
}

impl Recorders {
    /// Returns `None` if `observers` has neither a trace nor a stream writer.
    pub fn new(target: &Target, observers: Observers) -> Option<Recorders> {
        let trace = observers.trace.map(|writer| Recorder::new(Format::Trace, target, writer));
        let stream = observers.stream.map(|writer| Recorder::new(Format::Stream, target, writer));
        (trace.is_some() || stream.is_some()).then_some(Recorders { trace, stream })
    }

    pub fn finish(self) -> Result<(), DriverError> {
        [self.trace, self.stream].into_iter().flatten().try_for_each(Recorder::finish)
    }
}

/// The observer state of one channel group.
#[derive(Clone)]
pub(super) struct ObserverState {
    checkers: Option<Box<Checkers>>,
    /// `None` if no stream is written.
    unwritten: Option<UnwrittenStream>,
    order: CycleOrder<Option<Burst>>,
}

/// The unwritten suffix of a stream. A line is written once it and all earlier lines have their
/// read data.
#[derive(Clone, Default)]
struct UnwrittenStream {
    /// Each RD or WR, whether a fence precedes it, and the data that it returned.
    accesses: VecDeque<(Transaction, bool, Option<Burst>)>,
    first_index: u64,
    ends_with_fence: bool,
}

/// The stream and timing checkers, with their input counts.
#[derive(Clone)]
struct Checkers {
    /// The number of violations already reported.
    reported_count: u64,
    stream: StreamChecker,
    transaction_count: u64,
    timing: TimingChecker,
    command_count: u64,
}

impl ObserverState {
    /// Returns `None` if neither checking nor recording is enabled. `channel` is any channel of the
    /// group.
    pub fn new(
        target: &Target,
        channel: Channel,
        check: bool,
        recorders: Option<&Recorders>,
    ) -> Option<ObserverState> {
        let checkers = check.then(|| {
            Box::new(Checkers {
                reported_count: 0,
                stream: StreamChecker::new(target, channel),
                transaction_count: 0,
                timing: TimingChecker::new(target, channel),
                command_count: 0,
            })
        });
        let unwritten =
            recorders.is_some_and(|recorders| recorders.stream.is_some()).then(Default::default);
        let order = CycleOrder::default();
        (check || recorders.is_some()).then_some(ObserverState { checkers, unwritten, order })
    }

    /// Observes `transaction` as it is pushed to the controller.
    #[inline]
    pub fn observe_transaction(&mut self, transaction: &Transaction) {
        if let Some(checkers) = &mut self.checkers {
            checkers.transaction_count += 1;
            checkers.stream.check_transaction(checkers.transaction_count, transaction);
        }
        if let Some(stream) = &mut self.unwritten {
            let is_fence = matches!(transaction, Transaction::Fence);
            let follows_fence = std::mem::replace(&mut stream.ends_with_fence, is_fence);
            stream.accesses.extend((!is_fence).then_some((*transaction, follows_fence, None)));
        }
    }

    /// Observes a `batch` that has been submitted to the device. `reads` is used only if there are
    /// `recorders`.
    pub fn observe_batch(
        &mut self,
        channel: Channel,
        batch: &CommandBatch,
        reads: &[Burst],
        controller: &Controller,
        mut recorders: Option<&mut Recorders>,
    ) -> Result<(), DriverError> {
        if let Some(stream) = &mut self.unwritten {
            for (index, read_data) in batch.zip_access_results(reads) {
                stream.accesses[(index - stream.first_index) as usize].2 = read_data;
            }
            self.write_stream(channel, controller.get_first_unissued(), recorders.as_deref_mut())?;
        }
        for (command, read_data) in batch.zip_command_results(reads) {
            self.order.push(command, read_data);
        }
        self.release_commands(channel, controller.get_min_issue_cycle(), recorders)
    }

    /// Writes the stream up to, but excluding, the RD or WR at `end_index`.
    pub fn write_stream(
        &mut self,
        channel: Channel,
        end_index: u64,
        recorders: Option<&mut Recorders>,
    ) -> Result<(), DriverError> {
        let recorder = recorders.and_then(|recorders| recorders.stream.as_mut());
        let (Some(stream), Some(recorder)) = (&mut self.unwritten, recorder) else { return Ok(()) };
        while stream.first_index < end_index
            && let Some((transaction, follows_fence, read_data)) = stream.accesses.pop_front()
        {
            stream.first_index += 1;
            if follows_fence {
                recorder.record_transaction(channel, &Transaction::Fence, None)?;
            }
            recorder.record_transaction(channel, &transaction, read_data)?;
        }
        Ok(())
    }

    pub fn stop_checking(&mut self) {
        self.checkers = None;
    }

    /// Frees unused buffer capacity before the channel becomes idle.
    pub fn shrink_to_fit(&mut self) {
        self.order.shrink_to_fit();
        self.unwritten.iter_mut().for_each(|stream| stream.accesses.shrink_to_fit());
    }

    /// Appends the unreported violations to `report`, once for each of `channels`. End-of-stream
    /// rules are checked only if `is_complete` is set.
    pub fn append_violations(
        &mut self,
        channels: &[Channel],
        is_complete: bool,
        report: &mut Report,
    ) {
        let Some(Checkers { reported_count, stream, timing, .. }) = self.checkers.as_deref_mut()
        else {
            return;
        };
        if is_complete {
            stream.finish();
        }
        let total = stream.counts().sum_counts() + timing.counts().sum_counts();
        report.violation_count +=
            (total - std::mem::replace(reported_count, total)) * channels.len() as u64;
        let violations = [stream.take_violations(), timing.take_violations()].concat();
        let copies = channels.iter().flat_map(|&channel| {
            violations.iter().map(move |violation| Violation { channel, ..violation.clone() })
        });
        report.violations.extend(copies.take(Report::MAX_VIOLATIONS));
    }

    /// Passes the buffered commands before cycle `settled` to the timing checker and the trace, in
    /// cycle order.
    pub fn release_commands(
        &mut self,
        channel: Channel,
        settled: Cycle,
        recorders: Option<&mut Recorders>,
    ) -> Result<(), DriverError> {
        let mut trace = recorders.and_then(|recorders| recorders.trace.as_mut());
        for (command, read_data) in self.order.drain_before(settled) {
            if let Some(checkers) = &mut self.checkers {
                checkers.command_count += 1;
                checkers.timing.check_command(checkers.command_count, &command);
            }
            if let Some(trace) = &mut trace {
                trace.record_command(channel, &command, read_data)?;
            }
        }
        Ok(())
    }
}
