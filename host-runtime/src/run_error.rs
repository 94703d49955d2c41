//! The error type of a launch.

use fimdram_compiler::CompileError;
use fimdram_compiler::eval::IndexOutOfRange;
use fimdram_compiler::graph::OutsideDomain;
use fimdram_driver::DriverError;

use crate::tensor::InputError;

/// A run did not complete. A completed run that fails validation is not an error.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    /// The number of inputs does not match the number of arguments.
    #[error("the kernel takes {expected} inputs, but got {actual}")]
    InputCount {
        /// The accepted input count that is nearest to `actual`.
        expected: usize,
        /// The number of inputs passed.
        actual: usize,
    },
    /// The input with this index is incompatible with its argument.
    #[error("input {0}: {1}")]
    Input(usize, InputError),
    /// An input is outside the domain of a function that the program approximates.
    #[error(transparent)]
    Domain(#[from] OutsideDomain),
    /// The inputs cause an out-of-bounds access.
    #[error(transparent)]
    Index(#[from] IndexOutOfRange),
    /// The inputs violate an assertion of the source.
    #[error("line {line}: {message}")]
    Assertion {
        /// The source line of the asserting op.
        line: u32,
        /// The description of the failure, including the text of a `cf.assert`.
        message: String,
    },
    /// The source that is embedded in the program cannot be imported for validation.
    #[error("cannot import the program's embedded source: {0}")]
    Source(#[from] CompileError),
    /// Validation would have to materialise an intermediate tensor that fusion eliminates.
    #[error("the value on line {line} has {element_count} elements, too many to validate")]
    TooLargeToValidate {
        /// The source line of the tensor.
        line: u32,
        /// The number of elements in the tensor.
        element_count: usize,
    },
    /// The driver or the device failed.
    #[error(transparent)]
    Driver(#[from] DriverError),
}
