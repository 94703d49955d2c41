//! Selects a target from the user's options, a file's header and a default.

use std::path::{Path, PathBuf};

use fimdram_arch::Target;
use fimdram_arch::target::TargetError;
use fimdram_trace::text::Header;

use super::error::LoadError;
use crate::files::{FileError, read_text};

/// The user's choice of target. A field that is set overrides a file's header and the default.
#[derive(Clone, Debug, Default)]
pub struct TargetSelection {
    /// The name of a built-in target, or the path of a TOML description.
    pub name: Option<PathBuf>,
    /// The number of channels.
    pub channel_count: Option<usize>,
}

impl TargetSelection {
    /// Returns the path of the target description, if `name` is an existing file.
    pub fn get_file_path(&self) -> Option<&PathBuf> {
        self.name.as_ref().filter(|path| path.is_file())
    }

    /// Returns the selected target, or `default` with the selected channel count.
    pub fn resolve_target(&self, default: Target) -> Result<Target, LoadError> {
        self.resolve_at_revision(default, Target::LATEST_REVISION)
    }

    /// As [`TargetSelection::resolve_target`], with a built-in target at `revision`.
    pub fn resolve_at_revision(&self, default: Target, revision: u32) -> Result<Target, LoadError> {
        let target =
            self.name.as_deref().map_or(Ok(default), |name| load_at_revision(name, revision))?;
        match self.channel_count {
            Some(count) => {
                target.with_channels(count).map_err(|error| LoadError::ChannelCount(error.into()))
            }
            None => Ok(target),
        }
    }

    /// Returns the target for the source or stage file at `path`. The semantics of those files are
    /// independent of the revision, so the latest is used.
    pub fn resolve_for_source(&self, path: &Path, header: &Header) -> Result<Target, LoadError> {
        self.resolve_with_header(path, header, "hbm-pim", Target::LATEST_REVISION)
    }

    /// Returns the target for the stream, trace or assembly file at `path`, at the revision for
    /// which the file was written.
    pub fn resolve_for_commands(
        &self,
        path: &Path,
        header: &Header,
        default_name: &str,
    ) -> Result<Target, LoadError> {
        let latest =
            self.resolve_with_header(path, header, default_name, Target::LATEST_REVISION)?;
        let revision = header.revision.unwrap_or(Target::FIRST_REVISION);
        if header.target.as_ref() != Some(&latest.name) || revision == latest.revision {
            return Ok(latest);
        }
        let target = self.resolve_with_header(path, header, default_name, revision)?;
        if target.revision != revision && header.revision.is_some() {
            return Err(LoadError::UnknownRevision {
                path: path.to_owned(),
                target_name: target.name,
                revision,
                latest_revision: latest.revision,
            });
        }
        Ok(target)
    }

    /// Resolves the name and the channel count in priority order: `self`, `header`, the default.
    fn resolve_with_header(
        &self,
        path: &Path,
        header: &Header,
        default_name: &str,
        revision: u32,
    ) -> Result<Target, LoadError> {
        let name = header.target.as_deref().filter(|_| self.name.is_none()).unwrap_or(default_name);
        let default = Target::from_built_in_revision(name, revision).ok_or_else(|| {
            LoadError::UnknownTarget { path: path.to_owned(), target_name: name.to_owned() }
        })?;
        let target = self.resolve_at_revision(default, revision)?;
        match header.channels.filter(|_| self.channel_count.is_none()) {
            Some(count) => {
                Ok(target.with_channels(count).map_err(|error| FileError::new(path, error))?)
            }
            None => Ok(target),
        }
    }
}

/// Returns the built-in target called `name`, or else loads the TOML description at that path.
pub fn load_target(name: &Path) -> Result<Target, LoadError> {
    load_at_revision(name, Target::LATEST_REVISION)
}

fn load_at_revision(name: &Path, revision: u32) -> Result<Target, LoadError> {
    if let Some(target) =
        name.to_str().and_then(|name| Target::from_built_in_revision(name, revision))
    {
        return Ok(target);
    }
    let text = read_text(name).map_err(|error| LoadError::UnknownName {
        kind: "target",
        built_in_names: Target::list_built_in_names().collect(),
        error: FileError::new(name, error),
    })?;
    Ok(parse_at_revision(&text, revision).map_err(|error| FileError::new(name, error))?)
}

/// Parses a TOML target description. If it modifies a built-in target without renaming it, the
/// name gets the suffix `-modified`.
pub fn parse_target(text: &str) -> Result<Target, TargetError> {
    parse_at_revision(text, Target::LATEST_REVISION)
}

fn parse_at_revision(text: &str, revision: u32) -> Result<Target, TargetError> {
    let mut target = Target::from_toml_with_revision(text, revision)?;
    // With a built-in name in their header, its traces would be checked against the built-in rules.
    let built_in = Target::from_built_in_revision(&target.name, target.revision)
        .and_then(|built_in| built_in.with_channels(target.geometry.channels).ok());
    if built_in.is_some_and(|built_in| built_in != target) {
        target.name += "-modified";
    }
    Ok(target)
}
