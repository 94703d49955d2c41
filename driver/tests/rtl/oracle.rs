//! FP16 arithmetic in exact integers. It shares no code with the model or the gateware.

const SIGN: u16 = 0x8000;
const INFINITY: u16 = 0x7C00;
const INVALID: u16 = 0x7FFF;

/// Returns the magnitude of the finite value `bits`, in units of 2^-24.
fn decode_magnitude(bits: u16) -> u64 {
    let fraction = u64::from(bits & 0x3FF);
    match bits >> 10 & 31 {
        0 => fraction,
        exponent => (1024 + fraction) << (exponent - 1),
    }
}

/// Rounds `exact`, in units of 2^-48, to the nearest FP16 value, with ties to even.
fn round_to_nearest(exact: u128) -> u16 {
    // The ULP is 2^-24 below 2^-13, and doubles with each further binade.
    let ulp_shift = exact.bit_width().saturating_sub(35);
    let ulp = 1 << (24 + ulp_shift);
    let (quotient, remainder) = (exact >> (24 + ulp_shift), exact & (ulp - 1));
    let round_up = 2 * remainder > ulp || 2 * remainder == ulp && quotient % 2 == 1;
    (1024 * ulp_shift + quotient as u32 + u32::from(round_up)).min(INFINITY.into()) as u16
}

fn propagate_nan(left: u16, right: u16) -> Option<u16> {
    [left, right].into_iter().find(|bits| bits & !SIGN > INFINITY).map(|nan| nan | 0x200)
}

pub fn add_fp16(left: u16, right: u16) -> u16 {
    propagate_nan(left, right).unwrap_or_else(|| {
        let signed =
            |bits: u16| decode_magnitude(bits) as i64 * if bits & SIGN == 0 { 1 } else { -1 };
        match (left & !SIGN == INFINITY, right & !SIGN == INFINITY, signed(left) + signed(right)) {
            (true, true, _) if left != right => INVALID,
            (true, ..) => left,
            (_, true, _) => right,
            (.., 0) => left & right & SIGN,
            (.., sum) => {
                round_to_nearest(u128::from(sum.unsigned_abs()) << 24)
                    | if sum < 0 { SIGN } else { 0 }
            }
        }
    })
}

pub fn multiply_fp16(left: u16, right: u16) -> u16 {
    propagate_nan(left, right).unwrap_or_else(|| {
        let sign = (left ^ right) & SIGN;
        match (left & !SIGN, right & !SIGN) {
            (INFINITY, 0) | (0, INFINITY) => INVALID,
            (INFINITY, _) | (_, INFINITY) => sign | INFINITY,
            _ => {
                sign | round_to_nearest(
                    u128::from(decode_magnitude(left)) * u128::from(decode_magnitude(right)),
                )
            }
        }
    })
}
