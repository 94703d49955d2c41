//! Runs the commands of the README and the tutorial, and compares the output that they show.
//!
//! In a `console` code block, a line that starts with `$ ` is a Bash command. It continues over a
//! here-document that ends in `EOF`. The lines after it must occur in its stdout, in order, and
//! `...` matches any text. Its exit status must be 0, unless `echo $?` follows to show another.
//!
//! A test cannot run Cargo on its own workspace, so these commands are substituted:
//!
//! | Command | Covered by |
//! |---|---|
//! | `cargo run --release -- ARGUMENTS` | running the built binary with `ARGUMENTS` |
//! | `cargo install --locked --path DIRECTORY` | checking that `DIRECTORY` is this package and linking the built binary into `PATH`. `.ci/install-test` does a real installation |
//! | `cargo test --workspace` | CI, which runs this test through that command |
#![cfg(unix)]

mod common;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use common::{CommandOutput, FIMDRAM, TestDirectory, resolve_repository_path};

const PRINT_STATUS: &str = "echo $?";

/// A command in a `console` block.
struct DocumentedCommand<'a> {
    script: String,
    expected_status: i32,
    expected_lines: Vec<&'a str>,
}

/// Extracts the commands of all `console` blocks in `markdown`.
fn parse_commands(markdown: &str) -> Vec<DocumentedCommand<'_>> {
    let mut commands: Vec<DocumentedCommand> = Vec::new();
    for block in markdown.split("\n```").skip(1).step_by(2) {
        let mut lines = block.lines();
        let language = lines.next().unwrap();
        if language == "text" {
            continue;
        }
        assert_eq!(language, "console", "commands in another kind of block would not be tested");
        while let Some(line) = lines.next() {
            match line.strip_prefix("$ ") {
                Some(PRINT_STATUS) => {
                    let status = lines.next().unwrap().parse().unwrap();
                    commands.last_mut().unwrap().expected_status = status;
                }
                Some(first_line) => {
                    let mut script = first_line.to_owned();
                    while first_line.ends_with("<<'EOF'") && !script.ends_with("\nEOF") {
                        script = format!("{script}\n{}", lines.next().expect("a line `EOF`"));
                    }
                    let expected_lines = Vec::new();
                    commands.push(DocumentedCommand { script, expected_status: 0, expected_lines });
                }
                None if line.trim() == "..." => {}
                None => commands.last_mut().expect("a command").expected_lines.push(line),
            }
        }
    }
    commands
}

/// Returns whether `line` equals `pattern`, in which `...` matches any text.
fn matches_pattern(line: &str, pattern: &str) -> bool {
    let Some((prefix, remaining_pattern)) = pattern.split_once("...") else {
        return line == pattern;
    };
    line.strip_prefix(prefix).is_some_and(|rest| {
        let mut suffixes = (0..=rest.len()).filter_map(|start| rest.get(start..));
        suffixes.any(|suffix| matches_pattern(suffix, remaining_pattern))
    })
}

/// Runs the commands of `markdown` in a directory that contains only the repository's `examples`.
fn run_commands(markdown: &str) {
    let directory = TestDirectory::new();
    symlink(resolve_repository_path("examples"), directory.join("examples")).unwrap();
    fs::create_dir(directory.join("bin")).unwrap();
    let search_path = format!("{}:/usr/bin:/bin", directory.join("bin").display());

    let mut executed_count = 0;
    for DocumentedCommand { script, expected_status, expected_lines } in parse_commands(markdown) {
        if script == "cargo test --workspace" {
            continue;
        }
        if let Some(package) = script.strip_prefix("cargo install --locked --path ") {
            let [actual, expected] =
                [&resolve_repository_path(package), Path::new(env!("CARGO_MANIFEST_DIR"))]
                    .map(|path| path.canonicalize().unwrap());
            assert_eq!(actual, expected);
            symlink(FIMDRAM, directory.join("bin/fimdram")).unwrap();
            continue;
        }
        let script = script.replace("cargo run --release -- ", "\"$FIMDRAM\" ");
        assert!(!script.contains("cargo "), "no substitute is defined for `{script}`");
        let mut bash = directory.create_command("bash");
        bash.env("PATH", &search_path).env("FIMDRAM", FIMDRAM).args(["-c", &script]);
        let CommandOutput { status, stdout, stderr } = CommandOutput::capture_output(&mut bash);
        assert_eq!(status, expected_status, "exit status of `{script}`:\n{stdout}{stderr}");
        let mut lines = stdout.lines();
        for pattern in expected_lines {
            let is_printed = lines.any(|line| matches_pattern(line, pattern));
            assert!(is_printed, "expected the line `{pattern}` from `{script}`, found:\n{stdout}");
        }
        executed_count += 1;
    }
    assert!(executed_count > 0, "expected at least one command, found none");
}

#[test]
fn runs_readme_commands() {
    run_commands(include_str!("../../README.md"));
}

#[test]
fn runs_tutorial_commands() {
    run_commands(include_str!("../../docs/tutorial.md"));
}

#[test]
#[should_panic(expected = "expected at least one command")]
fn rejects_page_without_commands() {
    run_commands("# Title\n```text\na diagram\n```\n");
}

#[test]
#[should_panic(expected = "expected the line `kernel ... 2`")]
fn rejects_outdated_output() {
    run_commands("# Title\n```console\n$ echo kernel cycles 1\nkernel ... 2\n```\n");
}

#[test]
#[should_panic(expected = "exit status of `false`")]
fn rejects_undocumented_exit_status() {
    run_commands("# Title\n```console\n$ false\n```\n");
}
