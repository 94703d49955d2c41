//! SIMD execution with F16C and AVX2, eight lanes per instruction.

use std::arch::x86_64::{
    __m128i, __m256, _CMP_UNORD_Q, _MM_FROUND_TO_NEAREST_INT, _MM_HINT_T0, _mm_prefetch,
    _mm256_add_ps, _mm256_cmp_ps, _mm256_cvtph_ps, _mm256_cvtps_ph, _mm256_movemask_ps,
    _mm256_mul_ps,
};

use fimdram_arch::Burst;
use zerocopy::transmute;

use super::op::{Arithmetic, LaneOp};
use super::portable;

/// The prefetch distance for `src0`, in bursts. That operand is usually in the banks, whose rows
/// are read in approximately allocation order.
const PREFETCH_DISTANCE: usize = 256;

/// Returns whether the CPU supports [`execute`].
pub fn is_available() -> bool {
    is_x86_feature_detected!("avx2") && is_x86_feature_detected!("f16c")
}

/// Executes `op`, bit-identical to [`portable::execute`]. The CPU's NaN payloads differ from the
/// device's, so it falls back to that function at the first NaN result.
#[inline]
#[target_feature(enable = "avx2,f16c")]
pub fn execute_op(op: &LaneOp) {
    match op.unit_count {
        8 => execute_unrolled::<8>(op),
        _ => execute_unrolled::<0>(op),
    }
}

/// A constant `UNIT_COUNT` lets the unit loop unroll. Zero selects the runtime value
/// `op.unit_count`.
#[inline]
#[target_feature(enable = "avx2,f16c")]
fn execute_unrolled<const UNIT_COUNT: usize>(op: &LaneOp) {
    let unit_count = if UNIT_COUNT == 0 { op.unit_count } else { UNIT_COUNT };
    // The destination may alias a source, so check for NaN before storing: the fallback recomputes
    // the burst from its sources.
    macro_rules! for_each_burst {
        (|$($source:ident),*| $result:expr) => {
            for trigger in 0..op.trigger_count {
                let [results, $($source,)* ..] = op.get_vectors(trigger, unit_count);
                for unit in 0..unit_count {
                    if unit % 2 == 0 {
                        let src0 = [$($source),*][0].as_ptr();
                        let address = src0.wrapping_add(unit + PREFETCH_DISTANCE);
                        _mm_prefetch::<_MM_HINT_T0>(address.cast());
                    }
                    $(let $source = $source[unit].get();)*
                    let [low, high] = $result;
                    if _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_UNORD_Q>(low, high)) != 0 {
                        return portable::execute_from(op, trigger, unit);
                    }
                    results[unit].set(narrow_to_f16([low, high]));
                }
            }
        };
    }
    match op.arithmetic {
        Arithmetic::Add => for_each_burst!(|a, b| add_bursts(a, b)),
        Arithmetic::Mul => for_each_burst!(|a, b| multiply_bursts(a, widen_to_f32(b))),
        Arithmetic::MulAdd => match op.find_common_factor().map(|factor| widen_to_f32(factor)) {
            Some(b) => {
                for_each_burst!(|a, _same, c| add_bursts(narrow_to_f16(multiply_bursts(a, b)), c))
            }
            None => for_each_burst!(|a, b, c| add_bursts(
                narrow_to_f16(multiply_bursts(a, widen_to_f32(b))),
                c
            )),
        },
        Arithmetic::Max => portable::execute_op(op),
        Arithmetic::Copy { relu } => {
            for trigger in 0..op.trigger_count {
                let [results, a, ..] = op.get_vectors(trigger, unit_count);
                portable::copy_vector(a, relu, results);
            }
        }
    }
}

#[inline]
#[target_feature(enable = "avx2,f16c")]
fn add_bursts(a: Burst, b: Burst) -> [__m256; 2] {
    let (a, b) = (widen_to_f32(a), widen_to_f32(b));
    [_mm256_add_ps(a[0], b[0]), _mm256_add_ps(a[1], b[1])]
}

#[inline]
#[target_feature(enable = "avx2,f16c")]
fn multiply_bursts(a: Burst, b: [__m256; 2]) -> [__m256; 2] {
    let a = widen_to_f32(a);
    [_mm256_mul_ps(a[0], b[0]), _mm256_mul_ps(a[1], b[1])]
}

#[inline]
#[target_feature(enable = "avx2,f16c")]
fn widen_to_f32(burst: Burst) -> [__m256; 2] {
    let [low, high]: [__m128i; 2] = transmute!(burst);
    [_mm256_cvtph_ps(low), _mm256_cvtph_ps(high)]
}

