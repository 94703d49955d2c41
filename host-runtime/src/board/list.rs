//! Enumerates the connected FTDI chips, and queries those that belong to boards.

use fimdram_driver::usb::{Bridge, UsbBoard, UsbError};
use serde::{Serialize, Serializer};
use serde_json::json;

use super::images::format_design_hash;

/// The status of one FTDI chip. It serialises to an entry of `fimdram board list --json`.
#[derive(Debug)]
pub struct BoardStatus {
    /// The FTDI chip that this status describes.
    pub bridge: Bridge,
    /// The design hash that the board reports, or `None` if the chip was not opened.
    pub design_hash: Option<Result<String, UsbError>>,
}

impl Serialize for BoardStatus {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (bridge, result) = (&self.bridge, self.design_hash.as_ref());
        json!({
            "serial": bridge.serial,
            "chip": bridge.chip,
            "product": bridge.product,
            "link": bridge.link,
            "design_hash": result.and_then(|result| result.as_ref().ok()),
            "error": result.and_then(|result| result.as_ref().err()).map(UsbError::to_string),
        })
        .serialize(serializer)
    }
}

/// Lists all connected chips. It opens only the chip with the `serial` number, or by default the
/// chips whose product description identifies a board.
pub fn list_boards(serial: Option<&str>) -> Result<Vec<BoardStatus>, UsbError> {
    let bridges = Bridge::list_connected()?;
    if serial.is_some() {
        // Rejects a serial number that no chip has.
        Bridge::select_candidates(&bridges, serial)?;
    }
    let query_board = |bridge: Bridge| {
        let design_hash = (bridge.is_selected(serial))
            .then(|| UsbBoard::connect_bridge(&bridge).map(|board| format_design_hash(&board)));
        BoardStatus { bridge, design_hash }
    };
    Ok(bridges.into_iter().map(query_board).collect())
}
