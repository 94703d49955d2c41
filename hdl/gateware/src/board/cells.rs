//! ECP5 primitives: the PLL and the I/O cell registers.
//!
//! nextpnr has no I/O timing constraints, so every timed pin is registered in its I/O cell, where
//! its delay does not depend on placement. These blocks are no-ops in RustHDL's simulator.

use super::spec::PllDividers;
use crate::prelude::*;

/// Implements [`Logic`] for a block whose body is the raw Verilog `$code`, which drives each
/// `$output`.
macro_rules! verilog_wrapper {
    ($this:ident, [$($output:ident),*], $code:expr) => {
        fn update(&mut self) {}

        fn connect(&mut self) {
            $(self.$output.connect();)*
        }

        fn hdl(&self) -> Verilog {
            let $this = self;
            Verilog::Wrapper(Wrapper { code: $code, cores: String::new() })
        }
    };
}

/// Emits one flip-flop per bit of `T`, with input `from`, output `to` and power-on value
/// `initial_high`.
fn emit_registers<T: Synth>(
    site: RegisterSite,
    from: &str,
    to: &str,
    initial_high: bool,
) -> String {
    let (attributes, edge) = match site {
        // `keep` stops yosys from merging equivalent registers, which could then not be packed into
        // I/O cells.
        RegisterSite::Output => ("(* keep, syn_useioff, ioff_dir = \"output\" *)\n", "CLK"),
        RegisterSite::Input => ("(* keep, syn_useioff, ioff_dir = \"input\" *)\n", "INV"),
        RegisterSite::Fabric => ("", "CLK"),
    };
    let start = if initial_high { "SET" } else { "RESET" };
    format!(
        "{attributes}TRELLIS_FF #(.GSR(\"DISABLED\"), .CEMUX(\"1\"), .CLKMUX(\"{edge}\"), .REGSET(\"{start}\"))\n\
         {to}_register [{msb}:0] (.CLK(clock), .LSR(1'b0), .DI({from}), .Q({to}));\n",
        msb = T::BITS - 1
    )
}

enum RegisterSite {
    Output,
    Input,
    Fabric,
}

/// Emits registers that sample `pins` on the falling edge and update `level` on the rising edge.
fn emit_sampler<T: Synth>(pins: &str) -> String {
    format!("wire [{}:0] sampled;\n", T::BITS - 1)
        + &emit_registers::<T>(RegisterSite::Input, pins, "sampled", true)
        + &emit_registers::<T>(RegisterSite::Fabric, "sampled", "level", true)
}

/// Generates the design clock. `clock` is gated until the PLL locks, so the design needs no reset.
#[derive(LogicBlock, Default)]
pub struct Pll {
    pub oscillator: Signal<In, Clock>,
    pub clock: Signal<Out, Clock>,
    _dividers: PllDividers,
}

impl Pll {
    pub fn new(dividers: PllDividers) -> Self {
        Pll { _dividers: dividers, ..Default::default() }
    }
}

impl Logic for Pll {
    verilog_wrapper!(this, [clock], {
        let PllDividers { input, feedback, output } = this._dividers;
        // The loop filter and phase values are those that ecppll generates.
        format!(
            "wire pll_clock, locked;\n\
             (* ICP_CURRENT = \"12\", LPF_RESISTOR = \"8\", MFG_ENABLE_FILTEROPAMP = \"1\", MFG_GMCREF_SEL = \"2\" *)\n\
             EHXPLLL #(.CLKI_DIV({input}), .CLKFB_DIV({feedback}), .CLKOP_DIV({output}), .CLKOP_CPHASE({phase}),\n\
             .CLKOP_ENABLE(\"ENABLED\"), .FEEDBK_PATH(\"CLKOP\"))\n\
             pll (.CLKI(oscillator), .CLKFB(pll_clock), .CLKOP(pll_clock), .LOCK(locked), .RST(1'b0), .STDBY(1'b0));\n\
             DCCA gate (.CLKI(pll_clock), .CE(locked), .CLKO(clock));\n",
            phase = output / 2 - 1
        )
    });
}

/// Registered outputs: `pins` is `level` delayed by one cycle. The power-on value is high by
/// default.
#[derive(LogicBlock, Default)]
pub struct OutputPins<T: Synth> {
    pub clock: Signal<In, Clock>,
    pub level: Signal<In, T>,
    pub pins: Signal<Out, T>,
    _initial_low: bool,
}

impl<T: Synth> OutputPins<T> {
    pub fn with_initial_low() -> Self {
        OutputPins { _initial_low: true, ..Default::default() }
    }
}

impl<T: Synth> Logic for OutputPins<T> {
    verilog_wrapper!(
        this,
        [pins],
        emit_registers::<T>(RegisterSite::Output, "level", "pins", !this._initial_low)
    );
}

/// Asynchronous inputs: `level` is `pins` sampled at the falling edge of the previous cycle.
#[derive(LogicBlock, Default)]
pub struct InputPins<T: Synth> {
    pub clock: Signal<In, Clock>,
    pub pins: Signal<In, T>,
    pub level: Signal<Out, T>,
}

impl<T: Synth> Logic for InputPins<T> {
    verilog_wrapper!(_this, [level], emit_sampler::<T>("pins"));
}

/// Bidirectional pins: sampled like [`InputPins`], and driven like [`OutputPins`] while
/// `output_enable` is high.
#[derive(LogicBlock, Default)]
pub struct BusPins<T: Synth> {
    pub clock: Signal<In, Clock>,
    pub pins: Signal<InOut, T>,
    pub output_enable: Signal<In, Bit>,
    pub output_level: Signal<In, T>,
    pub level: Signal<Out, T>,
}

impl<T: Synth> Logic for BusPins<T> {
    verilog_wrapper!(_this, [pins, level], {
        let msb = T::BITS - 1;
        format!("wire [{msb}:0] pad_out, tristate, pad_in;\n")
            + &emit_registers::<T>(RegisterSite::Output, "output_level", "pad_out", false)
            + &emit_registers::<T>(RegisterSite::Output, "!output_enable", "tristate", true)
            + &format!("BB pad [{msb}:0] (.B(pins), .I(pad_out), .T(tristate), .O(pad_in));\n")
            + &emit_sampler::<T>("pad_in")
    });
}

/// Outputs the inverted clock: `pin` rises half a cycle after the registered outputs change.
#[derive(LogicBlock, Default)]
pub struct InvertedClockPin {
    pub clock: Signal<In, Clock>,
    pub pin: Signal<Out, Bit>,
}

impl Logic for InvertedClockPin {
    verilog_wrapper!(_this, [pin], {
        "ODDRX1F ddr (.SCLK(clock), .RST(1'b0), .D0(1'b0), .D1(1'b1), .Q(pin));\n".to_owned()
    });
}
