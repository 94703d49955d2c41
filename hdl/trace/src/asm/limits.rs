//! Size limits, which bound the memory and time that any input can consume.

/// The maximum line length in bytes, excluding the comment.
pub const MAX_LINE_BYTES: usize = 1024;
/// The maximum nesting depth of blocks, and of parentheses.
pub const MAX_DEPTH: usize = 32;
/// The maximum number of statements in a top-level block.
pub const MAX_BLOCK_STATEMENTS: usize = 1 << 20;
/// The maximum number of statements that a file executes. Each loop iteration counts as one more.
pub const MAX_STEPS: u64 = 1 << 26;
