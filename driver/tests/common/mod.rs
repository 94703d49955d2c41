//! A device with injected faults, shared by the integration tests.

use fimdram_arch::{Burst, Channel, Command, Target};
use fimdram_driver::{Device, DeviceError, Footprint, ModelDevice};

/// The software model, with `inject_fault` applied to each command before it executes.
pub struct FaultyDevice {
    model: ModelDevice,
    inject_fault: fn(&mut Command),
}

impl FaultyDevice {
    pub fn new(target: &Target, inject_fault: fn(&mut Command)) -> FaultyDevice {
        FaultyDevice { model: ModelDevice::new(target), inject_fault }
    }
}

impl Device for FaultyDevice {
    fn reserve(&mut self, footprint: Footprint) -> Result<(), DeviceError> {
        self.model.reserve(footprint)
    }

    fn submit(
        &mut self,
        channel: Channel,
        commands: &[Command],
        reads: &mut Vec<Burst>,
    ) -> Result<(), DeviceError> {
        let mut commands = commands.to_vec();
        commands.iter_mut().for_each(self.inject_fault);
        self.model.submit(channel, &commands, reads)
    }

    fn wait(&mut self, reads: &mut Vec<Burst>) -> Result<(), DeviceError> {
        self.model.wait(reads)
    }
}
