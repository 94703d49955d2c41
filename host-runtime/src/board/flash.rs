//! Loads an image onto a board with openFPGALoader, and verifies that the board runs it.

use fimdram_bitstreams::{Image, LinkKind, LoadDestination, LoadError};
use fimdram_driver::usb::{Bridge, UsbBoard, UsbError};

use super::images::{describe_design, format_design_hash};

/// Each attempt takes two seconds, and the FPGA needs about three to boot from its flash chip.
const MAX_CONNECT_ATTEMPTS: usize = 3;

/// The serial numbers that select the FTDI chips. `None` selects a chip by its product description.
#[derive(Clone, Debug, Default)]
pub struct FlashOptions {
    /// The board's own chip, which carries the UART and, on a ULX3S, JTAG.
    pub serial: Option<String>,
    /// The FT232H through which a `fifo` image is verified.
    pub fifo_serial: Option<String>,
    /// A separate JTAG adapter. The default is the board's own chip.
    pub jtag_serial: Option<String>,
}

/// An image was not loaded, or was loaded but not verified.
#[derive(Debug, thiserror::Error)]
pub enum FlashError {
    /// A chip cannot be enumerated, selected or opened.
    #[error(transparent)]
    Usb(#[from] UsbError),
    /// openFPGALoader is missing or failed.
    #[error(transparent)]
    Loader(#[from] LoadError),
    /// `fifo_serial` is set, but the image with this name uses the UART.
    #[error("{0} does not use an FT232H")]
    UnusedFifoSerial(String),
    /// The chip that was selected as the board's own is an FT232H.
    #[error("{0} has no JTAG or UART connection to the FPGA")]
    NotUartChip(Box<Bridge>),
    /// The JTAG chip has no serial number, so openFPGALoader would use the first chip of its type.
    #[error("openFPGALoader cannot select {0}")]
    MissingSerial(Box<Bridge>),
    /// The `fifo` image with this name was loaded, but there is no FT232H to verify it through.
    #[error("{0} was loaded, but not checked: no FT232H is selected")]
    NoFifoChip(String),
    /// The image was loaded, but the board does not report its design hash.
    #[error("{image_name} was loaded, but {cause}")]
    Verification {
        /// The name of the image.
        image_name: String,
        /// The link that the image uses.
        link: LinkKind,
        /// The response of the last chip that was tried.
        cause: String,
    },
}

/// An image with the chips that load and verify it. Creating it opens no chip, so that the caller
/// can ask for confirmation first.
pub struct FlashPlan<'a> {
    image: &'a Image,
    jtag_serial: String,
    /// The JTAG chip, unless it is a separate adapter.
    jtag_bridge: Option<Bridge>,
    /// The chips through which the loaded image may respond.
    link_bridges: Vec<Bridge>,
}

impl<'a> FlashPlan<'a> {
    /// Selects the chips for `image` among the connected ones.
    pub fn new(image: &'a Image, options: &FlashOptions) -> Result<FlashPlan<'a>, FlashError> {
        if options.fifo_serial.is_some() && image.manifest.link != LinkKind::Fifo {
            return Err(FlashError::UnusedFifoSerial(image.format_name()));
        }
        let (connected, serial) = (Bridge::list_connected()?, options.serial.as_deref());
        let (jtag_serial, jtag_bridge) = match &options.jtag_serial {
            Some(jtag_serial) => (jtag_serial.clone(), None),
            None => {
                let bridge = select_uart_chip(&connected, serial)?;
                let Some(jtag_serial) = bridge.serial.clone() else {
                    return Err(FlashError::MissingSerial(bridge.into()));
                };
                (jtag_serial, Some(bridge))
            }
        };
        let link_bridges = match image.manifest.link {
            LinkKind::Uart => vec![select_uart_chip(&connected, serial)?],
            LinkKind::Fifo => select_fifo_chips(&connected, options.fifo_serial.as_deref())?,
        };
        Ok(FlashPlan { image, jtag_serial, jtag_bridge, link_bridges })
    }

    /// Returns the serial number of the chip that openFPGALoader will use.
    pub fn jtag_serial(&self) -> &str {
        &self.jtag_serial
    }

    /// Loads the image into `destination`, and returns the chip through which it responds.
    /// [`LoadDestination::Flash`] overwrites any bootloader, without asking for confirmation.
    pub fn load_image(self, destination: LoadDestination) -> Result<Bridge, FlashError> {
        self.jtag_bridge.iter().try_for_each(Bridge::check_access)?;
        self.image.load_image(destination, Some(&self.jtag_serial))?;
        verify_image(self.image, self.link_bridges)
    }
}

/// Selects the board's own chip, which carries the UART and, on a ULX3S, JTAG.
fn select_uart_chip(connected: &[Bridge], serial: Option<&str>) -> Result<Bridge, FlashError> {
    // Several FT232Hs do not make this choice ambiguous.
    let mut candidates = connected.to_vec();
    if serial.is_none() && connected.iter().any(|bridge| bridge.link == LinkKind::Uart) {
        candidates.retain(|bridge| bridge.link == LinkKind::Uart);
    }
    let bridge = Bridge::select_candidates(&candidates, serial)?.remove(0);
    match bridge.link {
        LinkKind::Uart => Ok(bridge),
        LinkKind::Fifo => Err(FlashError::NotUartChip(bridge.into())),
    }
}

/// Selects the FT232Hs that may be opened. If there are none, the image is loaded but not verified.
fn select_fifo_chips(connected: &[Bridge], serial: Option<&str>) -> Result<Vec<Bridge>, UsbError> {
    let mut chips = match serial {
        Some(_) => Bridge::select_candidates(connected, serial)?,
        None => {
            connected.iter().filter(|bridge| bridge.has_board_product_name()).cloned().collect()
        }
    };
    chips.retain(|bridge| bridge.link == LinkKind::Fifo);
    Ok(chips)
}

/// Returns the chip among `candidates` whose board reports the design hash of `image`.
fn verify_image(image: &Image, candidates: Vec<Bridge>) -> Result<Bridge, FlashError> {
    let mut last_cause = None;
    for bridge in candidates {
        let response = (0..MAX_CONNECT_ATTEMPTS)
            .map(|_| UsbBoard::connect_bridge(&bridge).map(|board| format_design_hash(&board)))
            .find(|response| !matches!(response, Err(UsbError::NoResponse(..))));
        last_cause = Some(match response {
            Some(Ok(hash)) if hash == image.manifest.design_hash => return Ok(bridge),
            Some(Ok(hash)) => format!("{bridge} reports {}", describe_design(&hash)),
            Some(Err(error)) => error.to_string(),
            None => format!("{bridge} does not answer"),
        });
    }
    let (image_name, link) = (image.format_name(), image.manifest.link);
    Err(match last_cause {
        Some(cause) => FlashError::Verification { image_name, link, cause },
        None => FlashError::NoFifoChip(image_name),
    })
}
