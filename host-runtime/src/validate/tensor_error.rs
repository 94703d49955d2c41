//! Measures the error of a tensor against the expected tensor.

use fimdram_compiler::eval::{LazyTensor, TypedArithmetic};
use fimdram_compiler::graph::{ElementType, decode_integer};
use rayon::prelude::*;

use super::compare::{find_max_measure, measure_distance};

/// The error of a tensor against the expected tensor.
#[derive(Clone, Copy, Default)]
pub struct TensorError {
    /// The maximum absolute difference of two elements; infinite if any integers differ.
    pub max_distance: f64,
    /// The largest expected magnitude where both elements are finite.
    pub max_expected: f64,
}

impl TensorError {
    fn merge_max(self, other: TensorError) -> TensorError {
        TensorError {
            max_distance: self.max_distance.max(other.max_distance),
            max_expected: self.max_expected.max(other.max_expected),
        }
    }

    /// Returns `max_distance` as a fraction of `max_expected`.
    pub fn to_relative(self) -> f64 {
        if self.max_distance > 0.0 { self.max_distance / self.max_expected } else { 0.0 }
    }
}

/// Returns the absolute difference of two words of type `ty`. Unequal integers have an infinite
/// distance.
pub fn measure_word_distance(ty: ElementType, actual: f64, expected: f64) -> f64 {
    match ty.is_float() {
        true => measure_distance(actual, expected),
        false if decode_integer(actual) == decode_integer(expected) => 0.0,
        false => f64::INFINITY,
    }
}

/// Measures the error of the `actual` tensor, whose elements have type `ty`.
pub fn measure_error(
    actual: &LazyTensor<TypedArithmetic>,
    expected: &LazyTensor<TypedArithmetic>,
    ty: ElementType,
) -> TensorError {
    let measure_finite_chunk = |actual: &[f64], expected: &[f64]| {
        ty.is_float().then_some(())?;
        Some(TensorError {
            max_distance: find_max_measure(actual, expected, |x, y| (x - y).abs())?,
            max_expected: find_max_measure(actual, expected, |_, y| y.abs())?,
        })
    };
    let measure_element = |(&actual, &expected): (&f64, &f64)| TensorError {
        max_distance: measure_word_distance(ty, actual, expected),
        max_expected: if actual.is_finite() && expected.is_finite() { expected.abs() } else { 0.0 },
    };
    let measure_chunk = |_, [actual, expected]: [&[f64]; 2]| {
        measure_finite_chunk(actual, expected).unwrap_or_else(|| {
            actual
                .iter()
                .zip(expected)
                .map(measure_element)
                .fold(TensorError::default(), TensorError::merge_max)
        })
    };
    LazyTensor::map_runs([actual, expected], measure_chunk)
        .reduce(TensorError::default, TensorError::merge_max)
}
