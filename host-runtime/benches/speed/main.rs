//! Prints the tables of `docs/performance.md` as Markdown.
//!
//! `cargo bench -p fimdram --bench speed -- [--peer DIR] [--baseline FILE] [SUITE...]`

mod compile_time;
mod cycles;
mod native;
mod options;
mod overhead;
mod process;
mod relaunch;
mod table;
mod traces;
mod wall_time;
mod workloads;

use std::process::ExitCode;

use clap::{Parser, ValueEnum};

use crate::options::{Options, Result, Suite};

fn run_suite(suite: Suite, options: &Options) -> Result<()> {
    match suite {
        Suite::Cycles => cycles::measure_cycles(options),
        Suite::Compile => compile_time::measure_compile_time(options),
        Suite::Peer => wall_time::compare_with_peer(options),
        Suite::Relaunch => relaunch::measure_relaunch(options),
        Suite::Traces => traces::measure_trace_throughput(options),
        Suite::Scale => wall_time::measure_scaling(options),
        Suite::Workloads => overhead::measure_workloads(options),
        Suite::Commands => {
            overhead::measure_commands(options).and_then(|()| overhead::measure_examples(options))
        }
        Suite::Rtl => overhead::measure_rtl(options),
    }
}

fn main() -> ExitCode {
    let options = Options::parse();
    let mut status = ExitCode::SUCCESS;
    let mut report_error = |result: Result<()>| {
        if let Err(error) = result {
            eprintln!("error: {error}");
            status = ExitCode::FAILURE;
        }
    };
    match (&options.measure[..], &options.native[..]) {
        ([program, arguments @ ..], _) => report_error(process::measure_child(program, arguments)),
        (_, [name, files @ ..]) => {
            report_error(native::run_baseline(&name.to_string_lossy(), files))
        }
        _ => {
            let suites = match &options.suites[..] {
                [] => Suite::value_variants(),
                suites => suites,
            };
            suites.iter().for_each(|&suite| report_error(run_suite(suite, &options)));
        }
    }
    status
}
