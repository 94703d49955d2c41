//! Converts board errors to failures, with help for setting up the hardware and the tools.

use fimdram::board::{FlashError, ImageLookupError, find_built_in_image};
use fimdram_bitstreams::{BuildError, LinkKind, LoadError, ToolError, list_pinned_tools};
use fimdram_driver::link::LinkError;
use fimdram_driver::usb::UsbError;

use crate::cli::failure::{ExitStatus, Failure};

const UDEV_RULE: &str = include_str!("../../../70-fimdram.rules");
const PRODUCT_NAME_HELP: &str = "put `fimdram` in the product description in its EEPROM";

impl From<&UsbError> for Failure {
    fn from(error: &UsbError) -> Failure {
        Failure::new(ExitStatus::DeviceFault, error).with_help(format_usb_help(error))
    }
}

pub fn format_usb_help(error: &UsbError) -> String {
    match error {
        UsbError::NotConnected => "connect the ULX3S's US1 socket with a USB data cable".into(),
        UsbError::NoSuchSerial { .. } => "`fimdram board list` shows the serial numbers".into(),
        UsbError::Unidentified(_) => format!(
            "if one of the chips is wired to the FPGA, select it with `--device usb:SERIAL`, or \
            with `--serial SERIAL` in `fimdram board`; or {PRODUCT_NAME_HELP}"
        ),
        UsbError::Ambiguous(_) => {
            "select one with `--device usb:SERIAL`, or with `--serial SERIAL` in `fimdram board`"
                .into()
        }
        UsbError::PermissionDenied(_) => format!(
            "install this udev rule, then reconnect the board:\n\n\
             sudo tee /etc/udev/rules.d/70-fimdram.rules <<'EOF'\n{UDEV_RULE}EOF\n\
             sudo udevadm control --reload"
        ),
        UsbError::Busy(_) => {
            "wait for the other fimdram or openFPGALoader process to exit, or terminate it".into()
        }
        UsbError::WrongDriver(_) => {
            "on Windows, install the WinUSB driver for the chip, for example with Zadig".into()
        }
        UsbError::NoResponse(_, LinkKind::Uart) => "run `fimdram board flash`; without `--flash`, \
            the image is lost at power-off. For the `fifo` image, select the FT232H by its serial \
            number"
            .into(),
        UsbError::NoResponse(_, LinkKind::Fifo) => "run `fimdram board flash` for the board's own \
            USB socket, or `fimdram board flash fifo` for the FT232H, whose EEPROM must be set to \
            245 FIFO mode"
            .into(),
        UsbError::WrongTarget { link, target, .. } => match find_built_in_image(*link, target) {
            Some(image) => {
                format!("run `fimdram board flash {link} --target {}`", image.manifest.target)
            }
            None => format!(
                "run `fimdram board build --link {link}` with the same `--target`, and flash the \
                resulting image"
            ),
        },
        UsbError::Link { cause: LinkError::Version(_), .. } => {
            "run `fimdram board flash` to load the image of this release".into()
        }
        UsbError::Link { .. } | UsbError::Configuration { .. } | UsbError::System { .. } => {
            "reconnect the board, if possible without a USB hub".into()
        }
    }
}

impl From<ImageLookupError> for Failure {
    fn from(error: ImageLookupError) -> Failure {
        let failure = Failure::from_input_error(&error);
        match error {
            ImageLookupError::UnsupportedTarget { link, .. } => failure.with_help(format!(
                "build one with `fimdram board build --link {link}` and the same `--target`"
            )),
            ImageLookupError::RedundantTarget(_) => failure.with_help("omit --target"),
            ImageLookupError::Read(_) => failure.with_help(
                "an image is `uart`, `fifo`, or a .bit file with a .toml manifest of the same name",
            ),
        }
    }
}

impl From<FlashError> for Failure {
    fn from(error: FlashError) -> Failure {
        let fault = Failure::new(ExitStatus::DeviceFault, &error);
        match &error {
            FlashError::Usb(error) => error.into(),
            FlashError::Loader(LoadError::Tool(ToolError::Missing(_))) => fault.with_help(
                "install it with `apt install openfpgaloader` or `brew install openfpgaloader`",
            ),
            FlashError::Loader(LoadError::Failed(_)) => fault.with_help(
                "see its output above. An idcode error means that the image is for another FPGA \
                size: see `fimdram board build --board`. An error about unprotecting means that \
                the flash chip has a protected bootloader: omit --flash",
            ),
            FlashError::Loader(_) => fault,
            FlashError::UnusedFifoSerial(_) => Failure::from_input_error(&error)
                .with_help("omit --fifo-serial, or flash a `fifo` image"),
            FlashError::NotUartChip(_) => Failure::from_input_error(&error)
                .with_help("connect the board's own chip, and pass its serial number to --serial"),
            FlashError::MissingSerial(_) => {
                fault.with_help("write a serial number into the chip's EEPROM")
            }
            FlashError::NoFifoChip(_) => fault.with_help(format!(
                "connect the FT232H and select it with `--fifo-serial SERIAL`, or \
                {PRODUCT_NAME_HELP}"
            )),
            FlashError::Verification { link: LinkKind::Uart, .. } => fault.with_help(
                "the first LED is lit if the design runs; check that the image is for this board",
            ),
            FlashError::Verification { link: LinkKind::Fifo, .. } => fault.with_help(
                "check the FT232H's wiring, and that its EEPROM is set to 245 FIFO mode",
            ),
        }
    }
}

impl From<BuildError> for Failure {
    fn from(error: BuildError) -> Failure {
        match error {
            BuildError::Tool(ToolError::Missing(_) | ToolError::Version { .. }) => {
                let packages = Vec::from_iter(list_pinned_tools()).join(" ");
                Failure::from_input_error(error)
                    .with_help(format!("in a Python environment, run `pip install {packages}`"))
            }
            BuildError::Timing { .. } | BuildError::InputTiming { .. } => {
                Failure::new(ExitStatus::CheckFailed, error)
                    .with_help("lower `clock.design_mhz` in the board's description")
            }
            _ => Failure::from_input_error(error),
        }
    }
}
