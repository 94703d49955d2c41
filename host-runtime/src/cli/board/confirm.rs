//! Asks the user before an action that cannot be undone.

use std::io::{self, Write};

/// Prints `question` on standard error, and returns whether the answer on standard input is yes.
/// The end of the input counts as no.
pub fn ask_for_confirmation(question: &str) -> io::Result<bool> {
    write!(io::stderr(), "{question} [y/N] ")?;
    let mut answer = String::new();
    if io::stdin().read_line(&mut answer)? == 0 {
        writeln!(io::stderr())?;
    }
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
