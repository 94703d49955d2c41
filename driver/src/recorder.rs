//! Writes a trace or stream file incrementally.

use std::io::Write;

use fimdram_arch::target::Geometry;
use fimdram_arch::{Burst, Channel, Target, TimedCommand, Transaction};
use fimdram_trace::text::{self, Format};

use crate::error::DriverError;

/// Text is written in chunks of about this size, so the writer needs no buffering.
const CHUNK_BYTES: usize = 1 << 16;

pub(crate) struct Recorder<W> {
    format: Format,
    geometry: Geometry,
    text: Vec<u8>,
    writer: W,
}

impl<W: Write> Recorder<W> {
    pub fn new(format: Format, target: &Target, writer: W) -> Recorder<W> {
        let mut text = Vec::new();
        text::write_header(&mut text, target);
        Recorder { format, geometry: target.geometry, text, writer }
    }

    pub fn record_command(
        &mut self,
        channel: Channel,
        command: &TimedCommand,
        read_data: Option<Burst>,
    ) -> Result<(), DriverError> {
        text::write_command(&mut self.text, &self.geometry, channel, command, read_data.as_ref());
        self.flush_buffer(CHUNK_BYTES)
    }

    pub fn record_transaction(
        &mut self,
        channel: Channel,
        transaction: &Transaction,
        read_data: Option<Burst>,
    ) -> Result<(), DriverError> {
        let read_data = read_data.as_ref();
        text::write_transaction(&mut self.text, &self.geometry, channel, transaction, read_data);
        self.flush_buffer(CHUNK_BYTES)
    }

    pub fn finish(mut self) -> Result<(), DriverError> {
        self.flush_buffer(0)?;
        self.writer.flush().map_err(|cause| DriverError::Write { format: self.format, cause })
    }

    /// Writes the buffered text if it is at least `min_bytes` long.
    fn flush_buffer(&mut self, min_bytes: usize) -> Result<(), DriverError> {
        if self.text.len() < min_bytes {
            return Ok(());
        }
        let result = self.writer.write_all(&self.text);
        self.text.clear();
        result.map_err(|cause| DriverError::Write { format: self.format, cause })
    }
}
