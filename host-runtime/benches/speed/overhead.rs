//! Process wall times of other workloads and commands, relative to native baselines.

use std::path::PathBuf;
use std::process::Command;

use fimdram::{DeviceSpec, RunOptions, Target, run};

use crate::native;
use crate::options::{Options, Result};
use crate::process::{create_fimdram_command, measure_command};
use crate::table::{
    self, format_count, format_duration, format_duration_with_ratio, format_megabytes,
};
use crate::workloads::Workload;

/// Measures `command` and formats its time with the ratio to `baseline` seconds.
fn measure_with_ratio(command: &Command, baseline: f64, runs: u16) -> Result<String> {
    let seconds = measure_command(command, runs)?.seconds;
    Ok(format_duration_with_ratio(seconds, baseline))
}

/// Fails unless the native baseline `name` computes the result of `workload` to within 2%.
fn verify_native_baseline(name: &str, workload: &Workload) -> Result<()> {
    let (target, inputs) = (Target::hbm_pim(), workload.generate_inputs(1));
    let options = RunOptions { validate: false, ..RunOptions::default() };
    let outcome =
        run(&workload.compile(&target)?, &inputs, DeviceSpec::Model.open(&target)?, options)?;
    let (actual, expected) =
        (outcome.results[0].values().to_f64(), native::compute_kernel(name, &inputs));
    let max_error = 0.02 * expected.iter().fold(0.0, |max: f32, y| max.max(y.abs()));
    let is_accurate = actual.len() == expected.len()
        && actual.iter().zip(&expected).all(|(&actual, y)| (actual as f32 - y).abs() <= max_error);
    is_accurate.ok_or_else(|| {
        format!("native baseline `{name}` differs from {} by more than {max_error}", workload.name)
            .into()
    })
}

pub fn measure_workloads(options: &Options) -> Result<()> {
    let cases = [
        ("add", Workload::create_element_wise("add", 100)),
        ("add", Workload::create_element_wise("add", 3_000_001)),
        ("gemv", Workload::create_matvec(10, 30, 1)),
        ("gemv", Workload::create_matvec(3001, 2999, 1)),
        ("gemv", Workload::create_matvec(2000, 1500, 8)),
        ("products", Workload::create_batch_matmul([2, 5, 7, 3])),
        ("products", Workload::create_batch_matmul([12, 200, 64, 200])),
        ("convolution", Workload::create_convolution(3, 4, 9)),
        ("convolution", Workload::create_convolution(32, 48, 58)),
        ("row sums", Workload::create_sums([3000, 2500], 1)),
        ("column sums", Workload::create_sums([3000, 2500], 0)),
        ("stencil", Workload::create_stencil(12)),
        ("stencil", Workload::create_stencil(1500)),
        ("tanh", Workload::create_element_wise("tanh", 3_000_001)),
        ("gemv", Workload::create_matvec_loops(3001, 2999)),
    ];
    table::print_header(
        "Other workloads (ratio to the native baseline)",
        &[
            "Workload",
            "Native baseline",
            "`hbm-pim`",
            "`aam-strict`",
            "`hd`",
            "`hbm-pim`, validated",
        ],
    );
    let runs = options.runs.min(5);
    for (name, workload) in cases {
        verify_native_baseline(name, &workload)?;
        let files = workload.write_files()?;
        let baseline =
            measure_command(&native::create_command(name, &files.paths[1..])?, runs)?.seconds;
        let mut cells = vec![workload.name, format_duration(baseline)];
        for target in ["hbm-pim", "aam-strict", "hd"] {
            let mut command = create_fimdram_command("run", &files.paths);
            cells.push(measure_with_ratio(
                command.args(["--no-validate", "--target", target]),
                baseline,
                runs,
            )?);
        }
        cells.push(measure_with_ratio(
            &create_fimdram_command("run", &files.paths),
            baseline,
            runs,
        )?);
        table::print_row(cells);
    }
    Ok(())
}

