//! Burst data, written as hex digits or FP16 values.

use half::f16;

use super::cursor::Cursor;
use super::error::{AsmErrorKind, AsmResult, SourcePosition};
use super::expression::{LocatedExpression, Scope};
use crate::expression::{Expression, strip_hex_prefix};
use fimdram_arch::command::{Burst, LANES};

/// One FP16 value.
#[derive(Clone, Debug)]
pub(super) enum LaneValue {
    Bits(u16),
    /// An integer expression, rounded to FP16 at evaluation.
    Computed(LocatedExpression),
}

impl LaneValue {
    pub fn parse(cursor: &mut Cursor, scope: &Scope) -> AsmResult<LaneValue> {
        let start = *cursor;
        if cursor.accept_symbol("(") {
            let expression = LocatedExpression::parse(cursor, scope)?;
            return cursor.expect_token("`)`").map(|()| LaneValue::Computed(expression));
        }
        let text = cursor.take_while(|next| next.is_ascii_alphanumeric() || "+-.".contains(next));
        let build_error = || start.build_syntax_error("a number, `0x` and 16 bits, or `(`");
        Ok(LaneValue::Bits(match strip_hex_prefix(text) {
            Some(digits) => u16::from_str_radix(digits, 16).map_err(|_| build_error())?,
            None => {
                let value: f64 = text.parse().map_err(|_| build_error())?;
                let is_infinity = !text.contains(|next: char| next.is_ascii_digit());
                if is_infinity {
                    f16::from_f64(value).to_bits()
                } else {
                    round_to_fp16(value, start.position())?
                }
            }
        }))
    }

    pub fn evaluate_bits(&self, variables: &[i64]) -> AsmResult<u16> {
        match self {
            LaneValue::Bits(bits) => Ok(*bits),
            LaneValue::Computed(expression) => {
                round_to_fp16(expression.evaluate(variables)? as f64, expression.position)
            }
        }
    }
}

fn round_to_fp16(value: f64, position: SourcePosition) -> AsmResult<u16> {
    // `half` ignores the low 32 bits of an f64, which can decide a tie, so fold them into a sticky
    // bit.
    let sticky = u64::from(value.to_bits() as u32 != 0) << u32::BITS;
    let rounded = f16::from_f64_const(f64::from_bits(value.to_bits() | sticky));
    match rounded.is_finite() {
        true => Ok(rounded.to_bits()),
        false => Err(position.to_error(AsmErrorKind::Fp16Overflow(value.to_string()))),
    }
}

#[derive(Clone, Debug)]
pub(super) enum BurstData {
    Constant(Burst),
    /// One value that is broadcast to all lanes, or one value per lane.
    Lanes(Vec<LaneValue>),
}

impl BurstData {
    pub fn parse(cursor: &mut Cursor, scope: &mut Scope) -> AsmResult<BurstData> {
        let position = cursor.position();
        if cursor.accept_keyword("hex") {
            let (position, digits) = (cursor.position(), cursor.take_word().as_bytes());
            let mut bytes = [0; Burst::BYTES];
            let has_burst_length = digits.len() == 2 * Burst::BYTES;
            return match has_burst_length && faster_hex::hex_decode(digits, &mut bytes).is_ok() {
                true => Ok(BurstData::Constant(Burst::from_bytes(bytes))),
                false => Err(position
                    .to_error(AsmErrorKind::InvalidHex(String::from_utf8_lossy(digits).into()))),
            };
        }
        if !cursor.accept_keyword("f16") {
            return Err(cursor.build_syntax_error("`hex` or `f16`"));
        }
        scope.push_block();
        scope.define_identifier("lane", Expression::Variable(Scope::LANE));
        let mut numbers = vec![LaneValue::parse(cursor, scope)?];
        while cursor.accept_symbol(",") {
            numbers.push(LaneValue::parse(cursor, scope)?);
        }
        scope.pop_block();
        match numbers.len() {
            1 | LANES => Ok(BurstData::Lanes(numbers)),
            count => Err(position.to_error(AsmErrorKind::LaneCount(count))),
        }
    }

    pub fn evaluate_burst(&self, variables: &mut [i64]) -> AsmResult<Burst> {
        let numbers = match self {
            BurstData::Constant(burst) => return Ok(*burst),
            BurstData::Lanes(numbers) => numbers,
        };
        let mut burst = Burst::ZERO;
        for (lane, (bits, number)) in (0..).zip(burst.0.iter_mut().zip(numbers.iter().cycle())) {
            variables[Scope::LANE] = lane;
            *bits = number.evaluate_bits(variables)?;
        }
        Ok(burst)
    }
}
