//! `fimdram completions`

use clap::Args;
use clap_complete::Shell;
use serde_json::json;

use super::response::Response;

/// Print a shell script that completes commands and options
#[derive(Args)]
#[command(after_help = "Example: source <(fimdram completions bash)")]
pub struct CompletionsCommand {
    /// The shell
    shell: Shell,
}

impl CompletionsCommand {
    pub fn generate_script(self, mut root_command: clap::Command) -> Response {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut root_command, "fimdram", &mut script);
        let script = String::from_utf8_lossy_owned(script);
        Response::new(&script, json!({ "script": script }))
    }
}
