//! GPT-2's first MLP block, on its published weights.

use fimdram::archive::Archive;
use fimdram::files;

use crate::common::{CommandOutput, FIMDRAM, TestDirectory, read_example};

/// Computes the block for `token` at `position`, independently of the MLIR, on unrounded weights.
fn compute_reference_block(weights: &mut Archive, token: usize, position: usize) -> Vec<f64> {
    let mut row = |name: &str, index: usize| {
        let table = weights.read_tensor(name).unwrap();
        (768 * index..768 * (index + 1)).map(|index| table.values().get(index)).collect::<Vec<_>>()
    };
    let x: Vec<f64> = row("wte.weight", token)
        .iter()
        .zip(row("wpe.weight", position))
        .map(|(a, b)| a + b)
        .collect();
    let mut read_weights =
        |name: &str| weights.read_tensor(&format!("h.0.{name}")).unwrap().values().to_f64();
    let mean = x.iter().sum::<f64>() / 768.0;
    let deviation = (x.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / 768.0 + 1e-5).sqrt();
    let (gain, bias) = (read_weights("ln_2.weight"), read_weights("ln_2.bias"));
    let normalized: Vec<f64> =
        (0..768).map(|i| (x[i] - mean) / deviation * gain[i] + bias[i]).collect();
    let mut apply_layer = |name: &str, input: &[f64]| {
        let mut output = read_weights(&format!("mlp.{name}.bias"));
        for (row, x) in read_weights(&format!("mlp.{name}.weight")).chunks(output.len()).zip(input)
        {
            output.iter_mut().zip(row).for_each(|(sum, weight)| *sum += x * weight);
        }
        output
    };
    let sqrt_2_over_pi = (2.0 / std::f64::consts::PI).sqrt();
    let gelu = |h: f64| 0.5 * h * (1.0 + (sqrt_2_over_pi * (h + 0.044715 * h.powi(3))).tanh());
    let activations: Vec<f64> = apply_layer("c_fc", &normalized).into_iter().map(gelu).collect();
    apply_layer("c_proj", &activations).iter().zip(x).map(|(residual, x)| x + residual).collect()
}

#[test]
fn places_products_on_device() {
    let directory = TestDirectory::new();
    directory.write("mlp.mlir", read_example("gpt2/mlp.mlir"));
    let json =
        directory.run("explain mlp.mlir --json").assert_output(0, &["matrix product"]).parse_json();
    assert!(json["device_share"].as_f64().unwrap() > 0.85);
}

#[test]
#[ignore = "needs the `hf` command, and downloads 548 MB of GPT-2 weights"]
fn validates_block_on_pretrained_weights() {
    let directory = TestDirectory::new();
    directory.write("mlp.mlir", read_example("gpt2/mlp.mlir"));
    let download = directory
        .run_shell("hf download openai-community/gpt2 model.safetensors --quiet")
        .assert_output(0, &[]);
    let path = download.stdout.trim();
    let run = CommandOutput::capture_output(
        directory.create_command(FIMDRAM).args(["run", "mlp.mlir", path, "--out", "."]),
    );
    println!("{}", run.assert_output(0, &["\nvalid"]).stdout);

    let mut weights = Archive::from_safetensors(files::map(path.as_ref()).unwrap()).unwrap();
    let results = directory.read_tensor("result0.npy").values().to_f64();
    for (position, (token, actual)) in
        [15496, 11, 995, 0].into_iter().zip(results.chunks(768)).enumerate()
    {
        let expected = compute_reference_block(&mut weights, token, position);
        let max_magnitude = expected.iter().fold(0.0, |max, x| x.abs().max(max));
        assert!(
            actual
                .iter()
                .zip(expected)
                .all(|(actual, expected)| (actual - expected).abs() < 0.02 * max_magnitude)
        );
    }
}
