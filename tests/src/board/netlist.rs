//! An event-driven simulator of the synthesised netlist. It evaluates only cells whose inputs have
//! changed, which is faster than Verilator for this design and needs no compilation.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use super::cells::{BlockRam, Cell, Net, evaluate_carry_cell, pack_levels, parse_net};
use super::pins::{Fpga, INPUT_PORTS, Inputs, OUTPUT_PORTS, Outputs};

#[derive(Deserialize)]
struct NetlistFile {
    modules: Modules,
}

#[derive(Deserialize)]
struct Modules {
    top: Module,
}

#[derive(Deserialize)]
struct Module {
    ports: HashMap<String, Port>,
    cells: HashMap<String, Cell>,
}

#[derive(Deserialize)]
struct Port {
    bits: Vec<Value>,
}

enum GateFunction {
    Table(u64),
    Carry([u64; 2], [bool; 2]),
    Product,
    /// Reads the LUT RAM with this index.
    Read(usize),
}

struct Gate {
    function: GateFunction,
    inputs: Vec<Net>,
    outputs: Vec<Net>,
}

struct FlipFlop {
    data: Net,
    output: Net,
    /// Each control input is a net and its active level.
    enable: (Net, bool),
    reset: (Net, bool),
    reset_level: bool,
}

/// A TRELLIS_DPR16X4's write port.
struct LutRam {
    words: [u8; 16],
    enable: Net,
    address: Vec<Net>,
    data: Vec<Net>,
    read_gate: usize,
}

#[derive(Default)]
pub struct Netlist {
    levels: Vec<bool>,
    /// The combinational gates, in topological order.
    gates: Vec<Gate>,
    fanout: Vec<Vec<usize>>,
    /// Bit set of the gates that need evaluation.
    dirty_gates: Vec<u64>,
    /// Index 0 contains the falling-edge flip-flops, and index 1 the rising-edge ones.
    flip_flops: [Vec<FlipFlop>; 2],
    lut_rams: Vec<LutRam>,
    block_rams: Vec<BlockRam>,
    inputs: [Vec<Net>; INPUT_PORTS.len()],
    outputs: [Vec<Net>; OUTPUT_PORTS.len()],
}

/// The truth table of a 2:1 multiplexer: two data inputs, then the select input.
const MULTIPLEXER: GateFunction = GateFunction::Table(0b1100_1010);

impl Netlist {
    pub fn new(json: &[u8]) -> Netlist {
        let Module { ports, cells } =
            serde_json::from_slice::<NetlistFile>(json).unwrap().modules.top;
        let mut netlist = Netlist { levels: vec![false; 1 << 20], ..Netlist::default() };
        netlist.levels[1] = true;
        let clock = cells.values().find(|cell| cell.kind == "DCCA").unwrap().get_net("CLKO");
        cells.values().for_each(|cell| netlist.add_cell(cell, clock));
        netlist.sort_gates();

        let pads = cells.values().filter(|cell| cell.kind == "TRELLIS_IO");
        let pads: HashMap<Net, &Cell> = pads.map(|pad| (pad.get_net("B"), pad)).collect();
        let get_nets = |port: &str, suffix: &str| -> Vec<Net> {
            let bits = ports.get(port).into_iter().flat_map(|port| &port.bits).map(parse_net);
            bits.map(|pin| pads.get(&pin).map_or(pin, |pad| pad.get_net(suffix))).collect()
        };
        netlist.inputs = INPUT_PORTS.map(|port| get_nets(port, "O"));
        netlist.outputs = OUTPUT_PORTS.map(|port| match port.strip_suffix(" tristate") {
            Some(port) => get_nets(port, "T"),
            None => get_nets(port, "I"),
        });
        netlist
    }

