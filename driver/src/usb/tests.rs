//! Tests of the FTDI protocol and the transport, with scripted mock endpoints.

use std::assert_matches;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use nusb::ErrorKind;
use nusb::transfer::{Buffer, Completion, TransferError};

use super::LinkKind;
use super::ftdi::{self, LineErrors};
use super::pipe::BulkEndpoint;
use super::transport::FtdiTransport;
use crate::link::{Transport, TransportError};

const STATUS: [u8; 2] = [0x01, 0x60];
const LONG_TIMEOUT: Duration = Duration::from_secs(20);

type TransferResult = Result<Vec<u8>, TransferError>;

#[derive(Default)]
struct MockState {
    /// The results of the next transfers. Later transfers never complete.
    script: VecDeque<TransferResult>,
    pending: VecDeque<Buffer>,
    cancelled_count: usize,
    max_pending: usize,
    halted: bool,
    sent: Vec<u8>,
}

#[derive(Clone)]
struct MockEndpoint {
    packet_size: usize,
    state: Arc<Mutex<MockState>>,
}

impl MockEndpoint {
    fn new(packet_size: usize, script: impl IntoIterator<Item = TransferResult>) -> MockEndpoint {
        let state = MockState { script: script.into_iter().collect(), ..MockState::default() };
        MockEndpoint { packet_size, state: Arc::new(Mutex::new(state)) }
    }

    fn lock_state(&self) -> MutexGuard<'_, MockState> {
        self.state.lock().unwrap()
    }
}

impl BulkEndpoint for MockEndpoint {
    fn max_packet_size(&self) -> usize {
        self.packet_size
    }

    fn pending(&self) -> usize {
        self.lock_state().pending.len()
    }

    fn submit(&mut self, buffer: Buffer) {
        let mut state = self.lock_state();
        state.pending.push_back(buffer);
        state.max_pending = state.max_pending.max(state.pending.len());
    }

    fn wait_next_complete(&mut self, timeout: Duration) -> Option<Completion> {
        let mut state = self.lock_state();
        let result = if state.cancelled_count > 0 {
            state.cancelled_count -= 1;
            Err(TransferError::Cancelled)
        } else if state.halted {
            Err(TransferError::Stall)
        } else if let Some(result) = state.script.pop_front() {
            result
        } else {
            drop(state);
            std::thread::sleep(timeout);
            return None;
        };
        state.halted |= result == Err(TransferError::Stall);
        let mut buffer = state.pending.pop_front().expect("nusb requires a pending transfer");
        let status = result.map(|data| {
            state.sent.extend_from_slice(&buffer);
            assert!(data.is_empty() || buffer.requested_len().is_multiple_of(self.packet_size));
            buffer.extend_from_slice(&data);
        });
        Some(Completion { actual_len: buffer.len(), buffer, status })
    }

    fn cancel_all(&mut self) {
        let mut state = self.lock_state();
        state.cancelled_count = state.pending.len();
    }

    fn clear_halt(&mut self) -> Result<(), ErrorKind> {
        assert_eq!(self.pending(), 0, "`clear_halt` requires no pending transfers");
        self.lock_state().halted = false;
        Ok(())
    }
}

fn encode_packets(data: &[u8], packet_size: usize) -> TransferResult {
    Ok(data.chunks(packet_size - 2).flat_map(|chunk| [&STATUS, chunk].concat()).collect())
}

/// Receives from `incoming` until it fails, and returns the data and the error message.
fn receive_all(incoming: &MockEndpoint) -> (Vec<u8>, String) {
    let mut transport = FtdiTransport::new(MockEndpoint::new(64, []), incoming.clone());
    let mut bytes = Vec::new();
    loop {
        let before = bytes.len();
        match transport.receive(&mut bytes, LONG_TIMEOUT) {
            Ok(()) => {
                assert!(bytes.len() > before, "`receive` returned no data before the timeout")
            }
            Err(error) => return (bytes, error.to_string()),
        }
    }
}

