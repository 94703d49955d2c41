//! Runs the `fimdram` command in a temporary working directory.

#![allow(dead_code, reason = "each test file uses a subset")]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use fimdram::{Tensor, files, npy};
use serde_json::Value;
use tempfile::TempDir;

pub const FIMDRAM: &str = env!("CARGO_BIN_EXE_fimdram");

/// Resolves `path` against the repository root.
pub fn resolve_repository_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// Reads the file `name` in `examples/`.
pub fn read_example(name: &str) -> String {
    fs::read_to_string(resolve_repository_path("examples").join(name)).unwrap()
}

/// A temporary working directory whose name contains a space and a non-ASCII character.
pub struct TestDirectory(TempDir);

/// The exit status and captured output of a process.
#[derive(Debug)]
pub struct CommandOutput {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl TestDirectory {
    pub fn new() -> TestDirectory {
        TestDirectory(tempfile::Builder::new().prefix("données 1").tempdir().unwrap())
    }

    pub fn join(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.join(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.join(name)).unwrap()
    }

    pub fn read_text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// Asserts that the command exits with status 2, prints `substrings` and creates no file.
    #[track_caller]
    pub fn assert_rejects(&self, arguments: &str, substrings: &[&str]) {
        let initial_entries = self.list_entries();
        self.run(arguments).assert_output(2, substrings);
        assert_eq!(self.list_entries(), initial_entries);
    }

    pub fn write_tensor(&self, name: &str, tensor: &Tensor) {
        npy::write(tensor, fs::File::create(self.join(name)).unwrap()).unwrap();
    }

    pub fn read_tensor(&self, name: &str) -> Tensor {
        npy::read(files::map(&self.join(name)).unwrap()).unwrap()
    }

    /// Returns the sorted names of all directory entries, including hidden ones.
    pub fn list_entries(&self) -> Vec<String> {
        let entries = self.0.path().read_dir().unwrap();
        let mut names: Vec<String> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Runs `fimdram` with `arguments`, which are split at spaces.
    pub fn run(&self, arguments: &str) -> CommandOutput {
        self.run_with_env(&[], arguments)
    }

    /// Runs `fimdram` with `arguments` and the additional environment `variables`.
    pub fn run_with_env(&self, variables: &[(&str, PathBuf)], arguments: &str) -> CommandOutput {
        let mut command = self.create_command(FIMDRAM);
        CommandOutput::capture_output(
            command.envs(variables.iter().cloned()).args(arguments.split(' ')),
        )
    }

    /// Creates a command that runs `program` in this directory.
    pub fn create_command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path());
        command
    }

    /// Runs a Bash `script`, with `$FIMDRAM` set to the path of the binary.
    pub fn run_shell(&self, script: &str) -> CommandOutput {
        CommandOutput::capture_output(
            self.create_command("bash").env("FIMDRAM", FIMDRAM).args(["-c", script]),
        )
    }
}

impl CommandOutput {
    /// Runs `command` to completion and captures its output.
    pub fn capture_output(command: &mut Command) -> CommandOutput {
        let output = command.output().unwrap();
        let decode = |bytes| String::from_utf8(bytes).unwrap();
        CommandOutput {
            status: output.status.code().unwrap(),
            stdout: decode(output.stdout),
            stderr: decode(output.stderr),
        }
    }

    /// Asserts the exit `status`, and that the output contains all `substrings`. The output is
    /// stderr for a status of 2 or more, and stdout otherwise.
    #[track_caller]
    pub fn assert_output(self, status: i32, substrings: &[&str]) -> CommandOutput {
        let output = if status >= 2 { &self.stderr } else { &self.stdout };
        assert!(
            self.status == status && substrings.iter().all(|substring| output.contains(substring)),
            "{}{}{self:?}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// Parses stdout as one JSON value.
    pub fn parse_json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}
