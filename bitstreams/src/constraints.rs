//! Generates the LPF constraint file that assigns the design's ports to a board's pins.

use fimdram_gateware::board::LinkKind;

use crate::pins::BoardPins;

// The I/O buffer options match the ULX3S vendor's constraint files.
const INPUT_OPTIONS: &str = "PULLMODE=NONE";
const OUTPUT_OPTIONS: &str = "PULLMODE=NONE DRIVE=4";
/// Link signals idle high, so a pull-up keeps them idle when they are unconnected.
const PULL_UP_OPTIONS: &str = "PULLMODE=UP";
const LINK_OUTPUT_OPTIONS: &str = "PULLMODE=UP DRIVE=4";

/// The pin assignment of one bit of a top-level port.
pub(crate) struct PortAssignment<'a> {
    pub name: String,
    pub site: &'a str,
    options: &'static str,
}

pub(crate) fn assign_ports(pins: &BoardPins, link: LinkKind) -> Vec<PortAssignment<'_>> {
    fn assign_bus<'a>(
        name: &'a str,
        sites: impl IntoIterator<Item = &'a String>,
        options: &'static str,
    ) -> impl Iterator<Item = PortAssignment<'a>> {
        let assign_bit =
            move |(bit, site)| PortAssignment { name: format!("{name}[{bit}]"), site, options };
        sites.into_iter().map(String::as_str).enumerate().map(assign_bit)
    }
    fn assign_pin<'a>(name: &str, site: &'a str, options: &'static str) -> PortAssignment<'a> {
        PortAssignment { name: name.to_owned(), site, options }
    }

    let sdram = &pins.sdram;
    let mut ports = vec![
        assign_pin("oscillator", &pins.oscillator, INPUT_OPTIONS),
        assign_pin("led", &pins.led, OUTPUT_OPTIONS),
        assign_pin("sdram$clk", &sdram.clk, OUTPUT_OPTIONS),
        assign_pin("sdram$cke", &sdram.cke, OUTPUT_OPTIONS),
        assign_pin("sdram$cs_n", &sdram.cs_n, OUTPUT_OPTIONS),
    ];
    ports.extend(assign_bus(
        "sdram$command",
        [&sdram.we_n, &sdram.cas_n, &sdram.ras_n],
        OUTPUT_OPTIONS,
    ));
    ports.extend(assign_bus("sdram$ba", &sdram.ba, OUTPUT_OPTIONS));
    ports.extend(assign_bus("sdram$a", &sdram.a, OUTPUT_OPTIONS));
    ports.extend(assign_bus("sdram$dqm", &sdram.dqm, OUTPUT_OPTIONS));
    ports.extend(assign_bus("sdram$dq", &sdram.dq, OUTPUT_OPTIONS));
    for (index, site) in pins.pulled_up.iter().enumerate() {
        ports.push(assign_pin(&format!("pulled_up${index}"), site, PULL_UP_OPTIONS));
    }
    if let (LinkKind::Uart, Some(uart)) = (link, &pins.uart) {
        ports.extend([
            assign_pin("rx", &uart.rx, PULL_UP_OPTIONS),
            assign_pin("tx", &uart.tx, LINK_OUTPUT_OPTIONS),
        ]);
    }
    if let (LinkKind::Fifo, Some(fifo)) = (link, &pins.fifo) {
        ports.extend(assign_bus("data", &fifo.data, LINK_OUTPUT_OPTIONS));
        ports.extend([
            assign_pin("rxf_n", &fifo.rxf_n, PULL_UP_OPTIONS),
            assign_pin("txe_n", &fifo.txe_n, PULL_UP_OPTIONS),
            assign_pin("rd_n", &fifo.rd_n, LINK_OUTPUT_OPTIONS),
            assign_pin("wr_n", &fifo.wr_n, LINK_OUTPUT_OPTIONS),
            assign_pin("siwu_n", &fifo.siwu_n, LINK_OUTPUT_OPTIONS),
        ]);
    }
    ports
}

/// Returns the constraints for `board` and `link` in Lattice Preference File (LPF) format.
pub(crate) fn generate_lpf(pins: &BoardPins, oscillator_mhz: u16, link: LinkKind) -> String {
    let mut text = format!("FREQUENCY PORT \"oscillator\" {oscillator_mhz} MHZ;\n");
    text += "SYSCONFIG CONFIG_IOVOLTAGE=3.3;\n";
    for PortAssignment { name, site, options } in assign_ports(pins, link) {
        text += &format!("LOCATE COMP \"{name}\" SITE \"{site}\";\n");
        text += &format!("IOBUF PORT \"{name}\" IO_TYPE=LVCMOS33 {options};\n");
    }
    text
}
