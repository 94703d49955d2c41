//! Parses a study's targets and recipes, each a built-in name, a file or an inline table, and
//! expands their parameter sweeps.

use std::path::{Path, PathBuf};

use fimdram_arch::Target;
use fimdram_compiler::{Recipe, RecipeError};
use toml::{Table, Value};

use crate::files;
use crate::load::parse_target;

/// The maximum number of targets, and of recipes, in a study.
const MAX_VARIANTS: usize = 10_000;

/// One target or recipe.
pub struct Variant<T> {
    pub name: String,
    /// The TOML description; empty for a built-in variant.
    pub text: String,
    /// The parsed target or recipe, or the reason why this point of a sweep is rejected.
    pub value: Result<T, String>,
}

/// A target or a recipe: an object that is built in or described in TOML.
pub trait TomlDescribed: Sized {
    const KIND: &str;
    fn find_built_in(name: &str) -> Option<Self>;
    fn list_built_in_names() -> Vec<&'static str>;
    fn from_table(table: Table) -> Result<Self, String>;
}

impl TomlDescribed for Target {
    const KIND: &str = "target";

    fn find_built_in(name: &str) -> Option<Target> {
        Target::from_built_in(name)
    }

    fn list_built_in_names() -> Vec<&'static str> {
        Target::list_built_in_names().collect()
    }

    fn from_table(mut table: Table) -> Result<Target, String> {
        // Only a complete description has a `name`; a partial one extends `aam` by default.
        if !table.contains_key("name") {
            table.entry("extends").or_insert("aam".into());
        }
        parse_target(&table.to_string()).map_err(|error| strip_source_excerpt(&error.to_string()))
    }
}

impl TomlDescribed for Recipe {
    const KIND: &str = "recipe";

    fn find_built_in(name: &str) -> Option<Recipe> {
        Recipe::find_built_in(name)
    }

    fn list_built_in_names() -> Vec<&'static str> {
        Recipe::iter_built_in_names().collect()
    }

    fn from_table(table: Table) -> Result<Recipe, String> {
        Recipe::from_toml(&table.to_string()).map_err(|error| match error {
            RecipeError::Invalid { problem, .. } => problem,
            _ => strip_source_excerpt(&error.to_string()),
        })
    }
}

/// Removes the source excerpt from a TOML error `message`, because it quotes generated text.
fn strip_source_excerpt(message: &str) -> String {
    let excerpt_end = message.rfind("^\n").map_or(0, |index| index + 2);
    message[excerpt_end..].trim().replace('\n', " ")
}

/// Parses the entries of a study's `targets` or `recipes`. File names are relative to `directory`.
pub struct VariantParser<'a> {
    pub directory: &'a Path,
    /// The paths of the files read so far.
    pub file_paths: &'a mut Vec<PathBuf>,
}

