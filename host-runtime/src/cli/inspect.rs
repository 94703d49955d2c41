//! `fimdram inspect`

use std::path::PathBuf;

use clap::Args;
use fimdram::inspect::{ProgramListing, find_accesses_by_address, find_accesses_by_element};

use super::failure::Failure;
use super::options::KernelOptions;
use super::response::Response;

/// Disassemble a program, or map a tensor element to its addresses or an address to its elements
#[derive(Args)]
#[command(after_help = "Example: fimdram inspect mlp.fim --element 'arg0[1,17]'")]
pub struct InspectCommand {
    /// A .fim program or a .mlir source
    program: PathBuf,
    /// List the accesses to this element: argN, resultN or tN, with its indices in brackets
    #[arg(long, value_name = "TENSOR[I,J,...]", conflicts_with = "address")]
    element: Option<String>,
    /// List the elements that are stored in this burst
    #[arg(long, value_name = "CHANNEL:GROUP:BANK:ROW:COLUMN")]
    address: Option<String>,
    /// Also list the host's commands
    #[arg(long, conflicts_with_all = ["element", "address"])]
    commands: bool,
    #[command(flatten)]
    kernel_options: KernelOptions,
}

impl InspectCommand {
    pub fn inspect_program(self) -> Result<Response, Failure> {
        let program = self.kernel_options.to_loader().load_program(&self.program, Vec::new())?;
        let (flag, query, result) = match (&self.element, &self.address) {
            (Some(query), _) => ("--element", query, find_accesses_by_element(&program, query)),
            (_, Some(query)) => ("--address", query, find_accesses_by_address(&program, query)),
            _ => {
                let listing = ProgramListing::new(&program, self.commands);
                let target = listing.program.properties.format_target();
                let text = format_args!("{} ({target})\n{listing}", self.program.display());
                return Ok(Response::new(text, &listing));
            }
        };
        let accesses = result
            .map_err(|error| Failure::from_input_error(format!("{flag} {query}: {error}")))?;
        Ok(Response::new(&accesses, &accesses))
    }
}
