//! Opens a board: configures its FTDI chip and connects to the gateware.

use std::time::Duration;

use fimdram_arch::Target;
use nusb::MaybeFuture;
use nusb::transfer::{Bulk, ControlOut, ControlType, In, Out, Recipient};

use super::discovery::Bridge;
use super::error::UsbError;
use super::ftdi;
use super::transport::{FtdiTransport, LineMonitor};
use crate::link::{Connection, LinkDevice, LinkError, Transport};

const CONTROL_TIMEOUT: Duration = Duration::from_secs(1);

/// A connected board whose gateware has responded. Dropping it reattaches the kernel driver.
pub struct UsbBoard {
    /// The FTDI chip that carries the link.
    pub bridge: Bridge,
    /// The link session, with the board's identity.
    pub connection: Connection<Box<dyn Transport>>,
    /// The line error counters of the FTDI chip.
    pub line: LineMonitor,
}

impl UsbBoard {
    /// Connects to the first responding bridge among [`Bridge::select_candidates`].
    pub fn connect_first_board(serial: Option<&str>) -> Result<UsbBoard, UsbError> {
        let mut failure = None;
        for bridge in Bridge::select_candidates(&Bridge::list_connected()?, serial)? {
            match UsbBoard::connect_bridge(&bridge) {
                Ok(board) => return Ok(board),
                // The link that the image does not use never responds, so prefer other errors.
                Err(error) if matches!(failure, None | Some(UsbError::NoResponse(..))) => {
                    failure = Some(error);
                }
                Err(_) => {}
            }
        }
        Err(failure.unwrap_or(UsbError::NotConnected))
    }

    /// Claims and configures the FTDI chip, and resets the gateware.
    pub fn connect_bridge(bridge: &Bridge) -> Result<UsbBoard, UsbError> {
        let get_name = || bridge.to_string();
        let to_open_error = |cause| UsbError::from_open_error(get_name(), cause);
        let interface = bridge.claim_interface()?;
        // Reset both endpoints, which a killed process can leave halted. A device with a single
        // alternate setting may reject this request.
        interface.set_alt_setting(0).wait().ok();
        ftdi::configure_chip(bridge.link, |ftdi::VendorRequest { request, value, index }| {
            let (control_type, recipient) = (ControlType::Vendor, Recipient::Device);
            let request = ControlOut { control_type, recipient, request, value, index, data: &[] };
            interface.control_out(request, CONTROL_TIMEOUT).wait()
        })
        .map_err(|(step, cause)| UsbError::Configuration {
            board: get_name(),
            step,
            cause,
        })?;
        let transport = FtdiTransport::new(
            interface.endpoint::<Bulk, Out>(ftdi::ENDPOINT_OUT).map_err(to_open_error)?,
            interface.endpoint::<Bulk, In>(ftdi::ENDPOINT_IN).map_err(to_open_error)?,
        );
        let line = transport.create_line_monitor();
        let connection = Connection::open(Box::new(transport) as Box<dyn Transport>)
            .map_err(|cause| UsbError::from_link_error(get_name(), bridge.link, cause))?;
        Ok(UsbBoard { bridge: bridge.clone(), connection, line })
    }

    /// Converts the board into a device. Fails if its image was not built for `target`.
    pub fn into_device(self, target: &Target) -> Result<LinkDevice<Box<dyn Transport>>, UsbError> {
        LinkDevice::new(self.connection, target).map_err(|cause| match cause {
            LinkError::WrongTarget { .. } => UsbError::WrongTarget {
                board: self.bridge.to_string(),
                link: self.bridge.link,
                target: Box::new(target.clone()),
            },
            _ => UsbError::from_link_error(self.bridge.to_string(), self.bridge.link, cause),
        })
    }
}
