//! The benchmark's command line.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Parser, ValueEnum};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const BASELINE_PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/speed/baseline.tsv");

#[derive(Parser)]
pub struct Options {
    /// The suites to run [default: all]
    #[arg(value_name = "SUITE")]
    pub suites: Vec<Suite>,
    /// A PIMSimulator build directory, whose functional tests of the same sizes are timed
    #[arg(long, value_name = "DIR")]
    pub peer: Option<PathBuf>,
    /// The cycle counts of Samsung's kernels
    #[arg(long, value_name = "FILE", default_value = BASELINE_PATH)]
    pub baseline: PathBuf,
    /// Runs of each command; the median is printed. Commands that take seconds run at most 3 times
    #[arg(long, default_value_t = 9, value_parser = clap::value_parser!(u16).range(1..))]
    pub runs: u16,
    /// Passed by `cargo bench`; ignored
    #[arg(long, hide = true)]
    bench: bool,
    /// Run this command once and print its time and peak memory as JSON
    #[arg(long, hide = true, num_args = 1.., allow_hyphen_values = true)]
    pub measure: Vec<OsString>,
    /// Run a native baseline, given as its name followed by its files
    #[arg(long, hide = true, num_args = 1..)]
    pub native: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Suite {
    /// Kernel cycles and fences on each target, compared with Samsung's kernels
    Cycles,
    /// Compile time and parser throughput
    Compile,
    /// Wall time compared with Samsung's PIMSimulator
    Peer,
    /// Repeated launches on resident weights
    Relaunch,
    /// Throughput of `check` and `replay`
    Traces,
    /// Time and memory at ten times the problem size
    Scale,
    /// Other workloads, compared with native baselines
    Workloads,
    /// Other commands, compared with native baselines
    Commands,
    /// Wall time of `--device rtl`; needs Verilator
    Rtl,
}
