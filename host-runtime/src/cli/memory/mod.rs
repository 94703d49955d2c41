//! Terminates a command that runs out of memory with a message and exit status 2.
//!
//! Otherwise a failed allocation aborts the process, and Linux, which overcommits, kills it.

mod allocator;
mod exit;
mod handlers;
#[cfg(target_os = "linux")]
mod monitor;

pub use handlers::{install_handlers, start_thread_pool};
