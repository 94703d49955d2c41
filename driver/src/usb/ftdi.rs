//! The FTDI USB protocol: vendor requests, and the two status bytes of every IN packet.

use fimdram_gateware::board::LinkKind;
use nusb::transfer::TransferError;

pub const INTERFACE: u8 = 0;
pub const ENDPOINT_OUT: u8 = 0x02;
pub const ENDPOINT_IN: u8 = 0x81;

const RESET: u8 = 0x00;
const SET_FLOW_CONTROL: u8 = 0x02;
const SET_BAUD_RATE: u8 = 0x03;
const SET_LINE_FORMAT: u8 = 0x04;
const SET_LATENCY_TIMER: u8 = 0x09;
const SET_BIT_MODE: u8 = 0x0B;
/// The `wIndex` value that selects the chip's only port.
const PORT: u16 = 1;

/// Divisor 0 selects 3 Mbaud.
const BAUD_DIVISOR: u16 = {
    assert!(fimdram_gateware::board::BAUD == 3_000_000);
    0
};

/// A vendor request with no data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VendorRequest {
    pub request: u8,
    pub value: u16,
    pub index: u16,
}

/// Resets and configures the chip for `link`, overriding any earlier settings. An error includes a
/// description of the failed request.
pub fn configure_chip(
    link: LinkKind,
    mut send: impl FnMut(VendorRequest) -> Result<(), TransferError>,
) -> Result<(), (&'static str, TransferError)> {
    let mut send_request = |description, request, value, index| {
        send(VendorRequest { request, value, index }).map_err(|cause| (description, cause))
    };
    send_request("reset the port", RESET, 0, PORT)?;
    // An interrupted openFPGALoader leaves bit-bang mode enabled. Chips without that mode stall
    // this request.
    match send_request("disable bit-bang mode", SET_BIT_MODE, 0, PORT) {
        Err((_, TransferError::Stall)) => {}
        result => result?,
    }
    if link == LinkKind::Uart {
        // The FT232R interprets `wIndex` as the high bits of the divisor, not as the port. libftdi
        // also sends 0 to an FT231X.
        send_request("set the baud rate", SET_BAUD_RATE, BAUD_DIVISOR, 0)?;
        send_request("set 8 data bits, no parity and 1 stop bit", SET_LINE_FORMAT, 8, PORT)?;
        send_request("disable flow control", SET_FLOW_CONTROL, 0, PORT)?;
    }
    send_request("set the latency timer to 1 ms", SET_LATENCY_TIMER, 1, PORT)?;
    send_request("purge the transmit buffer", RESET, 1, PORT)?;
    send_request("purge the receive buffer", RESET, 2, PORT)
}

/// The number of data packets that reported each kind of line error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LineErrors {
    /// Receive buffer overruns, which lose bytes.
    pub overruns: u64,
    /// Framing, parity or FIFO errors.
    pub corrupted: u64,
}

/// Strips the status bytes from each packet of the IN `transfer`, and adds their error flags to
/// `errors`.
pub fn extract_payload(transfer: &[u8], packet_size: usize, errors: &mut LineErrors) -> Vec<u8> {
    const OVERRUN: u8 = 0x02;
    const PARITY_FRAMING_OR_FIFO: u8 = 0x04 | 0x08 | 0x80;
    let mut bytes = Vec::new();
    for packet in transfer.chunks(packet_size) {
        // An idle chip repeats its last status, which would count one error many times.
        if let [_modem_status, line_status, data @ ..] = packet
            && !data.is_empty()
        {
            errors.overruns += u64::from(line_status & OVERRUN != 0);
            errors.corrupted += u64::from(line_status & PARITY_FRAMING_OR_FIFO != 0);
            bytes.extend_from_slice(data);
        }
    }
    bytes
}
