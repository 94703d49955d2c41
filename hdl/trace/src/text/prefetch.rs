//! Parses the next block of lines on a second thread while the caller processes the current one.

use std::io::BufRead;
use std::sync::mpsc;

use super::{Reader, Record, TextError};
use fimdram_arch::target::Geometry;

/// The block size: large enough to amortise the channel send and to span several lines per channel.
const BLOCK_LINES: usize = 1 << 13;

impl<R: BufRead + Send> Reader<R> {
    /// Calls `consume` with the remaining records, in order and one block at a time. A block that
    /// contains a malformed line is not passed to `consume`.
    pub fn for_each_block<E: From<TextError>>(
        &mut self,
        geometry: &Geometry,
        mut consume: impl FnMut(&[Record]) -> Result<(), E>,
    ) -> Result<(), E> {
        let first = self.read_block(geometry, Vec::new())?;
        if first.len() < BLOCK_LINES {
            return consume(&first);
        }
        std::thread::scope(|scope| {
            let (block_sender, blocks) = mpsc::sync_channel(1);
            let (buffer_sender, recycled_buffers) = mpsc::channel();
            scope.spawn(move || {
                loop {
                    let block =
                        self.read_block(geometry, recycled_buffers.try_recv().unwrap_or_default());
                    let is_last = !block.as_ref().is_ok_and(|block| block.len() == BLOCK_LINES);
                    if block_sender.send(block).is_err() || is_last {
                        break;
                    }
                }
            });
            std::iter::once(Ok(first)).chain(blocks).try_for_each(|block| {
                let block = block?;
                consume(&block)?;
                // The send fails harmlessly after the last block, when the parser thread has
                // exited.
                buffer_sender.send(block).ok();
                Ok(())
            })
        })
    }

    fn read_block(
        &mut self,
        geometry: &Geometry,
        mut block: Vec<Record>,
    ) -> Result<Vec<Record>, TextError> {
        block.clear();
        while block.len() < BLOCK_LINES
            && let Some(record) = self.next_record(geometry)?
        {
            block.push(record);
        }
        Ok(block)
    }
}
