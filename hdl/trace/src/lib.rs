//! Traces, streams and assembly as text, other tools' formats, and the protocol checker.

pub mod asm;
pub mod check;
pub mod expression;
pub mod text;
