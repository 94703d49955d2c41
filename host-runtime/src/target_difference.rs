//! Describes how two targets differ, for error messages.

use fimdram_arch::target::Target;
use serde_json::Value;

/// Formats the first key in which `actual` differs from `expected`, as in
/// `geometry.channels = 8 instead of 4`. A different name takes precedence.
pub(crate) fn format_target_difference(actual: &Target, expected: &Target) -> String {
    if actual.name != expected.name {
        return format!("name = {:?} instead of {:?}", actual.name, expected.name);
    }
    let [actual, expected] =
        [actual, expected].map(|target| serde_json::to_value(target).unwrap_or_default());
    let (mut actual, mut expected, mut keys) = (&actual, &expected, Vec::new());
    while let (Value::Object(actual_table), Value::Object(expected_table)) = (actual, expected)
        && let Some(key) = actual_table
            .keys()
            .chain(expected_table.keys())
            .find(|&key| actual[key] != expected[key])
    {
        keys.push(key.as_str());
        (actual, expected) = (&actual[key], &expected[key]);
    }
    format!("{} = {actual} instead of {expected}", keys.join("."))
}
