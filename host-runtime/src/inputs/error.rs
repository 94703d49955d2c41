//! The error types of input binding.

use std::fmt;
use std::path::PathBuf;

use crate::archive::ArchiveError;
use crate::files::FileError;
use crate::load::LoadError;
use crate::run_error::RunError;

/// An input file cannot be read, or its tensors cannot be bound to the kernel's arguments.
#[derive(Debug, thiserror::Error)]
pub enum BindingError {
    /// A file is unreadable or invalid, or its list of tensor names is invalid.
    #[error(transparent)]
    File(#[from] FileError),
    /// A file has no archive extension and cannot be used as a `.npy` file.
    #[error(transparent)]
    UnsupportedFormat(FileError),
    /// The kernel's argument names cannot be loaded.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// An archive has no tensor with the name of the next argument.
    #[error("{}: no tensor is named after argument {argument_index}", path.display())]
    NoMatchingTensor {
        /// The path of the archive.
        path: PathBuf,
        /// The index of the next unbound argument.
        argument_index: usize,
        /// The names of the archive's tensors.
        tensor_names: Vec<String>,
    },
    /// An archive has no tensor with a requested name.
    #[error("{}: the file has no tensor `{name}`", path.display())]
    MissingTensor {
        /// The path of the archive.
        path: PathBuf,
        /// The requested name.
        name: String,
        /// The names of the archive's tensors.
        tensor_names: Vec<String>,
    },
    /// A tensor in an archive cannot be decoded.
    #[error("{origin}: {cause}")]
    InvalidTensor {
        /// The tensor, as `FILE:NAME`.
        origin: String,
        /// The underlying error.
        cause: ArchiveError,
    },
    /// A tensor has the name of one argument, but its position would bind it to another.
    #[error(
        "{origin} is named after argument {expected_index} (%{expected_name}), \
        but would be bound to argument {actual_index} (%{actual_name})"
    )]
    NameMismatch {
        /// The tensor, as `FILE:NAME`.
        origin: String,
        /// The index of the argument that the name designates.
        expected_index: usize,
        /// The name of that argument.
        expected_name: String,
        /// The index of the argument at the tensor's position.
        actual_index: usize,
        /// The name of that argument.
        actual_name: String,
    },
}

/// A [`RunError`] with the files that it refers to.
#[derive(Debug, thiserror::Error)]
pub struct KernelRunError {
    /// The path of the kernel.
    pub kernel_path: PathBuf,
    /// For [`RunError::Input`], the input as `FILE` or `FILE:NAME`.
    pub input_origin: Option<String>,
    /// Whether the inputs were generated randomly.
    pub has_random_inputs: bool,
    /// The underlying error.
    pub error: Box<RunError>,
}

impl fmt::Display for KernelRunError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.input_origin, &*self.error) {
            (Some(origin), RunError::Input(index, error)) => {
                write!(f, "{origin}: as argument {index}, {error}")
            }
            (_, error) => write!(f, "{}: {error}", self.kernel_path.display()),
        }
    }
}
