//! Kernel cycles compared with Samsung's kernels. Every run is validated.

use fimdram::{CostCategory, DeviceSpec, Outcome, Reference, RunOptions, Target, run};
use fimdram_compiler::import;

use crate::options::{Options, Result};
use crate::table::{self, format_count};
use crate::workloads::Workload;

/// The minimum lower bound, in cycles, of the workloads in the summary's `cycles / floor` rows.
/// Below it, the fixed cost of mode changes dominates.
const LARGE_FLOOR: u64 = 6000;

const PRODUCTS: &str = "matrix-vector";
const ELEMENT_WISE: &str = "element-wise";

pub struct BenchmarkCase {
    pub workload: Workload,
    family: &'static str,
    /// The cycles of Samsung's kernel, if the baseline file lists this workload.
    baseline_cycles: Option<u64>,
}

/// Returns each target with its column heading.
fn list_targets() -> [(&'static str, Target); 4] {
    let built_in = |name| Target::from_built_in(name).expect("it is built in");
    [
        ("`hbm-pim`", Target::hbm_pim()),
        ("`aam-strict`", built_in("aam-strict")),
        ("`aam`", Target::aam()),
        ("`hd`", built_in("hd")),
    ]
}

/// Reads the cases in the file `options.baseline`.
pub fn read_baseline(options: &Options) -> Result<Vec<BenchmarkCase>> {
    const COLUMNS: &str = "tab-separated kernel, shape, batch and cycles";
    let path = options.baseline.display();
    let text = std::fs::read_to_string(&options.baseline)
        .map_err(|error| format!("{path}: {error}; specify the file with --baseline"))?;
    let parse_row = |line: &str| -> Option<BenchmarkCase> {
        let [kernel, shape, batch, cycles, ..] = line.split('\t').collect::<Vec<_>>()[..] else {
            return None;
        };
        let (workload, family) = match shape.split_once('x') {
            Some((m, k)) => (
                Workload::create_matvec(m.parse().ok()?, k.parse().ok()?, batch.parse().ok()?),
                PRODUCTS,
            ),
            None => (Workload::create_element_wise(kernel, shape.parse().ok()?), ELEMENT_WISE),
        };
        Some(BenchmarkCase { workload, family, baseline_cycles: Some(cycles.parse().ok()?) })
    };
    let lines = text.lines().filter(|line| !line.starts_with('#') && !line.trim().is_empty());
    lines
        .skip(1)
        .map(|line| {
            Ok(parse_row(line).ok_or(format!("{path}: expected {COLUMNS}, found `{line}`"))?)
        })
        .collect()
}

/// Returns large shapes without a baseline. The first product and the ReLU have the highest known
/// ratios of cycles to lower bound on `aam`.
fn list_additional_cases() -> impl Iterator<Item = BenchmarkCase> {
    let products =
        [(5391, 2913), (2500, 6000), (3500, 3700), (5120, 13_824), (7168, 7168), (13_001, 1009)]
            .map(|(outputs, inputs)| (Workload::create_matvec(outputs, inputs, 1), PRODUCTS));
    let element_wise = [("add", 4_500_001), ("mul", 5_000_001), ("relu", 7_471_105)]
        .map(|(kernel, length)| (Workload::create_element_wise(kernel, length), ELEMENT_WISE));
    let all = products.into_iter().chain(element_wise);
    all.map(|(workload, family)| BenchmarkCase { workload, family, baseline_cycles: None })
}

/// Runs `workload` on each target. Fails if a run is invalid.
fn run_on_all_targets(workload: &Workload) -> Result<Vec<Outcome>> {
    let inputs = workload.generate_inputs(1);
    let reference = Reference::new(import::read(&workload.mlir, &Default::default())?, &inputs)?;
    let run_on_target = |(name, target): &(&str, Target)| {
        let options = RunOptions { reference: Some(&reference), ..RunOptions::default() };
        let device = DeviceSpec::Model.open(target)?;
        let outcome = run(&workload.compile(target)?, &inputs, device, options)?;
        match outcome.validation.as_ref().and_then(|validation| validation.findings.first()) {
            Some(finding) => {
                Err(format!("{} on {name}: {}", workload.name, finding.message).into())
            }
            None => Ok(Outcome { results: Vec::new(), ..outcome }),
        }
    };
    list_targets().iter().map(run_on_target).collect()
}

fn compute_geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}

