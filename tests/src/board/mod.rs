//! A pin-level simulation of the ULX3S: the FPGA design with SDRAM and FTDI chip models.

mod bench;
mod cells;
mod ftdi;
mod netlist;
mod pins;
mod usb;
mod verilog;

use std::time::Duration;

use fimdram::{Program, RunOptions, Target, random_inputs};
use fimdram_bitstreams::{Board, Design, LinkKind};
use fimdram_driver::link::LinkDevice;
use fimdram_driver::{Device, Observers, Session};

use bench::BoardBench;
pub use bench::SimulatedClock;
use ftdi::{BridgeChip, Ft231x, Ft232h};
use netlist::Netlist;
use pins::Fpga;
use usb::UsbModel;
use verilog::VerilatedFpga;

fn load_ulx3s() -> Board {
    Board::from_built_in("ulx3s-85f").expect("ulx3s-85f is a built-in board")
}

/// Generates the `hbm-pim` design for `link`, as in the committed image.
pub fn generate_design(link: LinkKind) -> Design {
    Design::new(&load_ulx3s(), link, &Target::hbm_pim())
        .expect("the ULX3S has pins for both link kinds")
}

/// The parameters of a board simulation. A violation in any chip model panics.
#[derive(Clone, Copy)]
pub struct BoardSettings<'a> {
    /// The link kind of the design.
    pub link: LinkKind,
    /// A yosys JSON netlist to simulate instead of the Verilog.
    pub netlist: Option<&'a [u8]>,
    /// The delay from an output register, through pads and traces, to an input register.
    pub round_trip_ns: u64,
    /// Whether to model USB latency.
    pub usb_delays: bool,
    /// The relative error of the FT231X's baud rate. A positive value is faster.
    pub uart_clock_error: f64,
    /// The FT232H's response delay after a strobe edge: 1 to 14 ns.
    pub fifo_response_ns: u64,
    /// The number of bytes between temporary buffer-full conditions of the FT232H.
    pub fifo_full_interval: u64,
}

impl BoardSettings<'_> {
    /// Returns the defaults for `link`: the Verilog, the maximum FT232H response delay and typical
    /// other delays.
    pub fn with_defaults(link: LinkKind) -> Self {
        BoardSettings {
            link,
            netlist: None,
            round_trip_ns: 6,
            usb_delays: true,
            uart_clock_error: 0.0,
            fifo_response_ns: 14,
            fifo_full_interval: u64::MAX,
        }
    }

    /// Powers the board on, and opens it as a device for `target`.
    pub fn open_device(&self, target: &Target) -> (Box<dyn Device>, SimulatedClock) {
        let fpga: Box<dyn Fpga> = match self.netlist {
            Some(json) => Box::new(Netlist::new(json)),
            None => Box::new(VerilatedFpga::new(&generate_design(self.link), self.link)),
        };
        let (chip, usb): (Box<dyn BridgeChip>, UsbModel) = match self.link {
            LinkKind::Uart => {
                (Box::new(Ft231x::new(self.uart_clock_error)), UsbModel::new_full_speed())
            }
            LinkKind::Fifo => (
                Box::new(Ft232h::new(self.fifo_response_ns, self.fifo_full_interval)),
                UsbModel::new_high_speed(),
            ),
        };
        let usb = if self.usb_delays { usb } else { UsbModel::without_latency() };
        let bench = BoardBench::new(&load_ulx3s().to_spec(), fpga, chip, usb, self.round_trip_ns);
        let clock = bench.clock.clone();
        (Box::new(LinkDevice::open(bench, target).expect("cannot open the simulated board")), clock)
    }

    /// Opens a driver session for `hbm-pim` on the board.
    pub fn open_session(&self) -> (Session, SimulatedClock) {
        let (device, clock) = self.open_device(&Target::hbm_pim());
        (Session::new(&Target::hbm_pim(), device, Observers::default()), clock)
    }

    /// Runs `program`, asserts that it validates, and returns the elapsed simulated time.
    pub fn run_program(&self, program: &Program) -> Duration {
        let (device, clock) = self.open_device(&program.target);
        let start = clock.now();
        let outcome =
            fimdram::run(program, &random_inputs(program, 1), device, RunOptions::default());
        assert_eq!(crate::format_findings(&outcome.expect("the run failed")), "");
        clock.now() - start
    }

    /// Returns the link's peak throughput in bytes per second. For the FIFO it is the datasheet
    /// value, which is slightly above the rate of strobes from a 50 MHz clock.
    pub fn line_rate(&self) -> f64 {
        match self.link {
            LinkKind::Uart => 3e6 / 10.0,
            LinkKind::Fifo => 8e6,
        }
    }
}
