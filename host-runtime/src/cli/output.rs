//! The output files of a subcommand. They are renamed into place only when all are complete.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use fimdram::files::PendingFile;

use super::failure::Failure;

/// The set of output files; at most one instance exists at a time. Dropping it before
/// [`OutputFiles::commit`] deletes the temporary files and the created directories.
pub struct OutputFiles {
    /// The canonical paths of the inputs and of the outputs so far.
    reserved_paths: Vec<PathBuf>,
}

/// The uncommitted files and directories. They are global so that a signal handler can remove them.
struct PendingOutputs {
    files: Vec<(PathBuf, PendingFile)>,
    /// The directories created for the files, outermost first.
    directories: Vec<PathBuf>,
    has_signal_handlers: bool,
}

static PENDING_OUTPUTS: Mutex<PendingOutputs> = Mutex::new(PendingOutputs {
    files: Vec::new(),
    directories: Vec::new(),
    has_signal_handlers: false,
});

fn lock_pending_outputs() -> MutexGuard<'static, PendingOutputs> {
    PENDING_OUTPUTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes the uncommitted outputs, and returns a guard that blocks the creation of new ones. Does
/// nothing if their list is locked, because the calling thread may own the lock.
pub fn discard_for_exit() -> Option<impl Sized> {
    let mut pending = PENDING_OUTPUTS.try_lock().ok()?;
    pending.remove_all();
    Some(pending)
}

impl PendingOutputs {
    fn remove_all(&mut self) {
        self.files.clear();
        for directory in self.directories.drain(..).rev() {
            // This fails harmlessly if another process, such as another shard, has added files.
            let _ = fs::remove_dir(directory);
        }
    }

    /// Creates `path` and its missing ancestors, and records only those that did not exist.
    fn create_directories(&mut self, path: &Path) -> io::Result<()> {
        let mut directory = PathBuf::new();
        for component in path.components() {
            directory.push(component);
            match fs::create_dir(&directory) {
                Ok(()) => self.directories.push(directory.clone()),
                Err(_) if directory.is_dir() => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Installs handlers, once, that remove the uncommitted outputs on SIGINT and SIGTERM.
    fn install_signal_handlers(&mut self) -> io::Result<()> {
        if std::mem::replace(&mut self.has_signal_handlers, true) {
            return Ok(());
        }
        #[cfg(unix)]
        {
            use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
            let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGXFSZ])?;
            std::thread::Builder::new().spawn(move || {
                // With SIGXFSZ caught, a write beyond the file size limit returns an error instead
                // of terminating the process.
                for signal in signals.forever().filter(|&signal| signal != SIGXFSZ) {
                    let mut guard = lock_pending_outputs();
                    guard.remove_all();
                    let _ = signal_hook::low_level::emulate_default_handler(signal);
                }
            })?;
        }
        Ok(())
    }
}

impl Drop for OutputFiles {
    fn drop(&mut self) {
        self.discard_files();
    }
}

/// Returns the canonical form of `path`, even if the file does not exist yet.
fn resolve_path(path: &Path) -> PathBuf {
    let resolve_parent =
        || Some(Path::new(".").join(path).parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(resolve_parent).unwrap_or_else(|| path.to_owned())
}

/// Returns whether `path` is a file descriptor of this process, which the shell may have redirected
/// to any file.
fn is_descriptor(path: &Path) -> bool {
    ["/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|prefix| path.starts_with(prefix))
}

impl OutputFiles {
    /// Creates an empty set. No output may overwrite one of `inputs`.
    pub fn new<'a>(inputs: impl IntoIterator<Item = &'a PathBuf>) -> OutputFiles {
        OutputFiles { reserved_paths: inputs.into_iter().map(|path| resolve_path(path)).collect() }
    }

    /// Creates the output directory `path`, unless it exists.
    pub fn create_directory(&mut self, path: &Path) -> Result<(), Failure> {
        let mut pending = lock_pending_outputs();
        (pending.install_signal_handlers().and_then(|()| pending.create_directories(path))).map_err(
            |error| Failure::from_file_error(path, format!("cannot create the directory: {error}")),
        )
    }

    /// Reserves `path` for an output, and rejects it if it is already an input or an output.
    pub fn reserve_path(&mut self, path: &Path) -> Result<(), Failure> {
        let canonical_path = resolve_path(path);
        // Several outputs may go to a device such as /dev/null.
        if self.reserved_paths.contains(&canonical_path)
            && (canonical_path.is_file() || !canonical_path.exists())
        {
            return Err(Failure::from_file_error(
                path,
                "the file is already an input or an output of this command",
            ));
        }
        self.reserved_paths.push(canonical_path);
        Ok(())
    }

    /// Opens a writer for the output file `path`.
    pub fn create_file(&mut self, path: &Path) -> Result<Box<dyn Write + Send>, Failure> {
        self.reserve_path(path)?;
        let open_writer = || {
            if path == Path::new("/dev/stdout") {
                return Ok(Box::new(io::stdout()) as _);
            }
            // A pipe or a device cannot be replaced, and opening one may block.
            if is_descriptor(path) || path.metadata().is_ok_and(|existing| !existing.is_file()) {
                return Ok(Box::new(fs::File::options().append(true).open(path)?) as _);
            }
            let mut pending = lock_pending_outputs();
            pending.install_signal_handlers()?;
            let file = PendingFile::create(path)?;
            let writer = file.open_writer()?;
            pending.files.push((path.to_owned(), file));
            Ok(writer)
        };
        open_writer().map_err(|error| Failure::from_write_error(path, error))
    }

    /// As [`OutputFiles::create_file`], if `path` is present.
    pub fn create_optional_file(
        &mut self,
        path: Option<&Path>,
    ) -> Result<Option<Box<dyn Write + Send>>, Failure> {
        path.map(|path| self.create_file(path)).transpose()
    }

    /// Creates the output file `path`, and fills it by calling `write`.
    pub fn write_file(
        &mut self,
        path: &Path,
        write: impl FnOnce(&mut Box<dyn Write + Send>) -> io::Result<()>,
    ) -> Result<(), Failure> {
        write(&mut self.create_file(path)?).map_err(|error| Failure::from_write_error(path, error))
    }

    /// Creates the output file `path` with the contents `text`.
    pub fn write_text(&mut self, path: &Path, text: &str) -> Result<(), Failure> {
        self.write_file(path, |file| file.write_all(text.as_bytes()))
    }

    /// Removes all uncommitted files and directories.
    pub fn discard_files(&mut self) {
        lock_pending_outputs().remove_all();
    }

    /// Renames every temporary file to its destination. A signal is handled only after all renames.
    pub fn commit(self) -> Result<(), Failure> {
        let mut pending = lock_pending_outputs();
        for (path, file) in pending.files.drain(..) {
            file.commit().map_err(|error| Failure::from_write_error(&path, error))?;
        }
        pending.directories.clear();
        Ok(())
    }
}
