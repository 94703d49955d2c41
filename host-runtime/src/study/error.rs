//! The error type of studies.

use std::path::PathBuf;

use fimdram_driver::DeviceError;

use crate::files::FileError;
use crate::inputs::{BindingError, KernelRunError};
use crate::load::LoadError;

/// The maximum number of missing shards that an error lists.
pub(super) const MAX_LISTED_SHARDS: usize = 20;

/// A study cannot be read, run or merged. A configuration that fails is a row, not an error.
#[derive(Debug, thiserror::Error)]
pub enum StudyError {
    /// The study file or a shard file is unreadable or invalid.
    #[error(transparent)]
    File(#[from] FileError),
    /// A workload's source cannot be loaded.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// A workload's inputs cannot be read or bound.
    #[error(transparent)]
    Binding(#[from] BindingError),
    /// A workload's source cannot be evaluated on its inputs.
    #[error(transparent)]
    Reference(#[from] KernelRunError),
    /// The device model cannot be opened.
    #[error(transparent)]
    Device(#[from] DeviceError),
    /// Default sizes were passed, but no workload of the study at this path would use them.
    #[error("{}: default sizes are unused: every workload has `sizes` or `inputs`", .0.display())]
    UnusedDefaultSizes(PathBuf),
    /// A shard file has the fingerprint of a different study.
    #[error(
        "{}: the shard is from another study, or another version of this study: its fingerprint \
        is {actual}, expected {expected}",
        path.display()
    )]
    FingerprintMismatch {
        /// The path of the shard file.
        path: PathBuf,
        /// The fingerprint of the study.
        expected: String,
        /// The fingerprint in the shard file.
        actual: String,
    },
    /// Some shard files are missing from a merge.
    #[error(
        "of {shard_count} shards, these are missing: {}{}",
        Vec::from_iter(first_missing.iter().map(usize::to_string)).join(", "),
        if *missing_count > first_missing.len() { ", ..." } else { "" }
    )]
    MissingShards {
        /// The total number of shards.
        shard_count: usize,
        /// The number of missing shards.
        missing_count: usize,
        /// The numbers of the first missing shards.
        first_missing: Vec<usize>,
    },
}
