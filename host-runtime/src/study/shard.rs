//! Splits a study into shards for separate processes, and merges their result files.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::definition::Study;
use super::error::{MAX_LISTED_SHARDS, StudyError};
use super::row::{RowStatus, StudyRow, count_rows, format_status_counts};
use crate::files::{self, FileError};

/// The format version of shard files and of `results.json`.
const FORMAT_VERSION: u32 = 1;
pub const RESULTS_FORMAT: &str = "fimdram-study";
const SHARD_FORMAT: &str = "fimdram-study-shard";

/// A subset of a study's configurations: shard `I/N`, with I from 1 to N.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Shard {
    number: usize,
    #[serde(rename = "of")]
    count: usize,
}

/// The contained text is not a valid shard.
#[derive(Debug, thiserror::Error)]
#[error("invalid shard `{0}`: expected I/N with I from 1 to N, as in 3/8")]
pub struct ShardSyntaxError(pub String);

impl FromStr for Shard {
    type Err = ShardSyntaxError;

    fn from_str(text: &str) -> Result<Shard, ShardSyntaxError> {
        let shard = text.split_once('/').and_then(|(number, count)| {
            Some(Shard { number: number.parse().ok()?, count: count.parse().ok()? })
        });
        shard.filter(Shard::is_valid).ok_or_else(|| ShardSyntaxError(text.to_owned()))
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

impl Shard {
    /// The shard that contains every configuration.
    pub const ALL: Shard = Shard { number: 1, count: 1 };

    fn is_valid(&self) -> bool {
        (1..=self.count).contains(&self.number)
    }

    /// Lists the indices of the shard's configurations. Round-robin assignment distributes the
    /// large sizes over all shards.
    pub fn list_indices(self, study: &Study) -> Vec<usize> {
        (self.number - 1..study.count_configurations()).step_by(self.count).collect()
    }

    /// Returns the conventional name of the shard's file, `shard-I-of-N.json`.
    pub fn format_file_name(self) -> String {
        format!("shard-{}-of-{}.json", self.number, self.count)
    }
}

/// The keys that identify the format of a JSON file.
#[derive(Debug, Serialize, Deserialize)]
pub struct FormatHeader {
    format: String,
    version: u32,
}

impl FormatHeader {
    pub fn new(format: &str) -> FormatHeader {
        FormatHeader { format: format.to_owned(), version: FORMAT_VERSION }
    }
}

/// The results of one shard. It serialises to the shard's file, and displays as a one-line summary.
#[derive(Debug, Serialize, Deserialize)]
pub struct ShardFile {
    #[serde(flatten)]
    header: FormatHeader,
    #[serde(rename = "study")]
    fingerprint: String,
    shard: Shard,
    rows: Vec<StudyRow>,
}

impl ShardFile {
    /// Wraps `rows`, the results of `shard` of `study`.
    pub fn new(study: &Study, shard: Shard, rows: Vec<StudyRow>) -> ShardFile {
        let header = FormatHeader::new(SHARD_FORMAT);
        ShardFile { header, fingerprint: study.compute_fingerprint(), shard, rows }
    }

    /// Returns whether no row is invalid.
    pub fn has_passed(&self) -> bool {
        count_rows(&self.rows, RowStatus::Invalid) == 0
    }

    fn read(path: &Path) -> Result<ShardFile, FileError> {
        let contents = files::map(path).map_err(|error| FileError::new(path, error))?;
        let wrap_error =
            |error| FileError::new(path, format!("invalid or truncated shard file: {error}"));
        let FormatHeader { format, version } =
            serde_json::from_slice(&contents).map_err(wrap_error)?;
        if (&*format, version) != (SHARD_FORMAT, FORMAT_VERSION) {
            let message = format!(
                "expected {SHARD_FORMAT} version {FORMAT_VERSION}, found {format} version {version}"
            );
            return Err(FileError::new(path, message));
        }
        serde_json::from_slice(&contents).map_err(wrap_error)
    }
}

impl fmt::Display for ShardFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "shard {}, {}", self.shard, format_status_counts(&self.rows))
    }
}

/// Reads the shard files at `paths`, and returns all rows of `study` in configuration order.
pub fn merge_shards(study: &Study, paths: &[PathBuf]) -> Result<Vec<StudyRow>, StudyError> {
    let fingerprint = study.compute_fingerprint();
    let mut paths_by_number = BTreeMap::<usize, &PathBuf>::new();
    let (mut shard_count, mut rows) = (None, Vec::new());
    for path in paths {
        let file = ShardFile::read(path)?;
        let (shard, expected_count) = (file.shard, *shard_count.get_or_insert(file.shard.count));
        let indices = file.rows.iter().map(|row| row.index);
        let message = if file.fingerprint != fingerprint {
            let (path, expected, actual) = (path.clone(), fingerprint, file.fingerprint);
            return Err(StudyError::FingerprintMismatch { path, expected, actual });
        } else if shard.count != expected_count {
            let first_path = paths[0].display();
            format!("the file is shard {shard}, but {first_path} is one of {expected_count} shards")
        } else if !shard.is_valid() || !indices.eq(shard.list_indices(study)) {
            format!("the row indices are not those of shard {shard}")
        } else if let Some(earlier) = paths_by_number.insert(shard.number, path) {
            format!("the file repeats shard {shard}, which is also in {}", earlier.display())
        } else {
            rows.extend(file.rows);
            continue;
        };
        return Err(FileError::new(path, message).into());
    }
    let shard_count = shard_count.unwrap_or(1);
    if paths_by_number.len() < shard_count {
        let missing = (1..=shard_count).filter(|number| !paths_by_number.contains_key(number));
        return Err(StudyError::MissingShards {
            shard_count,
            missing_count: shard_count - paths_by_number.len(),
            first_missing: missing.take(MAX_LISTED_SHARDS).collect(),
        });
    }
    rows.sort_by_key(|row| row.index);
    Ok(rows)
}
