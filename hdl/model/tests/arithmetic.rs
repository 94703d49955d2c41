//! Tests the scalar arithmetic against the definition of round-to-nearest-even.

use fimdram_model::{add_fp16, multiply_fp16, select_max_fp16};

/// Decodes an unsigned f16. Infinity decodes to 2^16, its value for the purpose of rounding.
fn decode_magnitude(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits >> 10), f64::from(bits & 0x3FF));
    let significand = if exponent == 0 { 2.0 * fraction } else { 1024.0 + fraction };
    significand * 2f64.powi(exponent - 25)
}

fn decode_f16(bits: u16) -> f64 {
    if bits >> 15 == 1 { -decode_magnitude(bits & 0x7FFF) } else { decode_magnitude(bits) }
}

/// Returns whether `bits` is the f16 nearest to `exact`, with ties to even.
fn is_rounding_of(exact: f64, bits: u16) -> bool {
    let magnitude_bits = bits & 0x7FFF;
    let distance = |bits| (decode_magnitude(bits) - exact.abs()).abs();
    let mut neighbours =
        [magnitude_bits.wrapping_sub(1), magnitude_bits + 1].into_iter().filter(|&n| n <= 0x7C00);
    magnitude_bits <= 0x7C00
        && exact.is_sign_negative() == (bits >> 15 == 1)
        && neighbours.all(|other| {
            (distance(magnitude_bits), magnitude_bits & 1) < (distance(other), other & 1)
        })
}

/// Sums and products of two f16 values are exact in f64.
#[test]
fn rounds_finite_results_to_nearest_even() {
    let is_finite = |bits: &u16| bits & 0x7C00 != 0x7C00;
    for left in (0..=u16::MAX).filter(is_finite) {
        let hashed_operands =
            (1..8u16).map(|step| left.wrapping_mul(40_503).rotate_left(step.into()));
        let edge_cases =
            [0, 0x8000, 1, 0x1000, 0x3800, 0x3E00, 0x4C00, 0x7BFF, left, left ^ 0x8000];
        for right in hashed_operands.chain(edge_cases).filter(is_finite) {
            let (a, b) = (decode_f16(left), decode_f16(right));
            assert!(is_rounding_of(a + b, add_fp16(left, right)), "{left:#06x} + {right:#06x}");
            assert!(
                is_rounding_of(a * b, multiply_fp16(left, right)),
                "{left:#06x} * {right:#06x}"
            );
        }
    }
}

#[test]
fn matches_device_bits_for_infinities_and_nans() {
    // left, right, sum, product
    let cases = [
        [0x7C00, 0xBC00, 0x7C00, 0xFC00],
        [0x7C00, 0xFC00, 0x7FFF, 0xFC00],
        [0x8000, 0x7C00, 0x7C00, 0x7FFF],
        [0xFC01, 0x7E55, 0xFE01, 0xFE01],
        [0x7C00, 0xFD23, 0xFF23, 0xFF23],
        [0x7E00, 0x0000, 0x7E00, 0x7E00],
    ];
    for [left, right, sum, product] in cases {
        assert_eq!(
            [add_fp16(left, right), multiply_fp16(left, right)],
            [sum, product],
            "{left:#x}, {right:#x}"
        );
    }
}

#[test]
fn max_orders_signed_zeros_and_propagates_first_nan() {
    // left, right, maximum
    let cases = [
        [0x8000, 0x0000, 0x0000],
        [0x0000, 0x8000, 0x0000],
        [0xBC00, 0x8001, 0x8001],
        [0x7C00, 0x7BFF, 0x7C00],
        [0xFC01, 0x7E55, 0xFE01],
        [0x7C00, 0xFD23, 0xFF23],
    ];
    for [left, right, maximum] in cases {
        assert_eq!(select_max_fp16(left, right), maximum, "{left:#x}, {right:#x}");
    }
}
