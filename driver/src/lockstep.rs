//! A device wrapper that compares every command with the software model.

use std::collections::VecDeque;

use fimdram_arch::{Burst, Channel, Command, Target};

use crate::device::{Device, DeviceError, Footprint};
use crate::divergence::{CommandResult, Divergence};
use crate::model::ModelDevice;

/// A command whose result on the device has not yet been compared with the model's.
struct PendingCommand {
    channel: Channel,
    position: u64,
    command: Command,
    model: CommandResult,
}

impl PendingCommand {
    fn to_divergence_error(&self, device: CommandResult) -> DeviceError {
        let PendingCommand { channel, position, command, model } = *self;
        DeviceError::Diverged(Box::new(Divergence { channel, position, command, model, device }))
    }
}

/// Executes every command on a device and on the model, and compares all read data and faults. It
/// returns the device's data.
pub struct Lockstep {
    device: Box<dyn Device>,
    model: ModelDevice,
    command_counts: Vec<u64>,
    pending: VecDeque<PendingCommand>,
}

impl Lockstep {
    /// Wraps `device`, which must be newly opened for `target`.
    pub fn new(device: Box<dyn Device>, target: &Target) -> Self {
        let command_counts = vec![0; target.geometry.channels];
        Lockstep {
            device,
            model: ModelDevice::new(target),
            command_counts,
            pending: VecDeque::new(),
        }
    }

    /// Executes `commands` on the model up to the first illegal one, and returns whether one was
    /// illegal.
    fn execute_on_model(
        &mut self,
        channel: Channel,
        commands: &[Command],
    ) -> Result<bool, DeviceError> {
        let mut reads = Vec::new();
        for &command in commands {
            let model = match self.model.submit(channel, &[command], &mut reads) {
                Ok(()) => reads.pop().map_or(CommandResult::Executed, CommandResult::Returned),
                Err(DeviceError::Illegal { fault, .. }) => CommandResult::Rejected(fault),
                Err(error) => return Err(error),
            };
            let position = self.command_counts[channel.index()];
            self.command_counts[channel.index()] += 1;
            self.pending.push_back(PendingCommand { channel, position, command, model });
            if matches!(model, CommandResult::Rejected(_)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Compares the `reads` and then the `result` of one device call with the model's results.
    fn compare_results(
        &mut self,
        reads: &[Burst],
        result: Result<(), DeviceError>,
    ) -> Result<(), DeviceError> {
        for &data in reads {
            // Read data has no command index, so a surplus burst is attributed to the last command.
            while self.pending.len() > 1 && self.pending[0].model == CommandResult::Executed {
                self.pending.pop_front();
            }
            let device = CommandResult::Returned(data);
            if let Some(read) = self.pending.pop_front().filter(|read| read.model != device) {
                return Err(read.to_divergence_error(device));
            }
        }
        if let Err(DeviceError::Illegal { channel, position, fault }) = result {
            for pending in &self.pending {
                let is_rejected = (pending.channel, pending.position) == (channel, position);
                let device = if is_rejected {
                    CommandResult::Rejected(fault)
                } else {
                    CommandResult::Executed
                };
                if pending.model != device {
                    return Err(pending.to_divergence_error(device));
                }
                if is_rejected {
                    break;
                }
            }
        }
        result
    }
}

impl Device for Lockstep {
    fn reserve(&mut self, footprint: Footprint) -> Result<(), DeviceError> {
        self.device.reserve(footprint)
    }

    fn submit(
        &mut self,
        channel: Channel,
        commands: &[Command],
        reads: &mut Vec<Burst>,
    ) -> Result<(), DeviceError> {
        let is_rejected = self.execute_on_model(channel, commands)?;
        let previous_read_count = reads.len();
        let result = self.device.submit(channel, commands, reads);
        self.compare_results(&reads[previous_read_count..], result)?;
        if is_rejected { self.wait(reads) } else { Ok(()) }
    }

    fn wait(&mut self, reads: &mut Vec<Burst>) -> Result<(), DeviceError> {
        let previous_read_count = reads.len();
        let result = self.device.wait(reads);
        self.compare_results(&reads[previous_read_count..], result)?;
        let unmatched =
            self.pending.drain(..).find(|pending| pending.model != CommandResult::Executed);
        unmatched
            .map_or(Ok(()), |pending| Err(pending.to_divergence_error(CommandResult::Executed)))
    }
}
