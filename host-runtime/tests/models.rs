//! Pretrained models from `tests/models/export.py`, run with default flags against PyTorch.

mod common;

use std::path::{Path, PathBuf};

use common::{CommandOutput, FIMDRAM, TestDirectory};
use fimdram::{files, npy};

const TOLERANCE: f64 = 0.02;
const MIN_DEVICE_SHARE: f64 = 0.9;

/// Lists `PREFIX0.npy`, `PREFIX1.npy`, ... in `directory`.
fn list_tensor_files(directory: &Path, prefix: &str) -> Vec<PathBuf> {
    let paths = (0..).map(|index| directory.join(format!("{prefix}{index}.npy")));
    paths.take_while(|path| path.exists()).collect()
}

/// Returns the largest error of any tensor, relative to that tensor's largest expected magnitude.
/// Returns NaN if any element is NaN.
fn compute_max_error(actual_paths: &[PathBuf], expected_paths: &[PathBuf]) -> f64 {
    assert_eq!(actual_paths.len(), expected_paths.len(), "result count for {expected_paths:?}");
    let errors = actual_paths.iter().zip(expected_paths).map(|(actual_path, expected_path)| {
        let [actual, expected] =
            [actual_path, expected_path].map(|path| npy::read(files::map(path).unwrap()).unwrap());
        assert_eq!(actual.shape(), expected.shape(), "{}", expected_path.display());
        let [actual, expected] = [actual, expected].map(|tensor| tensor.values().to_f64());
        let differences = actual.iter().zip(&expected).map(|(actual, expected)| actual - expected);
        find_max_magnitude(differences) / find_max_magnitude(expected.iter().copied())
    });
    find_max_magnitude(errors)
}

fn find_max_magnitude(values: impl Iterator<Item = f64>) -> f64 {
    values.map(f64::abs).max_by(f64::total_cmp).expect("at least one value")
}

/// Runs the export in `directory`, prints its metrics, and returns whether all are within limits.
fn check_model(directory: &Path) -> bool {
    assert!(directory.join("done").exists(), "{} is not a complete export", directory.display());
    let output_directory = TestDirectory::new();
    let mut command = output_directory.create_command(FIMDRAM);
    command.arg("run").arg(directory.join("kernel.mlir"));
    let run = CommandOutput::capture_output(
        command.args(list_tensor_files(directory, "arg")).args(["--out", ".", "--json"]),
    );
    if run.status > 1 {
        println!("{}: status {}: {}", directory.display(), run.status, run.stderr);
        return false;
    }

    let expected = list_tensor_files(directory, "expected");
    let error =
        compute_max_error(&list_tensor_files(&output_directory.join(""), "result"), &expected);
    let torch_error = compute_max_error(&list_tensor_files(directory, "torch_f16_"), &expected);
    let json = run.parse_json();
    let device_share = json["device_share"].as_f64().unwrap();
    println!(
        "{}: error {:.3}% (PyTorch in f16: {:.3}%), device share {device_share:.3}, validation {}",
        directory.display(),
        100.0 * error,
        100.0 * torch_error,
        json["validation"],
    );
    // If PyTorch's f16 run also exceeds `TOLERANCE`, the element type limits the accuracy.
    let is_accurate = match torch_error > TOLERANCE {
        true => error <= 2.0 * torch_error,
        false => error <= TOLERANCE && json["valid"] == true,
    };
    is_accurate && device_share >= MIN_DEVICE_SHARE
}

#[test]
#[ignore = "needs the output directory of tests/models/export.py in FIMDRAM_MODELS"]
fn exported_models_match_pytorch() {
    let root = std::env::var_os("FIMDRAM_MODELS").expect("FIMDRAM_MODELS is not set");
    let entries = Path::new(&root).canonicalize().unwrap().read_dir().unwrap();
    let mut directories: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    assert!(!directories.is_empty(), "{} contains no export", root.display());
    directories.sort();
    directories.retain(|directory| !check_model(directory));
    assert!(
        directories.is_empty(),
        "models outside the error or device-share limit: {directories:?}"
    );
}
