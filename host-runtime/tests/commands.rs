//! Command-line tests of `run`, `compile`, `check` and `inspect`.

mod common;

use common::{TestDirectory, read_example};
use fimdram::{Stage, Tensor};

fn create_matvec_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write("matvec.mlir", read_example("matvec.mlir"));
    directory.write_tensor(
        "w.npy",
        &Tensor::new([2, 3], vec![1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0]).unwrap(),
    );
    directory.write_tensor("x.npy", &Tensor::new([3], vec![1.0f64, 10.0, 100.0]).unwrap());
    directory
}

#[test]
fn run_reports_placement_and_cycles() {
    let directory = TestDirectory::new();
    directory.write("mlp.mlir", read_example("mlp.mlir"));
    let substrings = [
        "device  line",
        "contraction of 256 terms",
        "narrowed to FP16",
        "cycles: load",
        "floor",
        "\nvalid: error",
    ];
    directory.run("run mlp.mlir").assert_output(0, &substrings);

    let json = directory.run("run mlp.mlir --json").assert_output(0, &[]).parse_json();
    assert_eq!(json["valid"], true);
    assert!(json["device_share"].as_f64().unwrap() >= 0.8);
    let cycles = |phase: &str| json["cycles"][phase].as_u64().unwrap();
    assert!(cycles("load") > 0 && cycles("fetch") > 0 && cycles("kernel") > cycles("floor"));

    let unvalidated =
        directory.run("run mlp.mlir --json --no-validate").assert_output(0, &[]).parse_json();
    assert!(unvalidated["valid"].is_null());
    assert_eq!(unvalidated["cycles"], json["cycles"]);
    directory
        .run("run mlp.mlir --tolerance 0.001%")
        .assert_output(1, &["NOT VALID", "of result 0 is"]);
}

#[test]
fn validates_program_without_source_file() {
    let directory = TestDirectory::new();
    directory.write("mlp.mlir", read_example("mlp.mlir"));
    let from_source = directory.run("run mlp.mlir --channels 5 --json --out a").parse_json();
    directory.run("compile mlp.mlir --channels 5").assert_output(0, &["wrote mlp.fim"]);
    std::fs::remove_file(directory.join("mlp.mlir")).unwrap();

    assert_eq!(
        directory
            .run("run mlp.fim --json --out b")
            .assert_output(0, &["\"valid\": true"])
            .parse_json(),
        from_source
    );
    assert_eq!(directory.read("a/result0.npy"), directory.read("b/result0.npy"));
    directory.run("check mlp.fim").assert_output(0, &["no violations"]);
    directory.run("run mlp.fim --channels 6").assert_output(2, &["mlp.fim", "5 channels"]);
}

/// A format change that fails this test requires a new `FORMAT_VERSION`.
#[test]
fn runs_format_version_1_program() {
    let directory = TestDirectory::new();
    directory.write("old.fim", include_bytes!("data/version1.fim"));
    directory.write_tensor("x.npy", &Tensor::new([3], vec![0.0f32, 2.5, -1.0]).unwrap());
    directory.run("run old.fim x.npy --out .").assert_output(0, &["\nvalid"]);
    assert_eq!(directory.read_tensor("result0.npy").values().to_f64(), [2.0, 2.738_281_25]);
}

#[test]
fn infers_dynamic_shapes_and_writes_results() {
    let directory = create_matvec_directory();
    directory.run("run matvec.mlir w.npy x.npy --out results").assert_output(0, &["\nvalid"]);
    let result = directory.read_tensor("results/result0.npy");
    assert_eq!((result.shape(), result.values().to_f64()), (&[2][..], vec![321.0, 654.0]));
    assert!(result.values().as_f16().is_some());
}

#[test]
fn accepts_big_endian_column_major_integer_input() {
    let directory = create_matvec_directory();
    let header = format!("{:<117}\n", "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }");
    let data = [1i16, 4, 2, 5, 3, 6].map(i16::to_be_bytes).concat();
    directory.write("f.npy", [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), &data].concat());
    directory.run("run matvec.mlir f.npy x.npy --out .").assert_output(0, &["\nvalid"]);
    assert_eq!(directory.read_tensor("result0.npy").values().to_f64(), [321.0, 654.0]);
}

#[test]
fn accepts_source_with_bom_and_crlf() {
    let directory = create_matvec_directory();
    directory.write(
        "saved.mlir",
        format!(
            "\u{feff}{}",
            read_example("matvec.mlir").replace("  ", "\t").replace('\n', " \r\n")
        ),
    );
    let run = |name: &str| {
        directory.run(&format!("run {name} w.npy x.npy --json")).assert_output(0, &[]).parse_json()
    };
    assert_eq!(run("saved.mlir"), run("matvec.mlir"));
}

