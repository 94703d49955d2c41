//! Prints `tracing` events on standard error for `-v` and `-vv`.

use tracing::Level;
use tracing_subscriber::fmt::time::uptime;

/// Installs the global subscriber: none for `verbosity` 0, info level for 1, and debug level above.
pub fn install_logger(verbosity: u8) {
    let max_level = match verbosity {
        0 => return,
        1 => Level::INFO,
        _ => Level::DEBUG,
    };
    tracing_subscriber::fmt()
        .with_max_level(max_level)
        .with_timer(uptime())
        .with_target(false)
        .with_writer(std::io::stderr)
        // Reporting a write error with `eprintln!` would panic if standard error is closed.
        .log_internal_errors(false)
        .init();
}
