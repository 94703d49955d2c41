//! A board testbench (FPGA, SDRAM and FTDI chip) that implements `Transport`. Times are in
//! picoseconds.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use fimdram_driver::link::{Transport, TransportError};
use fimdram_gateware::board::BoardSpec;
use fimdram_gateware::sdram::chip::{SdramChip, SdramInputs, SdramOperation};

use super::ftdi::BridgeChip;
use super::pins::{Fpga, Inputs, resolve_bus};
use super::usb::UsbModel;

/// The simulated time, which advances only during `receive`.
#[derive(Clone, Default)]
pub struct SimulatedClock(Arc<AtomicU64>);

impl SimulatedClock {
    /// Returns the time since power-on.
    pub fn now(&self) -> Duration {
        Duration::from_nanos(self.0.load(Ordering::Relaxed) / 1000)
    }
}

pub struct BoardBench {
    fpga: Box<dyn Fpga>,
    sdram: SdramChip,
    chip: Box<dyn BridgeChip>,
    usb: UsbModel,
    half_period_ps: u64,
    /// The delay from an output register, through pads and traces, to an input register.
    round_trip_ps: u64,
    now: u64,
    inputs: Inputs,
    sdram_clock: u16,
    pub clock: SimulatedClock,
}

impl BoardBench {
    /// Powers the board on, and simulates until its LED signals that the SDRAM is initialised.
    pub fn new(
        spec: &BoardSpec,
        fpga: Box<dyn Fpga>,
        chip: Box<dyn BridgeChip>,
        usb: UsbModel,
        round_trip_ns: u64,
    ) -> BoardBench {
        let mut bench = BoardBench {
            fpga,
            sdram: SdramChip::new(spec.sdram),
            chip,
            usb,
            half_period_ps: 500_000_000_000 / spec.clock_hz(),
            round_trip_ps: round_trip_ns * 1000,
            now: 100_000,
            inputs: Inputs { oscillator: 1, ..Inputs::default() },
            sdram_clock: 0,
            clock: SimulatedClock::default(),
        };
        assert!(
            (0..100_000).any(|_| bench.simulate_edge()),
            "timeout: the LED is still off after 100000 clock edges"
        );
        bench
    }

    /// Simulates one clock edge, and returns whether the LED is on.
    fn simulate_edge(&mut self) -> bool {
        self.now += self.half_period_ps;
        let sample_time = self.now - self.round_trip_ps;
        self.inputs.oscillator ^= 1;
        self.inputs.dq = self.sdram.sample_output(sample_time).unwrap_or(0xDEAD);
        self.chip.drive_inputs(sample_time, &mut self.usb, &mut self.inputs);
        let outputs = self.fpga.step_edge(self.inputs);
        self.chip.sample_outputs(self.now, &mut self.usb, &outputs);
        if outputs.clk > std::mem::replace(&mut self.sdram_clock, outputs.clk) {
            assert_eq!(
                self.inputs.oscillator, 0,
                "the SDRAM clock must rise on the design clock's falling edge, when its inputs are stable"
            );
            let selected = outputs.cs_n == 0;
            let pins = SdramInputs {
                operation: if selected {
                    SdramOperation::decode(outputs.command as u8)
                } else {
                    SdramOperation::Nop
                },
                clock_enable: outputs.cke == 1,
                masked: outputs.dqm != 0,
                bank: outputs.ba.into(),
                address: outputs.a,
                data: resolve_bus(outputs.dq, outputs.dq_tristate, 0xFFFF),
            };
            self.sdram.clock_edge(self.now, pins).unwrap_or_else(|violation| panic!("{violation}"));
        }
        outputs.led == 1
    }
}

impl Transport for BoardBench {
    fn send(&mut self, bytes: &[u8]) -> Result<(), TransportError> {
        self.usb.send_to_board(self.now, bytes);
        Ok(())
    }

    fn receive(&mut self, bytes: &mut Vec<u8>, timeout: Duration) -> Result<(), TransportError> {
        let deadline = self.now + timeout.as_nanos() as u64 * 1000;
        while self.now < deadline {
            if let Some(transfer) = self.usb.receive_from_board(self.now) {
                bytes.extend(transfer);
                break;
            }
            self.simulate_edge();
        }
        self.clock.0.store(self.now, Ordering::Relaxed);
        Ok(())
    }
}
