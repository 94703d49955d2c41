//! Programs whose result depends on the source's types, against NumPy's or PyTorch's results.

use crate::common::{CommandOutput, FIMDRAM, TestDirectory, resolve_repository_path};

/// Runs the case `name` from `tests/precision`, with its results written to `directory`.
fn run_case(directory: &TestDirectory, name: &str, flags: &[&str]) -> CommandOutput {
    let case = resolve_repository_path("tests/precision").join(name);
    let inputs = (0..).map(|index| case.join(format!("arg{index}.npy")));
    let case_flags = std::fs::read_to_string(case.join("flags.txt")).unwrap_or_default();
    let mut command = directory.create_command(FIMDRAM);
    command.arg("run").arg(case.join("kernel.mlir")).args(inputs.take_while(|path| path.exists()));
    CommandOutput::capture_output(
        command.args(case_flags.split_whitespace()).args(["--out", "."]).args(flags),
    )
}

#[test]
fn matches_expected_results_with_and_without_validation() {
    // Name, tolerance as a fraction of the largest expected magnitude, and fallback count.
    let cases = [
        ("bf16_round_trip", 0.0, 0),
        ("float_rounding", 0.0, 0),
        ("maxnumf_nan", 0.0, 1),
        ("nearest_resize", 0.0, 0),
        ("layer_norm_outlier", 2e-3, 0),
        ("mask_false_alarm", 2e-3, 0),
        ("norm_overflow", 2e-3, 0),
        ("pinned_sum", 2e-3, 0),
        ("variance_cancellation", 1e-2, 0),
    ];
    for (name, tolerance, fallback_count) in cases {
        for flags in [&["--json"][..], &["--json", "--no-validate"]] {
            let directory = TestDirectory::new();
            let json = run_case(&directory, name, flags).assert_output(0, &[]).parse_json();
            assert_eq!(json["fallbacks"].as_array().unwrap().len(), fallback_count, "{name}");
            let path = resolve_repository_path("tests/precision").join(name).join("expected0.npy");
            let [actual, expected] = ["result0.npy", path.to_str().unwrap()]
                .map(|file| directory.read_tensor(file).values().clone());
            let max_error = tolerance * expected.find_max_magnitude();
            assert_eq!(actual.len(), expected.len());
            for (actual, expected) in actual.to_f64().into_iter().zip(expected.to_f64()) {
                assert!((actual - expected).abs() <= max_error, "{name}: {actual}, not {expected}");
            }
        }
    }
}

#[test]
fn reports_failed_assertion_message() {
    for flags in [&[][..], &["--no-validate"]] {
        let directory = TestDirectory::new();
        run_case(&directory, "failed_assertion", flags)
            .assert_output(2, &["line 7", "x must be positive"]);
        assert_eq!(directory.list_entries(), [""; 0]);
    }
}

#[test]
fn reports_fallback_and_its_cycles() {
    let directory = TestDirectory::new();
    directory.write(
        "kernel.mlir",
        "func.func @kernel(%w: tensor<64x32xf16>, %x: tensor<32xf16>) -> tensor<64xf32> {
           %zeros = arith.constant dense<0.0> : tensor<64xf32>
           %y = linalg.matvec ins(%w, %x : tensor<64x32xf16>, tensor<32xf16>)
                              outs(%zeros : tensor<64xf32>) -> tensor<64xf32>
           return %y : tensor<64xf32>
         }",
    );
    let run = |element: f32, flags: &str| {
        directory
            .write_tensor("w.npy", &fimdram::Tensor::new([64, 32], vec![element; 2048]).unwrap());
        directory.write_tensor("x.npy", &fimdram::Tensor::new([32], vec![element; 32]).unwrap());
        directory.run(&format!("run kernel.mlir w.npy x.npy --out .{flags}"))
    };
    let [in_range, overflowing] =
        [1.0, 300.0].map(|element| run(element, " --json").assert_output(0, &[]).parse_json());
    assert_eq!(in_range["fallbacks"], serde_json::json!([]));
    let fallback = &overflowing["fallbacks"][0];
    assert_eq!((&fallback["line"], &fallback["cause"]), (&3.into(), &"overflow".into()));
    let [before, after, added] =
        [&in_range["cycles"]["kernel"], &overflowing["cycles"]["kernel"], &fallback["cycles"]]
            .map(|cycles| cycles.as_u64().unwrap());
    assert!(added > 0 && after == before + added, "{before} + {added} cycles, not {after}");

    run(300.0, " --no-validate")
        .assert_output(0, &["fallback: the host recomputed line 3, as it overflowed FP16"]);
    assert_eq!(directory.read_tensor("result0.npy").values().to_f64(), [32.0 * 90000.0; 64]);
}
