//! A bulk endpoint with multiple transfers in flight and error recovery.

use std::time::{Duration, Instant};

use nusb::transfer::{Buffer, Bulk, Completion, EndpointDirection, TransferError};
use nusb::{Endpoint, ErrorKind, MaybeFuture};

use crate::link::TransportError;

/// The timeout for cancelled transfers to complete.
const CANCEL_TIMEOUT: Duration = Duration::from_millis(500);
/// The number of consecutive failed transfers that is fatal.
const MAX_CONSECUTIVE_FAILURES: u32 = 5;
/// The delay before a retry. An unplugged device reports faults until its hub detects the
/// disconnect, which can take 250 ms.
const RETRY_DELAY: Duration = Duration::from_millis(100);

/// The subset of nusb's [`Endpoint`] that the driver uses, as a trait so that tests can mock it.
pub trait BulkEndpoint: Send + 'static {
    fn max_packet_size(&self) -> usize;
    fn pending(&self) -> usize;
    fn submit(&mut self, buffer: Buffer);
    fn wait_next_complete(&mut self, timeout: Duration) -> Option<Completion>;
    fn cancel_all(&mut self);
    fn clear_halt(&mut self) -> Result<(), ErrorKind>;
}

impl<D: EndpointDirection + 'static> BulkEndpoint for Endpoint<Bulk, D> {
    fn max_packet_size(&self) -> usize {
        Endpoint::max_packet_size(self)
    }

    fn pending(&self) -> usize {
        Endpoint::pending(self)
    }

    fn submit(&mut self, buffer: Buffer) {
        Endpoint::submit(self, buffer);
    }

    fn wait_next_complete(&mut self, timeout: Duration) -> Option<Completion> {
        Endpoint::wait_next_complete(self, timeout)
    }

    fn cancel_all(&mut self) {
        Endpoint::cancel_all(self);
    }

    fn clear_halt(&mut self) -> Result<(), ErrorKind> {
        Endpoint::clear_halt(self).wait().map_err(|error| error.kind())
    }
}

#[derive(Debug, thiserror::Error)]
#[error("unrecoverable USB transfer error: {0}")]
struct FatalTransferError(TransferError);

/// An endpoint that recovers from transient errors. The link protocol retransmits the bytes that
/// were in flight.
pub struct Pipe<E: BulkEndpoint> {
    pub endpoint: E,
    failure_count: u32,
}

impl<E: BulkEndpoint> Pipe<E> {
    pub fn new(endpoint: E) -> Self {
        Pipe { endpoint, failure_count: 0 }
    }

    /// Waits up to `timeout` for the oldest transfer, and returns its buffer if it succeeds.
    pub fn wait_for_transfer(
        &mut self,
        timeout: Duration,
    ) -> Result<Option<Buffer>, TransportError> {
        if self.endpoint.pending() == 0 {
            return Ok(None);
        }
        match self.endpoint.wait_next_complete(timeout).map(Completion::into_result) {
            None => Ok(None),
            Some(Ok(buffer)) => {
                self.failure_count = 0;
                Ok(Some(buffer))
            }
            Some(Err(error)) => self.recover_from_error(error).map(|()| None),
        }
    }

    fn recover_from_error(&mut self, error: TransferError) -> Result<(), TransportError> {
        self.failure_count += 1;
        if error == TransferError::Disconnected {
            return Err(TransportError::Disconnected);
        }
        let create_fatal_error = || TransportError::Other(Box::new(FatalTransferError(error)));
        if self.failure_count >= MAX_CONSECUTIVE_FAILURES || !self.cancel_transfers() {
            return Err(create_fatal_error());
        }
        if error != TransferError::Stall {
            std::thread::sleep(RETRY_DELAY);
            return Ok(());
        }
        self.endpoint.clear_halt().map_err(|kind| match kind {
            ErrorKind::Disconnected => TransportError::Disconnected,
            _ => create_fatal_error(),
        })
    }

    /// Cancels all transfers, and returns whether they completed within `CANCEL_TIMEOUT`.
    fn cancel_transfers(&mut self) -> bool {
        self.endpoint.cancel_all();
        let deadline = Instant::now() + CANCEL_TIMEOUT;
        (0..self.endpoint.pending()).all(|_| {
            let remaining = deadline.saturating_duration_since(Instant::now());
            self.endpoint.wait_next_complete(remaining).is_some()
        })
    }
}

impl<E: BulkEndpoint> Drop for Pipe<E> {
    /// nusb reattaches the kernel driver only when no transfer is pending.
    fn drop(&mut self) {
        self.cancel_transfers();
    }
}
