//! `fimdram asm`

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use fimdram::command_file::{CommandFileError, assemble_file, disassemble_file};
use fimdram::format::format_count;

use super::failure::Failure;
use super::options::TargetOptions;
use super::output::OutputFiles;
use super::response::Response;

/// The maximum size of the text on standard output, which is buffered until it is complete.
const MAX_PRINTED_BYTES: usize = 64 << 20;

/// Assemble a microkernel and its commands to a stream, or disassemble a stream
#[derive(Args)]
#[command(after_help = "Example: fimdram asm add.asm -o add.stream")]
pub struct AsmCommand {
    /// Assembly text, or with --disassemble a stream
    file: PathBuf,
    /// The output file [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write text that assembles to the same stream
    #[arg(short, long)]
    disassemble: bool,
    #[command(flatten)]
    target: TargetOptions,
}

/// An in-memory writer that fails above [`MAX_PRINTED_BYTES`].
struct BoundedBuffer(Vec<u8>);

impl Write for BoundedBuffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_PRINTED_BYTES {
            let message = format!("the output is longer than {} MiB", MAX_PRINTED_BYTES >> 20);
            return Err(io::Error::other(message));
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl AsmCommand {
    pub fn translate_file(self) -> Result<Response, Failure> {
        let selection = self.target.to_selection();
        let translate = if self.disassemble { disassemble_file } else { assemble_file };
        let Some(path) = &self.output else {
            let mut buffer = BoundedBuffer(Vec::new());
            let summary = match translate(&self.file, &selection, &mut buffer) {
                Err(CommandFileError::Write(error)) => {
                    let help = "write the output to a file with -o FILE";
                    return Err(Failure::from_input_error(error).with_help(help));
                }
                result => result?,
            };
            let mut response = Response::new(String::from_utf8_lossy(&buffer.0), summary);
            response.json["text"] = response.text.clone().into();
            return Ok(response);
        };

        let mut outputs =
            OutputFiles::new(selection.get_file_path().into_iter().chain([&self.file]));
        let summary = match translate(&self.file, &selection, &mut outputs.create_file(path)?) {
            Err(CommandFileError::Write(error)) => {
                return Err(Failure::from_write_error(path, error));
            }
            result => result?,
        };
        outputs.commit()?;
        let lines = format_count(summary.line_count, "stream line", "stream lines");
        let text = format!("wrote {}: {lines} for {}\n", path.display(), summary.target);
        let mut response = Response::new(text, summary);
        response.json["path"] = path.display().to_string().into();
        Ok(response)
    }
}
