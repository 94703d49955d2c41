//! Buffers each frame's result and read data, and retransmits them on request.

use fimdram_arch::link::{FrameKind, HEADER_BYTES, Identity, MAX_READS, Reply, Status, VERSION};

use super::frame_writer::FrameWriter;
use super::requests::SLOT_BITS;
use crate::ports::ByteSource;
use crate::prelude::*;

const READ_BITS: usize = clog2(MAX_READS);
const ADDRESS_BITS: usize = SLOT_BITS + READ_BITS;

#[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct)]
struct FrameResult {
    stop_code: Bits<4>,
    command_count: Bits<16>,
    read_count: Bits<6>,
}

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum ReplyState {
    Idle,
    LookUp,
    BuildHeader,
    SelectByte,
    SendByte,
}

/// A reply is retained until its buffer is reused, which the host does only after receiving it.
#[derive(LogicBlock, Default)]
pub struct ReplyBuffer {
    pub clock: Signal<In, Clock>,
    pub tx: ByteSource,
    // From `RequestBuffer`.
    pub accept_sequence: Signal<In, Bits<8>>,
    pub session: Signal<In, Bits<32>>,
    pub restart: Signal<In, Bit>,
    pub status_request: Signal<In, Bit>,
    pub retransmit: Signal<In, Bit>,
    pub retransmit_sequence: Signal<In, Bits<8>>,
    // From the interpreter and the channel.
    pub execute_sequence: Signal<In, Bits<8>>,
    pub store_read: Signal<In, Bit>,
    pub read_data: Signal<In, BurstBits>,
    pub frame_done: Signal<In, Bit>,
    pub stop_code: Signal<In, Bits<4>>,
    pub command_count: Signal<In, Bits<16>>,
    pub read_count: Signal<In, Bits<6>>,
    pub idle: Signal<Out, Bit>,

    /// The first two header bytes: the protocol version and the frame kind.
    status_header: Param<Bits<64>>,
    reply_header: Param<Bits<64>>,
    status_header_bytes: Param<Bits<4>>,
    reply_header_bytes: Param<Bits<4>>,
    identity_bytes: Param<Bits<11>>,
    identity: Param<BurstBits>,

    bursts: RAM<BurstBits, ADDRESS_BITS>,
    frame_results: RAM<FrameResult, SLOT_BITS>,
    writer: FrameWriter,
    status_pending: DFF<Bit>,
    next_reply_sequence: DFF<Bits<8>>,

    // The frame being transmitted: a header from registers, then a body from RAM.
    state: DFF<ReplyState>,
    is_status: DFF<Bit>,
    reply_sequence: DFF<Bits<8>>,
    header: DFF<Bits<64>>,
    remaining_header_bytes: DFF<Bits<4>>,
    body_bytes: DFF<Bits<11>>,
    body_index: DFF<Bits<11>>,
    tx_byte: DFF<Bits<8>>,

    byte_offset: Signal<Local, Bits<8>>,
    is_last: Signal<Local, Bit>,
}

impl ReplyBuffer {
    pub fn new(identity: Identity) -> Self {
        let header = |kind| Param::from_int(u16::from_le_bytes([VERSION, kind as u8]));
        let bytes = identity.to_bytes();
        let bits = bytes
            .iter()
            .rfold(BurstBits::default(), |accumulator, &byte| (accumulator << 8) | u64::from(byte));
        Self {
            status_header: header(FrameKind::Status),
            reply_header: header(FrameKind::Reply),
            status_header_bytes: Param::from_int(HEADER_BYTES + Status::HEAD_BYTES),
            reply_header_bytes: Param::from_int(HEADER_BYTES + Reply::HEAD_BYTES),
            identity_bytes: Param::from_int(bytes.len()),
            identity: Param::new(bits),
            writer: FrameWriter::new(),
            ..Self::default()
        }
    }
}

