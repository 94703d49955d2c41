//! The error types of layouts and of foreign runs.

use fimdram_driver::DriverError;

/// A layout is malformed, or inconsistent with the source or the stream.
#[derive(Debug, thiserror::Error)]
pub enum LayoutError {
    /// The TOML is invalid, or a key is unknown or missing. The message includes the line.
    #[error("{}", .0.to_string().trim_end())]
    Syntax(#[from] toml::de::Error),
    /// The named argument or result has no `[[tensor]]` entry.
    #[error("missing [[tensor]] entry for {0}")]
    MissingTensor(String),
    /// A `[[tensor]]` entry is invalid.
    #[error("line {line}: {tensor}: {message}")]
    InvalidTensor {
        /// The line of the entry's `name` key.
        line: usize,
        /// The tensor name.
        tensor: String,
        /// The description of the error.
        message: String,
    },
}

/// A foreign run did not complete.
#[derive(Debug, thiserror::Error)]
pub enum ForeignError {
    /// The layout is inconsistent with the stream or the target.
    #[error(transparent)]
    Layout(#[from] LayoutError),
    /// The driver or the device failed.
    #[error(transparent)]
    Driver(#[from] DriverError),
}
