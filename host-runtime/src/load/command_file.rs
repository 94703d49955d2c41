//! Opens a trace or a stream and resolves its target.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use fimdram_arch::Target;
use fimdram_trace::text::{Dialect, Reader, Record};

use super::error::LoadError;
use super::target::TargetSelection;
use crate::files::FileError;

/// An open trace or stream, in the native format or another tool's.
pub struct CommandFile {
    /// The path of the file.
    pub path: PathBuf,
    /// The reader, positioned after the header.
    pub reader: Reader<BufReader<File>>,
    /// The target against which the commands are interpreted.
    pub target: Target,
    /// Whether `target` is the default, because neither the selection nor the file's header or
    /// format specifies one.
    pub is_target_assumed: bool,
}

impl CommandFile {
    /// Opens the file at `path`. `selection` overrides the target in the file's header.
    pub fn open(path: &Path, selection: &TargetSelection) -> Result<CommandFile, LoadError> {
        let file = File::open(path).map_err(|error| FileError::new(path, error))?;
        let reader = Reader::new(BufReader::with_capacity(1 << 16, file))
            .map_err(|error| FileError::new(path, error))?;
        let default_name =
            if reader.dialect() == Some(Dialect::PimLibrary) { "aam-strict" } else { "aam" };
        let target = selection.resolve_for_commands(path, reader.header(), default_name)?;
        let is_target_assumed = selection.name.is_none()
            && reader.header().target.is_none()
            && reader.dialect().is_none();
        Ok(CommandFile { path: path.to_owned(), reader, target, is_target_assumed })
    }

    /// Reads the next record. Returns `None` at the end of the file.
    pub fn read_record(&mut self) -> Result<Option<Record>, FileError> {
        let record = self.reader.next_record(&self.target.geometry);
        record.map_err(|error| FileError::new(&self.path, error))
    }
}
