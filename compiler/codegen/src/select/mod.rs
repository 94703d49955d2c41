//! Instruction selection: target instructions on virtual registers and symbolic addresses.
//!
//! Each instruction represents one trigger for each register of a tile. Selection preserves the
//! operand order of every operation, so the result is bit-identical to the declared body's.

mod builder;
mod code;
mod matcher;
mod selector;

pub(crate) use code::requires_distinct_files;
pub use code::{
    ScalarLoadMode, SourceOperand, TileInstruction, TileOperand, VirtualCode, VirtualRegister,
};
pub use selector::{HostDrivenSelector, Selector, SequencedSelector};
