//! Deframes the received byte stream.

use fimdram_arch::link::{CRC_RESIDUE, ESCAPE, ESCAPE_FLIP, FLAG};

use super::crc::Crc;
use crate::ports::ByteSink;
use crate::prelude::*;

/// Unescapes bytes and checks the CRC. Accepts one byte per cycle.
#[derive(LogicBlock, Default)]
pub struct FrameReader {
    pub clock: Signal<In, Clock>,
    pub rx: ByteSink,
    /// `data` is the next byte of a frame. The CRC bytes are included.
    pub valid: Signal<Out, Bit>,
    pub data: Signal<Out, Bits<8>>,
    /// Strobe: end of frame.
    pub frame_end: Signal<Out, Bit>,
    /// Valid with `frame_end`: the frame's CRC matches.
    pub crc_valid: Signal<Out, Bit>,
    pub idle: Signal<Out, Bit>,

    flag: Param<Bits<8>>,
    escape: Param<Bits<8>>,
    escape_mask: Param<Bits<8>>,
    residue: Param<Bits<32>>,

    raw_valid: DFF<Bit>,
    raw_byte: DFF<Bits<8>>,
    escaped: DFF<Bit>,
    unescaped_valid: DFF<Bit>,
    unescaped_byte: DFF<Bits<8>>,
    is_flag: DFF<Bit>,
    crc: Crc,
    crc_reg: DFF<Bits<32>>,
}

impl FrameReader {
    pub fn new() -> Self {
        Self {
            flag: Param::from_int(FLAG),
            escape: Param::from_int(ESCAPE),
            escape_mask: Param::from_int(ESCAPE_FLIP),
            residue: Param::from_int(CRC_RESIDUE),
            crc: Crc::new(),
            ..Self::default()
        }
    }
}

impl Logic for FrameReader {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self,
            clock,
            raw_valid,
            raw_byte,
            escaped,
            unescaped_valid,
            unescaped_byte,
            is_flag,
            crc_reg
        );
        self.rx.ready.next = true;
        self.raw_valid.d.next = self.rx.valid.val();
        self.raw_byte.d.next = self.rx.data.val();

        self.unescaped_byte.d.next = self.raw_byte.q.val();
        if self.escaped.q.val() {
            self.unescaped_byte.d.next = self.raw_byte.q.val() ^ self.escape_mask.val();
        }
        self.is_flag.d.next = self.raw_valid.q.val() && self.raw_byte.q.val() == self.flag.val();
        self.unescaped_valid.d.next = self.raw_valid.q.val()
            && self.raw_byte.q.val() != self.flag.val()
            && self.raw_byte.q.val() != self.escape.val();
        if self.raw_valid.q.val() {
            self.escaped.d.next = self.raw_byte.q.val() == self.escape.val();
        }

        self.crc.crc_in.next = self.crc_reg.q.val();
        self.crc.data.next = self.unescaped_byte.q.val();
        if self.is_flag.q.val() {
            self.crc_reg.d.next = 0xFFFF_FFFF_u64.into();
        } else if self.unescaped_valid.q.val() {
            self.crc_reg.d.next = self.crc.crc_out.val();
        }

        self.valid.next = self.unescaped_valid.q.val();
        self.data.next = self.unescaped_byte.q.val();
        self.frame_end.next = self.is_flag.q.val();
        self.crc_valid.next = self.crc_reg.q.val() == self.residue.val();
        self.idle.next =
            !self.raw_valid.q.val() && !self.unescaped_valid.q.val() && !self.is_flag.q.val();
    }
}
