//! The reference FP16 arithmetic. It shares no code with any device.

use fimdram_compiler::eval::Arithmetic;
use fimdram_compiler::graph::{BinaryOp, ElementType, UnaryOp, Values, copy_strided, round_to_f16};
use half::f16;
use half::slice::HalfFloatSliceExt;

/// The device's add, multiply, maximum and ReLU: IEEE binary16, with the device's NaN payloads.
pub struct Fp16;

const CHUNK_LENGTH: usize = 64;
const QUIET_NAN_BIT: u16 = 0x0200;
const DEFAULT_NAN_BITS: u16 = 0x7FFF;

/// Computes `out = left op right` for at most [`CHUNK_LENGTH`] lanes. An f32 has more than twice
/// the precision of an f16, so double rounding of a sum or product is correctly rounded.
fn compute_chunk(op: BinaryOp, left: &[f16], right: &[f16], out: &mut [f16]) {
    let (mut x, mut y) = ([0f32; CHUNK_LENGTH], [0f32; CHUNK_LENGTH]);
    let (x, y) = (&mut x[..out.len()], &mut y[..out.len()]);
    left.convert_to_f32_slice(x);
    right.convert_to_f32_slice(y);
    match op {
        BinaryOp::Add => x.iter_mut().zip(y).for_each(|(x, y)| *x += *y),
        BinaryOp::Mul => x.iter_mut().zip(y).for_each(|(x, y)| *x *= *y),
        BinaryOp::Maximum => x.iter_mut().zip(y).for_each(|(x, y)| {
            // The total order puts +0 above -0.
            *x = if x.is_nan() || y.is_nan() {
                f32::NAN
            } else {
                std::cmp::max_by(*x, *y, f32::total_cmp)
            };
        }),
        _ => unreachable!("a verified program has no device op {op}"),
    }
    out.convert_from_f32_slice(x);
    if x.iter().fold(false, |has_nan, x| has_nan | x.is_nan()) {
        for ((out, left), right) in
            out.iter_mut().zip(left).zip(right).filter(|((out, _), _)| out.is_nan())
        {
            let operand = [left, right].into_iter().find(|operand| operand.is_nan());
            *out = f16::from_bits(
                operand.map_or(DEFAULT_NAN_BITS, |nan| nan.to_bits() | QUIET_NAN_BIT),
            );
        }
    }
}

/// Computes `right = left op right` eight lanes at a time, stopping at the first NaN, if the
/// processor supports F16C. Returns the number of lanes computed.
fn compute_simd_prefix(op: BinaryOp, left: &[f16], right: &mut [f16]) -> usize {
    #[cfg(target_arch = "x86_64")]
    if matches!(op, BinaryOp::Add | BinaryOp::Mul) && is_x86_feature_detected!("f16c") {
        #[allow(unsafe_code)]
        // SAFETY: the processor has the feature that the function is compiled for.
        return unsafe { compute_prefix_with_f16c(op == BinaryOp::Add, left, right) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (op, left, right);
    0
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "f16c")]
fn compute_prefix_with_f16c(is_addition: bool, left: &[f16], right: &mut [f16]) -> usize {
    use std::arch::x86_64::*;
    use zerocopy::transmute;
    let mut prefix_length = 0;
    for (left, right) in left.as_chunks::<8>().0.iter().zip(right.as_chunks_mut::<8>().0) {
        let (x, y) = (_mm256_cvtph_ps(transmute!(*left)), _mm256_cvtph_ps(transmute!(*right)));
        let result = if is_addition { _mm256_add_ps(x, y) } else { _mm256_mul_ps(x, y) };
        if _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_UNORD_Q>(result, result)) != 0 {
            break;
        }
        *right = transmute!(_mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(result));
        prefix_length += 8;
    }
    prefix_length
}

impl Arithmetic for Fp16 {
    type Value = f16;
    type Accumulator = f16;
    type Tensor = Values;
    const HAS_FAST_FOLD: bool = false;

    fn from_word(value: f64) -> f16 {
        round_to_f16(value)
    }

    fn to_word(value: f16) -> f64 {
        value.to_f64()
    }

    fn create_accumulator(word: f64) -> f16 {
        round_to_f16(word)
    }

    fn load(tensor: &Values, start: usize, stride: isize, out: &mut [f16]) {
        copy_strided(tensor.as_f16().expect("a launch's operands are f16"), start, stride, out);
    }

    fn apply_unary(op: UnaryOp, _: ElementType, x: &[f16], out: &mut [f16]) {
        assert_eq!(op, UnaryOp::Relu, "ReLU is the only unary device op of a verified program");
        out.iter_mut()
            .zip(x)
            .for_each(|(out, &x)| *out = if x.is_sign_negative() { f16::ZERO } else { x });
    }

    fn apply_binary(op: BinaryOp, ty: ElementType, [x, y]: [&[f16]; 2], out: &mut [f16]) {
        out.copy_from_slice(y);
        Fp16::accumulate(op, ty, x, out);
    }

    fn accumulate(combiner: BinaryOp, _: ElementType, terms: &[f16], totals: &mut [f16]) {
        let prefix_length = compute_simd_prefix(combiner, terms, totals);
        for (totals, terms) in totals[prefix_length..]
            .chunks_mut(CHUNK_LENGTH)
            .zip(terms[prefix_length..].chunks(CHUNK_LENGTH))
        {
            let previous = &mut [f16::ZERO; CHUNK_LENGTH][..totals.len()];
            previous.copy_from_slice(totals);
            compute_chunk(combiner, terms, previous, totals);
        }
    }
}
