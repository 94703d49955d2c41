//! `fimdram convert`

use std::path::PathBuf;

use clap::Args;
use fimdram::command_file::{OutputFormat, convert_file};
use fimdram::load::CommandFile;

use super::failure::Failure;
use super::options::TargetOptions;
use super::output::OutputFiles;
use super::response::Response;

/// Write a trace or a stream in another tool's format, or another tool's requests as a stream
#[derive(Args)]
#[command(after_help = "Example: fimdram convert run.trace --to dramsim3 -o traces")]
pub struct ConvertCommand {
    /// A trace, a stream, or the requests of PIMLibrary, Ramulator or DRAMsim3
    file: PathBuf,
    /// The output format
    #[arg(long, value_name = "FORMAT")]
    to: OutputFormat,
    /// The output file, or for timed commands a directory with one file per channel
    #[arg(short, long, value_name = "FILE|DIR")]
    output: PathBuf,
    #[command(flatten)]
    target: TargetOptions,
}

impl ConvertCommand {
    pub fn convert_file(self) -> Result<Response, Failure> {
        let selection = self.target.to_selection();
        let file = CommandFile::open(&self.file, &selection)?;
        let mut outputs =
            OutputFiles::new(selection.get_file_path().into_iter().chain([&self.file]));
        if self.to.is_per_channel() {
            outputs.create_directory(&self.output)?;
        }
        let summary = convert_file(file, self.to, &self.output, |path| outputs.create_file(path))?;
        outputs.commit()?;
        Ok(Response::new(&summary, &summary))
    }
}
