//! An FT232H model with 512-byte packets, attached to QEMU's `usb-redir` device.
//!
//! A usbredir message consists of a type, a length, an identifier and a body, all little-endian.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::time::{Duration, Instant};

use crate::board::{Fault, UsbConnection};

const HELLO: u32 = 0;
const DEVICE_CONNECT: u32 = 1;
const INTERFACE_INFO: u32 = 4;
const ENDPOINT_INFO: u32 = 5;
const SET_CONFIGURATION: u32 = 6;
const CONFIGURATION_STATUS: u32 = 8;
const SET_INTERFACE: u32 = 9;
const INTERFACE_STATUS: u32 = 11;
const CANCEL: u32 = 21;
const CONTROL: u32 = 100;
const BULK: u32 = 101;
/// Capability bits that xHCI requires: device version, packet sizes, 64-bit identifiers and 32-bit
/// lengths.
const CAPABILITIES: u32 = 1 << 1 | 1 << 4 | 1 << 5 | 1 << 6;
const SUCCESS: u8 = 0;
const CANCELLED: u8 = 1;
const STALL: u8 = 4;

pub const OUT: u8 = 0x02;
pub const IN: u8 = 0x81;
const PACKET_BYTES: usize = 512;
const STATUS: [u8; 2] = [0x32, 0x60];
/// Multiplies the latency timer: the emulated CPU cannot process a status-only packet every
/// millisecond.
const LATENCY_MULTIPLIER: u32 = 8;

const DEVICE: [u8; 18] = [18, 1, 0, 2, 0, 0, 0, 64, 0x03, 0x04, 0x14, 0x60, 0, 9, 1, 2, 3, 1];
const CONFIGURATION: [&[u8]; 4] = [
    &[9, 2, 32, 0, 1, 1, 0, 0x80, 45],
    &[9, 4, 0, 0, 2, 0xFF, 0xFF, 0xFF, 2],
    &[7, 5, IN, 2, 0, 2, 0],
    &[7, 5, OUT, 2, 0, 2, 0],
];
const US_ENGLISH: &str = "\u{409}";

struct Ft232h<'a, 'b> {
    connection: &'a mut UsbConnection<'b>,
    /// Initially set, as if by another program. No data is forwarded until the driver resets the
    /// bit mode.
    bit_bang: bool,
    latency: Duration,
    halted: Option<u8>,
    to_board: Vec<u8>,
    to_host: VecDeque<u8>,
    /// The identifier and the length of each pending IN transfer.
    transfers: VecDeque<(u64, usize)>,
    last_transfer: Instant,
}

pub fn serve_usbredir(connection: &mut UsbConnection) -> io::Result<()> {
    // Hello messages in both directions have 32-bit identifiers.
    let hello = [
        [HELLO, 68, 0].map(u32::to_le_bytes).as_flattened(),
        &[0; 64],
        &CAPABILITIES.to_le_bytes(),
    ]
    .concat();
    connection.socket.write_all(&hello)?;
    let mut input = Vec::new();
    while take_message(&mut input, 4).is_none() {
        input.extend(connection.read_socket()?);
    }
    let mut chip = Ft232h {
        connection,
        bit_bang: true,
        latency: Duration::from_millis(16),
        halted: None,
        to_board: Vec::new(),
        to_host: VecDeque::new(),
        transfers: VecDeque::new(),
        last_transfer: Instant::now(),
    };
    chip.send_descriptors()?;
    chip.send_message(DEVICE_CONNECT, 0, &[&[2, 0, 0, 0], &DEVICE[8..14]].concat())?;
    loop {
        input.extend(chip.connection.read_socket()?);
        while let Some((kind, id, body)) = take_message(&mut input, 8) {
            chip.handle_message(kind, id, &body)?;
        }
        chip.poll_board()?;
    }
}

