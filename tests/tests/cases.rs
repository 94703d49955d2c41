//! Runs every file of `cases/` on every device and target.

use std::{fs, panic};

use fimdram_tests::case::TestCase;
use fimdram_tests::{
    create_aam_target, create_hbm_pim_target, create_hd_target, create_strict_target,
    get_repository_path, list_directory,
};

fn run_all_cases(device_name: &str) {
    let mut failed_paths = list_directory(&get_repository_path("tests/cases"));
    failed_paths.retain(|path| {
        let text = fs::read_to_string(path).unwrap();
        println!("{}", path.display());
        panic::catch_unwind(|| {
            [create_hbm_pim_target, create_aam_target, create_strict_target, create_hd_target]
                .map(|target| TestCase(&text).run_and_check(device_name, target))
        })
        .is_err()
    });
    assert!(failed_paths.is_empty(), "failed on {device_name}: {failed_paths:#?}");
}

#[test]
fn cases_pass_on_model() {
    run_all_cases("model");
}

#[test]
#[ignore = "needs Verilator"]
fn cases_pass_on_rtl() {
    run_all_cases("rtl");
}
