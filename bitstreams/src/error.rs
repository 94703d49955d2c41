//! The errors of the build flow.

use std::io;

use fimdram_gateware::board::{BoardError, LinkKind};

use crate::tools::ToolError;

/// An error in building an image.
#[derive(Debug, thiserror::Error)]
pub enum BuildError {
    /// The board description has no pins for the link.
    #[error("board `{board}` has no `pins.{link}` table, which a {link} link requires")]
    NoLink {
        /// The board's name.
        board: String,
        /// The requested link kind.
        link: LinkKind,
    },
    /// The gateware cannot be generated for this target and board.
    #[error(transparent)]
    Gateware(#[from] BoardError),
    /// A tool is missing or failed.
    #[error(transparent)]
    Tool(#[from] ToolError),
    /// The routed design's Fmax is below the clock frequency.
    #[error("timing is not met: Fmax is {fmax_mhz} MHz, expected at least {clock_mhz} MHz")]
    Timing {
        /// The achieved Fmax.
        fmax_mhz: f64,
        /// The required frequency.
        clock_mhz: u16,
    },
    /// A path from an input register exceeds its delay limit.
    #[error(
        "timing is not met: the path delay from an input register is {delay_ns} ns, expected at most {limit_ns:.2} ns"
    )]
    InputTiming {
        /// The path delay.
        delay_ns: f64,
        /// The maximum allowed delay.
        limit_ns: f64,
    },
    /// Timing analysis did not use the board's clock constraint.
    #[error(
        "invalid nextpnr timing report: expected one clock constrained to {clock_mhz} MHz and paths from the input registers"
    )]
    Unconstrained {
        /// The expected clock constraint.
        clock_mhz: u16,
    },
    /// An I/O error in the temporary build directory.
    #[error("I/O error in the temporary build directory: {0}")]
    Io(#[from] io::Error),
}
