//! Command generation: the host streams that upload, launch and gather one round of a kernel.

mod emitter;
mod fences;
mod generator;
mod launch;
mod mode_switch;
mod point;
mod scalars;
mod transfer;
mod triggers;

pub use emitter::Emitter;
pub(crate) use emitter::LaunchBuffers;
pub(crate) use fences::TrailingCommands;
pub use generator::{CommandGenerator, HostDrivenCommands, SequencedCommands};
pub(crate) use mode_switch::ModeSwitch;
