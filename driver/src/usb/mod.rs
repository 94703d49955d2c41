//! The `usb` device: the link protocol to a board, through an FTDI chip.

mod board;
mod discovery;
mod error;
mod ftdi;
mod pipe;
pub mod self_test;
#[cfg(test)]
mod tests;
mod transport;

pub use board::UsbBoard;
pub use discovery::Bridge;
pub use error::UsbError;
pub use fimdram_gateware::board::LinkKind;
pub use ftdi::LineErrors;
pub use transport::LineMonitor;
