//! Models an FTDI chip's buffers and the USB latency to the host. Times are in picoseconds.

use std::collections::VecDeque;

const LATENCY_TIMER: u64 = 1_000_000_000;
/// The size of the driver's IN transfers, in packets.
const PACKETS_PER_TRANSFER: usize = 8;

pub struct UsbModel {
    /// The payload size of a full packet.
    packet_bytes: usize,
    /// The latency of a transfer's submission or completion: one USB frame.
    latency: u64,
    to_board: VecDeque<(u64, u8)>,
    /// The pending IN transfer's data, and the time at which its last packet was sent.
    transfer: Vec<u8>,
    last_packet_time: u64,
    to_host: VecDeque<(u64, Vec<u8>)>,
}

impl UsbModel {
    pub fn new_full_speed() -> UsbModel {
        UsbModel::new(62, 1_000_000_000)
    }

    pub fn new_high_speed() -> UsbModel {
        UsbModel::new(510, 125_000_000)
    }

    /// Creates a bus without latency, to shorten slow simulations.
    pub fn without_latency() -> UsbModel {
        UsbModel::new(0, 0)
    }

    fn new(packet_bytes: usize, latency: u64) -> UsbModel {
        let (to_board, transfer, to_host) = Default::default();
        UsbModel { packet_bytes, latency, to_board, transfer, last_packet_time: 0, to_host }
    }

    pub fn send_to_board(&mut self, now: u64, bytes: &[u8]) {
        self.to_board.extend(bytes.iter().map(|&byte| (now + self.latency, byte)));
    }

    pub fn receive_from_board(&mut self, now: u64) -> Option<Vec<u8>> {
        if now - self.last_packet_time >= LATENCY_TIMER {
            self.flush(now);
        }
        self.to_host.pop_front_if(|(arrival, _)| *arrival <= now).map(|(_, bytes)| bytes)
    }

    /// Returns the next byte for the board, if it has arrived at the chip by `now`.
    pub fn peek_byte(&self, now: u64) -> Option<u8> {
        self.to_board.front().filter(|(arrival, _)| *arrival <= now).map(|&(_, byte)| byte)
    }

    pub fn consume_byte(&mut self) {
        self.to_board.pop_front();
    }

    pub fn send_to_host(&mut self, now: u64, byte: u8) {
        self.transfer.push(byte);
        if self.transfer.len() >= PACKETS_PER_TRANSFER * self.packet_bytes {
            self.flush(now);
        } else if self.transfer.len().is_multiple_of(self.packet_bytes) {
            self.last_packet_time = now;
        }
    }

    /// Sends a short packet, which completes the IN transfer.
    pub fn flush(&mut self, now: u64) {
        self.last_packet_time = now;
        if !self.transfer.is_empty() {
            self.to_host.push_back((now + self.latency, std::mem::take(&mut self.transfer)));
        }
    }
}
