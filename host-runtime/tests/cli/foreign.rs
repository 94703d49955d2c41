//! `run --with STREAM --layout FILE`

use fimdram::Tensor;

use crate::common::{TestDirectory, read_example, resolve_repository_path};

const RUN: &str = "run example:matvec --shape 128x128,128 --with s --layout l.toml";

fn create_example_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write("s", read_example("foreign/matvec.stream"));
    directory.write("l.toml", read_example("foreign/matvec.toml"));
    directory
}

/// Writes the example stream (`s`) or layout as `name`, with the first `old` replaced by `new`.
fn write_mutated_example(directory: &TestDirectory, name: &str, old: &str, new: &str) {
    let text =
        read_example(if name == "s" { "foreign/matvec.stream" } else { "foreign/matvec.toml" });
    assert!(text.contains(old), "{old}");
    directory.write(name, text.replacen(old, new, 1));
}

/// Writes small integer inputs, whose products and sums are exact in FP16. Returns the product.
fn write_inputs(directory: &TestDirectory, rows: usize, columns: usize) -> Vec<f64> {
    let compute_element = |index: usize| (index * index / 7 % 5) as f64 - 2.0;
    let w: Vec<f64> = (0..rows * columns).map(compute_element).collect();
    let x: Vec<f64> = (3..columns + 3).map(compute_element).collect();
    let y = w.chunks(columns).map(|row| row.iter().zip(&x).map(|(w, x)| w * x).sum()).collect();
    directory.write_tensor("w.npy", &Tensor::new([rows, columns], w).unwrap());
    directory.write_tensor("x.npy", &Tensor::new([columns], x).unwrap());
    y
}

#[test]
fn validates_example_and_lists_applicable_checks() {
    let directory = create_example_directory();
    let checks = "rules passed, accuracy passed; bits and equivalence do not apply";
    directory.run(RUN).assert_output(0, &[checks, "\nvalid: error"]);
    let json = directory.run(&format!("{RUN} --json --trace t")).parse_json();
    assert_eq!((&json["valid"], &json["checks"]["bits"]), (&true.into(), &().into()));
    // 64 MACs, and 64 reads of partial sums, which count as kernel.
    assert!(json["cycles"]["kernel"].as_u64().unwrap() > 64 * 4 + 64 * 2);
    assert_eq!(json["cycles"]["fetch"], 0);
    assert!((json["device_share"].as_f64().unwrap() - 240.0 / 255.0).abs() < 1e-9);
    directory.run("check t").assert_output(0, &["no violations"]);
}

#[test]
fn computes_exact_integer_results_with_zero_padding() {
    let directory = create_example_directory();
    let run = "run example:matvec w.npy x.npy --with s --layout l.toml --out .";
    let expected = write_inputs(&directory, 128, 128);
    directory.run(run).assert_output(0, &[]);
    assert_eq!(directory.read_tensor("result0.npy").values().to_f64(), expected);

    let expected = write_inputs(&directory, 100, 90);
    directory.run(run).assert_output(1, &["unwritten-read"]);
    write_mutated_example(
        &directory,
        "l.toml",
        "channel = \"i / 64\"",
        "channel = \"i / 64\"\npadded = [128, 128]",
    );
    directory.run(run).assert_output(0, &[]);
    assert_eq!(directory.read_tensor("result0.npy").values().to_f64(), expected);
}

#[test]
fn accepts_inputs_and_results_embedded_in_stream() {
    let directory = create_example_directory();
    let expected = write_inputs(&directory, 128, 128);
    directory
        .run("run example:matvec w.npy x.npy --with s --layout l.toml --stream whole")
        .assert_output(0, &[]);
    let layout = (read_example("foreign/matvec.toml")
        .replace("by = \"stream\"", "by = \"stream-data\""))
    .replace("name = \"arg0\"", "name = \"arg0\"\nby = \"stream-data\"")
    .replace("name = \"result0\"", "name = \"result0\"\nby = \"stream\"\nturn = -1");
    directory.write("l.toml", layout);
    directory.assert_rejects(RUN, &["arg0", "0 WRs to channel 0"]);

    let run = RUN.replace("--with s", "--with whole");
    directory.run(&format!("{run} --out .")).assert_output(0, &["holds arg0, arg1 as data"]);
    assert_eq!(directory.read_tensor("result0.npy").values().to_f64(), expected);
    directory.write_tensor("other.npy", &Tensor::new([128], vec![7.0f32; 128]).unwrap());
    directory
        .assert_rejects(&format!("{run} w.npy other.npy"), &["arg1", "j = 0", "the element is 7"]);

    // The stream's WRs to GRF_A have no data, and an all-zero vector would hide any matrix error.
    directory.write("s", read_example("foreign/matvec.stream"));
    write_mutated_example(&directory, "l.toml", "by = \"stream\"", "by = \"stream-data\"");
    directory.assert_rejects(RUN, &["arg1", "only zeros"]);
}

