//! User-facing errors: a location, a cause, a help message and an exit status.

use std::fmt;
use std::io;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use fimdram::load::SourceError;

/// The exit status of the process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitStatus {
    Success,
    /// A validation, replay or check failed.
    CheckFailed,
    BadInput,
    DeviceFault,
}

/// An error that terminates a subcommand.
#[derive(Debug)]
pub struct Failure {
    pub status: ExitStatus,
    message: String,
    help: Option<String>,
    /// For a compile error, the source line to quote.
    source_error: Option<Box<SourceError>>,
}

impl Failure {
    pub fn new(status: ExitStatus, message: impl fmt::Display) -> Failure {
        Failure { status, message: message.to_string(), help: None, source_error: None }
    }

    /// Creates a failure for bad input or usage.
    pub fn from_input_error(message: impl fmt::Display) -> Failure {
        Failure::new(ExitStatus::BadInput, message)
    }

    /// Creates a bad-input failure whose message starts with `path`.
    pub fn from_file_error(path: &Path, cause: impl fmt::Display) -> Failure {
        Failure::from_input_error(format!("{}: {cause}", path.display()))
    }

    /// Creates a failure for an `error` in writing the output file at `path`.
    pub fn from_write_error(path: &Path, error: io::Error) -> Failure {
        Failure::from_input_error(format!("cannot write {}: {error}", path.display()))
    }

    /// Creates a bad-input failure that quotes the source line of a compile error.
    pub fn from_source_error(error: SourceError) -> Failure {
        let failure = Failure::from_input_error(&error);
        Failure { source_error: Some(error.into()), ..failure }
    }

    /// Sets the help message, which tells the user how to fix the error.
    pub fn with_help(self, help: impl Into<String>) -> Failure {
        Failure { help: Some(help.into()), ..self }
    }

    /// Renders the diagnostic for standard error.
    pub fn render_diagnostic(&self) -> String {
        let Some(SourceError { path, line_text, error }) = self.source_error.as_deref() else {
            let help = self.help.as_ref().map(|help| format!("\nhelp: {help}"));
            return format!("error: {}{}", self.message, help.unwrap_or_default());
        };
        let start = line_text.floor_char_boundary(error.location.column as usize - 1);
        let snippet = Snippet::source(line_text.as_str())
            .line_start(error.location.line as usize)
            .path(path.display().to_string());
        let report = Group::with_title(Level::ERROR.primary_title(&error.message))
            .element(snippet.annotation(AnnotationKind::Primary.span(start..start)))
            .elements(self.help.as_ref().map(|help| Level::HELP.message(help)));
        Renderer::plain().render(&[report])
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}
