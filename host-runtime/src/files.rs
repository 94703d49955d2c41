//! File input with size limits and memory mapping, and atomic file output.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use bytes::Bytes;
use tempfile::TempPath;

/// An error in reading or parsing a file, with the file's path.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct FileError {
    /// The path of the file.
    pub path: PathBuf,
    /// The underlying error.
    pub cause: Box<dyn std::error::Error + Send + Sync>,
}

impl FileError {
    /// Attaches `path` to `cause`, which is an error or a message.
    pub fn new(
        path: &Path,
        cause: impl Into<Box<dyn std::error::Error + Send + Sync>>,
    ) -> FileError {
        FileError { path: path.to_owned(), cause: cause.into() }
    }
}

/// Returns whether `path` has the extension `expected`, ignoring ASCII case.
pub fn has_extension(path: &Path, expected: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(expected))
}

/// The maximum size of a target, recipe, study or layout file. Parsing may use 100 times as much
/// memory.
pub const MAX_TEXT_BYTES: u64 = 2 << 20;
/// The maximum size of an MLIR or assembly source, including embedded data.
pub const MAX_SOURCE_BYTES: u64 = 2 << 30;
/// The maximum size of a tensor file or a program file.
pub const MAX_BINARY_BYTES: u64 = 64 << 30;

/// Returns an error if `size` exceeds `limit`, which must be a multiple of 1 MiB.
pub(crate) fn check_size(size: u64, limit: u64) -> io::Result<()> {
    if size <= limit {
        return Ok(());
    }
    let limit = if limit >> 30 > 0 {
        format!("{} GiB", limit >> 30)
    } else {
        format!("{} MiB", limit >> 20)
    };
    let message = format!(
        "the size exceeds the limit of {limit} for this file type: found at least {size} bytes"
    );
    Err(io::Error::new(io::ErrorKind::FileTooLarge, message))
}

/// Reads a UTF-8 configuration file of at most [`MAX_TEXT_BYTES`].
pub fn read_text(path: &Path) -> io::Result<String> {
    read_utf8_with_limit(path, MAX_TEXT_BYTES)
}

/// Reads a UTF-8 source file of at most [`MAX_SOURCE_BYTES`].
pub fn read_source(path: &Path) -> io::Result<String> {
    read_utf8_with_limit(path, MAX_SOURCE_BYTES)
}

fn read_utf8_with_limit(path: &Path, limit: u64) -> io::Result<String> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    check_size(size, limit)?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size as usize)?;
    // The metadata of a pipe has no size, so the limit also applies to the read.
    file.take(limit + 1).read_to_end(&mut bytes)?;
    check_size(bytes.len() as u64, limit)?;
    String::from_utf8(bytes).map_err(|error| {
        let valid_prefix = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid_prefix.split(|&byte| byte == b'\n').count();
        io::Error::new(io::ErrorKind::InvalidData, format!("line {line} is not UTF-8 text"))
    })
}

/// Memory-maps a regular file of at most [`MAX_BINARY_BYTES`].
pub fn map(path: &Path) -> io::Result<Bytes> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    check_size(metadata.len(), MAX_BINARY_BYTES)?;
    // SAFETY: the mapping is immutable unless another process writes to the file. This crate never
    // writes in place: it replaces a file by renaming.
    #[expect(unsafe_code)]
    let mapped = unsafe { memmap2::Mmap::map(&file)? };
    Ok(Bytes::from_owner(mapped))
}

/// A temporary file that [`PendingFile::commit`] atomically renames to its destination. Dropping it
/// deletes the file.
#[derive(Debug)]
pub struct PendingFile {
    file: File,
    temporary: TempPath,
    path: PathBuf,
}

impl PendingFile {
    /// Creates a temporary file whose destination is `path`.
    pub fn create(path: &Path) -> io::Result<PendingFile> {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return Err(io::Error::other("not a regular file"));
        }
        if existing.as_ref().is_some_and(|existing| existing.permissions().readonly()) {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
        }
        // If `path` is a symbolic link, the destination is the link's target.
        let path = match fs::read_link(path) {
            _ if existing.is_some() => path.canonicalize()?,
            Ok(link_target) => std::path::absolute(path.with_file_name(link_target))?,
            Err(_) => std::path::absolute(path)?,
        };
        let directory = path.parent().unwrap_or(&path);
        let (file, temporary) = tempfile::Builder::new()
            .prefix(".fimdram-")
            .make_in(directory, |name| File::create_new(name))?
            .into_parts();
        if let Some(existing) = existing {
            file.set_permissions(existing.permissions())?;
        }
        Ok(PendingFile { file, temporary, path })
    }

    /// Opens a new handle for writing to the temporary file.
    pub fn open_writer(&self) -> io::Result<Box<dyn Write + Send>> {
        Ok(Box::new(self.file.try_clone()?))
    }

    /// Renames the temporary file to its destination.
    pub fn commit(self) -> io::Result<()> {
        // Some file systems report a full disk only on sync, and the old file must survive that
        // error.
        if self.path.exists() {
            self.file.sync_data()?;
        }
        drop(self.file);
        Ok(self.temporary.persist(self.path)?)
    }
}
