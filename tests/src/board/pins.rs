//! The FPGA's pin interface. `wrapper.v` lists the same signals in the same order.

use zerocopy::{FromBytes, IntoBytes};

/// The levels of the FPGA's input pins.
#[derive(Clone, Copy, Debug, Default, IntoBytes)]
#[repr(C)]
pub struct Inputs {
    /// The PLL models pass this clock through, so it runs at the design frequency.
    pub oscillator: u16,
    pub dq: u16,
    pub rx: u16,
    pub data: u16,
    pub rxf_n: u16,
    pub txe_n: u16,
}

/// The Verilog port name of each field of [`Inputs`].
pub const INPUT_PORTS: [&str; 6] = ["oscillator", "sdram$dq", "rx", "data", "rxf_n", "txe_n"];

/// The levels of the FPGA's output pins.
#[derive(Clone, Copy, Debug, Default, FromBytes)]
#[repr(C)]
pub struct Outputs {
    pub clk: u16,
    pub cke: u16,
    pub cs_n: u16,
    pub command: u16,
    pub ba: u16,
    pub a: u16,
    pub dqm: u16,
    pub dq: u16,
    pub tx: u16,
    pub data: u16,
    pub rd_n: u16,
    pub wr_n: u16,
    pub siwu_n: u16,
    pub led: u16,
    /// One bit per bus pin, set if the pin is in high impedance.
    pub dq_tristate: u16,
    pub data_tristate: u16,
}

/// The Verilog port name of each field of [`Outputs`].
pub const OUTPUT_PORTS: [&str; 16] = [
    "sdram$clk",
    "sdram$cke",
    "sdram$cs_n",
    "sdram$command",
    "sdram$ba",
    "sdram$a",
    "sdram$dqm",
    "sdram$dq",
    "tx",
    "data",
    "rd_n",
    "wr_n",
    "siwu_n",
    "led",
    "sdram$dq tristate",
    "data tristate",
];

/// A simulator of the FPGA design.
pub trait Fpga: Send {
    /// Applies `inputs`, with the clock last, and returns the resulting outputs.
    fn step_edge(&mut self, inputs: Inputs) -> Outputs;
}

/// Returns `value` if the bus is driven, or `None` if it is in high impedance. Panics unless
/// `tristate` is 0 or `bus_mask`.
pub fn resolve_bus(value: u16, tristate: u16, bus_mask: u16) -> Option<u16> {
    assert!(
        tristate == 0 || tristate == bus_mask,
        "partially driven bus: expected tristate mask 0 or {bus_mask:#x}, found {tristate:#x}"
    );
    (tristate == 0).then_some(value)
}
