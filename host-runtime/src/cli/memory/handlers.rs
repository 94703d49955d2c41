//! Installs the out-of-memory handlers, and starts the threads that need memory for their stacks.

use std::sync::atomic::Ordering;
use std::{fmt, io};

use super::exit::{PRINT_JSON, exit_out_of_memory};
use crate::cli::failure::Failure;

/// Sets up the handling of every kind of memory exhaustion. Call it before any large allocation.
pub fn install_handlers(print_json: bool) -> Result<(), Failure> {
    PRINT_JSON.store(print_json, Ordering::Relaxed);
    // The first use allocates a buffer, which may be impossible later.
    let _ = io::stdout();

    // The model maps its rows without the allocator, and panics with the system's error.
    let default_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let error = panic.payload().downcast_ref::<io::Error>();
        if error.is_some_and(|error| error.kind() == io::ErrorKind::OutOfMemory) {
            exit_out_of_memory(format_args!("cannot allocate the rows of the device model"));
        }
        default_hook(panic);
    }));

    #[cfg(target_os = "linux")]
    super::monitor::spawn_monitor().map_err(describe_thread_error)?;
    Ok(())
}

/// Starts rayon's threads eagerly, because its lazy start panics if their stacks cannot be
/// allocated.
pub fn start_thread_pool() -> Result<(), Failure> {
    rayon::ThreadPoolBuilder::new().build_global().map_err(describe_thread_error)?;
    // A thread allocates its signal stack as it starts, and aborts if it cannot.
    rayon::broadcast(|_| ());
    Ok(())
}

fn describe_thread_error(error: impl fmt::Display) -> Failure {
    Failure::from_input_error(format!("out of memory or threads: cannot start a thread: {error}"))
}
