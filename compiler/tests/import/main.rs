//! Tests the MLIR importer by evaluating the imported graphs.

mod errors;
mod exported;
mod graphs;
mod metadata;
mod program_files;
mod values;

use std::path::Path;

/// Reads the file `name` from the `cases` directory.
fn read_case_file(name: &str) -> String {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/import/cases");
    std::fs::read_to_string(cases.join(name)).unwrap()
}