#[test]
fn strips_status_bytes_from_every_packet() {
    for size in [64, 512] {
        let data: Vec<u8> = (0..5 * size).map(|index| index as u8).collect();
        let (full_packets, rest) = data.split_at(2 * (size - 2));
        let script = [
            Ok(STATUS.into()),
            encode_packets(full_packets, size).map(|transfer| [transfer, STATUS.into()].concat()),
            Ok(Vec::new()),
            encode_packets(rest, size),
            Err(TransferError::Disconnected),
        ];
        let incoming = MockEndpoint::new(size, script);
        assert_eq!(receive_all(&incoming), (data, "the device disconnected".into()));
        assert!(incoming.lock_state().max_pending > 1);
        assert_eq!(incoming.pending(), 0);
    }
}

#[test]
fn counts_line_errors_once() {
    let mut errors = LineErrors::default();
    let transfer = [0x01, 0x62, 1, 2, 0x01, 0x68, 3, 4, 0x01, 0xE0, 5, 6, 0x01, 0x6A];
    assert_eq!(ftdi::extract_payload(&transfer, 4, &mut errors), [1, 2, 3, 4, 5, 6]);
    assert_eq!(errors, LineErrors { overruns: 1, corrupted: 2 });
}

#[test]
fn recovers_from_transient_errors_and_reports_persistent_stall() {
    let mut script = vec![Err(TransferError::Fault)];
    for byte in 0..6 {
        script.extend([Err(TransferError::Stall), encode_packets(&[byte], 64)]);
    }
    script.extend(vec![Err(TransferError::Stall); 100]);
    let (bytes, cause) = receive_all(&MockEndpoint::new(64, script));
    assert_eq!(bytes, [0, 1, 2, 3, 4, 5]);
    assert_eq!(cause, "unrecoverable USB transfer error: endpoint stalled");
}

#[test]
fn receive_times_out_on_status_only_packets() {
    let incoming = MockEndpoint::new(64, vec![Ok(STATUS.into()); 100]);
    let mut transport = FtdiTransport::new(MockEndpoint::new(64, []), incoming);
    let mut bytes = Vec::new();
    transport.receive(&mut bytes, Duration::from_millis(30)).unwrap();
    assert_eq!(bytes, []);
}

#[test]
fn send_recovers_from_stall_and_times_out_on_blocked_endpoint() {
    let outgoing = MockEndpoint::new(64, [Ok(vec![]), Err(TransferError::Stall), Ok(vec![])]);
    let mut transport = FtdiTransport::new(outgoing.clone(), MockEndpoint::new(64, []));
    let failure = (0..100).find_map(|byte| transport.send(&[byte]).err());
    assert_matches!(failure, Some(TransportError::Stalled));
    assert_eq!(outgoing.lock_state().sent, [0, 2]);
    assert!(outgoing.pending() > 1);
    drop(transport);
    assert_eq!(outgoing.pending(), 0);
}

#[test]
fn configure_chip_sends_documented_requests_and_reports_failure() {
    let record_requests = |link, stalled_request| {
        let mut sent = Vec::new();
        let result = ftdi::configure_chip(link, |request| {
            sent.push((request.request, request.value, request.index));
            if request.request == stalled_request { Err(TransferError::Stall) } else { Ok(()) }
        });
        result.map(|()| sent)
    };
    let (first, last) = ([(0, 0, 1), (11, 0, 1)], [(9, 1, 1), (0, 1, 1), (0, 2, 1)]);
    let line = [(3, 0, 0), (4, 8, 1), (2, 0, 1)];
    assert_eq!(record_requests(LinkKind::Uart, 11), Ok([&first[..], &line, &last].concat()));
    assert_eq!(record_requests(LinkKind::Fifo, 3), Ok([&first[..], &last].concat()));
    assert_eq!(
        record_requests(LinkKind::Uart, 3),
        Err(("set the baud rate", TransferError::Stall))
    );
}
