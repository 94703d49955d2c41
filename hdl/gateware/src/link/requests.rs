//! Receives the host's frames, and buffers command frames until they are executed.

use fimdram_arch::link::{CRC_BYTES, FrameKind, HEADER_BYTES, MAX_OPS, SLOTS, VERSION};

use super::frame_reader::FrameReader;
use crate::ports::ByteSink;
use crate::prelude::*;

/// Width of a frame buffer index.
pub const SLOT_BITS: usize = clog2(SLOTS);
/// Width of a byte offset within a frame buffer, which also stores the CRC.
const OP_ADDRESS_BITS: usize = clog2(MAX_OPS + CRC_BYTES);
const ADDRESS_BITS: usize = SLOT_BITS + OP_ADDRESS_BITS;

/// Accepts command frames strictly in sequence order, so that none is executed twice.
#[derive(LogicBlock, Default)]
pub struct RequestBuffer {
    pub clock: Signal<In, Clock>,
    pub rx: ByteSink,
    /// The sequence numbers of the next frame to accept and the next frame to execute.
    pub accept_sequence: Signal<Out, Bits<8>>,
    pub execute_sequence: Signal<In, Bits<8>>,
    /// Read port with one cycle of latency: `frame_length` and `op_byte` are the length of frame
    /// `execute_sequence` and its byte at `op_address`.
    pub op_address: Signal<In, Bits<OP_ADDRESS_BITS>>,
    pub frame_length: Signal<Out, Bits<OP_ADDRESS_BITS>>,
    pub op_byte: Signal<Out, Bits<8>>,

    pub session: Signal<Out, Bits<32>>,
    /// High while a new session waits for the reset, which ends with the strobe `restart_done`.
    pub restart: Signal<Out, Bit>,
    pub restart_done: Signal<In, Bit>,
    /// Strobe: send a status frame.
    pub status_request: Signal<Out, Bit>,
    /// Strobe: retransmit the replies, starting at `retransmit_sequence`.
    pub retransmit: Signal<Out, Bit>,
    pub retransmit_sequence: Signal<Out, Bits<8>>,
    pub idle: Signal<Out, Bit>,

    supported_version: Param<Bits<8>>,
    hello_kind: Param<Bits<8>>,
    poll_kind: Param<Bits<8>>,
    work_kind: Param<Bits<8>>,
    header_bytes: Param<Bits<2>>,
    crc_bytes: Param<Bits<11>>,
    slot_count: Param<Bits<8>>,

    reader: FrameReader,
    ops: RAM<Bits<8>, ADDRESS_BITS>,
    lengths: RAM<Bits<OP_ADDRESS_BITS>, SLOT_BITS>,

    // The frame being received.
    header_index: DFF<Bits<2>>,
    body_index: DFF<Bits<11>>,
    too_long: DFF<Bit>,
    version: DFF<Bits<8>>,
    kind: DFF<Bits<8>>,
    frame_sequence: DFF<Bits<8>>,
    first_word: DFF<Bits<32>>,
    /// The frame's buffer was free at the start of its body. The body is stored before the CRC
    /// check.
    store_body: DFF<Bit>,

    expected_sequence: DFF<Bits<8>>,
    session_reg: DFF<Bits<32>>,
    session_open: DFF<Bit>,
    restart_reg: DFF<Bit>,
    status_request_reg: DFF<Bit>,
    retransmit_reg: DFF<Bit>,

    pending_frames: Signal<Local, Bits<8>>,
    payload_length: Signal<Local, Bits<11>>,
}

impl RequestBuffer {
    pub fn new() -> Self {
        Self {
            supported_version: Param::from_int(VERSION),
            hello_kind: Param::from_int(FrameKind::Hello as u8),
            poll_kind: Param::from_int(FrameKind::Poll as u8),
            work_kind: Param::from_int(FrameKind::Commands as u8),
            header_bytes: Param::from_int(HEADER_BYTES),
            crc_bytes: Param::from_int(CRC_BYTES),
            slot_count: Param::from_int(SLOTS),
            reader: FrameReader::new(),
            ..Self::default()
        }
    }
}

