//! `fimdram board list`

use clap::Args;
use fimdram::board::{BoardStatus, describe_design, list_boards};
use fimdram_driver::usb::UsbError;
use serde_json::json;

use super::advice::format_usb_help;
use crate::cli::failure::Failure;
use crate::cli::response::Response;

/// List the connected boards and the image that each runs
#[derive(Args)]
#[command(after_help = "Example: fimdram board list")]
pub struct ListCommand {
    /// Query the FTDI chip with this serial number [default: those that identify themselves as
    /// boards]
    #[arg(long)]
    serial: Option<String>,
}

impl ListCommand {
    pub fn list_boards(self) -> Result<Response, Failure> {
        let boards = list_boards(self.serial.as_deref()).map_err(|error| Failure::from(&error))?;
        let text = match boards.is_empty() {
            true => format!(
                "{}\nhelp: {}\n",
                UsbError::NotConnected,
                format_usb_help(&UsbError::NotConnected)
            ),
            false => boards.iter().map(format_board_status).collect(),
        };
        Ok(Response::new(text, json!({ "boards": boards })))
    }
}

fn format_board_status(BoardStatus { bridge, design_hash }: &BoardStatus) -> String {
    let status = match design_hash {
        Some(Ok(hash)) => format!("ready, with {}", describe_design(hash)),
        Some(Err(error)) => format!("{error}\n  help: {}", format_usb_help(error)),
        None => "not opened; query it with `--serial SERIAL` if it is wired to the FPGA".into(),
    };
    format!("{bridge} ({}, {} link): {status}\n", bridge.product, bridge.link)
}