#[inline]
#[target_feature(enable = "avx2,f16c")]
fn narrow_to_f16([low, high]: [__m256; 2]) -> Burst {
    transmute!([
        _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(low),
        _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(high),
    ])
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::lanes::op::StridedOperand;

    #[allow(unsafe_code)]
    fn assert_matches_portable(a: &[Burst], b: &[Burst], c: &[Burst]) {
        if !is_available() {
            return;
        }
        let create_cells =
            |bursts: &[Burst]| bursts.iter().copied().map(Cell::new).collect::<Vec<_>>();
        let (b, c) = (create_cells(b), create_cells(c));
        for arithmetic in [Arithmetic::Add, Arithmetic::Mul, Arithmetic::MulAdd] {
            // The destination aliases a source, as in a MAC.
            let (actual, expected) = (create_cells(a), create_cells(a));
            let [simd_op, portable_op] = [&actual, &expected].map(|a| LaneOp {
                arithmetic,
                operands: [a, a, &b, &c].map(|vector| StridedOperand::from_vector(vector)),
                unit_count: a.len(),
                trigger_count: 1,
            });
            // SAFETY: the processor has the features, as checked above.
            unsafe { execute_op(&simd_op) };
            portable::execute_op(&portable_op);
            assert_eq!(actual, expected, "{arithmetic:?}: {a:04x?} {b:04x?} {c:04x?}");
        }
    }

    /// Uses one value per burst, so that a NaN in another lane cannot force the portable fallback.
    #[test]
    fn matches_portable_for_all_values_with_special_operands() {
        let specials = [0, 0x8000, 1, 0x83FF, 0x0400, 0x3C01, 0xB7FF, 0x7BFF, 0xFC00, 0x7D01];
        for value in 0..=u16::MAX {
            for special in specials {
                let [a, b, c] = [value, special, value ^ 0x8001].map(|bits| [Burst([bits; 16])]);
                assert_matches_portable(&a, &b, &c);
            }
        }
    }

    #[test]
    #[allow(unsafe_code)]
    fn matches_portable_for_multiple_triggers() {
        let value = |index: usize| {
            Burst(std::array::from_fn(|lane| (0x3000 + 37 * index + 5 * lane) as u16))
        };
        for (unit_count, factor_stride, nan) in
            [(8, 0, 99), (8, 1, 99), (8, 0, 13), (3, 0, 4), (3, 1, 99)]
        {
            let create_cells = |get_burst: &dyn Fn(usize) -> Burst| {
                (0..4 * unit_count).map(get_burst).map(Cell::new).collect::<Vec<_>>()
            };
            let a = create_cells(&|index| {
                if index == nan { Burst([0x7C00; 16]) } else { value(index) }
            });
            let b = create_cells(&|index| {
                Burst(std::array::from_fn(|lane| {
                    value(factor_stride * index).0[lane] * lane.min(1) as u16
                }))
            });
            let (actual, expected) = (create_cells(&value), create_cells(&value));
            let [simd_op, portable_op] = [&actual, &expected].map(|accumulators| {
                let [accumulators, a] =
                    [accumulators, &a].map(|bursts| StridedOperand { bursts, stride: unit_count });
                let operands = [accumulators, a, StridedOperand::from_vector(&b), accumulators];
                LaneOp { arithmetic: Arithmetic::MulAdd, operands, unit_count, trigger_count: 4 }
            });
            assert_eq!(simd_op.find_common_factor().is_some(), factor_stride == 0);
            portable::execute_op(&portable_op);
            if is_available() {
                // SAFETY: the processor has the features.
                unsafe { execute_op(&simd_op) };
                assert_eq!(actual, expected);
            }
        }
    }

    proptest! {
        #![proptest_config(Config {
            cases: 2000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::default()
        })]

        #[test]
        fn matches_portable_for_finite_lanes_with_at_most_one_nan(
            lanes: [[[u16; 16]; 2]; 3],
            nan in proptest::option::of((0..3usize, 0..2usize, 0..16usize, 0x7C01..0x8000u16)),
        ) {
            let finite = |bits: u16| if bits & 0x7C00 == 0x7C00 { bits ^ 0x4000 } else { bits };
            let mut operands = lanes.map(|units| units.map(|lanes| Burst(lanes.map(finite))));
            if let Some((operand, unit, lane, bits)) = nan {
                operands[operand][unit].0[lane] = bits;
            }
            assert_matches_portable(&operands[0], &operands[1], &operands[2]);
        }
    }
}
