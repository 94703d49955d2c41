//! The allocation-free exit path for memory exhaustion.

use std::cell::Cell;
use std::fmt;
use std::io::{self, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::cli::failure::ExitStatus;
use crate::cli::output;

const HELP: &str = "a run needs about three times the size of its operands; \
    use smaller shapes or a machine with more memory";

/// Whether the error is also printed as JSON on standard output.
pub static PRINT_JSON: AtomicBool = AtomicBool::new(false);

/// Removes the incomplete outputs, reports `cause` and exits, all without allocating. `cause` must
/// need no escaping in JSON. It returns only if it is reentered by an allocation of its own.
pub fn exit_out_of_memory(cause: fmt::Arguments<'_>) {
    thread_local!(static IS_EXITING: Cell<bool> = const { Cell::new(false) });
    static EXIT_LOCK: Mutex<()> = Mutex::new(());
    if IS_EXITING.replace(true) {
        return;
    }
    // Other threads that run out of memory block here until the exit.
    let _exit_guard = EXIT_LOCK.lock();
    let _outputs_guard = output::discard_for_exit();
    // Errors in printing an error cannot be reported, so they are ignored.
    let _ = writeln!(io::stderr(), "error: out of memory: {cause}\nhelp: {HELP}");
    if PRINT_JSON.load(Ordering::Relaxed) {
        let _ = writeln!(io::stdout(), "{{\n  \"error\": \"out of memory: {cause}\"\n}}");
    }
    cfg_select! {
        // Unlike `process::exit`, it runs no thread-local destructors, which may allocate.
        unix => signal_hook::low_level::exit(ExitStatus::BadInput as i32),
        _ => std::process::exit(ExitStatus::BadInput as i32),
    }
}
