//! Parses the placement attributes `fimdram.site` and `cinm.static`.

use fimdram_ir::graph::Pin;

use crate::error::Result;
use crate::syntax::{Attribute, Op};

const SITE_ATTRIBUTE: &str = "fimdram.site";

fn iter_fimdram_keys<'a>(attributes: &[(&'a str, Attribute<'a>)]) -> impl Iterator<Item = &'a str> {
    attributes.iter().map(|(key, _)| *key).filter(|key| key.starts_with("fimdram."))
}

/// Fails if `attributes` has a `fimdram.*` key. `owner` describes the entity that they are attached
/// to, on which such a key would have no effect.
pub fn reject_fimdram_attributes(
    op: &Op,
    owner: &str,
    attributes: &[(&str, Attribute<'_>)],
) -> Result<()> {
    let reject = |key| {
        Err(op.create_invalid_error(format!(
            "has attribute `{key:.40}`, which is not valid on {owner}"
        )))
    };
    iter_fimdram_keys(attributes).next().map_or(Ok(()), reject)
}

/// Returns the pin in the `fimdram.site` attribute of `op`. Rejects other `fimdram.*` attributes.
pub fn parse_pin(op: &Op) -> Result<Option<Pin>> {
    if let Some(key) = iter_fimdram_keys(&op.attributes).find(|&key| key != SITE_ATTRIBUTE) {
        return Err(op.create_invalid_error(format!(
            "has unknown attribute `{key:.40}`; expected `{SITE_ATTRIBUTE}`"
        )));
    }
    let device = match op.get_attribute(SITE_ATTRIBUTE).map(Attribute::as_str) {
        None => return Ok(None),
        Some(Some("host")) => false,
        Some(Some("device")) => true,
        Some(site) => {
            let found =
                site.map_or("a non-string attribute".to_owned(), |site| format!("\"{site:.40}\""));
            let message =
                format!("expected \"host\" or \"device\" for `{SITE_ATTRIBUTE}`, found {found}");
            return Err(op.create_invalid_error(message));
        }
    };
    Ok(Some(Pin { device, location: op.location }))
}

/// Returns the pin of `op`. A scalar body is placed as a unit, so a pin inside it applies to `op`.
pub fn resolve_pin(op: &Op) -> Result<Option<Pin>> {
    let mut pin = parse_pin(op)?;
    if op.name.starts_with("linalg.") || op.name.starts_with("tensor.") {
        for inner in op.regions.iter().flatten().flatten().flat_map(|block| &block.ops) {
            pin = merge_pin(pin, inner)?;
        }
    }
    Ok(pin)
}

/// Merges the pin of `op` into the `pin` of the enclosing unit of placement. Fails if they
/// conflict.
pub fn merge_pin(pin: Option<Pin>, op: &Op) -> Result<Option<Pin>> {
    match (pin, parse_pin(op)?) {
        (Some(first), Some(second)) if first.device != second.device => Err(op
            .create_unsupported_error(format!(
                "has a `fimdram.site` that conflicts with line {} in the same body or loop nest",
                first.location.line
            ))),
        (first, second) => Ok(first.or(second)),
    }
}

/// Returns whether argument `index` of `function` has the `cinm.static` attribute.
pub fn is_static_argument(function: &Op, index: usize) -> Result<bool> {
    let Some(Attribute::Array(argument_attributes)) = function.get_attribute("arg_attrs") else {
        return Ok(false);
    };
    let Some(Attribute::Dictionary(entries)) = argument_attributes.get(index) else {
        return Ok(false);
    };
    reject_fimdram_attributes(function, "an argument", entries)?;
    Ok(entries.iter().any(|(key, value)| *key == "cinm.static" && value.as_integer() != Some(0)))
}
