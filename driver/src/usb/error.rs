//! Errors while finding and opening a USB board.

use fimdram_arch::Target;
use fimdram_gateware::board::LinkKind;
use nusb::ErrorKind;
use nusb::transfer::TransferError;

use crate::device::DeviceError;
use crate::link::{LinkError, TransportError};

/// An error while opening a board. It is wrapped in [`DeviceError::Unavailable`].
#[derive(Debug, thiserror::Error)]
pub enum UsbError {
    /// No supported FTDI chip is connected.
    #[error("no board is connected")]
    NotConnected,
    /// No FTDI chip has the requested serial number.
    #[error("no board has the serial number {serial} (connected: {})", connected.join(", "))]
    NoSuchSerial {
        /// The requested serial number.
        serial: String,
        /// The names and serial numbers of the connected chips.
        connected: Vec<String>,
    },
    /// No serial number was specified, and no connected chip has a board's product name.
    #[error("no FTDI chip identifies itself as a board (connected: {})", .0.join(", "))]
    Unidentified(Vec<String>),
    /// More than one chip matches.
    #[error("several boards are connected: {}", .0.join(", "))]
    Ambiguous(Vec<String>),
    /// The user lacks permission to open the USB device.
    #[error("no permission to open {0}")]
    PermissionDenied(String),
    /// Another program has claimed the device.
    #[error("{0} is in use by another program")]
    Busy(String),
    /// The OS driver does not allow raw access, as on Windows without WinUSB.
    #[error("the system's driver for {0} does not allow raw access")]
    WrongDriver(String),
    /// The FTDI chip works, but the gateware does not respond.
    #[error("{0} does not answer")]
    NoResponse(String, LinkKind),
    /// The image on the board was built for another target.
    #[error("the image on {board} is not for the target `{}`", target.name)]
    WrongTarget {
        /// The name of the FTDI chip.
        board: String,
        /// The link kind of that chip.
        link: LinkKind,
        /// The requested target.
        target: Box<Target>,
    },
    /// The link handshake failed, or the protocol version differs.
    #[error("{board}: {cause}")]
    Link {
        /// The name of the FTDI chip.
        board: String,
        /// The underlying error.
        cause: LinkError,
    },
    /// The chip rejected a configuration request.
    #[error("cannot {step} on {board}: {cause}")]
    Configuration {
        /// The name of the FTDI chip.
        board: String,
        /// A description of the request.
        step: &'static str,
        /// The underlying error.
        cause: TransferError,
    },
    /// Any other OS error.
    #[error("cannot open {board}: {cause}")]
    System {
        /// The name of the FTDI chip.
        board: String,
        /// The OS error.
        cause: nusb::Error,
    },
}

impl UsbError {
    pub(super) fn from_link_error(board: String, link: LinkKind, cause: LinkError) -> UsbError {
        match cause {
            // An FT232H stops accepting data if nothing reads its FIFO.
            LinkError::NoAnswer | LinkError::Transport(TransportError::Stalled) => {
                UsbError::NoResponse(board, link)
            }
            _ => UsbError::Link { board, cause },
        }
    }

    pub(super) fn from_open_error(board: String, cause: nusb::Error) -> UsbError {
        match cause.kind() {
            ErrorKind::PermissionDenied => UsbError::PermissionDenied(board),
            ErrorKind::Busy => UsbError::Busy(board),
            ErrorKind::Unsupported => UsbError::WrongDriver(board),
            _ => UsbError::System { board, cause },
        }
    }
}

impl From<UsbError> for DeviceError {
    fn from(error: UsbError) -> DeviceError {
        DeviceError::Unavailable(Box::new(error))
    }
}
