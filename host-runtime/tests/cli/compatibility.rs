//! Backward compatibility with files of release 0.1.0 and with files that declare no target.

use std::fs;

use crate::common::{TestDirectory, read_example, resolve_repository_path};

const FIXTURES: &str = "host-runtime/tests/data/0.1.0";
const TARGETS: [&str; 3] = ["aam", "aam-strict", "hd"];

fn copy_fixtures() -> TestDirectory {
    let directory = TestDirectory::new();
    for entry in fs::read_dir(resolve_repository_path(FIXTURES)).unwrap().map(Result::unwrap) {
        if entry.path().is_file() {
            directory.write(entry.file_name().to_str().unwrap(), fs::read(entry.path()).unwrap());
        }
    }
    directory
}

/// Runs `arguments` on the stored inputs, and compares the results bitwise with those of 0.1.0.
#[track_caller]
fn assert_stored_results(directory: &TestDirectory, arguments: &str, target: &str) {
    directory
        .run(&format!("run {arguments} w.npy v.npy x.npy --out ."))
        .assert_output(0, &[target]);
    for name in ["result0.npy", "result1.npy"] {
        let stored = fs::read(resolve_repository_path(FIXTURES).join(target).join(name)).unwrap();
        directory.write("expected.npy", stored);
        let [actual, expected] = [name, "expected.npy"].map(|name| directory.read_tensor(name));
        assert_eq!(actual.values().as_bytes(), expected.values().as_bytes(), "{arguments}");
    }
}

#[test]
fn programs_and_stage_files_reproduce_stored_results() {
    let directory = copy_fixtures();
    for target in TARGETS {
        assert_stored_results(&directory, &format!("{target}.fim"), target);
        assert_stored_results(&directory, &format!("{target}.selected.mlir"), target);
    }
    assert_stored_results(&directory, "aam-strict.fimdram.mlir", "aam-strict");
    assert_stored_results(
        &directory,
        "aam-strict.fim --target aam-strict --channels 1",
        "aam-strict",
    );
}

#[test]
fn migration_restores_dropped_conversions() {
    let directory = copy_fixtures();
    for name in ["arg0.npy", "expected0.npy"] {
        let path = resolve_repository_path("tests/precision/bf16_round_trip").join(name);
        directory.write(name, fs::read(path).unwrap());
    }
    for (extension, is_recompiled) in [("fim", true), ("selected.mlir", false)] {
        let arguments = format!("run bf16_round_trip.{extension} arg0.npy --out . --json");
        assert_eq!(
            directory.run(&arguments).assert_output(0, &[]).parse_json()["recompiled"],
            is_recompiled
        );
        let [actual, expected] =
            ["result0.npy", "expected0.npy"].map(|name| directory.read_tensor(name));
        assert_eq!(actual.values().to_f64(), expected.values().to_f64(), "{extension}");
    }
}

#[test]
fn streams_traces_and_assembly_pass_replay_and_check() {
    let directory = copy_fixtures();
    directory.run("asm aam-strict.asm -o assembled.stream").assert_output(0, &[]);
    assert_eq!(directory.read_text("assembled.stream"), directory.read_text("aam-strict.stream"));
    directory.run("run aam-strict.fim --stream rewritten.stream").assert_output(0, &[]);
    for arguments in [
        "aam.stream",
        "hd.stream",
        "aam-strict.stream",
        "aam-strict.stream --target aam-strict",
        "aam-strict.trace",
        "custom.stream --target custom.toml",
        "rewritten.stream",
    ] {
        directory.run(&format!("replay {arguments}")).assert_output(0, &["no mismatches"]);
        directory.run(&format!("check {arguments}")).assert_output(0, &["no violations"]);
    }
}

#[test]
fn header_selects_aam_strict_revision() {
    let directory = copy_fixtures();
    let write_revision = |name: &str, revision: u32| {
        directory
            .write("revised", format!("# revision: {revision}\n{}", directory.read_text(name)));
    };
    write_revision("aam-strict.trace", 2);
    directory.run("replay revised").assert_output(1, &["mismatch on channel 0"]);
    write_revision("aam-strict.stream", 2);
    directory.run("check revised").assert_output(1, &["missing-park"]);
    write_revision("aam-strict.stream", 3);
    directory.run("check revised").assert_output(2, &["has no revision 3"]);

    for target in ["aam-strict", "custom.toml"] {
        let options = format!("--target {target} --channels 1");
        directory
            .run(&format!("run kernel.mlir {options} --stream new.stream"))
            .assert_output(0, &[]);
        assert!(directory.read_text("new.stream").contains("\n# revision: 2\n"));
        directory.run(&format!("replay new.stream {options}")).assert_output(0, &["no mismatches"]);
    }
}

#[test]
fn only_sources_default_to_hbm_pim() {
    let directory = copy_fixtures();
    directory.run("run kernel.mlir --stream new.stream").assert_output(0, &["hbm-pim"]);
    directory.run("explore study.toml --out results").assert_output(0, &["target aam,"]);

    let remove_target = |text: String| text.replace("# target:", "#");
    directory.write("unnamed.asm", remove_target(read_example("asm/add.asm")));
    directory.run("asm unnamed.asm -o add.stream").assert_output(0, &["for aam\n"]);
    directory.write("unnamed.stream", remove_target(directory.read_text("aam.stream")));
    directory.run("replay unnamed.stream").assert_output(0, &["(aam)", "no mismatches"]);

    directory.write("unnamed.stream", remove_target(directory.read_text("new.stream")));
    for command in ["check", "replay"] {
        directory.run(&format!("{command} unnamed.stream")).assert_output(1, &["--target hbm-pim"]);
        directory.run(&format!("{command} unnamed.stream --target hbm-pim")).assert_output(0, &[]);
    }
}

#[test]
fn request_export_requires_parking() {
    let directory = copy_fixtures();
    directory.run("run kernel.mlir --stream new.stream --trace new.trace").assert_output(0, &[]);
    for format in ["pimlibrary", "ramulator-requests"] {
        for name in ["aam.stream", "hd.stream", "aam-strict.stream", "aam-strict.trace"] {
            let arguments = format!("convert {name} --to {format} -o requests");
            directory.assert_rejects(&arguments, &[name, "missing-park", "hbm-pim"]);
        }
        for name in ["new.stream", "new.trace"] {
            directory
                .run(&format!("convert {name} --to {format} -o requests"))
                .assert_output(0, &[]);
        }
    }
    // Timed commands need no controller, and a stream keeps its target.
    directory.run("convert aam-strict.trace --to dramsim3 -o timed").assert_output(0, &[]);
    directory.run("convert aam.stream --to stream -o copy.stream").assert_output(0, &[]);
}
