//! Operand bit patterns for arithmetic tests: special values, rounding ties and random values.

use fimdram_compiler::graph::ElementType::{self, Bf16, F16, F32, F64, Integer};
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_xoshiro::Xoshiro256PlusPlus as SeededRng;

pub const FLOATS: [ElementType; 4] = [F16, Bf16, F32, F64];
pub const INTEGERS: [ElementType; 5] =
    [Integer(1), Integer(8), Integer(16), Integer(32), Integer(64)];

fn get_mask(ty: ElementType) -> u64 {
    u64::MAX >> (64 - ty.bit_width())
}

/// Returns zeros, infinities, a NaN, the range limits and half-integers, with both signs.
pub fn list_special_values(ty: ElementType) -> Vec<u64> {
    let sign = 1 << (ty.bit_width() - 1);
    if !ty.is_float() {
        let values =
            [0, 1, 2, 3, 7, u64::MAX, u64::MAX - 1, u64::MAX - 6, sign, sign - 1, sign + 1];
        return values.map(|bits| bits & get_mask(ty)).to_vec();
    }
    let infinity = ty.encode_float(f64::INFINITY);
    let numbers = [0.0, 0.5, 1.0, 1.5, 2.5, 3.0].map(|value| ty.encode_float(value));
    let positive = numbers.into_iter().chain([1, numbers[1] - 1, infinity - 1, infinity]);
    positive.flat_map(|bits| [bits, bits | sign]).chain([ty.encode_float(f64::NAN)]).collect()
}

/// Generates an arbitrary bit pattern (never a signalling NaN), a value of small magnitude, or a
/// value within 1 ULP of a rounding tie of a narrower float type.
pub fn generate_value(ty: ElementType, rng: &mut SeededRng) -> u64 {
    let significand_bits = *[8, 11, 24, 53].choose(rng).unwrap();
    let tie = (rng.random::<u64>() | 1 << 63) >> (63 - significand_bits) | 1;
    let bits = match (ty.is_float(), rng.random_range(0..4)) {
        (_, 0) => rng.random(),
        (false, 1) => rng.random_range(-70..70i64) as u64,
        (false, _) => (tie << rng.random_range(0..64 - significand_bits))
            .wrapping_add_signed(rng.random_range(-1..=1)),
        (true, 1) => ty.encode_float(rng.random_range(-8.0..8.0)),
        (true, _) => {
            let value = tie as f64 * 2f64.powi(rng.random_range(-26..18) - significand_bits);
            let signed = if rng.random() { value } else { -value };
            ty.encode_float(signed).wrapping_add_signed(rng.random_range(-1..=1))
        }
    } & get_mask(ty);
    if ty.is_float() && ty.decode_float(bits).is_nan() { ty.encode_float(f64::NAN) } else { bits }
}
