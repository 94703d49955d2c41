//! Applies the overrides of a description that `extends` a built-in target.

use toml::{Table, Value};

use super::{Control, OperandClass, Target, TargetError};
use crate::isa::Operation;

/// Returns `base` with the keys of `overrides` applied. Only the geometry is validated.
pub(super) fn apply_overrides(mut base: Target, overrides: Table) -> Result<Target, TargetError> {
    if overrides.get("control").and_then(Value::as_str) == Some("host") {
        base.remove_sequencer();
    }
    let mut merged = Table::try_from(base).expect("a target must serialise to a TOML table");
    merge_tables(&mut merged, overrides.clone());
    let mut target: Target = merged.try_into()?;
    target.validate_geometry()?;
    target.relocate_inherited(&|table, key| {
        overrides.get(table).is_some_and(|table| table.get(key).is_some())
    });
    Ok(target)
}

impl Target {
    /// Removes the settings that are invalid on a host-driven target, so that they are not
    /// inherited.
    fn remove_sequencer(&mut self) {
        self.control = Control::Host;
        (self.geometry.crf_words, self.geometry.scalars) = (0, 1);
        (self.register_columns.crf, self.register_columns.srf) = (None, None);
        self.auto_mac = None;
        self.operands.0.remove(&Operation::Fill);
        self.restrictions.result_delay.clear();
        // Stores use MOV, because there is no sequencer to run a storing NOP.
        if let Some(mov) = self.operands.0.get_mut(&Operation::Mov) {
            mov[0] = vec![OperandClass::GrfA, OperandClass::GrfB, OperandClass::Bank];
        }
    }
}

/// Merges `overrides` into `base`: tables by key, and `gaps` by command pair. Any other value
/// replaces the inherited one, as does an empty `gaps` or `result_delay`.
fn merge_tables(base: &mut Table, overrides: Table) {
    for (key, value) in overrides {
        match (base.get_mut(&key), value) {
            (Some(Value::Table(inner)), Value::Table(value))
                if key != "result_delay" || !value.is_empty() =>
            {
                merge_tables(inner, value)
            }
            (Some(Value::Array(constraints)), Value::Array(new_constraints))
                if key == "gaps" && !new_constraints.is_empty() =>
            {
                // A duplicate pair in `overrides` is preserved, so that validation rejects it.
                let mut inherited_count = constraints.len();
                let is_same_pair = |a: &Value, b: &Value| {
                    ["from", "to"].iter().all(|key| a.get(key) == b.get(key))
                };
                for mut new in new_constraints {
                    let old_index = constraints
                        .iter()
                        .take(inherited_count)
                        .position(|constraint| is_same_pair(constraint, &new));
                    if let (Some(Value::Table(mut scopes)), Value::Table(new)) =
                        (old_index.map(|index| constraints.remove(index)), &mut new)
                    {
                        scopes.extend(std::mem::take(new));
                        *new = scopes;
                        inherited_count -= 1;
                    }
                    constraints.push(new);
                }
            }
            (_, value) => drop(base.insert(key, value)),
        }
    }
}
