//! Invalid input is reported with its location and cause, exits with status 2 and creates no file.

mod common;

use common::{TestDirectory, read_example};
use fimdram::Tensor;

const AAM: &str = include_str!("../../hdl/arch/targets/aam.toml");
const ADD: &str = "func.func @add(%a: tensor<4xf16>, %b: tensor<4xf16>) -> tensor<4xf16> {
  %sum = arith.addf %a, %b : tensor<4xf16>
  return %sum : tensor<4xf16>
}
";

fn create_add_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write("add.mlir", ADD);
    directory.write_tensor("a.npy", &Tensor::new([4], vec![1.0f32; 4]).unwrap());
    directory
}

#[test]
fn rejects_invalid_sources() {
    let directory = create_add_directory();
    let mutations = [
        ("%a, %b :", "%a %b :", "bad.mlir:2:", "expected"),
        ("arith.addf", "tosa.add", "bad.mlir:2:", "tosa.add"),
        ("%a, %b :", "%a, %c :", "bad.mlir:2:", "%c"),
        ("f16", "complex<f16>", "bad.mlir:1:", "complex"),
        ("%b: tensor<4x", "%b: tensor<5x", "bad.mlir:2:", "tensor<5xf16>"),
        ("f16", "f32", "bad.mlir:1:", "--narrow"),
    ];
    for (from, to, location, cause) in mutations {
        directory.write("bad.mlir", ADD.replace(from, to));
        directory.assert_rejects("run bad.mlir --out out --trace t", &[location, cause]);
        directory.assert_rejects("compile bad.mlir", &[location, cause]);
    }
    directory.assert_rejects("run absent.mlir", &["absent.mlir"]);
    directory.assert_rejects("run a.npy", &["a.npy"]);
    directory.assert_rejects(
        "run add.mlir --shape 5,5",
        &["--shape: the shapes 5,5 do not match", "4,4"],
    );
    directory.assert_rejects("run add.mlir --recipe fastest", &["fastest", "default"]);
    directory.write("matvec.mlir", read_example("matvec.mlir"));
    directory.assert_rejects("compile matvec.mlir", &["matvec.mlir:2:", "--shape"]);
    assert!(
        directory.run("run bad.mlir --json").parse_json()["error"]
            .as_str()
            .unwrap()
            .starts_with("bad.mlir:1:")
    );
}

#[test]
fn rejects_invalid_tensors() {
    let directory = create_add_directory();
    let run = "run add.mlir a.npy b.npy --out out --trace t --stream s";
    directory.write_tensor("b.npy", &Tensor::new([2, 2], vec![1.0f32; 4]).unwrap());
    directory.assert_rejects(run, &["b.npy", "argument 1", "[2, 2]", "[4]"]);
    directory.write_tensor("b.npy", &Tensor::new([4], vec![1.0, 1.0, 1e6, 1.0f64]).unwrap());
    directory.assert_rejects(run, &["b.npy", "element 2 is 1000000", "f16"]);
    directory.assert_rejects("run add.mlir a.npy", &["takes 2 inputs, but got 1"]);

    let contents = directory.read("a.npy");
    for length in [0, 3, 9, 60, contents.len() - 17] {
        directory.write("b.npy", &contents[..length]);
        directory.assert_rejects(run, &["b.npy", "header"]);
    }
    directory.write("b.npy", &contents[..contents.len() - 1]);
    directory.assert_rejects(run, &["b.npy", "16 bytes of data, but 15"]);
}

#[test]
fn rejects_input_that_underflows_to_zero() {
    let directory = create_add_directory();
    let write_input = |values: [f64; 4]| {
        directory.write_tensor("b.npy", &Tensor::new([4], values.to_vec()).unwrap())
    };
    for (element, magnitude) in [("f16", 2e-8), ("bf16", 1e-42), ("f32", 1e-50)] {
        directory.write("add.mlir", ADD.replace("f16", element));
        let command = "run add.mlir a.npy b.npy --narrow";
        write_input([0.0, magnitude / 2.0, -magnitude, 0.0]);
        let cause = format!("rounds to zero in {element}; the largest magnitude is {magnitude:e}");
        directory.assert_rejects(&format!("{command} --out out"), &["b.npy", "argument 1", &cause]);
        for accepted in [[0.0, -0.0, 0.0, 0.0], [magnitude, magnitude, magnitude, 1.0]] {
            write_input(accepted);
            directory.run(command).assert_output(0, &[]);
        }
    }
}

#[test]
fn rejects_corrupt_programs() {
    let directory = create_add_directory();
    directory.run("compile add.mlir").assert_output(0, &[]);
    let contents = directory.read("add.fim");
    let corrupt_byte = |offset: usize| {
        let mut bytes = contents.clone();
        bytes[offset] ^= 2;
        bytes
    };
    let files = [
        (Vec::new(), "ends at byte 0"),
        (contents[..20].to_vec(), "ends at byte 20"),
        (contents[..1000].to_vec(), "ends at byte 1000"),
        (corrupt_byte(8), "format version 0"),
        (corrupt_byte(500), "checksum"),
        (ADD.into(), "not a fimdram program"),
    ];
    for (bytes, cause) in files {
        directory.write("bad.fim", bytes);
        for command in ["run bad.fim --out out", "check bad.fim", "inspect bad.fim"] {
            directory.assert_rejects(command, &["bad.fim", cause]);
        }
    }
}

