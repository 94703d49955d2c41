//! Prints warnings on standard error immediately, and repeats them in the JSON response.

use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};

use serde_json::Value;

static WARNINGS: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub fn report_warning(message: String) {
    // An error in printing a warning cannot be reported, so it is ignored.
    let _ = writeln!(io::stderr(), "warning: {message}");
    WARNINGS.lock().unwrap_or_else(PoisonError::into_inner).push(message);
}

/// Adds the key `warnings` to the JSON object `response`, if any were reported.
pub fn attach_warnings(mut response: Value) -> Value {
    let warnings = WARNINGS.lock().unwrap_or_else(PoisonError::into_inner);
    if !warnings.is_empty() {
        response["warnings"] = warnings.as_slice().into();
    }
    response
}
