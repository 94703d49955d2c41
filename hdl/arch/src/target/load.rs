//! Loads built-in targets and TOML descriptions.

use toml::{Table, Value};

use super::extend::apply_overrides;
use super::{Target, TargetError};

/// The key that names the built-in base target of a description.
const EXTENDS: &str = "extends";

const BUILT_IN: [(&str, &str); 4] = [
    ("hbm-pim", include_str!("../../targets/hbm-pim.toml")),
    ("aam", include_str!("../../targets/aam.toml")),
    ("aam-strict", include_str!("../../targets/aam-strict.toml")),
    ("hd", include_str!("../../targets/hd.toml")),
];

/// Earlier revisions of built-in targets, for which stored files may have been written.
const EARLIER_REVISIONS: [(&str, u32, &str); 1] =
    [("aam-strict", 1, include_str!("../../targets/aam-strict-1.toml"))];

impl Target {
    /// Returns the default target: Samsung's PIMSimulator at 3703d1f, with 64 channels.
    pub fn hbm_pim() -> Target {
        Target::from_built_in("hbm-pim").expect("hbm-pim is built in")
    }

    /// Returns Samsung's PIMSimulator at b464dde, with 64 channels and the `ahead` controller.
    pub fn aam() -> Target {
        Target::from_built_in("aam").expect("aam is built in")
    }

    /// Returns the built-in target `name`, or `None` if there is none.
    pub fn from_built_in(name: &str) -> Option<Target> {
        Target::from_built_in_revision(name, Target::LATEST_REVISION)
    }

    /// Returns the built-in target `name` at `revision`, or at its current revision if `revision`
    /// does not exist.
    pub fn from_built_in_revision(name: &str, revision: u32) -> Option<Target> {
        let (_, current) = BUILT_IN.iter().find(|entry| entry.0 == name)?;
        let earlier = EARLIER_REVISIONS.iter().find(|entry| (entry.0, entry.1) == (name, revision));
        let text = earlier.map_or(current, |(.., text)| text);
        Some(Target::from_toml(text).expect("built-in target descriptions must be valid"))
    }

    /// Iterates over the names of the built-in targets.
    pub fn list_built_in_names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().map(|(name, _)| *name)
    }

    /// Parses and validates the TOML description `text`.
    pub fn from_toml(text: &str) -> Result<Target, TargetError> {
        Target::from_toml_with_revision(text, Target::LATEST_REVISION)
    }

    /// Like [`Target::from_toml`], with `extends` resolved at `revision` of the built-in target.
    pub fn from_toml_with_revision(text: &str, revision: u32) -> Result<Target, TargetError> {
        let mut table: Table = toml::from_str(text)?;
        let target = match table.remove(EXTENDS) {
            Some(name) => apply_overrides(resolve_base(&name, revision)?, table)?,
            // Deserialise from `text` instead of `table`, so that errors have line numbers.
            None => toml::from_str(text)?,
        };
        target.validate()?;
        Ok(target)
    }

    /// Returns the target with its channel count set to `channels`, after validation.
    pub fn with_channels(mut self, channels: usize) -> Result<Target, TargetError> {
        self.geometry.channels = channels;
        self.validate()?;
        Ok(self)
    }
}

/// Returns the built-in target that the `extends` value `name` selects, at `revision`.
fn resolve_base(name: &Value, revision: u32) -> Result<Target, TargetError> {
    name.as_str().and_then(|name| Target::from_built_in_revision(name, revision)).ok_or_else(|| {
        let valid_names = Target::list_built_in_names().collect::<Vec<_>>().join(", ");
        TargetError::Invalid {
            key: EXTENDS,
            problem: format!("is {name}, but must be one of: {valid_names}"),
        }
    })
}
