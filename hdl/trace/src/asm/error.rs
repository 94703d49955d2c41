//! Assembler errors.

use super::limits::{MAX_BLOCK_STATEMENTS, MAX_DEPTH, MAX_LINE_BYTES, MAX_STEPS};
use fimdram_arch::command::{Burst, LANES};
use fimdram_arch::isa::{Operand, Operation, WORDS_PER_BURST};

/// An assembler error and its source position.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {cause}")]
pub struct AsmError {
    /// The 1-based line number.
    pub line: u32,
    /// The 1-based byte offset within the line.
    pub column: u32,
    /// The error kind.
    pub cause: AsmErrorKind,
}

/// The cause of an [`AsmError`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AsmErrorKind {
    /// A syntax error.
    #[error("expected {expected}, found {found}")]
    Unexpected {
        /// The tokens that the grammar allows.
        expected: &'static str,
        /// The actual token.
        found: String,
    },
    /// No preceding `let`, loop or label in scope defines the identifier.
    #[error("`{0}` is not defined here")]
    Undefined(String),
    /// A value is outside its valid range.
    #[error("{description} is {value}, but must be from {min} to {max}")]
    OutOfRange {
        /// The name of the value, such as "the row".
        description: &'static str,
        /// The actual value.
        value: i64,
        /// The inclusive minimum.
        min: i64,
        /// The inclusive maximum.
        max: i64,
    },
    /// An expression overflows 64 bits or divides by zero.
    #[error("the expression overflows 64 bits or divides by zero")]
    Arithmetic,
    /// A loop bound or a kernel's start word is not a constant expression.
    #[error("expected a constant expression, found one that depends on a loop counter or a label")]
    NotConstant,
    /// A finite number rounds to infinity.
    #[error("{0} is too large for FP16, whose maximum is 65504")]
    Fp16Overflow(String),
    /// `f16` data has the wrong number of values.
    #[error("expected 1 or {LANES} FP16 values, found {0}")]
    LaneCount(usize),
    /// `hex` data, given here, is not exactly one burst.
    #[error("expected {digits} hex digits, found `{0}`", digits = 2 * Burst::BYTES)]
    InvalidHex(String),
    /// The start word of a kernel is not aligned to a CRF burst.
    #[error("the kernel starts at word {0}, but must start at a multiple of {WORDS_PER_BURST}")]
    UnalignedKernel(usize),
    /// The operand of `RESERVED` is an assigned opcode.
    #[error("opcode {0} is not reserved on this target")]
    AssignedOpcode(u32),
    /// The target does not enable an extension, or has no sequencer for a FILL.
    #[error("the target has no {0}")]
    UnsupportedOperation(Operation),
    /// A statement or operand is syntactically valid, but not allowed in this context.
    #[error("{0}")]
    InvalidContext(&'static str),
    /// The last two operands of a MAD in a kernel have different indices.
    #[error("src1 and src2 share one index field, but their indices differ: {0} and {1}")]
    SharedIndex(Operand, Operand),
    /// A kernel has more words than the CRF.
    #[error("the kernel does not fit the CRF's {0} words")]
    CrfFull(usize),
    /// The file ends within a block.
    #[error("the block has no `end` before the end of the file")]
    UnclosedBlock,
    /// A line contains a CR that is followed by more text.
    #[error("a line ends in CR alone, but must end in LF or CRLF")]
    LoneCarriageReturn,
    /// A line exceeds [`MAX_LINE_BYTES`].
    #[error("the line is longer than {MAX_LINE_BYTES} bytes")]
    LineTooLong,
    /// Nesting exceeds [`MAX_DEPTH`].
    #[error("the nesting is deeper than {MAX_DEPTH}")]
    TooDeep,
    /// A top-level block exceeds [`MAX_BLOCK_STATEMENTS`].
    #[error("the block has more than {MAX_BLOCK_STATEMENTS} statements")]
    BlockTooLong,
    /// The unrolled program exceeds [`MAX_STEPS`].
    #[error(
        "with its loops unrolled, the file runs more than {MAX_STEPS} statements: at least {0}"
    )]
    TooManySteps(u64),
}

/// A 1-based line and byte column in the source text.
#[derive(Clone, Copy, Debug)]
pub(super) struct SourcePosition {
    pub line: u32,
    pub column: u32,
}

impl SourcePosition {
    pub fn to_error(self, cause: AsmErrorKind) -> AsmError {
        AsmError { line: self.line, column: self.column, cause }
    }
}

pub(super) type AsmResult<T> = Result<T, AsmError>;
