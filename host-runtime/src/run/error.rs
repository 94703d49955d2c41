//! The error type of a [`Runtime`](crate::Runtime).

use fimdram_driver::DriverError;

use crate::run_error::RunError;

/// Loading or launching a kernel failed.
#[derive(Debug, thiserror::Error)]
pub enum RuntimeError {
    /// The launch failed because of the inputs, the program's source, the driver or the device.
    #[error(transparent)]
    Run(#[from] RunError),
    /// The program's target differs from the device's in more than a lower channel count. Contains
    /// the first differing key and both values.
    #[error(
        "the program's target differs from the device's; only a lower channel count is allowed, \
        but the program has {0}"
    )]
    TargetMismatch(String),
    /// No contiguous range of free rows is large enough.
    #[error("cannot allocate {row_count} contiguous rows per bank for the program")]
    OutOfRows {
        /// The number of rows required in each bank.
        row_count: usize,
    },
    /// The number of base rows differs from the number of buffers.
    #[error("expected {buffers} base rows, one per buffer, found {bases}")]
    BaseCount {
        /// The number of buffers in the program.
        buffers: usize,
        /// The number of base rows passed.
        bases: usize,
    },
    /// A base row is not a multiple of its buffer's alignment.
    #[error("the base row of buffer {buffer} must be a multiple of {alignment}")]
    Misaligned {
        /// The buffer index.
        buffer: usize,
        /// The required alignment, in rows.
        alignment: usize,
    },
    /// A buffer extends beyond the rows that instructions can address.
    #[error("buffer {buffer} ends at row {end_row}, but only {row_limit} rows are addressable")]
    RowsNotAddressable {
        /// The buffer index.
        buffer: usize,
        /// The exclusive end of the buffer's row range.
        end_row: usize,
        /// The number of rows that the target's instructions can address.
        row_limit: usize,
    },
    /// A buffer overlaps another kernel's rows, or another buffer of the same program.
    #[error("buffer {buffer} overlaps rows that are already allocated")]
    Overlap {
        /// The buffer index.
        buffer: usize,
    },
    /// The kernel was loaded by a different runtime.
    #[error("the kernel was loaded by a different runtime")]
    RuntimeMismatch,
    /// An earlier launch was interrupted, so the device state is unknown.
    #[error("the runtime is poisoned: an earlier launch failed, so the device state is unknown")]
    Poisoned,
}

impl From<DriverError> for RuntimeError {
    fn from(error: DriverError) -> RuntimeError {
        RuntimeError::Run(error.into())
    }
}
