//! One top-level module per link kind. Its ports are the FPGA's pins.

use super::cells::{BusPins, InputPins, OutputPins};
use super::fifo::Fifo;
use super::spec::BoardSpec;
use super::system::{SdramPins, System};
use super::uart::Uart;
use crate::ports::ByteSource;
use crate::prelude::*;

#[derive(LogicBlock)]
pub struct UartTop {
    pub oscillator: Signal<In, Clock>,
    pub led: Signal<Out, Bit>,
    pub pulled_up: Vec<Signal<In, Bit>>,
    pub sdram: SdramPins,
    pub rx: Signal<In, Bit>,
    pub tx: Signal<Out, Bit>,

    clock: Signal<Local, Clock>,
    system: System,
    uart: Uart,
    rx_pin: InputPins<Bit>,
    tx_pin: OutputPins<Bit>,
}

impl UartTop {
    pub fn new(system: System, spec: &BoardSpec) -> Self {
        UartTop {
            oscillator: Default::default(),
            led: Default::default(),
            pulled_up: (0..spec.pulled_up).map(|_| Default::default()).collect(),
            sdram: Default::default(),
            rx: Default::default(),
            tx: Default::default(),
            clock: Default::default(),
            system,
            uart: Uart::new(spec.clock_hz()),
            rx_pin: Default::default(),
            tx_pin: Default::default(),
        }
    }
}

impl Logic for UartTop {
    #[hdl_gen]
    fn update(&mut self) {
        self.system.oscillator.next = self.oscillator.val();
        self.clock.next = self.system.clock.val();
        clock!(self, clock, uart, rx_pin, tx_pin);
        self.led.next = self.system.led.val();
        SdramPins::link(&mut self.sdram, &mut self.system.sdram);
        ByteSource::join(&mut self.uart.rx, &mut self.system.rx);
        ByteSource::join(&mut self.system.tx, &mut self.uart.tx);

        self.rx_pin.pins.next = self.rx.val();
        self.uart.rxd.next = self.rx_pin.level.val();
        self.tx_pin.level.next = self.uart.txd.val();
        self.tx.next = self.tx_pin.pins.val();
    }
}

#[derive(LogicBlock)]
pub struct FifoTop {
    pub oscillator: Signal<In, Clock>,
    pub led: Signal<Out, Bit>,
    pub pulled_up: Vec<Signal<In, Bit>>,
    pub sdram: SdramPins,
    pub data: Signal<InOut, Bits<8>>,
    pub rxf_n: Signal<In, Bit>,
    pub txe_n: Signal<In, Bit>,
    pub rd_n: Signal<Out, Bit>,
    pub wr_n: Signal<Out, Bit>,
    pub siwu_n: Signal<Out, Bit>,

    clock: Signal<Local, Clock>,
    system: System,
    fifo: Fifo,
    data_pins: BusPins<Bits<8>>,
    rxf_pin: InputPins<Bit>,
    txe_pin: InputPins<Bit>,
    rd_pin: OutputPins<Bit>,
    wr_pin: OutputPins<Bit>,
    siwu_pin: OutputPins<Bit>,
}

impl FifoTop {
    pub fn new(system: System, spec: &BoardSpec) -> Self {
        FifoTop {
            oscillator: Default::default(),
            led: Default::default(),
            pulled_up: (0..spec.pulled_up).map(|_| Default::default()).collect(),
            sdram: Default::default(),
            data: Default::default(),
            rxf_n: Default::default(),
            txe_n: Default::default(),
            rd_n: Default::default(),
            wr_n: Default::default(),
            siwu_n: Default::default(),
            clock: Default::default(),
            system,
            fifo: Fifo::new(spec.clock_hz()),
            data_pins: Default::default(),
            rxf_pin: Default::default(),
            txe_pin: Default::default(),
            rd_pin: Default::default(),
            wr_pin: Default::default(),
            siwu_pin: Default::default(),
        }
    }
}

impl Logic for FifoTop {
    #[hdl_gen]
    fn update(&mut self) {
        self.system.oscillator.next = self.oscillator.val();
        self.clock.next = self.system.clock.val();
        clock!(self, clock, fifo, data_pins, rxf_pin, txe_pin, rd_pin, wr_pin, siwu_pin);
        self.led.next = self.system.led.val();
        SdramPins::link(&mut self.sdram, &mut self.system.sdram);
        ByteSource::join(&mut self.fifo.rx, &mut self.system.rx);
        ByteSource::join(&mut self.system.tx, &mut self.fifo.tx);

        Signal::<InOut, Bits<8>>::link(&mut self.data, &mut self.data_pins.pins);
        self.data_pins.output_enable.next = self.fifo.output_enable.val();
        self.data_pins.output_level.next = self.fifo.data_out.val();
        self.fifo.data_in.next = self.data_pins.level.val();
        self.rxf_pin.pins.next = self.rxf_n.val();
        self.fifo.rxf_n.next = self.rxf_pin.level.val();
        self.txe_pin.pins.next = self.txe_n.val();
        self.fifo.txe_n.next = self.txe_pin.level.val();
        self.rd_pin.level.next = self.fifo.rd_n.val();
        self.rd_n.next = self.rd_pin.pins.val();
        self.wr_pin.level.next = self.fifo.wr_n.val();
        self.wr_n.next = self.wr_pin.pins.val();
        self.siwu_pin.level.next = self.fifo.siwu_n.val();
        self.siwu_n.next = self.siwu_pin.pins.val();
    }
}