#[test]
fn rejects_mutated_streams() {
    let directory = create_example_directory();
    let mutations = [
        // An ADD instead of the MAC, an unwritten register of x, and two swapped triggers.
        ("0080103b", "0080101b", "accuracy failed"),
        ("1 WR 0 0 16383 9\n", "1 WR 0 0 16383 9\n1 WR 0 0 16383 9\n", "accuracy failed"),
        ("1 RD 0 0 1 30\n", "1 RD 0 0 1 22\n", "NOT VALID"),
        ("0 RD 0 0 0 7\n0 FENCE\n", "0 RD 0 0 0 7\n", "stream line 39: missing-fence"),
        ("0 RD 0 0 0 3\n", "", "rules failed"),
        ("1 WR 0 1 8191 31\n", "", "rules failed"),
    ];
    for (old, new, finding) in mutations {
        write_mutated_example(&directory, "s", old, new);
        directory.run(RUN).assert_output(1, &["NOT VALID", finding]);
        assert_eq!(directory.run(&format!("{RUN} --json")).parse_json()["valid"], false);
    }
    write_mutated_example(&directory, "s", "0 RD 0 0 0 7\n0 FENCE\n", "0 RD 0 0 0 7\n");
    directory.run(&format!("{RUN} --trace t")).assert_output(1, &["was not run"]);
    assert_eq!(directory.list_entries(), ["l.toml", "s"]);
    let run = format!("{RUN} --out results");
    directory
        .run(&format!("{run} --allow missing-fence"))
        .assert_output(0, &["allowed: 1 missing-fence"]);
    let rejected = directory.run(&run).assert_output(1, &["was not run"]);
    assert!(rejected.stderr.contains("not from this run: result0.npy"), "{rejected:?}");
    directory.write("s", "");
    directory.assert_rejects(RUN, &["arg1", "0 WRs"]);
}

#[test]
fn rejects_mutated_layouts() {
    let directory = create_example_directory();
    let wrong_addresses = [
        ("8 * (j / 16) + i % 8", "8 * (i % 8) + j / 16"),
        ("lane = \"j % 16\"", "lane = \"j % 16 ^ 1\""),
        ("p = 16", "p = 15"),
        ("c = 2", "c = 1"),
        ("register = \"grf_b\"", "register = \"grf_a\""),
        ("register = \"grf_b\"", "row = 9"),
        ("bank = \"2 * (i / 8 % 8)\"", "bank = \"2 * (i / 8 % 8) + 1\""),
    ];
    for (old, new) in wrong_addresses {
        write_mutated_example(&directory, "l.toml", old, new);
        directory.run(RUN).assert_output(1, &["NOT VALID"]);
    }
    let malformed = [
        ("lane = \"j % 16\"", "lane = \"j % 8\"", "line 7: arg0: at i = 0, j = 8, channel 0"),
        ("lane = \"j % 16\"", "lane = \"j\"", "`lane` is 16, but must be from 0 to 15"),
        ("lane = \"j % 16\"", "lane = \"k % 16\"", "`k`"),
        ("lane = \"j % 16\"", "lane = \"1 / j\"", "divides by zero"),
        ("lane = \"j % 16\"", "lanes = \"j % 16\"", "unknown field `lanes`"),
        ("lane = \"j % 16\"", "lane = \"j % 16\"\nrow = 0x1000", "is reserved and stores no data"),
        ("[\"i\", \"j\"]", "[\"i\"]", "[128, 128]"),
        ("\"arg1\"", "\"arg2\"", "one of arg0, arg1, result0"),
        ("by = \"stream\"", "", "only the stream can write a register"),
        ("c = 2", "c = 99999999999", "2^31 lanes"),
    ];
    for (old, new, cause) in malformed {
        write_mutated_example(&directory, "l.toml", old, new);
        directory.assert_rejects(RUN, &["l.toml", cause]);
    }
    directory.write("l.toml", "");
    directory.assert_rejects(RUN, &["missing [[tensor]] entry for arg0"]);
}

#[test]
fn accepts_files_with_bom_and_crlf() {
    let directory = create_example_directory();
    let expected = directory.run(RUN).stdout;
    for name in ["s", "l.toml"] {
        directory.write(
            name,
            format!("\u{feff}{}", directory.read_text(name).replace('\n', " \t\r\n\r\n")),
        );
    }
    assert_eq!(directory.run(RUN).assert_output(0, &[]).stdout, expected);
}

#[test]
#[ignore = "needs the reference traces in ../shared"]
fn validates_pimsimulator_gemv_on_recorded_and_random_data() {
    let directory = TestDirectory::new();
    std::fs::copy(
        resolve_repository_path("../shared/traces/s_gemv_64x256.trace"),
        directory.join("s"),
    )
    .unwrap();
    let layout = r#"
        [[tensor]]
        name = "arg0"
        indices = ["i", "j"]
        by = "BY"
        bank = "2 * (i / 8) + j / 128"
        column = "8 * (j / 16 % 8) + i % 8"
        lane = "j % 16"

        [[tensor]]
        name = "arg1"
        indices = ["j"]
        by = "BY"
        register = "grf_a"
        bank = 1
        column = "j / 16 % 8"
        lane = "j % 16"
        turn = "j / 128"

        [[tensor]]
        name = "result0"
        indices = ["i"]
        partials = { p = 16 }
        by = "stream"
        bank = "2 * (i / 8) + 1"
        row = 2
        column = "i % 8"
        lane = "p"
    "#;
    for transfer_mode in ["stream-data", "stream"] {
        directory.write("l.toml", layout.replace("BY", transfer_mode));
        directory
            .run(&RUN.replace("128x128,128", "64x256,256"))
            .assert_output(0, &["\nvalid: error"]);
    }
}
