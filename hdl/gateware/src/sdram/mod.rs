//! Bank storage in one x16 SDRAM chip with 4 banks of 8192 rows.

pub mod chip;
mod controller;
mod spec;

pub use controller::SdramController;
pub use spec::{ADDRESS_PINS, BANK_PINS, DATA_PINS, SdramSpec};
