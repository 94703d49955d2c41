//! The software model as a device.

use std::sync::Arc;

use fimdram_arch::{Burst, Channel, Command, Target};
use fimdram_model::{ChannelModel, CommandError};

use crate::device::{Device, DeviceError, Footprint};

/// The software model. Its channels share no state, so they can run on different threads.
#[derive(Debug)]
pub struct ModelDevice {
    target: Arc<Target>,
    channels: Vec<ChannelDevice>,
}

/// The sub-device for one channel. Its model is created on first use.
#[derive(Debug)]
struct ChannelDevice {
    target: Arc<Target>,
    model: Option<Box<ChannelModel>>,
}

impl ModelDevice {
    /// Creates a device with all channels of `target` in their power-on state.
    pub fn new(target: &Target) -> ModelDevice {
        let target = Arc::new(target.clone());
        let create_channel = |_| ChannelDevice { target: Arc::clone(&target), model: None };
        ModelDevice {
            channels: (0..target.geometry.channels).map(create_channel).collect(),
            target,
        }
    }
}

impl Device for ModelDevice {
    fn reserve(&mut self, footprint: Footprint) -> Result<(), DeviceError> {
        footprint.check_capacity(&self.target)
    }

    fn submit(
        &mut self,
        channel: Channel,
        commands: &[Command],
        reads: &mut Vec<Burst>,
    ) -> Result<(), DeviceError> {
        self.reserve(Footprint { channel_count: channel.index() + 1, row_count: 0 })?;
        self.channels[channel.index()].submit(channel, commands, reads)
    }

    fn wait(&mut self, _reads: &mut Vec<Burst>) -> Result<(), DeviceError> {
        Ok(())
    }

    fn split(&mut self) -> Option<Vec<&mut dyn Device>> {
        Some(self.channels.iter_mut().map(|device| device as &mut dyn Device).collect())
    }
}

impl Device for ChannelDevice {
    fn reserve(&mut self, footprint: Footprint) -> Result<(), DeviceError> {
        footprint.check_capacity(&self.target)
    }

    fn submit(
        &mut self,
        channel: Channel,
        commands: &[Command],
        reads: &mut Vec<Burst>,
    ) -> Result<(), DeviceError> {
        let model = self.model.get_or_insert_with(|| Box::new(ChannelModel::new(&self.target)));
        model.run_commands(commands, reads).map_err(|CommandError { position, fault }| {
            DeviceError::Illegal { channel, position, fault }
        })
    }

    fn wait(&mut self, _reads: &mut Vec<Burst>) -> Result<(), DeviceError> {
        Ok(())
    }
}