    fn add_cell(&mut self, cell: &Cell, clock: Net) {
        let clocks = cell.get_nets("CLK WCK CLKA CLKB");
        assert!(
            clocks.iter().all(|&net| net == clock || net == 0),
            "expected clock net {clock} on a {} cell, found {clocks:?}",
            cell.kind
        );
        let (function, inputs, outputs) = match cell.kind.as_str() {
            "LUT4" => (
                GateFunction::Table(cell.get_integer_parameter("INIT")),
                cell.get_nets("A B C D"),
                cell.get_nets("Z"),
            ),
            "PFUMX" => (MULTIPLEXER, cell.get_nets("BLUT ALUT C0"), cell.get_nets("Z")),
            "L6MUX21" => (MULTIPLEXER, cell.get_nets("D0 D1 SD"), cell.get_nets("Z")),
            "ODDRX1F" => (MULTIPLEXER, cell.get_nets("D1 D0 SCLK"), cell.get_nets("Q")),
            "EHXPLLL" => (GateFunction::Table(0b10), cell.get_nets("CLKI"), cell.get_nets("CLKOP")),
            "DCCA" => (GateFunction::Table(0b10), cell.get_nets("CLKI"), cell.get_nets("CLKO")),
            "CCU2C" => {
                let tables = ["INIT0", "INIT1"].map(|name| cell.get_integer_parameter(name));
                let inject =
                    ["INJECT1_0", "INJECT1_1"].map(|name| cell.get_parameter(name) != "NO");
                let inputs = cell.get_nets("A0 B0 C0 D0 A1 B1 C1 D1 CIN");
                (GateFunction::Carry(tables, inject), inputs, cell.get_nets("S0 S1 COUT"))
            }
            "MULT18X18D" => {
                assert_eq!(
                    cell.get_nets("SIGNEDA SIGNEDB CLK0"),
                    [0; 3],
                    "expected an unsigned MULT18X18D without registers"
                );
                let inputs = [cell.get_bus("A", 18), cell.get_bus("B", 18)].concat();
                (GateFunction::Product, inputs, cell.get_bus("P", 36))
            }
            "TRELLIS_DPR16X4" => {
                let initial = cell.get_integer_parameter("INITVAL");
                self.lut_rams.push(LutRam {
                    words: std::array::from_fn(|word| (initial >> (4 * word) & 15) as u8),
                    enable: cell.get_net("WRE"),
                    address: cell.get_nets("WAD"),
                    data: cell.get_nets("DI"),
                    read_gate: 0,
                });
                (
                    GateFunction::Read(self.lut_rams.len() - 1),
                    cell.get_nets("RAD"),
                    cell.get_nets("DO"),
                )
            }
            "TRELLIS_FF" => {
                let (output, reset_level) =
                    (cell.get_net("Q"), cell.get_parameter("REGSET") == "SET");
                self.levels[output] = reset_level;
                let enable = match cell.get_parameter("CEMUX") {
                    "1" => (1, true),
                    polarity => (cell.get_net("CE"), polarity != "INV"),
                };
                let reset = (cell.get_net("LSR"), cell.get_parameter("LSRMUX") != "INV");
                assert!(cell.get_parameter("SRMODE") != "ASYNC" || reset == (0, true));
                let flip_flop =
                    FlipFlop { data: cell.get_net("DI"), output, enable, reset, reset_level };
                return self.flip_flops[usize::from(cell.get_parameter("CLKMUX") != "INV")]
                    .push(flip_flop);
            }
            "DP16KD" => return self.block_rams.push(BlockRam::new(cell)),
            "TRELLIS_IO" | "$scopeinfo" => return,
            other => panic!("unsupported cell type {other}"),
        };
        self.gates.push(Gate { function, inputs, outputs });
    }

