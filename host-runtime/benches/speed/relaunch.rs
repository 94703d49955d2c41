//! Repeated launches on resident weights, compared with a native product on the same thread pool.

use fimdram::{DeviceSpec, Runtime, Target};
use half::f16;
use rayon::prelude::*;

use crate::options::{Options, Result};
use crate::process::{compute_median, time_call};
use crate::table::{self, format_duration, format_rounded};
use crate::workloads::Workload;

const MATRIX_SIZE: usize = 4096;

/// Computes a dot product in f32, with four accumulators to hide the addition latency.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,f16c")]
fn compute_dot_f16c(row: &[f16], x: &[f16]) -> f32 {
    use std::arch::x86_64::{_mm256_add_ps, _mm256_cvtph_ps, _mm256_mul_ps, _mm256_setzero_ps};
    let mut accumulators = [_mm256_setzero_ps(); 4];
    for (row, x) in row.as_chunks::<32>().0.iter().zip(x.as_chunks::<32>().0) {
        let [row, x]: [[_; 4]; 2] = [zerocopy::transmute!(*row), zerocopy::transmute!(*x)];
        for index in 0..4 {
            let term = _mm256_mul_ps(_mm256_cvtph_ps(row[index]), _mm256_cvtph_ps(x[index]));
            accumulators[index] = _mm256_add_ps(accumulators[index], term);
        }
    }
    let lanes: [f32; 32] = zerocopy::transmute!(accumulators);
    lanes.iter().sum()
}

fn compute_native_matvec(w: &[f16], x: &[f16]) -> Result<Vec<f32>> {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("f16c") {
        #[allow(unsafe_code)]
        // SAFETY: the processor has the features that the function is compiled for.
        return Ok(w
            .par_chunks(MATRIX_SIZE)
            .map(|row| unsafe { compute_dot_f16c(row, x) })
            .collect());
    }
    Err("the native product needs a processor with F16C and AVX2".into())
}

pub fn measure_relaunch(options: &Options) -> Result<()> {
    let workload = Workload::create_matvec(MATRIX_SIZE, MATRIX_SIZE, 1);
    let (first, second) = (workload.generate_inputs(1), workload.generate_inputs(2));
    let inputs = [first[0].clone(), second[1].clone()];
    let [w, x] = inputs.each_ref().map(|input| input.values().as_f16().expect("inputs are f16"));
    let launch_count = 10 * options.runs;
    let native_seconds = compute_median(
        (0..launch_count).map(|_| time_call(|| compute_native_matvec(w, x)).0).collect(),
    );
    let expected = compute_native_matvec(w, x)?;
    let max_magnitude = expected.iter().fold(0.0, |max: f32, y| max.max(y.abs()));

    table::print_header(
        &format!("Relaunch on resident {MATRIX_SIZE}x{MATRIX_SIZE} weights"),
        &[
            "Target",
            "First launch, validated",
            "Relaunch, validated",
            "Relaunch",
            "Native F16C product",
            "Ratio",
        ],
    );
    for name in Target::list_built_in_names() {
        let target = Target::from_built_in(name).expect("it is built in");
        let mut runtime = Runtime::open(&target, &DeviceSpec::Model)?;
        let mut kernel = runtime.load(workload.compile(&target)?)?;
        let (first_seconds, outcome) = time_call(|| runtime.launch(&mut kernel, &first));
        outcome?;
        let mut time_launches = |runtime: &mut Runtime, launch_count| -> Result<f64> {
            let mut times = Vec::new();
            for _ in 0..launch_count {
                let (seconds, outcome) = time_call(|| runtime.launch(&mut kernel, &inputs));
                let outcome = outcome?;
                let actual = outcome.results[0].values().to_f64();
                let is_accurate = actual
                    .iter()
                    .zip(&expected)
                    .all(|(&actual, y)| (actual as f32 - y).abs() < 0.02 * max_magnitude);
                let is_valid = outcome.validation.is_none_or(|validation| validation.is_valid());
                if !is_accurate || !is_valid || outcome.cycles.load > 0 {
                    return Err(format!(
                        "relaunch on {name}: expected an accurate, valid result and 0 load cycles, \
                         found accurate={is_accurate}, valid={is_valid} and {} load cycles",
                        outcome.cycles.load
                    )
                    .into());
                }
                times.push(seconds);
            }
            Ok(compute_median(times))
        };
        let validated = time_launches(&mut runtime, options.runs)?;
        runtime.stop_validating();
        let relaunch_seconds = time_launches(&mut runtime, launch_count)?;
        let ratio = relaunch_seconds / native_seconds;
        table::print_row([
            format!("`{name}`"),
            format_duration(first_seconds),
            format_duration(validated),
            format_duration(relaunch_seconds),
            format_duration(native_seconds),
            format_rounded(ratio),
        ]);
    }
    Ok(())
}
