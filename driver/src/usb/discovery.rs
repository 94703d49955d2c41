//! Enumerates FTDI chips and selects those that may be connected to a board.

use std::fmt;
use std::path::Path;

use fimdram_gateware::board::LinkKind;
use nusb::{DeviceInfo, Interface, MaybeFuture};

use super::error::UsbError;
use super::ftdi;

const FTDI_VENDOR_ID: u16 = 0x0403;
/// The product ID, name and link kind of each supported chip.
const CHIPS: [(u16, &str, LinkKind); 3] = [
    (0x6015, "FT231X", LinkKind::Uart),
    (0x6001, "FT232R", LinkKind::Uart),
    (0x6014, "FT232H", LinkKind::Fifo),
];
/// A substring of the factory product name of the board's own chip.
const BOARD_PRODUCT_NAME: &str = "ULX3S";
/// A case-insensitive substring of the product name of a chip that the user has configured for this
/// gateware.
const PROJECT_PRODUCT_NAME: &str = "fimdram";

/// A connected FTDI chip of a supported type.
#[derive(Clone, Debug)]
pub struct Bridge {
    /// The chip's name.
    pub chip: &'static str,
    /// The link kind that this chip type provides.
    pub link: LinkKind,
    /// The serial number, if any.
    pub serial: Option<String>,
    /// The product name in its EEPROM.
    pub product: String,
    device: Option<DeviceInfo>,
}

impl Bridge {
    /// Lists the connected chips, UARTs first, without opening them.
    pub fn list_connected() -> Result<Vec<Bridge>, UsbError> {
        let devices = match nusb::list_devices().wait() {
            Ok(devices) => devices,
            // A Linux kernel without USB support, as in many containers, has no sysfs device list.
            Err(_) if cfg!(target_os = "linux") && !Path::new("/sys/bus/usb").exists() => {
                return Ok(Vec::new());
            }
            Err(cause) => return Err(UsbError::System { board: "the USB bus".into(), cause }),
        };
        let mut bridges: Vec<Bridge> = devices.filter_map(Bridge::from_device_info).collect();
        bridges.sort_by_key(|bridge| (bridge.link, bridge.serial.clone()));
        Ok(bridges)
    }

    fn from_device_info(device: DeviceInfo) -> Option<Bridge> {
        let identifier = (device.vendor_id(), device.product_id());
        let &(_, chip, link) = CHIPS.iter().find(|chip| (FTDI_VENDOR_ID, chip.0) == identifier)?;
        Some(Bridge {
            chip,
            link,
            serial: device.serial_number().map(String::from),
            product: device.product_string().unwrap_or_default().to_owned(),
            device: Some(device),
        })
    }

    /// Checks that the chip can be claimed, without sending it any request.
    pub fn check_access(&self) -> Result<(), UsbError> {
        self.claim_interface().map(drop)
    }

    /// Detaches the kernel driver and claims the interface, until it and its endpoints are dropped.
    pub(super) fn claim_interface(&self) -> Result<Interface, UsbError> {
        let device = self.device.as_ref().ok_or(UsbError::NotConnected)?.open().wait();
        device
            .and_then(|device| device.detach_and_claim_interface(ftdi::INTERFACE).wait())
            .map_err(|cause| UsbError::from_open_error(self.to_string(), cause))
    }

    /// Whether the chip's product name identifies it as a board's. Any other chip may be wired to
    /// unrelated hardware, so it is opened only if the user gives its serial number.
    pub fn has_board_product_name(&self) -> bool {
        self.product.to_lowercase().contains(PROJECT_PRODUCT_NAME)
            || (self.link == LinkKind::Uart && self.product.contains(BOARD_PRODUCT_NAME))
    }

    /// Whether the chip may be opened: it has the given `serial` number, or none is given and it
    /// [has a board's product name](Bridge::has_board_product_name).
    pub fn is_selected(&self, serial: Option<&str>) -> bool {
        serial.map_or_else(|| self.has_board_product_name(), |_| self.serial.as_deref() == serial)
    }

