//! `fimdram replay`, and the `asm` and `convert` commands that produce its inputs.

mod common;

use common::{TestDirectory, read_example};
use serde_json::json;

/// Creates a directory with `text` in the file `in`. `AA` and `BB` expand to 32-byte bursts.
fn create_input_directory(text: &str) -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write("in", text.replace("AA", &"a1".repeat(32)).replace("BB", &"b2".repeat(32)));
    directory
}

#[test]
fn replays_recorded_trace_and_stream() {
    let directory = TestDirectory::new();
    directory.write("mlp.mlir", read_example("mlp.mlir"));
    let run = directory
        .run("run mlp.mlir --channels 3 --trace t --stream s --json")
        .assert_output(0, &[]);
    let [trace, stream] =
        ["replay t --json", "replay s --trace again --json"].map(|c| directory.run(c).parse_json());
    assert!(trace["reads_compared"].as_u64().unwrap() > 0);
    assert!(trace["cycles"].as_u64() > run.parse_json()["cycles"]["kernel"].as_u64());
    for report in [&trace, &stream] {
        assert_eq!((&report["mismatches"], &report["channels"]), (&json!(0), &json!(3)));
        assert_eq!(report["reads_compared"], trace["reads_compared"]);
    }
    assert_eq!(directory.run("replay again --json").parse_json()["cycles"], stream["cycles"]);
    directory.run("check again").assert_output(0, &["no violations"]);
}

#[test]
fn accepts_bom_crlf_tabs_and_uppercase_hex() {
    let canonical = create_input_directory("0 WR 0 0 0 0 AA\n0 RD 0 0 0 0 AA\n").run("replay in");
    let expected = "in on model (aam): 2 lines to 1 channel, 52 cycles\n\
                    slowest channel: useful 0, operand upload 4, turnaround 15, row change 10, \
                    refresh 0, mode change 0, read-back 23\n\
                    bandwidth: 1.2 GB/s on the data bus, 1.2 GB/s at the banks, over 52 ns\n\
                    1 read compared: no mismatches\n";
    assert_eq!((canonical.status, &canonical.stdout[..]), (0, expected));
    let upper = "A1".repeat(32);
    let reformatted = create_input_directory(&format!(
        "\u{feff}0\tWR 0 0 0 0 AA \r\n\r\n0 RD 0 0 0 0 {upper}\r\n"
    ));
    assert_eq!(reformatted.run("replay in").stdout, expected);
}

#[test]
fn scales_time_and_bandwidth_by_clock_period() {
    let directory = create_input_directory("0 WR 0 0 0 0 AA\n0 RD 0 0 0 0 AA\n");
    directory.write("fast.toml", "extends = 'aam'\ntiming.clock_period_ns = 0.25");
    let report =
        directory.run("replay in --target fast.toml --json").assert_output(0, &[]).parse_json();
    assert_eq!(
        (&report["time_ns"], &report["breakdown"]["turnaround"]),
        (&json!(13.0), &json!(15))
    );
    let bandwidth = report["bandwidth_gb_per_s"]["data_bus"].as_f64().unwrap();
    assert!((bandwidth - 64.0 / 13.0).abs() < 1e-9, "{bandwidth}");
}

#[test]
fn produces_legal_traces_on_hbm_example_targets() {
    let [hbm2, hbm3] = [
        include_str!("../../examples/targets/hbm2.toml"),
        include_str!("../../examples/targets/hbm3.toml"),
    ];
    let per_bank = hbm2.replace("# per_bank_refresh", "refresh_stagger = 500\nper_bank_refresh");
    for target in [hbm2, hbm3, &per_bank] {
        let directory = create_input_directory("");
        directory.write("mlp.mlir", include_str!("../../examples/mlp.mlir"));
        directory.write("hbm.toml", target);
        let arguments = "run mlp.mlir --channels 4 --target hbm.toml --trace t";
        directory.run(arguments).assert_output(0, &["valid"]);
        let report =
            directory.run("check t --target hbm.toml --json").assert_output(0, &[]).parse_json();
        assert_eq!(report["events"]["bank_refresh"] != 0, target == per_bank);
    }
}

#[test]
fn reports_mismatch_line_and_values() {
    let directory =
        create_input_directory("2 WR 0 0 0 0 AA\n2 RD 0 0 0 0 BB\n2 RD 0 0 4096 0 BB\n");
    let substrings =
        ["in: line 2: mismatch on channel 2", "expected b2b2", "got      a1a1", "no data"];
    directory
        .run("replay in")
        .assert_output(1, &substrings)
        .assert_output(1, &["FAILED with 2 mismatches"]);
    let report = directory.run("replay in --json --trace t").assert_output(1, &[]).parse_json();
    assert_eq!((&report["reads_compared"], &report["mismatches"]), (&json!(2), &json!(2)));
    let second = json!({ "line": 3, "channel": 2, "expected": "b2".repeat(32), "got": null });
    assert_eq!(report["first_mismatches"][1], second);
    directory.run("replay t").assert_output(0, &["1 read compared"]);
}

#[test]
fn reports_zero_compared_reads() {
    let directory = create_input_directory("0 WR 0 0 0 0 AA\n0 RD 0 0 0 0\n");
    directory.run("replay in").assert_output(0, &["nothing was compared"]);
}

