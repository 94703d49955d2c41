//! Generates the board-level Verilog for a link kind.

use fimdram_arch::Target;
use serde::{Deserialize, Serialize};

use super::spec::{BoardError, BoardSpec};
use super::system::System;
use super::tops::{FifoTop, UartTop};
use crate::Design;

/// The physical interface between the host and the board.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum LinkKind {
    /// An FT231X or FT232R in UART mode.
    Uart,
    /// An FT232H in asynchronous FIFO mode.
    Fifo,
}

impl BoardSpec {
    /// Generates the board-level Verilog. Its hash includes the `link` interface and the SDRAM
    /// controller.
    pub fn generate_design(&self, target: &Target, link: LinkKind) -> Result<Design, BoardError> {
        self.validate()?;
        let new_system = |hash| System::new(target, self, hash);
        match link {
            LinkKind::Uart => Design::generate(|hash| Ok(UartTop::new(new_system(hash)?, self))),
            LinkKind::Fifo => Design::generate(|hash| Ok(FifoTop::new(new_system(hash)?, self))),
        }
    }
}
