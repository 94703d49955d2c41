//! Throughput of `check` and `replay`. The longer trace accesses the same rows ten times.

use std::fs::File;
use std::path::Path;

use fimdram::{DeviceSpec, Runtime, Target};

use crate::options::{Options, Result};
use crate::process::{create_fimdram_command, measure_command};
use crate::table::{self, format_count, format_duration, format_megabytes, format_rounded};
use crate::workloads::Workload;

/// Writes the trace of `launch_count` launches, each with new weights. Returns its line count.
fn record_trace(path: &Path, launch_count: u64) -> Result<u64> {
    let (workload, target, file) =
        (Workload::create_matvec(4096, 1024, 1), Target::hbm_pim(), File::create(path)?);
    let device = DeviceSpec::Model.open(&target)?;
    let mut runtime = Runtime::new(&target, device, Some(Box::new(file.try_clone()?)), None);
    let mut kernel = runtime.load(workload.compile(&target)?)?;
    runtime.stop_validating();
    let mut line_count = 0;
    for seed in 0..launch_count {
        let outcome = runtime.launch(&mut kernel, &workload.generate_inputs(seed))?;
        line_count += outcome.traffic.commands.iter().sum::<u64>();
    }
    runtime.close()?;
    file.sync_all()?;
    Ok(line_count)
}

pub fn measure_trace_throughput(options: &Options) -> Result<()> {
    table::print_header(
        "Traces",
        &["Command", "Lines", "Time", "Million lines per second", "Peak memory"],
    );
    let directory = tempfile::tempdir()?;
    let path = directory.path().join("run.trace");
    for (launch_count, runs) in [(1, options.runs), (10, options.runs.min(3))] {
        let line_count = record_trace(&path, launch_count)?;
        for subcommand in ["check", "replay"] {
            let measurement = measure_command(&create_fimdram_command(subcommand, &[&path]), runs)?;
            let throughput = line_count as f64 / measurement.seconds / 1e6;
            table::print_row([
                format!("`{subcommand}`"),
                format_count(line_count),
                format_duration(measurement.seconds),
                format_rounded(throughput),
                format_megabytes(measurement.peak_bytes),
            ]);
        }
    }
    Ok(())
}
