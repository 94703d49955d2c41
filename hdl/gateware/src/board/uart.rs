//! A UART at [`BAUD`], with 8 data bits, no parity, one stop bit and no flow control.
//!
//! The bit period is not an integer number of cycles, so each direction has a phase accumulator
//! that adds `phase_increment` every cycle and advances one bit on carry.

use super::spec::BAUD;
use crate::ports::{ByteSink, ByteSource};
use crate::prelude::*;

const PHASE_PER_BIT: u64 = 1 << 16;

/// Full-duplex UART. A received byte is dropped on a framing error or an overrun.
#[derive(LogicBlock, Default)]
pub struct Uart {
    pub clock: Signal<In, Clock>,
    pub rxd: Signal<In, Bit>,
    pub txd: Signal<Out, Bit>,
    pub rx: ByteSource,
    pub tx: ByteSink,

    rx_phase: DFF<Bits<16>>,
    rx_phase_sum: Signal<Local, Bits<17>>,
    /// 0 when idle, 1 in the start bit, 10 in the stop bit.
    rx_bit_index: DFF<Bits<4>>,
    rx_shift: DFF<Bits<8>>,
    rx_byte: DFF<Bits<8>>,
    rx_valid: DFF<Bit>,

    tx_phase: DFF<Bits<16>>,
    tx_phase_sum: Signal<Local, Bits<17>>,
    /// The number of bits to transmit after the current one.
    tx_remaining_bits: DFF<Bits<4>>,
    /// Inverted, so that its power-on zeros and the zeros shifted in produce the idle level.
    tx_shift: DFF<Bits<9>>,
    tx_inverted: Signal<Local, Bits<8>>,

    phase_increment: Param<Bits<17>>,
    initial_phase: Param<Bits<16>>,
}

impl Uart {
    pub fn new(clock_hz: u64) -> Self {
        let increment = (PHASE_PER_BIT * BAUD + clock_hz / 2) / clock_hz;
        // Start-bit detection and carry detection each add half a cycle of latency on average.
        let initial_phase = Param::from_int(PHASE_PER_BIT / 2 + increment);
        Uart { phase_increment: Param::from_int(increment), initial_phase, ..Default::default() }
    }
}

impl Logic for Uart {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, rx_phase, rx_bit_index, rx_shift, rx_byte, rx_valid);
        dff_setup!(self, clock, tx_phase, tx_remaining_bits, tx_shift);

        self.rx.data.next = self.rx_byte.q.val();
        self.rx.valid.next = self.rx_valid.q.val();
        if self.rx.ready.val() {
            self.rx_valid.d.next = false;
        }
        self.rx_phase_sum.next =
            bit_cast::<17, 16>(self.rx_phase.q.val()) + self.phase_increment.val();
        self.rx_phase.d.next = self.rx_phase_sum.val().get_bits::<16>(0);
        if self.rx_bit_index.q.val() == 0 {
            self.rx_phase.d.next = self.initial_phase.val();
            if !self.rxd.val() {
                self.rx_bit_index.d.next = 1.into();
            }
        } else if self.rx_phase_sum.val().get_bit(16) {
            self.rx_bit_index.d.next = self.rx_bit_index.q.val() + 1;
            self.rx_shift.d.next = self.rx_shift.q.val() >> 1;
            if self.rxd.val() {
                self.rx_shift.d.next = (self.rx_shift.q.val() >> 1) | 0x80;
                if self.rx_bit_index.q.val() == 1 {
                    // False start bit: the line is high again at mid-bit.
                    self.rx_bit_index.d.next = 0.into();
                }
            }
            if self.rx_bit_index.q.val() == 10 {
                self.rx_bit_index.d.next = 0.into();
                if self.rxd.val() & !self.rx_valid.q.val() {
                    self.rx_byte.d.next = self.rx_shift.q.val();
                    self.rx_valid.d.next = true;
                }
            }
        }

        self.txd.next = !self.tx_shift.q.val().get_bit(0);
        self.tx_inverted.next = !self.tx.data.val();
        self.tx.ready.next = false;
        self.tx_phase_sum.next =
            bit_cast::<17, 16>(self.tx_phase.q.val()) + self.phase_increment.val();
        self.tx_phase.d.next = self.tx_phase_sum.val().get_bits::<16>(0);
        if self.tx_phase_sum.val().get_bit(16) {
            if self.tx_remaining_bits.q.val() != 0 {
                self.tx_remaining_bits.d.next = self.tx_remaining_bits.q.val() - 1;
                self.tx_shift.d.next = self.tx_shift.q.val() >> 1;
            } else {
                self.tx.ready.next = true;
                if self.tx.valid.val() {
                    self.tx_remaining_bits.d.next = 9.into();
                    self.tx_shift.d.next = (bit_cast::<9, 8>(self.tx_inverted.val()) << 1) | 1;
                }
            }
        }
    }
}
