//! The result type of the parser and the importer.

use fimdram_ir::CompileError;

/// A value, or a [`CompileError`] with its source location.
pub type Result<T, E = CompileError> = std::result::Result<T, E>;