pub fn measure_commands(options: &Options) -> Result<()> {
    let workloads = [Workload::create_matvec(10, 30, 1), Workload::create_matvec(3001, 2999, 1)];
    table::print_header(
        "Other commands (ratio to the native baseline)",
        &["Command", "Native baseline", &workloads[0].name, &workloads[1].name],
    );
    let all_files = workloads.iter().map(Workload::write_files).collect::<Result<Vec<_>>>()?;
    // The order matters: later commands read the outputs of earlier ones.
    let run = "run kernel.mlir input0.npy input1.npy";
    let lines = [
        ("compile kernel.mlir -o kernel.fim".to_owned(), "read kernel.mlir", "reads the file"),
        ("inspect kernel.fim".to_owned(), "read kernel.fim", "reads the file"),
        ("explain kernel.mlir".to_owned(), "read kernel.mlir", "reads the file"),
        (
            "run kernel.fim input0.npy input1.npy".to_owned(),
            "gemv input0.npy input1.npy",
            "computes the product",
        ),
        (format!("{run} --report run.html"), "gemv input0.npy input1.npy", "computes the product"),
        (
            format!("{run} --no-validate --trace run.trace"),
            "copy run.trace copy.txt",
            "copies the lines",
        ),
        (
            format!("{run} --no-validate --stream run.stream"),
            "copy run.stream copy.txt",
            "copies the lines",
        ),
        (
            "convert run.trace --to dramsim3 -o others".to_owned(),
            "copy run.trace copy.txt",
            "copies the lines",
        ),
        ("check kernel.fim".to_owned(), "fields run.stream", "parses the stream's numbers"),
        ("check run.stream".to_owned(), "fields run.stream", "parses the numbers"),
        ("check run.trace".to_owned(), "fields run.trace", "parses the numbers"),
        ("replay run.stream".to_owned(), "fields run.stream", "parses the numbers"),
        ("replay run.trace".to_owned(), "fields run.trace", "parses the numbers"),
    ];
    for (line, native_line, description) in lines {
        let ([subcommand, arguments @ ..], [name, native_files @ ..]) = (
            &line.split(' ').collect::<Vec<_>>()[..],
            &native_line.split(' ').collect::<Vec<_>>()[..],
        ) else {
            unreachable!("`split` yields at least one item")
        };
        let mut cells = vec![
            format!("`{}`", line.replace(" input0.npy input1.npy", "")),
            description.to_owned(),
        ];
        for files in &all_files {
            let (directory, runs) = (files.directory.path(), options.runs.min(5));
            let actual = measure_command(
                create_fimdram_command(subcommand, arguments).current_dir(directory),
                runs,
            )?
            .seconds;
            let paths: Vec<PathBuf> =
                native_files.iter().map(|file| directory.join(file)).collect();
            let baseline = measure_command(&native::create_command(name, &paths)?, runs)?.seconds;
            cells.push(format_duration_with_ratio(actual, baseline));
        }
        table::print_row(cells);
    }
    Ok(())
}

/// Measures `asm` and `explore` on files in `examples/`.
pub fn measure_examples(options: &Options) -> Result<()> {
    table::print_header("Commands on the examples", &["Command", "Time", "Peak memory"]);
    let directory = tempfile::tempdir()?;
    for (subcommand, file, output_flag, runs) in
        [("asm", "asm/add.asm", "-o", options.runs), ("explore", "studies/large.toml", "--out", 1)]
    {
        let mut command = create_fimdram_command(
            subcommand,
            &[format!("{}/../examples/{file}", env!("CARGO_MANIFEST_DIR"))],
        );
        let actual =
            measure_command(command.arg(output_flag).arg(directory.path().join(subcommand)), runs)?;
        table::print_row([
            format!("`{subcommand} examples/{file}`"),
            format_duration(actual.seconds),
            format_megabytes(actual.peak_bytes),
        ]);
    }
    Ok(())
}

pub fn measure_rtl(options: &Options) -> Result<()> {
    table::print_header(
        "`run --device rtl` (ratio to the model)",
        &["Workload", "Target", "DRAM commands", "`model`", "`rtl`"],
    );
    let workloads = [
        Workload::create_matvec(10, 30, 1),
        Workload::create_matvec(300, 500, 1),
        Workload::create_element_wise("add", 100_000),
    ];
    for workload in workloads {
        let files = workload.write_files()?;
        for target in Target::list_built_in_names() {
            let command = |device: &str| {
                let mut command = create_fimdram_command("run", &files.paths);
                command.args(["--json", "--target", target, "--device", device]);
                command
            };
            let model = measure_command(&command("model"), options.runs)?;
            let json: serde_json::Value = serde_json::from_str(&model.output)?;
            let counts =
                json["commands"].as_object().ok_or("expected an object `commands` in the JSON")?;
            let commands = counts.values().filter_map(serde_json::Value::as_u64).sum();
            // The median of three runs excludes a first run that builds the simulator.
            let rtl = measure_with_ratio(&command("rtl"), model.seconds, 3)?;
            table::print_row([
                workload.name.clone(),
                format!("`{target}`"),
                format_count(commands),
                format_duration(model.seconds),
                rtl,
            ]);
        }
    }
    Ok(())
}
