//! `fimdram board flash`

use std::path::PathBuf;

use clap::Args;
use fimdram::board::{FlashOptions, FlashPlan, find_image};
use fimdram::load::load_target;
use fimdram_bitstreams::LoadDestination;
use serde_json::json;

use super::confirm::ask_for_confirmation;
use crate::cli::failure::Failure;
use crate::cli::response::Response;

/// Load an image onto a board with openFPGALoader, and check that it runs
#[derive(Args)]
#[command(after_help = "Example: fimdram board flash --target hd")]
pub struct FlashCommand {
    /// `uart` or `fifo` for a built-in image, or a file from `fimdram board build`
    #[arg(default_value = "uart", value_name = "IMAGE")]
    image: PathBuf,
    /// The target of the built-in image [default: hbm-pim]
    #[arg(long, value_name = "NAME|FILE.toml")]
    target: Option<PathBuf>,
    /// Write the board's non-volatile flash chip from address 0, after confirmation. This
    /// overwrites any bootloader [default: the FPGA's SRAM]
    #[arg(long)]
    flash: bool,
    /// Write the flash chip without asking for confirmation
    #[arg(long, short, requires = "flash")]
    yes: bool,
    /// The serial number of the board's own FTDI chip [default: the chip that identifies itself as
    /// a board]
    #[arg(long)]
    serial: Option<String>,
    /// The serial number of the FT232H through which a `fifo` image is checked [default: any that
    /// identifies itself as a board]
    #[arg(long, value_name = "SERIAL")]
    fifo_serial: Option<String>,
    /// The serial number of a separate JTAG adapter [default: the board's own chip]
    #[arg(long, value_name = "SERIAL")]
    jtag_serial: Option<String>,
}

impl FlashCommand {
    pub fn flash_board(self) -> Result<Response, Failure> {
        let FlashCommand { image, target, flash, yes, serial, fifo_serial, jtag_serial } = self;
        let image = find_image(&image, target.as_deref().map(load_target).transpose()?)?;
        let plan = FlashPlan::new(&image, &FlashOptions { serial, fifo_serial, jtag_serial })?;
        if flash && !yes {
            confirm_flash_write(plan.jtag_serial())?;
        }
        let (destination, memory) =
            if flash { (LoadDestination::Flash, "flash") } else { (LoadDestination::Sram, "SRAM") };
        let bridge = plan.load_image(destination)?;
        Ok(Response::new(
            format!(
                "{} is in the board's {memory}, and answers on {bridge}\n",
                image.format_name()
            ),
            json!({ "image": image.manifest, "destination": memory, "serial": bridge.serial }),
        ))
    }
}

fn confirm_flash_write(jtag_serial: &str) -> Result<(), Failure> {
    let question = format!(
        "--flash writes the flash chip of board {jtag_serial} from address 0, and overwrites any \
        bootloader there. Continue?"
    );
    let is_confirmed = ask_for_confirmation(&question).map_err(|error| {
        Failure::from_input_error(format!("cannot ask to confirm --flash: {error}"))
    })?;
    is_confirmed.ok_or_else(|| {
        Failure::from_input_error("--flash was not confirmed, so nothing was written")
            .with_help("pass --yes to confirm it, or omit --flash to load the FPGA's SRAM")
    })
}