    /// Returns the [selected](Bridge::is_selected) bridges of `connected`, in connection attempt
    /// order. There may be one per link kind, because a board with an attached FT232H enumerates as
    /// both.
    pub fn select_candidates(
        connected: &[Bridge],
        serial: Option<&str>,
    ) -> Result<Vec<Bridge>, UsbError> {
        if connected.is_empty() {
            return Err(UsbError::NotConnected);
        }
        let selected: Vec<Bridge> =
            connected.iter().filter(|bridge| bridge.is_selected(serial)).cloned().collect();
        let list_names = |bridges: &[Bridge]| bridges.iter().map(Bridge::to_string).collect();
        if selected.is_empty() {
            let connected = list_names(connected);
            return Err(match serial {
                Some(serial) => UsbError::NoSuchSerial { serial: serial.to_owned(), connected },
                None => UsbError::Unidentified(connected),
            });
        }
        if selected.windows(2).any(|pair| pair[0].link == pair[1].link) {
            return Err(UsbError::Ambiguous(list_names(&selected)));
        }
        Ok(selected)
    }
}

impl fmt::Display for Bridge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.chip, self.serial.as_deref().unwrap_or("(no serial number)"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn format_selection(connected: &[(usize, &str, &str)], serial: Option<&str>) -> String {
        let bridge = |&(chip, serial, product): &(usize, &str, &str)| Bridge {
            chip: CHIPS[chip].1,
            link: CHIPS[chip].2,
            serial: Some(serial.into()),
            product: product.into(),
            device: None,
        };
        match Bridge::select_candidates(&Vec::from_iter(connected.iter().map(bridge)), serial) {
            Ok(selected) => {
                Vec::from_iter(selected.into_iter().flat_map(|bridge| bridge.serial)).join(" ")
            }
            Err(error) => error.to_string(),
        }
    }

    const BOARD: (usize, &str, &str) = (0, "K1", "ULX3S FPGA 85K v3.0.8");
    const SECOND_BOARD: (usize, &str, &str) = (0, "K2", "ULX3S FPGA 85K v3.0.8");
    const ADAPTER: (usize, &str, &str) = (1, "A1", "FT232R USB UART");
    const MODULE: (usize, &str, &str) = (2, "H1", "Single RS232-HS");
    const CONFIGURED_MODULE: (usize, &str, &str) = (2, "H2", "FIMDRAM link");
    const JTAG_MODULE: (usize, &str, &str) = (2, "H3", "ULX3S JTAG");

    #[test]
    fn selects_by_product_name_by_default() {
        assert_eq!(
            format_selection(&[ADAPTER, BOARD, MODULE, CONFIGURED_MODULE, JTAG_MODULE], None),
            "K1 H2"
        );
        assert_eq!(format_selection(&[(1, "A2", "fimdram UART"), MODULE], None), "A2");
        for (chip, name) in [(ADAPTER, "FT232R A1"), (MODULE, "FT232H H1")] {
            let expected = format!("no FTDI chip identifies itself as a board (connected: {name})");
            assert_eq!(format_selection(&[chip], None), expected);
        }
    }

    #[test]
    fn selects_by_serial_number() {
        assert_eq!(format_selection(&[ADAPTER, BOARD, SECOND_BOARD], Some("K2")), "K2");
        assert_eq!(format_selection(&[ADAPTER, BOARD], Some("A1")), "A1");
        assert_eq!(format_selection(&[BOARD, MODULE, CONFIGURED_MODULE], Some("H1")), "H1");
        let unknown = "no board has the serial number K (connected: FT231X K1)";
        assert_eq!(format_selection(&[BOARD], Some("K")), unknown);
    }

    #[test]
    fn rejects_missing_or_ambiguous_board() {
        assert_eq!(format_selection(&[], None), "no board is connected");
        let ambiguous = "several boards are connected: FT231X K1, FT231X K2";
        assert_eq!(format_selection(&[BOARD, SECOND_BOARD], None), ambiguous);
    }
}