#[test]
fn check_accepts_recordings_and_detects_removed_fence() {
    let directory = create_matvec_directory();
    directory
        .run("run matvec.mlir --shape 300x200,200 --channels 2 --trace t --stream s")
        .assert_output(0, &[]);
    directory.run("check t").assert_output(0, &["no violations"]);
    let checked = directory.run("check s --json").assert_output(0, &[]).parse_json();
    assert_eq!(
        checked["lines"],
        directory.run("check matvec.mlir --shape 300x200,200 --channels 2 --json").parse_json()["lines"]
    );

    let stream = String::from_utf8(directory.read("s")).unwrap();
    let mut lines: Vec<&str> = stream.lines().collect();
    let is_trigger = |line: &&str| line.starts_with("0 RD") && !line.contains(" 8192 ");
    let first_trigger = lines.iter().position(is_trigger).unwrap();
    let fence =
        first_trigger + lines[first_trigger..].iter().position(|line| *line == "0 FENCE").unwrap();
    lines.remove(fence);
    directory.write("unfenced", lines.join("\n"));
    let violation =
        &directory.run("check unfenced --json").assert_output(1, &[]).parse_json()["violations"][0];
    assert_eq!(violation["line"], fence + 1);
    assert!(violation["message"].is_string());
    directory
        .run(&format!("check unfenced --allow {}", violation["rule"].as_str().unwrap()))
        .assert_output(0, &["allowed: "]);
}

#[test]
fn emits_every_stage() {
    let directory = create_matvec_directory();
    let substrings = [
        "linalg.matvec",
        "add over (d1 < 1024)",
        "\"fimdram.accumulate\"",
        "fimdram.isa.mac",
        " in bank ",
        "JUMP count=",
        "FENCE",
    ];
    for (stage, substring) in Stage::NAMES.into_iter().zip(substrings) {
        directory
            .run(&format!("compile matvec.mlir --shape 4096x1024,1024 --emit {stage}"))
            .assert_output(0, &[substring]);
    }
    assert_eq!(directory.list_entries(), ["matvec.mlir", "w.npy", "x.npy"]);
}

#[test]
fn inspect_maps_between_elements_and_addresses() {
    let directory = create_matvec_directory();
    let mut matrix = vec![0.0f32; 300 * 200];
    matrix[217 * 200 + 133] = 1.5;
    directory.write_tensor("w.npy", &Tensor::new([300, 200], matrix).unwrap());
    directory.write_tensor("x.npy", &Tensor::new([200], vec![0.0f32; 200]).unwrap());
    directory.run("compile matvec.mlir --shape 300x200,200 -o p.fim").assert_output(0, &[]);
    directory.run("inspect p.fim").assert_output(0, &["MAC GRF_B[", "EXIT"]);
    directory.run("run p.fim w.npy x.npy --stream s").assert_output(0, &[]);

    let position =
        &directory.run("inspect p.fim --element arg0[217,133] --json").parse_json()["positions"][0];
    let [channel, group, bank, row, column, lane] =
        ["channel", "group", "bank", "row", "column", "lane"]
            .map(|key| position[key].as_u64().unwrap() as usize);
    let line = format!("\n{channel} WR {group} {bank} {row} {column} {}003e", "0000".repeat(lane));
    assert!(String::from_utf8(directory.read("s")).unwrap().contains(&line));
    directory
        .run(&format!("inspect p.fim --address {channel}:{group}:{bank}:{row}:{column}"))
        .assert_output(0, &["arg0[217, 133]"]);
    directory
        .run("inspect p.fim --element result0[299]")
        .assert_output(0, &["reads partial sum 1 of"]);
    directory.run("inspect p.fim --element arg0[300,0]").assert_output(2, &["[300, 200]"]);
}

#[test]
fn runs_stage_file_on_its_declared_target() {
    let directory = TestDirectory::new();
    let compile = "compile example:matvec --shape 9x9,9 --target hd --channels 2 --emit selected";
    directory.write("stage.mlir", directory.run(compile).assert_output(0, &[]).stdout);
    directory.run("run stage.mlir").assert_output(0, &["(hd, 2 channels)", "\nvalid"]);
    directory.assert_rejects("run stage.mlir --entry other", &["contains one function"]);
}
