//! `fimdram example`

use clap::Args;
use fimdram::examples::{EXAMPLES, Example, find_example};
use serde_json::json;

use super::response::Response;

/// List the built-in kernels, or print the MLIR of one
#[derive(Args)]
#[command(after_help = "Example: fimdram example matvec > matvec.mlir")]
pub struct ExampleCommand {
    /// The kernel to print
    #[arg(value_parser = EXAMPLES.map(|example| example.name))]
    name: Option<String>,
}

impl ExampleCommand {
    pub fn show_examples(self) -> Response {
        if let Some(Example { name, source, .. }) = self.name.as_deref().and_then(find_example) {
            return Response::new(source, json!({ "name": name, "source": source }));
        }
        let format_line = |Example { name, description, shapes, .. }| {
            let options = shapes.map_or_default(|shapes| format!(" --shape {shapes}"));
            format!("{:52}# {description}\n", format!("fimdram run example:{name}{options}"))
        };
        Response::new(EXAMPLES.map(format_line).concat(), json!({ "examples": EXAMPLES }))
    }
}