impl Logic for RequestBuffer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, header_index, body_index, too_long, version, kind, frame_sequence);
        dff_setup!(
            self,
            clock,
            first_word,
            store_body,
            expected_sequence,
            session_reg,
            session_open
        );
        dff_setup!(self, clock, restart_reg, status_request_reg, retransmit_reg);
        clock!(self, clock, reader);
        ByteSink::link(&mut self.rx, &mut self.reader.rx);
        self.ops.read_clock.next = self.clock.val();
        self.ops.write_clock.next = self.clock.val();
        self.lengths.read_clock.next = self.clock.val();
        self.lengths.write_clock.next = self.clock.val();

        self.ops.read_address.next = (bit_cast::<ADDRESS_BITS, SLOT_BITS>(
            self.execute_sequence.val().get_bits::<SLOT_BITS>(0),
        ) << 10)
            | bit_cast::<ADDRESS_BITS, OP_ADDRESS_BITS>(self.op_address.val());
        self.op_byte.next = self.ops.read_data.val();
        self.lengths.read_address.next = self.execute_sequence.val().get_bits::<SLOT_BITS>(0);
        self.frame_length.next = self.lengths.read_data.val();

        self.pending_frames.next = self.expected_sequence.q.val() - self.execute_sequence.val();
        self.payload_length.next = self.body_index.q.val() - self.crc_bytes.val();
        self.ops.write_address.next = (bit_cast::<ADDRESS_BITS, SLOT_BITS>(
            self.expected_sequence.q.val().get_bits::<SLOT_BITS>(0),
        ) << 10)
            | bit_cast::<ADDRESS_BITS, OP_ADDRESS_BITS>(
                self.body_index.q.val().get_bits::<OP_ADDRESS_BITS>(0),
            );
        self.ops.write_data.next = self.reader.data.val();
        self.ops.write_enable.next = false;
        self.lengths.write_address.next = self.expected_sequence.q.val().get_bits::<SLOT_BITS>(0);
        self.lengths.write_data.next = self.payload_length.val().get_bits::<OP_ADDRESS_BITS>(0);
        self.lengths.write_enable.next = false;

        if self.reader.valid.val() {
            if self.header_index.q.val() != self.header_bytes.val() {
                self.header_index.d.next = self.header_index.q.val() + 1;
                self.version.d.next = self.kind.q.val();
                self.kind.d.next = self.frame_sequence.q.val();
                self.frame_sequence.d.next = self.reader.data.val();
                self.store_body.d.next = self.session_open.q.val()
                    && !self.restart_reg.q.val()
                    && self.pending_frames.val() < self.slot_count.val();
            } else if self.body_index.q.val().get_bit(10) {
                self.too_long.d.next = true;
            } else {
                self.body_index.d.next = self.body_index.q.val() + 1;
                self.ops.write_enable.next = self.store_body.q.val();
                if self.body_index.q.val().get_bits::<9>(2) == 0 {
                    self.first_word.d.next = (self.first_word.q.val() >> 8)
                        | (bit_cast::<32, 8>(self.reader.data.val()) << 24);
                }
            }
        }

        self.status_request_reg.d.next = self.restart_done.val();
        self.retransmit_reg.d.next = false;
        if self.restart_done.val() {
            self.restart_reg.d.next = false;
            self.expected_sequence.d.next = 0.into();
        }
        if self.reader.frame_end.val() {
            self.header_index.d.next = 0.into();
            self.body_index.d.next = 0.into();
            self.too_long.d.next = false;
            if self.reader.crc_valid.val()
                && !self.too_long.q.val()
                && self.body_index.q.val() >= self.crc_bytes.val()
            {
                if self.kind.q.val() == self.hello_kind.val() {
                    // A hello of any protocol version gets a status frame, which reports the
                    // supported version.
                    self.session_reg.d.next = self.first_word.q.val();
                    self.session_open.d.next = self.version.q.val() == self.supported_version.val();
                    self.restart_reg.d.next = true;
                } else if self.version.q.val() == self.supported_version.val() {
                    if self.kind.q.val() == self.poll_kind.val() {
                        self.status_request_reg.d.next = true;
                        self.retransmit_reg.d.next = self.session_open.q.val()
                            && !self.restart_reg.q.val()
                            && self.first_word.q.val() == self.session_reg.q.val();
                    } else if self.kind.q.val() == self.work_kind.val()
                        && self.store_body.q.val()
                        && self.frame_sequence.q.val() == self.expected_sequence.q.val()
                    {
                        self.lengths.write_enable.next = true;
                        self.expected_sequence.d.next = self.expected_sequence.q.val() + 1;
                    }
                }
            }
        }

        self.accept_sequence.next = self.expected_sequence.q.val();
        self.session.next = self.session_reg.q.val();
        self.restart.next = self.restart_reg.q.val();
        self.status_request.next = self.status_request_reg.q.val();
        self.retransmit.next = self.retransmit_reg.q.val();
        self.retransmit_sequence.next = self.frame_sequence.q.val();
        self.idle.next =
            self.reader.idle.val() && !self.restart_reg.q.val() && !self.status_request_reg.q.val();
    }
}
