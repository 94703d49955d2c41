//! File size limits, and output cleanup after a full disk, a broken pipe or a signal.

use std::fs::File;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::{Duration, Instant};

use fimdram::files::{MAX_BINARY_BYTES, MAX_SOURCE_BYTES, MAX_TEXT_BYTES};

use crate::common::{FIMDRAM, TestDirectory};

const EXISTING_CONTENTS: &str = "an earlier output";

fn create_directory_with_output() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write("old", EXISTING_CONTENTS);
    directory.write("s.toml", "workloads = [{ file = 'example:mlp' }]");
    directory
}

#[track_caller]
fn assert_unchanged(directory: &TestDirectory) {
    assert_eq!(
        (directory.list_entries(), directory.read_text("old")),
        (vec!["old".into(), "s.toml".into()], EXISTING_CONTENTS.into())
    );
}

#[test]
fn rejects_oversized_files_without_reading_them() {
    let directory = TestDirectory::new();
    let cases = [
        ("big.mlir", MAX_SOURCE_BYTES, "run big.mlir", "2 GiB"),
        ("big.toml", MAX_TEXT_BYTES, "explore big.toml", "2 MiB"),
        ("big.toml", MAX_TEXT_BYTES, "run example:mlp --recipe big.toml", "2 MiB"),
        ("big.toml", MAX_TEXT_BYTES, "run example:mlp --target big.toml", "2 MiB"),
        ("big.toml", 0, "explore /dev/zero", "2 MiB"),
        ("big.npy", MAX_BINARY_BYTES, "run example:mlp big.npy", "64 GiB"),
        ("big.fim", MAX_BINARY_BYTES, "run big.fim", "64 GiB"),
    ];
    for (name, limit, arguments, limit_text) in cases {
        // A sparse file, which allocates no disk blocks.
        File::create(directory.join(name)).unwrap().set_len(limit + 1).unwrap();
        directory
            .run_shell(&format!("ulimit -v 1000000; \"$FIMDRAM\" {arguments}"))
            .assert_output(2, &["limit of", limit_text]);
    }
}

#[test]
fn failed_write_removes_partial_outputs() {
    let directory = create_directory_with_output();
    let commands = [
        "run example:mlp --trace old",
        "run example:mlp --stream old",
        "run example:mlp --report old --out new/results",
        "run example:matvec --shape 2000x4,4 --out new/results",
        "compile example:mlp",
        "explore s.toml --out new/results",
    ];
    for arguments in commands {
        // Limit the file size to 1 KiB.
        directory
            .run_shell(&format!("ulimit -f 1; \"$FIMDRAM\" {arguments}"))
            .assert_output(2, &["cannot write"]);
        assert_unchanged(&directory);
    }
    if cfg!(target_os = "linux") {
        directory.assert_rejects(
            "run example:mlp --trace /dev/full --stream old --out new",
            &["No space left"],
        );
        directory
            .run_shell("\"$FIMDRAM\" explain example:mlp >/dev/full")
            .assert_output(2, &["standard output"]);
        assert_unchanged(&directory);
    }
}

#[test]
fn broken_pipe_removes_partial_outputs() {
    let directory = create_directory_with_output();
    let run_piped = |arguments: &str| {
        directory.run_shell(&format!("set -o pipefail; \"$FIMDRAM\" {arguments} | head -c 1"))
    };
    run_piped("run example:mlp --trace /dev/stdout --stream old --out new")
        .assert_output(2, &["Broken pipe"]);
    assert_eq!(run_piped("compile example:mlp --emit source").assert_output(0, &[]).stderr, "");
    assert_unchanged(&directory);
}

#[test]
fn signal_removes_partial_outputs() {
    let directory = create_directory_with_output();
    for (name, number) in [("INT", 2), ("TERM", 15)] {
        // The run blocks on its stdout pipe, which is never read.
        let arguments = "run example:mlp --trace old --stream /dev/stdout".split(' ');
        let mut child = directory
            .create_command(FIMDRAM)
            .args(arguments)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let start = Instant::now();
        while !directory.list_entries()[0].starts_with(".fimdram-") {
            assert!(start.elapsed().as_secs() < 60 && child.try_wait().unwrap().is_none());
            std::thread::sleep(Duration::from_millis(5));
        }
        directory.run_shell(&format!("kill -{name} {}", child.id())).assert_output(0, &[]);
        assert_eq!(child.wait().unwrap().signal(), Some(number));
        assert_unchanged(&directory);
    }
}

#[test]
fn appends_to_redirected_descriptor() {
    let directory = create_directory_with_output();
    let script =
        "\"$FIMDRAM\" run example:mlp --trace /dev/stdout --stream /dev/fd/3 >>old 3>>s.toml";
    directory.run_shell(script).assert_output(0, &[]);
    let text = directory.read_text("old");
    assert!(
        text.starts_with(EXISTING_CONTENTS) && text.contains(" ACT ") && text.contains("valid: ")
    );
    assert!(directory.read_text("s.toml").starts_with("workloads"));
}

#[test]
fn follows_symlink_and_preserves_read_only_file() {
    let directory = create_directory_with_output();
    directory.run_shell("chmod a-w old").assert_output(0, &[]);
    directory.assert_rejects("run example:mlp --report old", &["old", "read-only"]);
    assert_unchanged(&directory);
    directory.run_shell("ln -s made link").assert_output(0, &[]);
    directory.run("run example:mlp --stream link").assert_output(0, &[]);
    assert!(directory.join("link").is_symlink() && directory.read_text("made").contains("FENCE"));
}

#[test]
fn reports_and_preserves_stale_results() {
    let directory = TestDirectory::new();
    let command = "run example:matvec --shape 2x3,3 --out . --json";
    assert!(directory.run(command).assert_output(0, &[]).parse_json().get("warnings").is_none());
    let other_files = ["result10.npy", "result1.npy", "result01.npy", "results.npy", "notes.txt"];
    for name in other_files {
        directory.write(name, EXISTING_CONTENTS);
    }
    let run = directory.run(command).assert_output(0, &[]);
    let expected = ". contains result files that are not from this run: result1.npy, result10.npy";
    assert_eq!(run.stderr, format!("warning: {expected}\n"));
    assert_eq!(run.parse_json()["warnings"], serde_json::json!([expected]));
    for name in other_files {
        assert_eq!(directory.read_text(name), EXISTING_CONTENTS);
    }
}

#[test]
fn failed_run_removes_only_created_directories() {
    let directory = TestDirectory::new();
    std::fs::create_dir(directory.join("existing")).unwrap();
    directory.assert_rejects("run absent.mlir --out new/../existing/results", &["absent.mlir"]);
    assert_eq!(directory.join("existing").read_dir().unwrap().count(), 0);
}
