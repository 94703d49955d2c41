//! Reports result files in the output directory that the run did not write.

use std::path::Path;

use crate::cli::warnings::report_warning;

pub fn format_result_name(index: usize) -> String {
    format!("result{index}.npy")
}

fn parse_result_index(name: &str) -> Option<usize> {
    let index = name.strip_prefix("result")?.strip_suffix(".npy")?.parse().ok()?;
    (format_result_name(index) == name).then_some(index)
}

/// Warns of each `resultN.npy` in `output_directory` with N >= `result_count`. They are not
/// deleted, because they may be the user's only copy.
pub fn report_stale_results(output_directory: &Path, result_count: usize) {
    let entries = output_directory.read_dir().into_iter().flatten().flatten();
    let mut indices: Vec<usize> = entries
        .filter_map(|entry| parse_result_index(entry.file_name().to_str()?))
        .filter(|&index| index >= result_count)
        .collect();
    if indices.is_empty() {
        return;
    }
    indices.sort_unstable();
    let names: Vec<String> = indices.into_iter().map(format_result_name).collect();
    report_warning(format!(
        "{} contains result files that are not from this run: {}",
        output_directory.display(),
        names.join(", ")
    ));
}