fn parse_le_integer(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

fn take_message(input: &mut Vec<u8>, id_bytes: usize) -> Option<(u32, u64, Vec<u8>)> {
    let start = 8 + id_bytes;
    let end = start + parse_le_integer(input.get(4..8)?) as usize;
    let body = input.get(start..end)?.to_vec();
    let message = (parse_le_integer(&input[..4]) as u32, parse_le_integer(&input[8..start]), body);
    input.drain(..end);
    Some(message)
}

impl Ft232h<'_, '_> {
    fn send_message(&mut self, kind: u32, id: u64, body: &[u8]) -> io::Result<()> {
        let header = [kind, body.len() as u32].map(u32::to_le_bytes);
        self.connection.socket.write_all(&[header.as_flattened(), &id.to_le_bytes(), body].concat())
    }

    fn complete_bulk_transfer(
        &mut self,
        id: u64,
        endpoint: u8,
        status: u8,
        length: usize,
        data: &[u8],
    ) -> io::Result<()> {
        let [low, high, upper_low, upper_high] = (length as u32).to_le_bytes();
        let header = [endpoint, status, low, high, 0, 0, 0, 0, upper_low, upper_high];
        self.send_message(BULK, id, &[&header, data].concat())
    }

    fn send_descriptors(&mut self) -> io::Result<()> {
        self.send_message(INTERFACE_INFO, 0, &[&[1, 0, 0, 0][..], &[0; 32], &[0xFF; 96]].concat())?;
        // The 16 OUT endpoints, then the 16 IN ones.
        let (mut kinds, mut sizes) = ([255; 32], [0; 32]);
        for (index, kind, size) in
            [(0, 0, 64), (16, 0, 64), (2, 2, PACKET_BYTES), (17, 2, PACKET_BYTES)]
        {
            (kinds[index], sizes[index]) = (kind, size as u16);
        }
        let body = [&kinds[..], &[0; 64], sizes.map(u16::to_le_bytes).as_flattened()].concat();
        self.send_message(ENDPOINT_INFO, 0, &body)
    }

    fn handle_message(&mut self, kind: u32, id: u64, body: &[u8]) -> io::Result<()> {
        match kind {
            SET_CONFIGURATION => {
                self.send_descriptors()?;
                self.send_message(CONFIGURATION_STATUS, id, &[SUCCESS, body[0]])
            }
            SET_INTERFACE => {
                self.halted = None;
                self.send_descriptors()?;
                self.send_message(INTERFACE_STATUS, id, &[SUCCESS, body[0], body[1]])
            }
            CONTROL => {
                let [value, index, length] =
                    [4, 6, 8].map(|offset| parse_le_integer(&body[offset..offset + 2]) as usize);
                let response = self.handle_control_request(body[2], body[1], value, index);
                let status = if response.is_some() { SUCCESS } else { STALL };
                let mut data = response.unwrap_or_default();
                data.truncate(length);
                let length = (data.len() as u16).to_le_bytes();
                self.send_message(
                    CONTROL,
                    id,
                    &[&body[..3], &[status], &body[4..8], &length, &data].concat(),
                )
            }
            BULK if body[0] == IN => {
                self.transfers.push_back((id, parse_le_integer(&body[2..4]) as usize));
                Ok(())
            }
            BULK if self.halted == Some(OUT) => self.complete_bulk_transfer(id, OUT, STALL, 0, &[]),
            BULK => {
                self.connection.board.lock_state().out_transfer_count += 1;
                self.to_board.extend(body[10..].iter().filter(|_| !self.bit_bang));
                self.complete_bulk_transfer(id, OUT, SUCCESS, body.len() - 10, &[])
            }
            CANCEL if self.transfers.iter().any(|transfer| transfer.0 == id) => {
                self.transfers.retain(|transfer| transfer.0 != id);
                self.complete_bulk_transfer(id, IN, CANCELLED, 0, &[])
            }
            _ => Ok(()),
        }
    }

    /// Returns the response data of a control request, or `None` to stall it.
    fn handle_control_request(
        &mut self,
        kind: u8,
        request: u8,
        value: usize,
        index: usize,
    ) -> Option<Vec<u8>> {
        self.connection.board.lock_state().vendor_request_count += usize::from(kind & 0x60 == 0x40);
        match (kind, request, value >> 8) {
            (0x80, 0, _) => return Some(vec![0, 0]),
            (0x80, 6, 1) => return Some(DEVICE.into()),
            (0x80, 6, 2) => return Some(CONFIGURATION.concat()),
            (0x80, 6, 3) => {
                let strings =
                    [US_ENGLISH, "FTDI", self.connection.board.lock_state().product, "FIFO1"];
                let text = strings.get(value & 0xFF)?.encode_utf16().flat_map(u16::to_le_bytes);
                let text: Vec<u8> = text.collect();
                return Some([&[text.len() as u8 + 2, 3], &text[..]].concat());
            }
            (0x02, 1, _) if self.halted == Some(index as u8) => {
                let mut state = self.connection.board.lock_state();
                state.halts_cleared += 1;
                state.fault.take_if(|(fault, _)| matches!(fault, Fault::Stall(_)));
                self.halted = None;
            }
            (0x40, 0x00, _) if value != 1 => self.to_host.clear(),
            (0x40, 0x09, _) => self.latency = Duration::from_millis(value as u64),
            (0x40, 0x0B, mode) => self.bit_bang = mode != 0,
            (0x02, 1, _) | (0x40, 0x00..=0x04, _) => {}
            _ => return None,
        }
        Some(Vec::new())
    }

    fn poll_board(&mut self) -> io::Result<()> {
        let from_board = self.connection.exchange_bytes(&std::mem::take(&mut self.to_board));
        self.to_host.extend(from_board);
        match self.connection.get_fault() {
            Some(Fault::Stall(endpoint)) => self.halted = Some(endpoint),
            Some(Fault::PersistentStall) => self.halted = Some(IN),
            _ => {}
        }
        let Some(&(id, length)) = self.transfers.front() else { return Ok(()) };
        assert!(
            length.is_multiple_of(PACKET_BYTES),
            "IN transfer length {length} is not a multiple of {PACKET_BYTES}"
        );
        if self.halted == Some(IN) {
            self.transfers.pop_front();
            return self.complete_bulk_transfer(id, IN, STALL, 0, &[]);
        }
        // A transfer completes when its buffer is full, or with the short packet sent by the
        // latency timer.
        let full = self.to_host.len() >= length / PACKET_BYTES * (PACKET_BYTES - STATUS.len());
        if !full && self.last_transfer.elapsed() < LATENCY_MULTIPLIER * self.latency {
            return Ok(());
        }
        let mut data = Vec::new();
        while data.len() < length && data.len().is_multiple_of(PACKET_BYTES) {
            let count = self.to_host.len().min(PACKET_BYTES - STATUS.len());
            data.extend(STATUS.into_iter().chain(self.to_host.drain(..count)));
            let mut state = self.connection.board.lock_state();
            state.status_only_packets += usize::from(count == 0);
            state.full_packets += usize::from(count + STATUS.len() == PACKET_BYTES);
        }
        self.transfers.pop_front();
        self.last_transfer = Instant::now();
        self.complete_bulk_transfer(id, IN, SUCCESS, data.len(), &data)
    }
}
