//! Enum attributes of the `arith` dialect.

use fimdram_ir::graph::RoundingMode;

/// Predicates of `arith.cmpf`, indexed by enum value.
pub const FLOAT_PREDICATES: &[&str] = &[
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule",
    "une", "uno", "true",
];
/// Predicates of `arith.cmpi`, indexed by enum value.
pub const INTEGER_PREDICATES: &[&str] =
    &["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];

/// Rounding modes of `arith`, indexed by enum value.
pub const ROUNDING_MODES: [(&str, RoundingMode); 5] = [
    ("to_nearest_even", RoundingMode::NearestEven),
    ("downward", RoundingMode::Downward),
    ("upward", RoundingMode::Upward),
    ("toward_zero", RoundingMode::TowardZero),
    ("to_nearest_away", RoundingMode::NearestAway),
];
