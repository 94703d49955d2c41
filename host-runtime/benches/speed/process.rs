//! Wall time and peak memory of child processes.

use std::ffi::{OsStr, OsString};
use std::io::{self, Seek};
use std::process::{Command, Stdio};
use std::time::Instant;

use serde::{Deserialize, Serialize};
use wait4::Wait4;

use crate::options::Result;

/// The median wall time and maximum resident set size of several runs, and the last stdout.
#[derive(Serialize, Deserialize)]
pub struct Measurement {
    pub seconds: f64,
    pub peak_bytes: f64,
    pub output: String,
}

/// Creates the command `fimdram SUBCOMMAND FILES...`.
pub fn create_fimdram_command(subcommand: &str, files: &[impl AsRef<OsStr>]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_fimdram"));
    command.arg(subcommand).args(files);
    command
}

pub fn compute_median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Calls `function` and returns the elapsed seconds and its result.
pub fn time_call<T>(function: impl FnOnce() -> T) -> (f64, T) {
    let start = Instant::now();
    let result = function();
    (start.elapsed().as_secs_f64(), result)
}

/// Runs `command` `runs` times. Fails on a nonzero exit status, which includes an invalid run.
pub fn measure_command(command: &Command, runs: u16) -> Result<Measurement> {
    // A Linux child inherits its parent's peak RSS, so a new, small process spawns `command`.
    let mut parent = Command::new(std::env::current_exe()?);
    parent.arg("--measure").arg(command.get_program()).args(command.get_args());
    command.get_current_dir().map(|directory| parent.current_dir(directory));
    let (mut times, mut peak_bytes, mut output) = (Vec::new(), 0.0, String::new());
    for _ in 0..runs {
        let child = parent.output()?;
        if !child.status.success() {
            return Err(String::from_utf8_lossy(&child.stderr).into());
        }
        let run: Measurement = serde_json::from_slice(&child.stdout)?;
        times.push(run.seconds);
        (peak_bytes, output) = (run.peak_bytes.max(peak_bytes), run.output);
    }
    Ok(Measurement { seconds: compute_median(times), peak_bytes, output })
}

/// Runs `program` once and prints its [`Measurement`] as JSON.
pub fn measure_child(program: &OsStr, arguments: &[OsString]) -> Result<()> {
    let mut file = tempfile::tempfile()?;
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::null()).stdout(file.try_clone()?);
    let (seconds, usage) = time_call(|| command.spawn()?.wait4());
    let usage = usage.map_err(|error| format!("{command:?}: {error}"))?;
    file.rewind()?;
    let output = io::read_to_string(file)?;
    if !usage.status.success() {
        return Err(format!("{command:?} failed with {}:\n{output}", usage.status).into());
    }
    let measurement = Measurement { seconds, peak_bytes: usage.rusage.maxrss as f64, output };
    Ok(serde_json::to_writer(io::stdout().lock(), &measurement)?)
}
