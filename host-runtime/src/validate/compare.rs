//! Compares tensors in parallel, one chunk of elements at a time.

use fimdram_compiler::eval::{LazyTensor, TypedArithmetic};
use rayon::prelude::*;

/// Returns `|actual - expected|`, which is 0 for equal infinities and for two NaNs.
pub fn measure_distance(actual: f64, expected: f64) -> f64 {
    match (actual - expected).abs() {
        distance if !distance.is_nan() => distance,
        _ if actual == expected || actual.is_nan() && expected.is_nan() => 0.0,
        _ => f64::INFINITY,
    }
}

/// Returns the maximum of `measure` over the element pairs of two chunks, or `None` if any value is
/// not finite. This is the vectorised fast path; callers handle infinities and NaNs separately.
#[inline(always)]
pub fn find_max_measure(
    actual: &[f64],
    expected: &[f64],
    measure: impl Fn(f64, f64) -> f64,
) -> Option<f64> {
    const WIDTH: usize = 8;
    let (mut maxima, mut sums) = ([0.0; WIDTH], [0.0; WIDTH]);
    let mut accumulate_lanes = |actual: &[f64], expected: &[f64]| {
        for (((maxima, sum), &actual), &expected) in
            maxima.iter_mut().zip(&mut sums).zip(actual).zip(expected)
        {
            let value = measure(actual, expected);
            *maxima = if value > *maxima { value } else { *maxima };
            *sum += value;
        }
    };
    let [(actual, actual_rest), (expected, expected_rest)] =
        [actual, expected].map(<[f64]>::as_chunks::<WIDTH>);
    actual.iter().zip(expected).for_each(|(actual, expected)| accumulate_lanes(actual, expected));
    accumulate_lanes(actual_rest, expected_rest);
    sums.iter().all(|sum| sum.is_finite()).then(|| maxima.into_iter().fold(0.0, f64::max))
}

/// Returns the index and the values of the first element of `tensors` that satisfies both
/// `is_candidate` and `is_match`. Chunks that satisfy `can_skip` are not searched. Only `is_match`
/// runs on the caller's thread.
pub fn find_element<const N: usize>(
    tensors: [&LazyTensor<TypedArithmetic>; N],
    can_skip: impl Fn([&[f64]; N]) -> bool + Sync,
    is_candidate: impl Fn([f64; N]) -> bool + Sync,
    is_match: impl Fn(usize, [f64; N]) -> bool,
) -> Option<(usize, [f64; N])> {
    let candidates = LazyTensor::map_runs(tensors, |start, chunks| {
        let length = if can_skip(chunks) { 0 } else { chunks[0].len() };
        let elements = (0..length).map(|index| (start + index, chunks.map(|chunk| chunk[index])));
        elements.filter(|&(_, values)| is_candidate(values)).collect::<Vec<_>>()
    });
    candidates
        .collect::<Vec<_>>()
        .into_iter()
        .flatten()
        .find(|&(index, values)| is_match(index, values))
}
