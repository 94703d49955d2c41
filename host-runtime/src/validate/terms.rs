//! An f64 arithmetic that also tracks the magnitudes of the terms of each value.
//!
//! Under cancellation, the rounding error of a sum scales with its terms and not with its value.

use std::sync::Arc;

use fimdram_compiler::eval::{Arithmetic, GraphArithmetic};
use fimdram_compiler::graph::{BinaryOp, ElementType, UnaryOp, Values};

/// Arithmetic on [`TrackedValue`]s.
pub struct TermTracking;

/// A value with statistics of the terms whose sum it is.
#[derive(Clone, Copy, Debug)]
pub struct TrackedValue {
    pub value: f64,
    /// The sum of the terms' magnitudes.
    pub magnitude_sum: f64,
    /// If the value is a sum reduction plus any biases, the sum of the squares of their terms;
    /// otherwise 0.
    pub square_sum: f64,
    /// As `square_sum`, for the absolute values of the terms.
    pub absolute_sum: f64,
}

/// A tensor of [`TrackedValue`]s. A stored value is its own only term, so it needs no statistics.
#[derive(Clone)]
pub enum TrackedTensor {
    Stored(Values),
    Computed(Arc<Vec<TrackedValue>>),
}

impl TrackedTensor {
    pub fn get(&self, index: usize) -> TrackedValue {
        match self {
            TrackedTensor::Stored(values) => TermTracking::from_word(values.get_word(index)),
            TrackedTensor::Computed(values) => values[index],
        }
    }
}

impl TrackedValue {
    /// Creates a value that is not the result of a sum reduction.
    fn new(value: f64, magnitude_sum: f64) -> TrackedValue {
        TrackedValue { value, magnitude_sum, square_sum: 0.0, absolute_sum: 0.0 }
    }

    /// Creates the result of a non-polynomial function: a single term whose magnitude is at least
    /// that of its operands.
    fn from_function(value: f64, operand_magnitudes: f64) -> TrackedValue {
        TrackedValue::new(value, value.abs().max(operand_magnitudes))
    }

    /// Returns a sum with the given `value` and the terms of both `self` and `other`.
    fn merge_terms(self, other: TrackedValue, value: f64) -> TrackedValue {
        let [x, y] = [self, other].map(|it| match it.absolute_sum > 0.0 {
            true => (it.square_sum, it.absolute_sum),
            false => (it.value * it.value, it.value.abs()),
        });
        let magnitude_sum = self.magnitude_sum + other.magnitude_sum;
        TrackedValue { value, magnitude_sum, square_sum: x.0 + y.0, absolute_sum: x.1 + y.1 }
    }
}

impl Arithmetic for TermTracking {
    type Value = TrackedValue;
    type Accumulator = TrackedValue;
    type Tensor = TrackedTensor;
    const HAS_FAST_FOLD: bool = true;

    fn from_word(word: f64) -> TrackedValue {
        TrackedValue::new(word, word.abs())
    }

    fn to_word(tracked: TrackedValue) -> f64 {
        tracked.value
    }

    fn create_accumulator(word: f64) -> TrackedValue {
        TermTracking::from_word(word)
    }

    fn load(tensor: &TrackedTensor, start: usize, stride: isize, out: &mut [TrackedValue]) {
        (0..)
            .zip(out)
            .for_each(|(index, out)| *out = tensor.get(start.wrapping_add_signed(index * stride)));
    }

    fn apply_unary(op: UnaryOp, ty: ElementType, x: &[TrackedValue], out: &mut [TrackedValue]) {
        for (out, &x) in out.iter_mut().zip(x) {
            let value = op.apply(ty, x.value);
            *out = match op {
                UnaryOp::Convert(conversion) if conversion.is_rounding() => {
                    TrackedValue { value, ..x }
                }
                UnaryOp::Convert(_) => TermTracking::from_word(value),
                _ => TrackedValue::from_function(value, x.magnitude_sum),
            };
        }
    }

    fn apply_binary(
        op: BinaryOp,
        ty: ElementType,
        [x, y]: [&[TrackedValue]; 2],
        out: &mut [TrackedValue],
    ) {
        for ((out, &x), &y) in out.iter_mut().zip(x).zip(y) {
            let value = op.apply(ty, x.value, y.value);
            *out = match op {
                _ if !ty.is_float() => TermTracking::from_word(value),
                BinaryOp::Add | BinaryOp::Sub if x.absolute_sum > 0.0 || y.absolute_sum > 0.0 => {
                    x.merge_terms(y, value)
                }
                BinaryOp::Add | BinaryOp::Sub => {
                    TrackedValue::new(value, x.magnitude_sum + y.magnitude_sum)
                }
                BinaryOp::Mul => TrackedValue::new(value, x.magnitude_sum * y.magnitude_sum),
                BinaryOp::Div => TrackedValue::new(value, x.magnitude_sum / y.value.abs()),
                _ => TrackedValue::from_function(
                    value,
                    if value == x.value { x.magnitude_sum } else { y.magnitude_sum },
                ),
            };
        }
    }

    fn select(condition: TrackedValue, x: TrackedValue, y: TrackedValue) -> TrackedValue {
        let selected = if condition.value.to_bits() != 0 { x } else { y };
        TrackedValue::new(selected.value, selected.magnitude_sum)
    }

    fn accumulate(
        combiner: BinaryOp,
        ty: ElementType,
        terms: &[TrackedValue],
        totals: &mut [TrackedValue],
    ) {
        for (total, &term) in totals.iter_mut().zip(terms) {
            let value = combiner.apply(combiner.get_accumulator_type(ty), term.value, total.value);
            *total = match combiner {
                BinaryOp::Add if ty.is_float() => total.merge_terms(term, value),
                _ if value == term.value => TrackedValue::new(value, term.magnitude_sum),
                _ if value == total.value => *total,
                _ => TermTracking::from_word(value),
            };
        }
    }
}

impl GraphArithmetic for TermTracking {
    fn import_tensor(values: &Values) -> TrackedTensor {
        TrackedTensor::Stored(values.clone())
    }

    /// The graph is in f64, so no rounding is needed.
    fn collect_tensor(values: Vec<TrackedValue>, _: ElementType) -> TrackedTensor {
        TrackedTensor::Computed(Arc::new(values))
    }
}
