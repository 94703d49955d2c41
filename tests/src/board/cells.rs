//! Models of the ECP5 cells in a yosys JSON netlist. A net is an index; nets 0 and 1 are constants.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

pub type Net = usize;

pub fn parse_net(bit: &Value) -> Net {
    bit.as_u64().map_or(usize::from(bit == "1"), |net| net as usize)
}

/// Packs the levels of `nets` into an integer, with the first net as the LSB.
pub fn pack_levels(levels: &[bool], nets: &[Net]) -> u64 {
    nets.iter().rev().fold(0, |value, &net| value << 1 | u64::from(levels[net]))
}

#[derive(Deserialize)]
pub struct Cell {
    #[serde(rename = "type")]
    pub kind: String,
    parameters: HashMap<String, String>,
    connections: HashMap<String, Vec<Value>>,
}

impl Cell {
    pub fn get_parameter(&self, parameter: &str) -> &str {
        self.parameters.get(parameter).map_or("", |text| text.trim_end())
    }

    pub fn get_integer_parameter(&self, parameter: &str) -> u64 {
        let digits = self.get_parameter(parameter).bytes();
        digits.fold(0, |value, digit| value << 1 | u64::from(digit == b'1'))
    }

    /// Returns the nets of the space-separated `ports`. An unconnected port is net 0.
    pub fn get_nets(&self, ports: &str) -> Vec<Net> {
        let nets_of = |port| match self.connections.get(port) {
            Some(bits) if !bits.is_empty() => bits.iter().map(parse_net).collect(),
            _ => vec![0],
        };
        ports.split(' ').flat_map(nets_of).collect()
    }

    pub fn get_net(&self, port: &str) -> Net {
        self.get_nets(port)[0]
    }

    /// Returns the nets of the `width` ports `{name}0`, `{name}1` and so on.
    pub fn get_bus(&self, name: &str, width: usize) -> Vec<Net> {
        (0..width).map(|bit| self.get_net(&format!("{name}{bit}"))).collect()
    }
}

/// Evaluates a two-bit CCU2C carry cell. From the LSB, `inputs` is A to D of each half, then the
/// carry-in.
pub fn evaluate_carry_cell(inputs: u64, tables: [u64; 2], inject: [bool; 2]) -> u64 {
    let (mut carry, mut sums) = (inputs >> 8 & 1, 0);
    for half in 0..2 {
        let address = inputs >> (4 * half) & 15;
        let (propagate, generate) =
            (tables[half] >> address & 1, tables[half] >> (address & 3) & 1);
        let carry_enable = u64::from(!inject[half]);
        sums |= (propagate ^ (carry & carry_enable)) << half;
        carry = if propagate == 1 { carry } else { generate & carry_enable };
    }
    sums | carry << 2
}

/// A DP16KD with no output register.
pub struct BlockRam {
    /// The contents, as 9-bit bytes. Ports narrower than 9 bits use 8 bits of each byte.
    bits: Vec<bool>,
    ports: [RamPort; 2],
}

struct RamPort {
    width: usize,
    /// The nets of CE, WE and RST.
    controls: Vec<Net>,
    address: Vec<Net>,
    inputs: Vec<Net>,
    outputs: Vec<Net>,
    mode: String,
}

impl RamPort {
    fn get_bit_index(&self, address: usize, bit: usize) -> usize {
        if self.width >= 9 {
            (address >> 3) / (self.width / 9) * self.width + bit
        } else {
            let index = address / self.width * self.width + bit;
            index / 8 * 9 + index % 8
        }
    }
}

impl BlockRam {
    pub fn new(cell: &Cell) -> BlockRam {
        let ports = ["A", "B"].map(|suffix| {
            assert_eq!(cell.get_parameter(&format!("REGMODE_{suffix}")), "NOREG");
            let width = cell.get_integer_parameter(&format!("DATA_WIDTH_{suffix}")) as usize;
            // At a width of 36, port A writes and port B reads, each using the data pins of both.
            let data = |name: &str| match width {
                36 => {
                    [cell.get_bus(&format!("{name}A"), 18), cell.get_bus(&format!("{name}B"), 18)]
                        .concat()
                }
                _ => cell.get_bus(&format!("{name}{suffix}"), width),
            };
            let is_write_only = suffix == "A" && cell.get_integer_parameter("DATA_WIDTH_A") == 36;
            RamPort {
                width,
                controls: cell.get_nets(&format!("CE{suffix} WE{suffix} RST{suffix}")),
                address: cell.get_bus(&format!("AD{suffix}"), 14),
                inputs: data("DI"),
                outputs: if is_write_only { Vec::new() } else { data("DO") },
                mode: cell.get_parameter(&format!("WRITEMODE_{suffix}")).to_owned(),
            }
        });
        let initial = |index: usize| {
            let (word, bit) = (index / 18, index % 18);
            let digits = cell.get_parameter(&format!("INITVAL_{:02X}", word / 16));
            digits.bytes().nth_back(word % 16 * 20 + bit) == Some(b'1')
        };
        BlockRam { bits: (0..1024 * 18).map(initial).collect(), ports }
    }

    /// Simulates a rising edge, appending output updates to `changes`. Reads return the data from
    /// before the edge.
    pub fn clock_edge(&mut self, levels: &[bool], changes: &mut Vec<(Net, bool)>) {
        let mut writes = Vec::new();
        for port in &self.ports {
            let [enabled, write_enable, reset] =
                [0, 1, 2].map(|index| levels[port.controls[index]]);
            let address = pack_levels(levels, &port.address) as usize;
            if enabled && write_enable {
                // At a width of 18 or more, the low address bits are byte enables.
                let bits =
                    (0..port.width).filter(|bit| port.width < 18 || address >> (bit / 9) & 1 == 1);
                writes.extend(
                    bits.map(|bit| (port.get_bit_index(address, bit), levels[port.inputs[bit]])),
                );
            }
            if reset || enabled && !(write_enable && port.mode == "NORMAL") {
                let write_through = write_enable && port.mode == "WRITETHROUGH";
                changes.extend(port.outputs.iter().enumerate().map(|(bit, &net)| {
                    let stored = self.bits[port.get_bit_index(address, bit)];
                    (net, !reset && if write_through { levels[port.inputs[bit]] } else { stored })
                }));
            }
        }
        for (bit_index, level) in writes {
            self.bits[bit_index] = level;
        }
    }
}