#[test]
fn rejects_invalid_targets_and_traces() {
    let directory = create_add_directory();
    directory.assert_rejects("run add.mlir --channels 0", &["--channels", "from 1"]);
    directory.assert_rejects("run add.mlir --target amm", &["amm", "aam"]);
    directory.assert_rejects("run add.mlir --device gpu", &["gpu", "model"]);
    directory.write("t.toml", AAM.replace("crf_words", "crf_size"));
    directory.assert_rejects("run add.mlir --target t.toml", &["t.toml", "line ", "crf_size"]);
    directory.write("bad.trace", "2 0 ACT 0 0 0 -\n16 0 RD 0 0 0 32\n");
    directory.assert_rejects("check bad.trace", &["bad.trace", "line 2", "32"]);
    directory.assert_rejects("check bad.trace --allow anything", &["anything"]);
    directory.write("cr.trace", "# a comment\r2 0 ACT 0 0 0 -\r");
    directory.assert_rejects("check cr.trace", &["line 1, column 12", "CR alone"]);
    assert!(directory.run("run add.mlir --json --channels x").parse_json()["error"].is_string());
}

#[test]
fn renames_modified_built_in_target() {
    let directory = create_add_directory();
    directory.write(
        "t.toml",
        AAM.replace("same_bank = 14", "same_bank = 12")
            .replace("same_group = 14, other_group = 14", "same_group = 12")
            .replace(r#"mac = [["grf_b"]"#, r#"mac = [["grf_a"]"#),
    );
    directory.write("matvec.mlir", read_example("matvec.mlir"));
    directory
        .run("run matvec.mlir --shape 20x30,30 --target t.toml --trace t")
        .assert_output(0, &["aam-modified"]);
    directory.assert_rejects("check t", &["aam-modified", "--target"]);
    directory.run("check t --target t.toml").assert_output(0, &["no violations"]);
}

#[test]
fn preserves_inputs_and_existing_outputs() {
    let directory = create_add_directory();
    directory.assert_rejects("compile add.mlir -o add.mlir", &["must end in .fim"]);
    directory.assert_rejects("run add.mlir --stream ./add.mlir", &["already an input"]);
    directory.write("t.toml", AAM);
    directory.assert_rejects("run add.mlir --target t.toml --trace t.toml", &["already an input"]);
    std::fs::create_dir(directory.join("d")).unwrap();
    directory.assert_rejects("run add.mlir a.npy a.npy --trace a.npy", &["already an input"]);
    directory.assert_rejects(
        "run add.mlir --trace t --stream d/../t",
        &["already an input or an output"],
    );
    assert_eq!(directory.read("add.mlir"), ADD.as_bytes());

    directory.write("t", "an earlier trace");
    directory
        .assert_rejects("run add.mlir --trace t --out add.mlir/results", &["add.mlir/results"]);
    assert_eq!(directory.read("t"), b"an earlier trace");
    directory.assert_rejects("run add.mlir --trace absent/t", &["cannot write absent/t"]);
}

#[test]
fn rejects_inapplicable_options() {
    let directory = TestDirectory::new();
    directory.write("empty.trace", "# nothing\n");
    directory.write("one.stream", "0 RD 0 0 0 0\n");
    directory.write("r.toml", "tiling.units = 'batch'");
    directory.write("s.toml", "workloads = [{ file = 'example:mlp' }]");
    directory.assert_rejects("replay empty.trace", &["contains no commands"]);
    directory.assert_rejects("check one.stream --recipe simple", &["--recipe", "do not apply"]);
    directory.assert_rejects("run example:mlp --recipe r.toml", &["`batch`", "`wide` or `sum`"]);
    directory
        .assert_rejects("inspect example:mlp --address 0:4:0:0:0", &["limit in 64:4:4:16384:32"]);
    directory.assert_rejects("explore s.toml --shape 3x3", &["do not match the arguments"]);
    directory.write("s.toml", "targets = []\nworkloads = [{ file = 'example:mlp' }]");
    directory.assert_rejects("explore s.toml", &["0 configurations"]);
    directory.write("r.toml", "tiling.slots = []");
    directory.assert_rejects(
        "run example:mlp --recipe r.toml",
        &["an integer from 1 to 255", "`slots`"],
    );
}

#[test]
fn reports_nan_result_count() {
    let directory = TestDirectory::new();
    let source = "func.func @f(%x: tensor<3xf16>) -> tensor<3xf16> {
      %nan = arith.constant dense<0x7E00> : tensor<3xf16>
      %y = arith.addf %x, %nan : tensor<3xf16>
      return %y : tensor<3xf16>
    }";
    directory.write("k.mlir", source);
    directory
        .run("run k.mlir --tolerance 7%")
        .assert_output(0, &["tolerance 7%", "3 elements", "NaN"]);
}

#[test]
fn reports_value_too_large_to_validate() {
    let directory = TestDirectory::new();
    let source = "!Long = tensor<1000000000000xf16>
    func.func @f(%x: tensor<1xf16>) -> tensor<1xf16> {
      %all = arith.constant dense<1.0> : !Long
      %one = tensor.extract_slice %all[0] [1] [1] : !Long to tensor<1xf16>
      %y = arith.addf %one, %x : tensor<1xf16>
      return %y : tensor<1xf16>
    }";
    directory.write("k.mlir", source);
    directory.assert_rejects("run k.mlir", &["line 3", "too many to validate", "--no-validate"]);
    directory.run("run k.mlir --no-validate").assert_output(0, &[]);
}
