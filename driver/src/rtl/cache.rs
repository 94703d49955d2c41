//! Caches simulator executables with checksums, and detects corruption of either.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

/// A cached simulator that failed verification.
#[derive(Debug, thiserror::Error)]
#[error("the cached simulator {} is corrupt: {cause}", path.display())]
pub struct CacheCorruption {
    /// The path of the executable.
    pub path: PathBuf,
    /// The verification failure.
    pub cause: io::Error,
}

pub(super) enum CacheState {
    Missing,
    Valid,
    Corrupt(CacheCorruption),
}

pub(super) fn check_program(program: &Path) -> CacheState {
    match verify_program(program) {
        Ok(()) => CacheState::Valid,
        Err(_) if !program.exists() => CacheState::Missing,
        Err(cause) => CacheState::Corrupt(CacheCorruption { path: program.to_owned(), cause }),
    }
}

/// Copies `built_program` into the cache as `program`.
pub(super) fn store_program(built_program: &Path, program: &Path) -> io::Result<()> {
    fs::write(get_checksum_path(program), compute_checksum(built_program)?)?;
    // Rename atomically, so that a running instance of the old executable is unaffected.
    let partial = program.with_extension("partial");
    fs::copy(built_program, &partial)?;
    fs::rename(partial, program)
}

fn verify_program(program: &Path) -> io::Result<()> {
    let expected_checksum = fs::read(get_checksum_path(program))
        .map_err(|cause| io::Error::other(format!("its checksum file cannot be read: {cause}")))?;
    let checksum = compute_checksum(program)?;
    if checksum.as_bytes() != expected_checksum {
        return Err(io::Error::other(format!(
            "its SHA-256 checksum does not match: expected {}, computed {checksum}",
            expected_checksum.escape_ascii()
        )));
    }
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&program.metadata()?) & 0o100 == 0 {
        return Err(io::Error::other("it is not executable"));
    }
    Ok(())
}

fn get_checksum_path(program: &Path) -> PathBuf {
    program.with_extension("sha256")
}

fn compute_checksum(path: &Path) -> io::Result<String> {
    Ok(faster_hex::hex_string(&Sha256::digest(fs::read(path)?)))
}