    fn sort_gates(&mut self) {
        let mut is_pending = vec![false; self.levels.len()];
        let mut remaining = std::mem::take(&mut self.gates);
        remaining.iter().flat_map(|gate| &gate.outputs).for_each(|&net| is_pending[net] = net > 1);
        while !remaining.is_empty() {
            let ready: Vec<Gate> = remaining
                .extract_if(.., |gate| gate.inputs.iter().all(|&net| !is_pending[net]))
                .collect();
            assert!(
                !ready.is_empty(),
                "combinational loop: {} gates cannot be ordered",
                remaining.len()
            );
            ready.iter().flat_map(|gate| &gate.outputs).for_each(|&net| is_pending[net] = false);
            self.gates.extend(ready);
        }
        self.fanout = vec![Vec::new(); self.levels.len()];
        self.dirty_gates = vec![0; self.gates.len().div_ceil(64)];
        for (index, gate) in self.gates.iter().enumerate() {
            gate.inputs.iter().for_each(|&net| self.fanout[net].push(index));
            self.dirty_gates[index / 64] |= 1 << (index % 64);
            if let GateFunction::Read(ram) = gate.function {
                self.lut_rams[ram].read_gate = index;
            }
        }
        self.propagate_changes();
    }

    fn set_level(&mut self, net: Net, level: bool) {
        if self.levels[net] != level && net > 1 {
            self.levels[net] = level;
            self.fanout[net]
                .iter()
                .for_each(|gate| self.dirty_gates[gate / 64] |= 1 << (gate % 64));
        }
    }

    fn propagate_changes(&mut self) {
        for group in 0..self.dirty_gates.len() {
            while self.dirty_gates[group] != 0 {
                let index = 64 * group + self.dirty_gates[group].trailing_zeros() as usize;
                self.dirty_gates[group] &= self.dirty_gates[group] - 1;
                let inputs = pack_levels(&self.levels, &self.gates[index].inputs);
                let result = match self.gates[index].function {
                    GateFunction::Table(table) => table >> inputs,
                    GateFunction::Carry(tables, inject) => {
                        evaluate_carry_cell(inputs, tables, inject)
                    }
                    GateFunction::Product => (inputs & 0x3FFFF) * (inputs >> 18),
                    GateFunction::Read(ram) => self.lut_rams[ram].words[inputs as usize].into(),
                };
                for bit in 0..self.gates[index].outputs.len() {
                    self.set_level(self.gates[index].outputs[bit], result >> bit & 1 == 1);
                }
            }
        }
    }

    /// Simulates a clock edge, and returns the new levels of the register outputs.
    fn clock_edge(&mut self, rising: bool) -> Vec<(Net, bool)> {
        let levels = &self.levels[..];
        let mut changes = Vec::new();
        for flip_flop in &self.flip_flops[usize::from(rising)] {
            let is_asserted = |(net, level): (Net, bool)| levels[net] == level;
            let reset = is_asserted(flip_flop.reset);
            let next = if reset { flip_flop.reset_level } else { levels[flip_flop.data] };
            if (reset | is_asserted(flip_flop.enable)) & (next != levels[flip_flop.output]) {
                changes.push((flip_flop.output, next));
            }
        }
        if rising {
            for ram in self.lut_rams.iter_mut().filter(|ram| levels[ram.enable]) {
                ram.words[pack_levels(levels, &ram.address) as usize] =
                    pack_levels(levels, &ram.data) as u8;
                self.dirty_gates[ram.read_gate / 64] |= 1 << (ram.read_gate % 64);
            }
            self.block_rams.iter_mut().for_each(|ram| ram.clock_edge(levels, &mut changes));
        }
        changes
    }
}

impl Fpga for Netlist {
    fn step_edge(&mut self, inputs: Inputs) -> Outputs {
        let rising = inputs.oscillator == 1;
        let values: [u16; INPUT_PORTS.len()] = zerocopy::transmute!(inputs);
        for (port, value) in values.into_iter().enumerate() {
            for bit in 0..self.inputs[port].len() {
                self.set_level(self.inputs[port][bit], value >> bit & 1 == 1);
            }
        }
        self.propagate_changes();
        for (net, level) in self.clock_edge(rising) {
            self.set_level(net, level);
        }
        self.propagate_changes();
        zerocopy::transmute!(
            self.outputs.each_ref().map(|nets| pack_levels(&self.levels, nets) as u16)
        )
    }
}
