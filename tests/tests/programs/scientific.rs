//! The scientific examples, on seeded random inputs with default settings.

use std::fs;

use fimdram::{RunOptions, Target, random_inputs};
use fimdram_tests::{
    compile_program, format_findings, get_repository_path, list_directory, run_on_device,
};

#[test]
fn examples_validate_and_run_on_device() {
    let examples = list_directory(&get_repository_path("examples/scientific"));
    assert_eq!(examples.len(), 7);
    for path in examples {
        let program = compile_program(&fs::read_to_string(&path).unwrap(), Target::aam());
        let outcome =
            run_on_device("model", &program, &random_inputs(&program, 1), RunOptions::default());
        assert_eq!(format_findings(&outcome), "", "{}", path.display());
        assert!(
            program.compute_offload_fraction() >= 0.8,
            "{}: {}",
            path.display(),
            program.compute_offload_fraction()
        );
    }
}
