//! The device's FP16 arithmetic on a single lane, in portable code.

use half::f16;

const QUIET_BIT: u16 = 1 << 9;
/// The result of `inf - inf` and `0 * inf`.
const DEFAULT_NAN: u16 = 0x7FFF;

/// Adds two FP16 bit patterns with the device's rounding and NaN propagation.
pub fn add_fp16(left: u16, right: u16) -> u16 {
    apply_and_round(left, right, |left, right| left + right)
}

/// Multiplies two FP16 bit patterns with the device's rounding and NaN propagation.
pub fn multiply_fp16(left: u16, right: u16) -> u16 {
    apply_and_round(left, right, |left, right| left * right)
}

/// Returns the maximum of two FP16 bit patterns, with the device's NaN propagation.
pub fn select_max_fp16(left: u16, right: u16) -> u16 {
    apply_and_round(left, right, |left, right| std::cmp::max_by(left, right, f32::total_cmp))
}

/// Applies `operation` in f32 and rounds to f16. f32 has more than twice the precision of f16, so
/// double rounding is exact. The `const` conversions use integer code only.
#[inline]
fn apply_and_round(left: u16, right: u16, operation: impl Fn(f32, f32) -> f32) -> u16 {
    let (left, right) = (f16::from_bits(left), f16::from_bits(right));
    if let Some(nan) = [left, right].into_iter().find(|operand| operand.is_nan()) {
        return nan.to_bits() | QUIET_BIT;
    }
    let result = operation(left.to_f32_const(), right.to_f32_const());
    if result.is_nan() { DEFAULT_NAN } else { f16::from_f32_const(result).to_bits() }
}
