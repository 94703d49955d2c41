//! The error type of operations on trace, stream and assembly files.

use std::io;
use std::path::PathBuf;

use fimdram_driver::DriverError;
use fimdram_trace::check::Violation;
use fimdram_trace::text::Dialect;

use crate::files::FileError;
use crate::load::LoadError;

/// A trace, stream or assembly file cannot be processed.
#[derive(Debug, thiserror::Error)]
pub enum CommandFileError {
    /// The file is unreadable or has a syntax error.
    #[error(transparent)]
    File(#[from] FileError),
    /// The file cannot be opened, or its target cannot be loaded.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// The file has no commands.
    #[error("{}: the file contains no commands", .0.display())]
    Empty(PathBuf),
    /// The file is a request list, for which no rule can be checked.
    #[error("{}: a {dialect} has neither cycles nor data to check", path.display())]
    RequestsOnly {
        /// The path of the file.
        path: PathBuf,
        /// The format of the file.
        dialect: Dialect,
    },
    /// The output format has timed commands, but the input is a stream.
    #[error("{}: the file has no cycles, which a format with timed commands requires", .0.display())]
    MissingCycles(PathBuf),
    /// The input of the disassembler is a trace.
    #[error("{}: the file is a trace, but only a stream can be disassembled", .0.display())]
    ExpectedStream(PathBuf),
    /// The requests are correct only with the `ahead` controller.
    #[error(
        "{}: these requests produce wrong results with another tool's controller: {violation}",
        path.display()
    )]
    MissingPark {
        /// The path of the file.
        path: PathBuf,
        /// The first violation of the rule `missing-park`.
        violation: Violation,
    },
    /// A line of the file is a command that the device cannot execute.
    #[error(transparent)]
    IllegalCommand(FileError),
    /// Writing to the caller's writer failed.
    #[error("cannot write the output: {0}")]
    Write(#[source] io::Error),
    /// Writing an output file of a conversion failed.
    #[error("cannot write {}: {cause}", path.display())]
    WriteFile {
        /// The output file or directory.
        path: PathBuf,
        /// The underlying error.
        cause: io::Error,
    },
    /// The driver or the device failed.
    #[error(transparent)]
    Driver(#[from] DriverError),
}
