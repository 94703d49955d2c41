//! The assembler and disassembler for microkernels and host commands. `docs/assembly.md` specifies
//! the language.
//!
//! ```
//! use fimdram_arch::Target;
//! use fimdram_trace::asm;
//!
//! let mut columns = Vec::new();
//! asm::assemble("for i in 0..3\n RD 0, 5, 2 * i\nend", &Target::aam(), |line| {
//!     columns.push(line.transaction);
//!     Ok::<(), asm::AsmError>(())
//! })?;
//! assert_eq!(columns.len(), 3);
//! # Ok::<(), asm::AsmError>(())
//! ```

mod cursor;
mod data;
mod disassemble;
mod error;
mod evaluate;
mod expression;
mod instruction;
mod limits;
mod parse;
mod statement;
mod stream_line;

use fimdram_arch::target::Target;

pub use disassemble::{Disassembler, disassemble_word};
pub use error::{AsmError, AsmErrorKind};
pub use instruction::assemble_word;
pub use limits::{MAX_BLOCK_STATEMENTS, MAX_DEPTH, MAX_LINE_BYTES, MAX_STEPS};
pub use stream_line::StreamLine;

/// Assembles `text` and calls `emit` for each line of the resulting stream.
///
/// Syntax and size errors are reported before the first line is emitted. An out-of-range address or
/// index is reported when its statement is evaluated. The target's protocol rules are not checked;
/// use [`crate::check`] for that.
pub fn assemble<E: From<AsmError>>(
    text: &str,
    target: &Target,
    mut emit: impl FnMut(StreamLine) -> Result<(), E>,
) -> Result<(), E> {
    // Parse twice, so that only one top-level statement is in memory at a time.
    let mut parser = parse::Parser::new(text, target);
    while parser.parse_next_statement()?.is_some() {}

    let mut parser = parse::Parser::new(text, target);
    let mut evaluator = evaluate::Evaluator::new(target, &mut emit);
    while let Some(statement) = parser.parse_next_statement()? {
        evaluator.execute_statement(&statement)?;
    }
    Ok(())
}
