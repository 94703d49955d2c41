//! The error type of tensor archives.

use std::io;
use std::path::PathBuf;

use safetensors::SafeTensorError;
use zip::result::ZipError;

use crate::npy::NpyError;

/// An archive, or a tensor in it, cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum ArchiveError {
    /// The file is not a valid `.npz` file.
    #[error("the file cannot be read as .npz: {0}")]
    Zip(#[from] ZipError),
    /// The file is not a valid `.safetensors` file.
    #[error("the file cannot be read as .safetensors: {0}")]
    Safetensors(#[from] SafeTensorError),
    /// The file is not a valid index of a sharded checkpoint.
    #[error("the file cannot be read as a safetensors index: {0}")]
    Index(#[from] serde_json::Error),
    /// The index has a shard path that is absolute or contains `..`.
    #[error("shard {} is outside the directory of the index", .0.display())]
    ShardOutsideDirectory(PathBuf),
    /// A shard is missing or corrupt, or lacks a tensor that the index assigns to it.
    #[error("shard {}: {cause}", path.display())]
    Shard {
        /// The path of the shard.
        path: PathBuf,
        /// The underlying error.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
    /// No tensor has the requested name.
    #[error("the file has no tensor `{0}`")]
    MissingTensor(String),
    /// A ZIP member cannot be decompressed.
    #[error("cannot decompress the tensor: {0}")]
    Decompression(#[from] io::Error),
    /// A member is not a tensor of real numbers.
    #[error(transparent)]
    Tensor(#[from] NpyError),
}