impl Logic for ReplyBuffer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self,
            clock,
            status_pending,
            next_reply_sequence,
            state,
            is_status,
            reply_sequence
        );
        dff_setup!(self, clock, header, remaining_header_bytes, body_bytes, body_index, tx_byte);
        clock!(self, clock, writer);
        ByteSource::link(&mut self.tx, &mut self.writer.tx);
        self.bursts.read_clock.next = self.clock.val();
        self.bursts.write_clock.next = self.clock.val();
        self.frame_results.read_clock.next = self.clock.val();
        self.frame_results.write_clock.next = self.clock.val();

        self.bursts.write_enable.next = self.store_read.val();
        self.bursts.write_address.next = (bit_cast::<ADDRESS_BITS, SLOT_BITS>(
            self.execute_sequence.val().get_bits::<SLOT_BITS>(0),
        ) << 5)
            | bit_cast::<ADDRESS_BITS, READ_BITS>(self.read_count.val().get_bits::<READ_BITS>(0));
        self.bursts.write_data.next = self.read_data.val();
        self.frame_results.write_enable.next = self.frame_done.val();
        self.frame_results.write_address.next =
            self.execute_sequence.val().get_bits::<SLOT_BITS>(0);
        self.frame_results.write_data.next.stop_code = self.stop_code.val();
        self.frame_results.write_data.next.command_count = self.command_count.val();
        self.frame_results.write_data.next.read_count = self.read_count.val();

        self.frame_results.read_address.next = self.reply_sequence.q.val().get_bits::<SLOT_BITS>(0);
        self.bursts.read_address.next = (bit_cast::<ADDRESS_BITS, SLOT_BITS>(
            self.reply_sequence.q.val().get_bits::<SLOT_BITS>(0),
        ) << 5)
            | bit_cast::<ADDRESS_BITS, READ_BITS>(self.body_index.q.val().get_bits::<READ_BITS>(5));
        self.byte_offset.next = self.body_index.q.val().get_bits::<8>(0) << 3;
        self.is_last.next = self.remaining_header_bytes.q.val() == 0
            && self.body_index.q.val() == self.body_bytes.q.val();

        match self.state.q.val() {
            ReplyState::Idle => {
                self.body_index.d.next = 0.into();
                self.reply_sequence.d.next = self.next_reply_sequence.q.val();
                self.is_status.d.next = self.status_pending.q.val();
                if self.restart.val() {
                    self.state.d.next = ReplyState::Idle;
                } else if self.status_pending.q.val() {
                    self.status_pending.d.next = false;
                    self.header.d.next = self.status_header.val()
                        | (bit_cast::<64, 8>(self.accept_sequence.val()) << 16)
                        | (bit_cast::<64, 32>(self.session.val()) << 24)
                        | (bit_cast::<64, 8>(self.execute_sequence.val()) << 56);
                    self.remaining_header_bytes.d.next = self.status_header_bytes.val();
                    self.body_bytes.d.next = self.identity_bytes.val();
                    self.state.d.next = ReplyState::SelectByte;
                } else if self.next_reply_sequence.q.val() != self.execute_sequence.val() {
                    self.next_reply_sequence.d.next = self.next_reply_sequence.q.val() + 1;
                    self.state.d.next = ReplyState::LookUp;
                }
            }
            ReplyState::LookUp => self.state.d.next = ReplyState::BuildHeader,
            ReplyState::BuildHeader => {
                self.header.d.next = self.reply_header.val()
                    | (bit_cast::<64, 8>(self.reply_sequence.q.val()) << 16)
                    | (bit_cast::<64, 4>(self.frame_results.read_data.val().stop_code) << 24)
                    | (bit_cast::<64, 16>(self.frame_results.read_data.val().command_count) << 32);
                self.remaining_header_bytes.d.next = self.reply_header_bytes.val();
                self.body_bytes.d.next =
                    bit_cast::<11, 6>(self.frame_results.read_data.val().read_count) << 5;
                self.state.d.next = ReplyState::SelectByte;
            }
            ReplyState::SelectByte => {
                if self.remaining_header_bytes.q.val().any() {
                    self.tx_byte.d.next = self.header.q.val().get_bits::<8>(0);
                    self.header.d.next = self.header.q.val() >> 8;
                    self.remaining_header_bytes.d.next = self.remaining_header_bytes.q.val() - 1;
                } else {
                    self.body_index.d.next = self.body_index.q.val() + 1;
                    if self.is_status.q.val() {
                        self.tx_byte.d.next =
                            self.identity.val().get_bits::<8>(self.byte_offset.val().index());
                    } else {
                        self.tx_byte.d.next = self
                            .bursts
                            .read_data
                            .val()
                            .get_bits::<8>(self.byte_offset.val().index());
                    }
                }
                self.state.d.next = ReplyState::SendByte;
            }
            _ => {
                if self.writer.ready.val() {
                    self.state.d.next = ReplyState::SelectByte;
                    if self.is_last.val() {
                        self.state.d.next = ReplyState::Idle;
                    }
                }
            }
        }
        if self.status_request.val() {
            self.status_pending.d.next = true;
        }
        if self.retransmit.val() {
            self.next_reply_sequence.d.next = self.retransmit_sequence.val();
        }
        if self.restart.val() {
            self.next_reply_sequence.d.next = 0.into();
        }

        self.writer.valid.next = self.state.q.val() == ReplyState::SendByte;
        self.writer.data.next = self.tx_byte.q.val();
        self.writer.last.next = self.is_last.val();
        self.idle.next = self.state.q.val() == ReplyState::Idle
            && self.writer.idle.val()
            && !self.status_pending.q.val()
            && self.next_reply_sequence.q.val() == self.execute_sequence.val();
    }
}
