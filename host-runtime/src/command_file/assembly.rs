//! Assembles a file to a stream, and disassembles a stream.

use std::io::{self, Write};
use std::path::Path;

use fimdram_trace::asm::{AsmError, Disassembler, StreamLine, assemble};
use fimdram_trace::text::{Payload, Reader, Record, write_header, write_transaction};
use serde::Serialize;

use super::error::CommandFileError;
use crate::files::{self, FileError};
use crate::load::{CommandFile, TargetSelection};

/// The buffered output is written when it reaches this size.
const BUFFER_BYTES: usize = 1 << 16;

/// The result of assembling or disassembling a file.
#[derive(Clone, Debug, Serialize)]
pub struct AssemblySummary {
    /// The name of the target.
    pub target: String,
    /// The number of stream lines, excluding the header.
    #[serde(rename = "lines")]
    pub line_count: u64,
}

/// An error from the assembler or from its output callback.
enum EmitError {
    Assembly(AsmError),
    Write(io::Error),
}

impl From<AsmError> for EmitError {
    fn from(error: AsmError) -> EmitError {
        EmitError::Assembly(error)
    }
}

/// Moves the contents of `buffer` to `output` if it has at least `min_bytes`.
fn flush_buffer(buffer: &mut Vec<u8>, output: &mut dyn Write, min_bytes: usize) -> io::Result<()> {
    if buffer.len() >= min_bytes {
        output.write_all(buffer).and_then(|()| output.flush())?;
        buffer.clear();
    }
    Ok(())
}

/// Assembles the file at `path`, and writes the stream to `output`.
pub fn assemble_file(
    path: &Path,
    selection: &TargetSelection,
    output: &mut dyn Write,
) -> Result<AssemblySummary, CommandFileError> {
    let text = files::read_source(path).map_err(|error| FileError::new(path, error))?;
    let header_reader =
        Reader::new(text.as_bytes()).map_err(|error| FileError::new(path, error))?;
    let target = selection.resolve_for_commands(path, header_reader.header(), "aam")?;
    let (mut buffer, mut line_count) = (Vec::new(), 0);
    write_header(&mut buffer, &target);
    let result = assemble(&text, &target, |StreamLine { channel, transaction, expected }| {
        write_transaction(&mut buffer, &target.geometry, channel, &transaction, expected.as_ref());
        line_count += 1;
        flush_buffer(&mut buffer, output, BUFFER_BYTES).map_err(EmitError::Write)
    });
    result.map_err(|error| match error {
        EmitError::Assembly(error) => FileError::new(path, error).into(),
        EmitError::Write(error) => CommandFileError::Write(error),
    })?;
    (line_count > 0).ok_or_else(|| CommandFileError::Empty(path.to_owned()))?;
    flush_buffer(&mut buffer, output, 0).map_err(CommandFileError::Write)?;
    Ok(AssemblySummary { target: target.name, line_count })
}

/// Disassembles the stream at `path`, and writes text that assembles to the same stream to
/// `output`.
pub fn disassemble_file(
    path: &Path,
    selection: &TargetSelection,
    output: &mut dyn Write,
) -> Result<AssemblySummary, CommandFileError> {
    let mut file = CommandFile::open(path, selection)?;
    let (target, mut buffer, mut line_count) = (file.target.clone(), Vec::new(), 0);
    write_header(&mut buffer, &target);
    let (mut disassembler, mut text) = (Disassembler::new(&target), String::new());
    while let Some(Record { channel, payload: item, expected, .. }) = file.read_record()? {
        let Payload::Transaction(transaction) = item else {
            return Err(CommandFileError::ExpectedStream(file.path));
        };
        disassembler.push_line(&StreamLine { channel, transaction, expected }, &mut text);
        buffer.extend(text.as_bytes());
        text.clear();
        line_count += 1;
        flush_buffer(&mut buffer, output, BUFFER_BYTES).map_err(CommandFileError::Write)?;
    }
    (line_count > 0).ok_or(CommandFileError::Empty(file.path))?;
    disassembler.flush(&mut text);
    buffer.extend(text.as_bytes());
    flush_buffer(&mut buffer, output, 0).map_err(CommandFileError::Write)?;
    Ok(AssemblySummary { target: file.target.name, line_count })
}
