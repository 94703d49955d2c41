//! Test inputs from the file system and from environment variables.

use std::ops::Range;
use std::path::{Path, PathBuf};

const DEFAULT_SEED_COUNT: u64 = 160;

/// Resolves `relative_path` against the repository root.
pub fn get_repository_path(relative_path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(relative_path)
}

/// Returns the paths in `directory`, sorted by name. Panics if it is unreadable or empty.
pub fn list_directory(directory: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = directory
        .read_dir()
        .and_then(|listing| listing.map(|entry| Ok(entry?.path())).collect())
        .unwrap_or_else(|error| panic!("cannot list {}: {error}", directory.display()));
    assert!(!paths.is_empty(), "directory {} is empty", directory.display());
    paths.sort();
    paths
}

/// Calls [`get_seeds`] with the default seed count of the property tests.
pub fn get_property_seeds() -> Range<u64> {
    get_seeds(DEFAULT_SEED_COUNT)
}

/// Returns the seeds `0..FIMDRAM_SEEDS`, or `0..default_count` if that variable is unset.
pub fn get_seeds(default_count: u64) -> Range<u64> {
    0..std::env::var("FIMDRAM_SEEDS").map_or(default_count, |text| {
        text.parse()
            .unwrap_or_else(|_| panic!("FIMDRAM_SEEDS: expected an integer, found `{text}`"))
    })
}
