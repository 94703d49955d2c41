//! Markdown tables and number formatting.

/// Prints the `title` and the header row of a table. Rows are printed as they are measured.
pub fn print_header(title: &str, columns: &[&str]) {
    println!("\n### {title}\n\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

pub fn print_row(cells: impl IntoIterator<Item = String>) {
    println!("| {} |", Vec::from_iter(cells).join(" | "));
}

/// Formats an exact `count` with thousands separators, as in `12,345`.
pub fn format_count(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", format_count(count / 1000), count % 1000),
    }
}

/// Formats `value` with two significant digits. Wall times vary too much to justify a third.
pub fn format_rounded(value: f64) -> String {
    let rounded: f64 = format!("{value:.1e}").parse().expect("a formatted float parses");
    match rounded {
        ..1.0 => format!("{rounded:.2}"),
        1.0..10.0 => format!("{rounded:.1}"),
        _ => format_count(rounded as u64),
    }
}

pub fn format_duration(seconds: f64) -> String {
    match seconds {
        ..1.0 => format!("{} ms", format_rounded(seconds * 1e3)),
        _ => format!("{} s", format_rounded(seconds)),
    }
}

/// Formats `seconds`, followed by its ratio to `baseline_seconds` in parentheses.
pub fn format_duration_with_ratio(seconds: f64, baseline_seconds: f64) -> String {
    format!("{} ({})", format_duration(seconds), format_rounded(seconds / baseline_seconds))
}

pub fn format_megabytes(bytes: f64) -> String {
    format!("{} MB", format_count((bytes / 1e6).round() as u64))
}