impl VariantParser<'_> {
    /// Appends the variants of `entry`, which is a built-in name, a file name or a table.
    pub fn parse_entry<T: TomlDescribed>(
        &mut self,
        entry: Value,
        variants: &mut Vec<Variant<T>>,
    ) -> Result<(), String> {
        let added = match entry {
            Value::String(name) if let Some(value) = T::find_built_in(&name) => {
                vec![Variant { name, text: String::new(), value: Ok(value) }]
            }
            Value::String(file) => {
                self.expand_table(Table::from_iter([("file".into(), file.into())]))?
            }
            Value::Table(table) => self.expand_table(table)?,
            other => {
                return Err(format!("expected a {} name, file or table, found {other}", T::KIND));
            }
        };
        for variant in added {
            check_name(&variant.name)?;
            if variants.iter().any(|earlier| earlier.name == variant.name) {
                let (kind, name) = (T::KIND, variant.name);
                return Err(format!("duplicate {kind} name `{name}`; set a different `name`"));
            } else if variants.len() == MAX_VARIANTS {
                return Err(format!("the study exceeds the limit of {MAX_VARIANTS} {}s", T::KIND));
            }
            variants.push(variant);
        }
        Ok(())
    }

    fn expand_table<T: TomlDescribed>(
        &mut self,
        mut inline: Table,
    ) -> Result<Vec<Variant<T>>, String> {
        let mut take_string = |key: &str| match inline.remove(key) {
            Some(Value::String(text)) => Ok(Some(text)),
            Some(other) => Err(format!("`{key}` is {other}, expected a string")),
            None => Ok(None),
        };
        let (name, file) = (take_string("name")?, take_string("file")?);
        let mut sweep = Vec::new();
        if let Some(swept) = inline.remove("sweep") {
            collect_sweep_keys(Vec::new(), swept, &mut sweep)?;
        }
        let mut base =
            file.as_deref().map(|file| self.read_table::<T>(file)).transpose()?.unwrap_or_default();
        merge_tables(&mut base, inline);
        let get_string = |key: &str| base.get(key).and_then(Value::as_str);
        let stem = file.as_deref().and_then(|file| Path::new(file).file_stem()?.to_str());
        let name = name.as_deref().or(get_string("name")).or(stem).or(get_string("extends"));
        if name.is_none() && sweep.is_empty() {
            return Err(format!("missing `name` for an inline {}", T::KIND));
        }

        let count =
            sweep.iter().try_fold(1usize, |count, (_, values)| count.checked_mul(values.len()));
        let count = count.filter(|&count| count <= MAX_VARIANTS);
        let count = count.ok_or_else(|| {
            let value_counts = Vec::from_iter(sweep.iter().map(|(_, values)| values.len()));
            format!(
                "the sweep exceeds the limit of {MAX_VARIANTS} points: its keys have \
                {value_counts:?} values"
            )
        })?;
        let create_point = |index: usize| {
            let (mut table, mut name_parts) =
                (base.clone(), Vec::from_iter(name.map(str::to_owned)));
            let mut stride = count;
            for (path, values) in &sweep {
                stride /= values.len();
                let value = &values[index / stride % values.len()];
                merge_tables(&mut table, build_nested_table(path, value.clone()));
                name_parts.push(format_parameter(path, value));
            }
            Variant {
                name: name_parts.join(" "),
                text: table.to_string(),
                value: T::from_table(table),
            }
        };
        let points: Vec<Variant<T>> = (0..count).map(create_point).collect();
        // An invalid sweep point is a result of the study, but if all points are invalid, the study
        // file has an error.
        match &points[0].value {
            Err(problem) if points.iter().all(|point| point.value.is_err()) => {
                Err(format!("{} `{}`: {problem}", T::KIND, points[0].name))
            }
            _ => Ok(points),
        }
    }

    fn read_table<T: TomlDescribed>(&mut self, name: &str) -> Result<Table, String> {
        if T::find_built_in(name).is_some() {
            return Err(format!(
                "`file` must be a TOML file, found the built-in {} `{name}`",
                T::KIND
            ));
        }
        let path = self.directory.join(name);
        let text = files::read_text(&path).map_err(|error| {
            let (kind, valid_names) = (T::KIND, T::list_built_in_names().join(", "));
            format!("{}: {error}; a {kind} is a TOML file or one of: {valid_names}", path.display())
        })?;
        let table = text.parse().map_err(|error| format!("{}: {error}", path.display()));
        self.file_paths.push(path);
        table
    }
}

/// Rejects a name that cannot be written to a table row or an SVG file.
pub fn check_name(name: &str) -> Result<(), String> {
    match name.is_empty() || name.contains(char::is_control) {
        true => Err(format!("the name {name:?} is empty or contains a control character")),
        false => Ok(()),
    }
}

/// Appends the key path and the values of each swept key in `swept`, the value at `path`.
fn collect_sweep_keys(
    path: Vec<String>,
    swept: Value,
    keys: &mut Vec<(Vec<String>, Vec<Value>)>,
) -> Result<(), String> {
    match swept {
        Value::Table(table) => table.into_iter().try_for_each(|(key, swept)| {
            let path = path.iter().cloned().chain(key.split('.').map(str::to_owned));
            collect_sweep_keys(path.collect(), swept, keys)
        }),
        Value::Array(values) if !values.is_empty() && (1..=8).contains(&path.len()) => {
            keys.push((path, values));
            Ok(())
        }
        _ => Err(format!(
            "invalid `sweep` entry {swept}: expected a key of 1 to 8 components with a \
            list of values, as in `sweep.tiling.slots = [4, 8]`"
        )),
    }
}

fn build_nested_table(path: &[String], value: Value) -> Table {
    let inner = if path.len() > 1 { build_nested_table(&path[1..], value).into() } else { value };
    Table::from_iter([(path[0].clone(), inner)])
}

fn merge_tables(base: &mut Table, changes: Table) {
    for (key, change) in changes {
        match (base.get_mut(&key), change) {
            (Some(Value::Table(inner)), Value::Table(change)) => merge_tables(inner, change),
            (_, change) => drop(base.insert(key, change)),
        }
    }
}

/// Formats one sweep parameter, as in `channels=16`, or `registers=colouring` for
/// `registers.policy`.
fn format_parameter(path: &[String], value: &Value) -> String {
    let key = path.iter().rfind(|key| *key != "policy").unwrap_or(&path[0]);
    format!("{key}={}", value.to_string().replace(['"', '\n'], ""))
}
