//! Compile time including the tiling search, and parser throughput on embedded weights.

use fimdram::Target;
use fimdram_compiler::import;

use crate::cycles;
use crate::options::{Options, Result};
use crate::process::{compute_median, create_fimdram_command, measure_command, time_call};
use crate::table::{self, format_duration, format_rounded};
use crate::workloads::Workload;

pub fn measure_compile_time(options: &Options) -> Result<()> {
    let rows = cycles::read_baseline(options)?.into_iter().map(|row| row.workload);
    let large = [
        Workload::create_matvec(11_008, 40_960, 1),
        Workload::create_element_wise("add", 40 << 20),
    ];
    let workloads: Vec<Workload> = rows.chain(large).collect();
    table::print_header(
        &format!("`fimdram compile`, over {} workloads", workloads.len()),
        &["Target", "Median", "Maximum", "Slowest workload"],
    );
    for target in Target::list_built_in_names() {
        let mut times = Vec::new();
        for workload in &workloads {
            let files = workload.write_kernel()?;
            let mut command = create_fimdram_command("compile", &files.paths);
            command.args(["--target", target, "-o"]).arg(files.directory.path().join("kernel.fim"));
            times.push(measure_command(&command, options.runs.min(5))?.seconds);
        }
        let slowest = times.iter().copied().zip(&workloads).max_by(|a, b| a.0.total_cmp(&b.0));
        let (slowest, workload) = slowest.expect("there are workloads");
        table::print_row([
            format!("`{target}`"),
            format_duration(compute_median(times)),
            format_duration(slowest),
            workload.name.clone(),
        ]);
    }
    measure_parser_throughput(options)
}

fn measure_parser_throughput(options: &Options) -> Result<()> {
    let mut workload = Workload::create_matvec(4096, 4096, 1);
    let weights = faster_hex::hex_string_upper(workload.generate_inputs(1)[0].values().as_bytes());
    let matrix = "tensor<4096x4096xf16>";
    workload.mlir = workload.mlir.replace(&format!("%w: {matrix}, "), "").replace(
        "  %matrix =",
        &format!("  %w = arith.constant dense_resource<w> : {matrix}\n  %matrix ="),
    ) + &format!(
        "{{-# dialect_resources: {{ builtin: {{ w: \"0x02000000{weights}\" }} }} #-}}\n"
    );
    let megabytes = workload.mlir.len() as f64 / 1e6;

    let read = |_| {
        let (seconds, graph) = time_call(|| import::read(&workload.mlir, &Default::default()));
        graph.map(|_| seconds)
    };
    let parser_seconds =
        compute_median((0..options.runs).map(read).collect::<std::result::Result<_, _>>()?);
    let files = workload.write_kernel()?;
    let compilation = measure_command(
        create_fimdram_command("compile", &files.paths).args(["--emit", "binary"]),
        options.runs,
    )?;
    table::print_header(
        &format!("Parsing {megabytes:.0} MB of MLIR with embedded weights"),
        &["Operation", "Time", "MB/s"],
    );
    for (operation, seconds) in [
        ("parse and import", parser_seconds),
        ("`fimdram compile --emit binary`", compilation.seconds),
    ] {
        let throughput = megabytes / seconds;
        table::print_row([
            operation.to_owned(),
            format_duration(seconds),
            format_rounded(throughput),
        ]);
    }
    Ok(())
}
