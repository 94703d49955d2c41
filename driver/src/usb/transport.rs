//! A byte stream through an FTDI chip's two bulk endpoints.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use nusb::transfer::Buffer;

use super::ftdi::{self, LineErrors};
use super::pipe::{BulkEndpoint, Pipe};
use crate::link::{Transport, TransportError};

/// The maximum number of transfers in flight in each direction.
const MAX_IN_FLIGHT: usize = 16;
/// Packets per IN transfer. During continuous reception, data is delivered only when a transfer is
/// full.
const PACKETS_PER_TRANSFER: usize = 8;
/// The maximum number of received transfers buffered while the host is busy. Any excess must be
/// noise, and is dropped.
const MAX_BUFFERED_TRANSFERS: usize = 4096;
/// The timeout for the chip to accept data.
const SEND_TIMEOUT: Duration = Duration::from_secs(2);
/// The interval at which the reader thread checks the stop flag.
const STOP_POLL_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Default)]
struct ReaderState {
    stop: AtomicBool,
    failure: Mutex<Option<TransportError>>,
    line_errors: Mutex<LineErrors>,
}

/// A handle to the line error counters, which remains valid after the transport is moved into a
/// device.
#[derive(Clone)]
pub struct LineMonitor(Arc<ReaderState>);

impl LineMonitor {
    /// Returns the cumulative error counts. The link protocol recovers from these errors.
    pub fn get_error_counts(&self) -> LineErrors {
        *self.0.line_errors.lock().expect("the mutex is not poisoned")
    }
}

/// A transport whose reader thread keeps IN transfers queued while the host is busy. This is
/// necessary because the UART has no flow control, the chip buffers only 512 bytes, and an idle
/// chip completes one IN transfer per millisecond.
pub struct FtdiTransport<E: BulkEndpoint> {
    outgoing: Pipe<E>,
    incoming: Receiver<Vec<u8>>,
    reader: Option<JoinHandle<()>>,
    reader_state: Arc<ReaderState>,
}

impl<E: BulkEndpoint> FtdiTransport<E> {
    pub fn new(outgoing: E, incoming: impl BulkEndpoint) -> Self {
        let reader_state = Arc::new(ReaderState::default());
        let (sender, receiver) = mpsc::sync_channel(MAX_BUFFERED_TRANSFERS);
        let reader = thread::spawn({
            let reader_state = reader_state.clone();
            move || {
                let failure = run_reader(Pipe::new(incoming), &sender, &reader_state).err();
                *reader_state.failure.lock().expect("the mutex is not poisoned") = failure;
            }
        });
        FtdiTransport {
            outgoing: Pipe::new(outgoing),
            incoming: receiver,
            reader: Some(reader),
            reader_state,
        }
    }

    pub fn create_line_monitor(&self) -> LineMonitor {
        LineMonitor(self.reader_state.clone())
    }

    /// Collects the completed OUT transfers, and returns any error.
    fn reap_out_transfers(&mut self) -> Result<(), TransportError> {
        while self.outgoing.wait_for_transfer(Duration::ZERO)?.is_some() {}
        Ok(())
    }
}

fn run_reader(
    mut pipe: Pipe<impl BulkEndpoint>,
    sender: &SyncSender<Vec<u8>>,
    reader_state: &ReaderState,
) -> Result<(), TransportError> {
    let packet_size = pipe.endpoint.max_packet_size();
    while !reader_state.stop.load(Ordering::Relaxed) {
        while pipe.endpoint.pending() < MAX_IN_FLIGHT {
            pipe.endpoint.submit(Buffer::new(PACKETS_PER_TRANSFER * packet_size));
        }
        if let Some(transfer) = pipe.wait_for_transfer(STOP_POLL_INTERVAL)? {
            let mut errors = reader_state.line_errors.lock().expect("the mutex is not poisoned");
            let bytes = ftdi::extract_payload(&transfer, packet_size, &mut errors);
            if !bytes.is_empty() {
                sender.try_send(bytes).ok();
            }
        }
    }
    Ok(())
}

impl<E: BulkEndpoint> Transport for FtdiTransport<E> {
    fn send(&mut self, bytes: &[u8]) -> Result<(), TransportError> {
        self.reap_out_transfers()?;
        let deadline = Instant::now() + SEND_TIMEOUT;
        while self.outgoing.endpoint.pending() >= MAX_IN_FLIGHT {
            let remaining = deadline.checked_duration_since(Instant::now());
            self.outgoing.wait_for_transfer(remaining.ok_or(TransportError::Stalled)?)?;
        }
        self.outgoing.endpoint.submit(bytes.to_vec().into());
        Ok(())
    }

    fn receive(&mut self, bytes: &mut Vec<u8>, timeout: Duration) -> Result<(), TransportError> {
        self.reap_out_transfers()?;
        match self.incoming.recv_timeout(timeout) {
            Ok(first) => bytes.extend(first.into_iter().chain(self.incoming.try_iter().flatten())),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                let failure =
                    self.reader_state.failure.lock().expect("the mutex is not poisoned").take();
                return Err(failure.unwrap_or(TransportError::Disconnected));
            }
        }
        Ok(())
    }
}

impl<E: BulkEndpoint> Drop for FtdiTransport<E> {
    fn drop(&mut self) {
        self.reader_state.stop.store(true, Ordering::Relaxed);
        if let Some(reader) = self.reader.take() {
            reader.join().ok();
        }
    }
}
