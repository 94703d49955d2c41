//! The output of a subcommand that completed.

use std::fmt::Display;

use serde::Serialize;
use serde_json::{Value, json};

use super::failure::ExitStatus;

/// The text form, the JSON form and the exit status of a subcommand's result.
pub struct Response {
    pub text: String,
    pub json: Value,
    pub status: ExitStatus,
}

impl Response {
    /// Creates a successful response.
    pub fn new(text: impl Display, json: impl Serialize) -> Response {
        Response { text: text.to_string(), json: json!(json), status: ExitStatus::Success }
    }

    /// Sets the exit status according to whether a validation, replay or check `has_passed`.
    pub fn with_check_result(self, has_passed: bool) -> Response {
        let status = if has_passed { ExitStatus::Success } else { ExitStatus::CheckFailed };
        Response { status, ..self }
    }
}
