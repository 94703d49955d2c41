//! Programs an image into a board with openFPGALoader.

use std::io::{self, Write};
use std::process::{Command, ExitStatus, Stdio};

use crate::image::Image;
use crate::tools::ToolError;

const LOADER: &str = "openFPGALoader";

/// The memory into which an image is programmed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoadDestination {
    /// The FPGA's volatile configuration SRAM.
    Sram,
    /// The flash chip, from which the FPGA is configured at power-on.
    Flash,
}

/// An error in programming an image.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    /// openFPGALoader cannot be started.
    #[error(transparent)]
    Tool(#[from] ToolError),
    /// openFPGALoader exited with a failure status, after printing its own diagnostic.
    #[error("{LOADER} failed ({0})")]
    Failed(ExitStatus),
    /// The bitstream cannot be written to the temporary file that openFPGALoader reads.
    #[error("cannot write the bitstream to a temporary file: {0}")]
    Io(#[from] io::Error),
}

impl Image {
    /// Programs the image into `destination` through the FTDI chip with serial number `serial`, or
    /// the first that openFPGALoader finds if it is `None`. The loader's output goes to standard
    /// error.
    pub fn load_image(
        &self,
        destination: LoadDestination,
        serial: Option<&str>,
    ) -> Result<(), LoadError> {
        // openFPGALoader selects the format by file extension, and checks the FPGA's IDCODE only
        // for an ECP5 `.bit` file.
        let mut file = tempfile::Builder::new().suffix(".bit").tempfile()?;
        file.write_all(&self.bitstream)?;
        let file = file.into_temp_path();
        let mut loader = Command::new(LOADER);
        loader.args(["--board", &self.manifest.loader_board]);
        match destination {
            LoadDestination::Sram => loader.arg("--write-sram"),
            LoadDestination::Flash => loader.args(["--write-flash", "--verify"]),
        };
        if let Some(serial) = serial {
            // Later releases prefer `--usb-serial-num`, which Debian 12's version does not support.
            loader.args(["--ftdi-serial", serial]);
        }
        loader.arg(&file).stdin(Stdio::null()).stdout(io::stderr());
        let status = loader.status().map_err(|cause| ToolError::from_spawn_error(LOADER, cause))?;
        status.success().ok_or(LoadError::Failed(status))
    }
}