#[test]
fn rejects_invalid_input_without_writing_trace() {
    let jump_cycle = format!(
        "0 WR 0 0 6143 31\n0 WR 0 1 6143 31\n0 WR 2 0 6143 31\n0 WR 2 1 6143 31\n\
         0 WR 0 0 16383 4 012800e0{}\n0 WR 0 0 16383 0 01{}\n0 RD 0 0 0 0\n",
        "0".repeat(56),
        "0".repeat(62)
    );
    let cases = [
        ("0 FENCE\n0 RD 0 0 0 32\n", "replay in --trace t", ["in: line 2", "from 0 to 31"]),
        ("2 FENCE\n", "replay in --channels 2", ["in: line 1", "from 0 to 1"]),
        (
            "0 0 ACT 0 0 1 -\n20 0 RD 0 0 2 0\n",
            "replay in --trace t",
            ["in: line 2", "another row"],
        ),
        (&jump_cycle, "replay in --trace t", ["in: line 7", "only of JUMPs"]),
        ("# target: other\n", "replay in", ["`other`", "--target"]),
        ("", "replay absent", ["error", "absent"]),
        ("", "replay in --trace in", ["in:", "already an input"]),
        ("", "replay in --device gpu", ["`gpu`", "model"]),
    ];
    for (text, arguments, substrings) in cases {
        let directory = create_input_directory(text);
        directory.run(arguments).assert_output(2, &substrings);
        assert_eq!(directory.list_entries(), ["in"]);
    }
}

#[test]
fn assembly_examples_pass_check_and_replay() {
    for (name, reads) in [("asm/add.asm", "512 reads"), ("asm/scale-hd.asm", "128 reads")] {
        let directory = create_input_directory(&read_example(name));
        directory.run("asm in -o s").assert_output(0, &["wrote s"]);
        directory.run("check s").assert_output(0, &["no violations"]);
        directory.run("replay s").assert_output(0, &[reads, "no mismatches"]);
        assert_eq!(directory.run("asm in").stdout.as_bytes(), directory.read("s"));
    }
}

#[test]
fn disassembly_round_trips_recorded_stream() {
    let directory = TestDirectory::new();
    for target in ["aam", "aam-strict"] {
        directory
            .run(&format!("run example:mlp --channels 2 --target {target} --stream s"))
            .assert_output(0, &[]);
        directory.run("asm --disassemble s -o a").assert_output(0, &[]);
        directory.run("asm a -o again").assert_output(0, &[target]);
        assert!(directory.read("again") == directory.read("s"));
        directory.run("asm -d s").assert_output(0, &["MODE pim", "BANK"]);
    }
}

#[test]
fn conversion_preserves_command_counts() {
    let directory = create_input_directory(&read_example("asm/add.asm"));
    directory.run("asm in -o s").assert_output(0, &[]);
    let events = directory.run("replay s --trace t --json").parse_json()["events"].clone();
    assert_eq!(events["additions"], 2 * 8 * 32 * 16);
    for command in ["check s --json", "check t --json", "replay t --json"] {
        assert_eq!(directory.run(command).parse_json()["events"], events, "{command}");
    }
    for (format, extension) in [("dramsim3", "trace"), ("ramulator", "csv")] {
        directory.run(&format!("convert t --to {format} -o out")).assert_output(0, &["2 files"]);
        let file = format!("out/channel1.{extension}");
        directory
            .run(&format!("check {file} --events"))
            .assert_output(0, &["timing only", "open_bank_cycles"]);
        let channel_events =
            directory.run(&format!("check {file} --json")).parse_json()["events"].clone();
        for kind in ["act", "pre", "rd", "wr"] {
            assert_eq!(channel_events[kind].as_u64().map(|count| 2 * count), events[kind].as_u64());
        }
        directory.run(&format!("replay {file}")).assert_output(2, &["contains no data"]);
    }
    directory.run("convert s --to pimlibrary -o p").assert_output(0, &[]);
    assert_eq!(directory.run("replay p --target aam --json").parse_json()["events"], events);
    directory.run("convert p --target aam --to stream -o back").assert_output(0, &[]);
    directory.run("check back").assert_output(0, &["no violations"]);
    directory.run("convert t --to ramulator-requests -o r").assert_output(0, &[]);
    assert_eq!(directory.run("replay r --json").parse_json()["events"]["wr"], events["wr"]);
}

#[test]
fn failed_asm_convert_and_check_create_no_file() {
    let cases = [
        ("for i in 0..40\nRD 0, 0, i\nend", "asm in -o s", "in: line 2, column 10"),
        ("# nothing\n", "asm in -o s", "no commands"),
        ("0 0 REF - - - -\n", "asm in -d -o s", "only a stream"),
        ("0 RD 0 0 0 0\n", "convert in --to dramsim3 -o out", "no cycles"),
        ("0 0 REF - - - -\n9 0 NOP\n", "convert in --to ramulator -o out", "in: line 2"),
        ("", "check in", "no commands"),
        ("# target: aam\n0 FENCE\n", "check in", "no commands"),
        ("LD 0x20\n", "check in", "neither cycles nor data"),
    ];
    for (text, arguments, substring) in cases {
        let directory = create_input_directory(text);
        directory.run(arguments).assert_output(2, &[substring]);
        assert_eq!(directory.list_entries(), ["in"]);
    }
}