pub fn measure_cycles(options: &Options) -> Result<()> {
    let rows = read_baseline(options)?.into_iter().chain(list_additional_cases());
    let names = list_targets().map(|(name, _)| name);
    table::print_header(
        "Kernel cycles (speedup over Samsung's kernel; fences of the slowest channel)",
        &[&["Workload", "Floor", "Samsung"][..], &names].concat(),
    );
    let mut measured = Vec::new();
    for row in rows {
        let outcomes = run_on_all_targets(&row.workload)?;
        let format_cell = |outcome: &Outcome| {
            let cycles = outcome.cycles.kernel;
            let speedup = row
                .baseline_cycles
                .map(|baseline| format!("{:.2}; ", baseline as f64 / cycles as f64));
            format!(
                "{} ({}{})",
                format_count(cycles),
                speedup.unwrap_or_default(),
                format_count(outcome.kernel.channel_fences)
            )
        };
        let leading_cells = [
            row.workload.name.clone(),
            format_count(outcomes[0].cycles.floor),
            row.baseline_cycles.map_or_default(format_count),
        ];
        table::print_row(leading_cells.into_iter().chain(outcomes.iter().map(format_cell)));
        measured.push((row, outcomes));
    }
    print_summary(&measured, &names);
    print_breakdown(&measured);
    Ok(())
}

fn print_summary(measured: &[(BenchmarkCase, Vec<Outcome>)], names: &[&str]) {
    table::print_header("Kernel cycle summary", &[&["Metric"][..], names].concat());
    for family in [PRODUCTS, ELEMENT_WISE] {
        let rows = || measured.iter().filter(|(row, _)| row.family == family);
        let compute_speedups = |target: usize| -> Vec<f64> {
            let speedup = |(row, outcomes): &(BenchmarkCase, Vec<Outcome>)| {
                Some(row.baseline_cycles? as f64 / outcomes[target].cycles.kernel as f64)
            };
            rows().filter_map(speedup).collect()
        };
        let compute_max_floor_ratio = |target: usize| {
            let cycles = rows().map(|(_, outcomes)| outcomes[target].cycles);
            let large = cycles.filter(|cycles| cycles.floor >= LARGE_FLOOR);
            large.map(|cycles| cycles.kernel as f64 / cycles.floor as f64).fold(0.0, f64::max)
        };
        let print_metric = |name: &str, compute_metric: &dyn Fn(usize) -> f64| {
            let cells = (0..names.len()).map(|target| format!("{:.2}", compute_metric(target)));
            table::print_row([format!("{family}: {name}")].into_iter().chain(cells));
        };
        print_metric("speedup, geometric mean", &|target| {
            compute_geometric_mean(&compute_speedups(target))
        });
        print_metric("speedup, minimum", &|target| {
            compute_speedups(target).into_iter().fold(f64::INFINITY, f64::min)
        });
        let name =
            format!("maximum cycles / floor, for a floor of {} or more", format_count(LARGE_FLOOR));
        print_metric(&name, &compute_max_floor_ratio);
    }
}

fn print_breakdown(measured: &[(BenchmarkCase, Vec<Outcome>)]) {
    let selected =
        ["gemv 4096x1024", "gemv 4096x4096", "add 131072", "add 1048576", "relu 1048576"];
    table::print_header(
        "Cycle breakdown on `hbm-pim`",
        &[&["Workload"][..], &CostCategory::ALL.map(CostCategory::name)].concat(),
    );
    for (row, outcomes) in
        measured.iter().filter(|(row, _)| selected.contains(&&*row.workload.name))
    {
        let costs = outcomes[0].kernel.breakdown.iter().map(|(_, cycles)| format_count(cycles));
        table::print_row([row.workload.name.clone()].into_iter().chain(costs));
    }
}
