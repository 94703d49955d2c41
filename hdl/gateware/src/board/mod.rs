//! Board-level design for an ECP5: the core, the PLL, the SDRAM controller and the FTDI interface.

mod cells;
mod fifo;
mod generate;
mod spec;
mod system;
mod tops;
mod uart;

pub use generate::LinkKind;
pub use spec::{BAUD, BoardError, BoardSpec};
