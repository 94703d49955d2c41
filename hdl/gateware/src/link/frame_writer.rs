//! Frames the transmitted byte stream.

use fimdram_arch::link::{ESCAPE, ESCAPE_FLIP, FLAG};

use super::crc::Crc;
use crate::ports::ByteSource;
use crate::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum WriterState {
    Idle,
    Body,
    Checksum,
    EndFlag,
}

/// Inserts flags, the CRC and escapes. Transmits at most one byte every two cycles.
#[derive(LogicBlock, Default)]
pub struct FrameWriter {
    pub clock: Signal<In, Clock>,
    pub tx: ByteSource,
    /// `data` is valid. It is consumed when `ready` is also high.
    pub valid: Signal<In, Bit>,
    pub ready: Signal<Out, Bit>,
    pub data: Signal<In, Bits<8>>,
    /// `data` is the last byte of its frame.
    pub last: Signal<In, Bit>,
    pub idle: Signal<Out, Bit>,

    flag: Param<Bits<8>>,
    escape: Param<Bits<8>>,
    escape_mask: Param<Bits<8>>,

    state: DFF<WriterState>,
    crc: Crc,
    crc_reg: DFF<Bits<32>>,
    crc_byte_index: DFF<Bits<2>>,
    tx_valid: DFF<Bit>,
    tx_byte: DFF<Bits<8>>,
    /// `escaped_byte`, the second byte of an escape sequence, is not yet transmitted.
    escape_pending: DFF<Bit>,
    escaped_byte: DFF<Bits<8>>,

    unescaped_valid: Signal<Local, Bit>,
    unescaped_byte: Signal<Local, Bits<8>>,
}

impl FrameWriter {
    pub fn new() -> Self {
        Self {
            flag: Param::from_int(FLAG),
            escape: Param::from_int(ESCAPE),
            escape_mask: Param::from_int(ESCAPE_FLIP),
            crc: Crc::new(),
            ..Self::default()
        }
    }
}

impl Logic for FrameWriter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self,
            clock,
            state,
            crc_reg,
            crc_byte_index,
            tx_valid,
            tx_byte,
            escape_pending,
            escaped_byte
        );
        self.crc.crc_in.next = self.crc_reg.q.val();
        self.crc.data.next = self.data.val();

        self.unescaped_valid.next = false;
        self.unescaped_byte.next = self.data.val();
        if self.tx_valid.q.val() {
            self.tx_valid.d.next = !self.tx.ready.val();
        } else if self.escape_pending.q.val() {
            self.tx_valid.d.next = true;
            self.tx_byte.d.next = self.escaped_byte.q.val();
            self.escape_pending.d.next = false;
        } else {
            self.tx_byte.d.next = self.flag.val();
            match self.state.q.val() {
                WriterState::Idle => {
                    self.crc_reg.d.next = 0xFFFF_FFFF_u64.into();
                    if self.valid.val() {
                        self.tx_valid.d.next = true;
                        self.state.d.next = WriterState::Body;
                    }
                }
                WriterState::Body => {
                    if self.valid.val() {
                        self.unescaped_valid.next = true;
                        self.crc_reg.d.next = self.crc.crc_out.val();
                        if self.last.val() {
                            self.state.d.next = WriterState::Checksum;
                        }
                    }
                }
                WriterState::Checksum => {
                    self.unescaped_valid.next = true;
                    self.unescaped_byte.next = !self.crc_reg.q.val().get_bits::<8>(0);
                    self.crc_reg.d.next = self.crc_reg.q.val() >> 8;
                    self.crc_byte_index.d.next = self.crc_byte_index.q.val() + 1;
                    if self.crc_byte_index.q.val().all() {
                        self.state.d.next = WriterState::EndFlag;
                    }
                }
                _ => {
                    self.tx_valid.d.next = true;
                    self.state.d.next = WriterState::Idle;
                }
            }
        }
        if self.unescaped_valid.val() {
            self.tx_valid.d.next = true;
            self.tx_byte.d.next = self.unescaped_byte.val();
            self.escaped_byte.d.next = self.unescaped_byte.val() ^ self.escape_mask.val();
            if self.unescaped_byte.val() == self.flag.val()
                || self.unescaped_byte.val() == self.escape.val()
            {
                self.tx_byte.d.next = self.escape.val();
                self.escape_pending.d.next = true;
            }
        }

        self.ready.next = self.state.q.val() == WriterState::Body
            && !self.tx_valid.q.val()
            && !self.escape_pending.q.val();
        self.tx.valid.next = self.tx_valid.q.val();
        self.tx.data.next = self.tx_byte.q.val();
        self.idle.next = self.state.q.val() == WriterState::Idle && !self.tx_valid.q.val();
    }
}
