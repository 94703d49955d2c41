//! The FT232H's asynchronous 245 FIFO interface (datasheet FT_000288, version 2.1, section 4.5).
//!
//! Outputs reach the pins with a latency of one cycle, and inputs arrive with a latency of half a
//! cycle. `cycle` counts from the clock cycle in which a transfer is started.

use crate::ports::{ByteSink, ByteSource};
use crate::prelude::*;

/// Minimum pulse width of RD# and WR#, and the wait for the chip's response to an edge. The
/// response takes up to 14 ns, which leaves 16 ns for pad and trace delays.
const STROBE_NS: u64 = 30;
/// Start and end of the SIWU# low pulse, measured from the last byte of a reply. Section 4.12
/// requires a 250 ns pulse with no write during it.
const FLUSH_NS: [u64; 2] = [1000, 1300];

#[derive(Copy, Clone, Debug, PartialEq, LogicState)]
enum FifoState {
    Idle,
    Read,
    Write,
}

/// Half-duplex FIFO controller: reads and writes share the data pins.
#[derive(LogicBlock, Default)]
pub struct Fifo {
    pub clock: Signal<In, Clock>,
    pub rxf_n: Signal<In, Bit>,
    pub txe_n: Signal<In, Bit>,
    pub rd_n: Signal<Out, Bit>,
    pub wr_n: Signal<Out, Bit>,
    /// Active low: the chip sends a short packet immediately, without waiting for its latency
    /// timer.
    pub siwu_n: Signal<Out, Bit>,
    pub data_in: Signal<In, Bits<8>>,
    pub data_out: Signal<Out, Bits<8>>,
    pub output_enable: Signal<Out, Bit>,
    pub rx: ByteSource,
    pub tx: ByteSink,

    state: DFF<FifoState>,
    cycle: DFF<Bits<4>>,
    rx_byte: DFF<Bits<8>>,
    rx_valid: DFF<Bit>,
    tx_byte: DFF<Bits<8>>,
    /// Down-counter for the SIWU# pulse, reloaded by each write.
    flush_timer: DFF<Bits<8>>,
    flushing: Signal<Local, Bit>,
    can_write: Signal<Local, Bit>,

    strobe_cycles: Param<Bits<4>>,
    strobe_end: Param<Bits<4>>,
    read_end: Param<Bits<4>>,
    drive_end: Param<Bits<4>>,
    write_end: Param<Bits<4>>,
    flush_start: Param<Bits<8>>,
    flush_pulse_cycles: Param<Bits<8>>,
}

impl Fifo {
    pub fn new(clock_hz: u64) -> Self {
        let to_cycles = |ns: u64| (ns * clock_hz).div_ceil(1_000_000_000);
        // Data is sampled half a cycle before RD# rises.
        let strobe_cycles = (to_cycles(2 * STROBE_NS) + 1).div_ceil(2);
        Fifo {
            strobe_cycles: Param::from_int(strobe_cycles),
            strobe_end: Param::from_int(strobe_cycles + 1),
            // Before `read_end`, RXF# may still be low for the previous byte.
            read_end: Param::from_int((2 * strobe_cycles).max(strobe_cycles + 1)),
            drive_end: Param::from_int(strobe_cycles + 2),
            write_end: Param::from_int(strobe_cycles + 3),
            flush_start: Param::from_int(to_cycles(FLUSH_NS[1])),
            flush_pulse_cycles: Param::from_int(to_cycles(FLUSH_NS[1] - FLUSH_NS[0])),
            ..Default::default()
        }
    }
}

impl Logic for Fifo {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, state, cycle, rx_byte, rx_valid, tx_byte, flush_timer);
        self.cycle.d.next = self.cycle.q.val() + 1;
        self.rd_n.next = true;
        self.wr_n.next = true;
        self.output_enable.next = false;
        self.data_out.next = self.tx_byte.q.val();
        self.tx.ready.next = false;
        self.rx.data.next = self.rx_byte.q.val();
        self.rx.valid.next = self.rx_valid.q.val();
        if self.rx.ready.val() {
            self.rx_valid.d.next = false;
        }
        if self.flush_timer.q.val() != 0 {
            self.flush_timer.d.next = self.flush_timer.q.val() - 1;
        }
        self.flushing.next = (self.flush_timer.q.val() != 0)
            & (self.flush_timer.q.val() <= self.flush_pulse_cycles.val());
        self.siwu_n.next = !self.flushing.val();
        self.can_write.next = !self.txe_n.val() & !self.flushing.val();

        match self.state.q.val() {
            FifoState::Idle => {
                self.cycle.d.next = 1.into();
                self.tx_byte.d.next = self.tx.data.val();
                self.tx.ready.next = self.can_write.val();
                if self.tx.valid.val() & self.can_write.val() {
                    self.flush_timer.d.next = self.flush_start.val();
                    self.state.d.next = FifoState::Write;
                } else if !self.rxf_n.val() & !self.rx_valid.q.val() {
                    self.rd_n.next = false;
                    self.state.d.next = FifoState::Read;
                }
            }
            FifoState::Read => {
                self.rd_n.next = self.cycle.q.val() >= self.strobe_cycles.val();
                if self.cycle.q.val() == self.strobe_end.val() {
                    self.rx_byte.d.next = self.data_in.val();
                    self.rx_valid.d.next = true;
                }
                if self.cycle.q.val() == self.read_end.val() {
                    self.state.d.next = FifoState::Idle;
                }
            }
            FifoState::Write => {
                // Data is driven from one cycle before WR# falls until one cycle after it rises.
                self.output_enable.next = self.cycle.q.val() <= self.drive_end.val();
                self.wr_n.next =
                    (self.cycle.q.val() == 1) | (self.cycle.q.val() > self.strobe_end.val());
                if self.cycle.q.val() == self.write_end.val() {
                    self.state.d.next = FifoState::Idle;
                }
            }
            _ => self.state.d.next = FifoState::Idle,
        }
    }
}
