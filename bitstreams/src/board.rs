//! TOML board descriptions, validated on load.

use fimdram_gateware::board::{BoardError, BoardSpec, LinkKind};
use fimdram_gateware::sdram::{ADDRESS_PINS, BANK_PINS, DATA_PINS, SdramSpec};
use serde::Deserialize;

use crate::constraints;
use crate::pins::BoardPins;

const BUILT_IN: [(&str, &str); 1] = [("ulx3s-85f", include_str!("../boards/ulx3s-85f.toml"))];
/// The ECP5 device names, spelled as nextpnr options.
const DEVICES: [&str; 10] =
    ["12k", "25k", "45k", "85k", "um-25k", "um-45k", "um-85k", "um5g-25k", "um5g-45k", "um5g-85k"];

/// An error in a board description.
#[derive(Debug, thiserror::Error)]
pub enum BoardFileError {
    /// Invalid TOML, or an unknown or missing key. The message includes the line number.
    #[error("{}", .0.to_string().trim_end())]
    Syntax(#[from] toml::de::Error),
    /// A key has an invalid value.
    #[error("{0}")]
    Invalid(String),
    /// The gateware does not support the clock or the SDRAM parameters.
    #[error(transparent)]
    Unsupported(#[from] BoardError),
}

/// An ECP5 board with SDRAM and an FTDI chip.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Board {
    pub(crate) name: String,
    pub(crate) loader_board: String,
    pub(crate) part: FpgaPart,
    clock: ClockConfig,
    memory: SdramSpec,
    pub(crate) pins: BoardPins,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FpgaPart {
    pub device: String,
    pub package: String,
    pub speed: u8,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct ClockConfig {
    oscillator_mhz: u16,
    design_mhz: u16,
}

impl Board {
    /// Returns the built-in board `name`, if it exists.
    pub fn from_built_in(name: &str) -> Option<Board> {
        let (_, text) = BUILT_IN.iter().find(|(built_in_name, _)| *built_in_name == name)?;
        Some(Board::from_toml(text).expect("built-in boards are valid"))
    }

    /// Returns the names that [`Board::from_built_in`] accepts, starting with the default.
    pub fn list_built_in_names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().map(|(name, _)| *name)
    }

    /// Parses and validates the board description `text`.
    pub fn from_toml(text: &str) -> Result<Board, BoardFileError> {
        let board: Board = toml::from_str(text)?;
        board.validate_fields().map_err(BoardFileError::Invalid)?;
        board.to_spec().validate()?;
        Ok(board)
    }

    /// Returns the link kinds for which the board has pins.
    pub fn list_link_kinds(&self) -> impl Iterator<Item = LinkKind> + use<> {
        let uart = self.pins.uart.as_ref().map(|_| LinkKind::Uart);
        uart.into_iter().chain(self.pins.fifo.as_ref().map(|_| LinkKind::Fifo))
    }

    /// Returns the parameters for generating the gateware.
    pub fn to_spec(&self) -> BoardSpec {
        BoardSpec {
            oscillator_mhz: self.clock.oscillator_mhz,
            clock_mhz: self.clock.design_mhz,
            sdram: self.memory,
            pulled_up: self.pins.pulled_up.len(),
        }
    }

    fn validate_fields(&self) -> Result<(), String> {
        let Board { part, pins, .. } = self;
        validate_identifier("name", &self.name)?;
        validate_identifier("loader_board", &self.loader_board)?;
        validate_identifier("part.package", &part.package)?;
        if !DEVICES.contains(&part.device.as_str()) {
            return Err(format!(
                "invalid `part.device`: expected one of {}, found {:?}",
                DEVICES.join(", "),
                part.device
            ));
        }
        if !(6..=8).contains(&part.speed) {
            return Err(format!("invalid `part.speed`: expected 6, 7 or 8, found {}", part.speed));
        }
        if self.list_link_kinds().next().is_none() {
            return Err(
                "missing link pins: expected `pins.uart` or `pins.fifo`, found neither".into()
            );
        }
        let buses = [
            ("sdram.ba", &pins.sdram.ba, BANK_PINS),
            ("sdram.dqm", &pins.sdram.dqm, DATA_PINS / 8),
            ("sdram.a", &pins.sdram.a, ADDRESS_PINS),
            ("sdram.dq", &pins.sdram.dq, DATA_PINS),
        ];
        let fifo = pins.fifo.as_ref().map(|fifo| ("fifo.data", &fifo.data, 8));
        for (key, sites, width) in buses.into_iter().chain(fifo) {
            if sites.len() != width {
                return Err(format!(
                    "invalid `pins.{key}`: expected {width} pins, found {}",
                    sites.len()
                ));
            }
        }
        for link in self.list_link_kinds() {
            let ports = constraints::assign_ports(pins, link);
            for (index, port) in ports.iter().enumerate() {
                validate_identifier("pins", port.site)?;
                if let Some(earlier) = ports[..index].iter().find(|other| other.site == port.site) {
                    return Err(format!(
                        "pin {} is assigned to both `{}` and `{}`",
                        port.site, earlier.name, port.name
                    ));
                }
            }
        }
        Ok(())
    }
}

/// Restricts the characters of `value`, which is used in file names, tool options or constraints.
fn validate_identifier(key: &str, value: &str) -> Result<(), String> {
    let is_valid = value.starts_with(|first: char| first.is_ascii_alphanumeric())
        && value
            .chars()
            .all(|character| character.is_ascii_alphanumeric() || "-_.".contains(character));
    if is_valid {
        Ok(())
    } else {
        Err(format!(
            "invalid `{key}`: expected a letter or digit followed by letters, digits, `-`, `_` or `.`, found {value:?}"
        ))
    }
}
