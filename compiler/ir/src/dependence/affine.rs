//! Affine expressions over zero-based loop counters.

use crate::graph::{BinaryOp, Body, Conversion, ElementType, Scalar, ScalarId, UnaryOp};

/// Bound on the magnitude of any expression value, so that a sum of a few cannot overflow.
const MAX_MAGNITUDE: i128 = 1 << 60;

/// The expression `offset + coefficients · counters`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AffineExpr {
    /// The constant term.
    pub offset: isize,
    /// One coefficient per loop of the nest.
    pub coefficients: Vec<isize>,
}

impl AffineExpr {
    /// Creates the constant `offset` over `loop_count` loops.
    pub fn from_constant(offset: isize, loop_count: usize) -> AffineExpr {
        AffineExpr { offset, coefficients: vec![0; loop_count] }
    }

    /// Creates the counter of loop `loop_index`, which is the constant 0 if its trip count is 1.
    pub fn from_counter(loop_index: usize, trip_counts: &[usize]) -> AffineExpr {
        let mut expr = AffineExpr::from_constant(0, trip_counts.len());
        expr.coefficients[loop_index] = isize::from(trip_counts[loop_index] > 1);
        expr
    }

    /// Converts a `Scalar::Index` or `Scalar::Integer`; returns `None` for any other `scalar`.
    pub fn from_scalar(scalar: &Scalar, loop_count: usize) -> Option<AffineExpr> {
        match scalar {
            Scalar::Index { offset, strides } => {
                Some(AffineExpr { offset: *offset, coefficients: strides.clone() })
            }
            Scalar::Integer(value) if i128::from(*value).abs() < MAX_MAGNITUDE => {
                Some(AffineExpr::from_constant(*value as isize, loop_count))
            }
            _ => None,
        }
    }

    /// Converts to a `Scalar::Integer` if constant, and to a `Scalar::Index` otherwise.
    pub fn into_scalar(self) -> Scalar {
        match self.as_constant() {
            Some(value) => Scalar::Integer(value as i64),
            None => Scalar::Index { offset: self.offset, strides: self.coefficients },
        }
    }

    /// Returns `offset` if all coefficients are 0.
    pub fn as_constant(&self) -> Option<isize> {
        self.coefficients.iter().all(|&coefficient| coefficient == 0).then_some(self.offset)
    }

    /// Iterates over the indices of the loops with a non-zero coefficient.
    pub fn iter_used_loops(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.coefficients.len()).filter(|&loop_index| self.coefficients[loop_index] != 0)
    }

    /// Returns the minimum and maximum value over loops with the given `trip_counts`.
    pub fn compute_range(&self, trip_counts: &[usize]) -> (i128, i128) {
        let extent_offsets = self.iter_used_loops().map(|loop_index| {
            self.coefficients[loop_index] as i128 * (trip_counts[loop_index] as i128 - 1)
        });
        extent_offsets.fold(
            (self.offset as i128, self.offset as i128),
            |(min, max), extent_offset| {
                (min.saturating_add(extent_offset.min(0)), max.saturating_add(extent_offset.max(0)))
            },
        )
    }

    /// Returns `self + factor * other`, or `None` if its magnitude can reach `MAX_MAGNITUDE`.
    pub fn add_scaled(
        &self,
        factor: isize,
        other: &AffineExpr,
        trip_counts: &[usize],
    ) -> Option<AffineExpr> {
        let term = |(x, y): (&isize, &isize)| x.checked_add(y.checked_mul(factor)?);
        let coefficients =
            self.coefficients.iter().zip(&other.coefficients).map(term).collect::<Option<_>>()?;
        let sum = AffineExpr { offset: term((&self.offset, &other.offset))?, coefficients };
        let (min, max) = sum.compute_range(trip_counts);
        (-MAX_MAGNITUDE < min && max < MAX_MAGNITUDE).then_some(sum)
    }

    /// Returns `factor * self`, or `None` if its magnitude can reach `MAX_MAGNITUDE`.
    pub fn multiply_by(&self, factor: isize, trip_counts: &[usize]) -> Option<AffineExpr> {
        AffineExpr::from_constant(0, trip_counts.len()).add_scaled(factor, self, trip_counts)
    }

    /// Returns `self + amount`. The caller ensures that the offset does not overflow.
    pub fn add_constant(&self, amount: isize) -> AffineExpr {
        AffineExpr { offset: self.offset + amount, coefficients: self.coefficients.clone() }
    }

    /// Returns `floor(self / divisor)` if that is affine, which requires the remainder terms to
    /// stay between two consecutive multiples of `divisor`.
    fn floor_divide(&self, divisor: isize, trip_counts: &[usize]) -> Option<AffineExpr> {
        let map_coefficients = |function: fn(isize, isize) -> isize| {
            self.coefficients.iter().map(|&x| function(x, divisor)).collect()
        };
        let (min, max) =
            AffineExpr { offset: self.offset, coefficients: map_coefficients(|x, y| x % y) }
                .compute_range(trip_counts);
        let offset = min.div_euclid(divisor as i128);
        (offset == max.div_euclid(divisor as i128)).then(|| AffineExpr {
            offset: offset as isize,
            coefficients: map_coefficients(|x, y| x / y),
        })
    }

    /// Returns `body[x] - body[y]` if both values are affine.
    pub fn from_difference(
        body: &Body,
        x: ScalarId,
        y: ScalarId,
        trip_counts: &[usize],
    ) -> Option<AffineExpr> {
        AffineExpr::from_scalar(&body[x], trip_counts.len())?.add_scaled(
            -1,
            &AffineExpr::from_scalar(&body[y], trip_counts.len())?,
            trip_counts,
        )
    }

    /// Returns the result of the integer operation `scalar` on values of `body`, if it is affine
    /// and does not wrap over loops with the given `trip_counts`.
    pub fn from_operation(
        body: &Body,
        scalar: &Scalar,
        trip_counts: &[usize],
    ) -> Option<AffineExpr> {
        use BinaryOp::{Add, CeilDiv, Div, FloorDiv, Maximum, Minimum, Mul, Rem, Sub};
        let expr = |id: ScalarId| AffineExpr::from_scalar(&body[id], trip_counts.len());
        let divisor = |id| expr(id)?.as_constant().filter(|&divisor| divisor > 0);
        let non_negative = |id| expr(id).filter(|expr| expr.compute_range(trip_counts).0 >= 0);
        let (result, ty) = match *scalar {
            Scalar::Binary(op, x, y, ty @ ElementType::Integer(_))
                if body[x].get_index_map().or(body[y].get_index_map()).is_some() =>
            {
                let result = match op {
                    Div => non_negative(x)?.floor_divide(divisor(y)?, trip_counts),
                    FloorDiv => expr(x)?.floor_divide(divisor(y)?, trip_counts),
                    CeilDiv => expr(x)?
                        .add_constant(divisor(y)? - 1)
                        .floor_divide(divisor(y)?, trip_counts),
                    Add => expr(x)?.add_scaled(1, &expr(y)?, trip_counts),
                    Sub => AffineExpr::from_difference(body, x, y, trip_counts),
                    Mul => match expr(x)?.as_constant() {
                        Some(factor) => expr(y)?.multiply_by(factor, trip_counts),
                        None => expr(x)?.multiply_by(expr(y)?.as_constant()?, trip_counts),
                    },
                    Rem => expr(x)?.add_scaled(
                        -divisor(y)?,
                        &non_negative(x)?.floor_divide(divisor(y)?, trip_counts)?,
                        trip_counts,
                    ),
                    Minimum | Maximum => {
                        match AffineExpr::from_difference(body, x, y, trip_counts)?
                            .compute_range(trip_counts)
                        {
                            (0.., _) => expr(if op == Maximum { x } else { y }),
                            (_, ..=0) => expr(if op == Maximum { y } else { x }),
                            _ => None,
                        }
                    }
                    _ => None,
                };
                (result?, ty)
            }
            Scalar::Unary(UnaryOp::Convert(Conversion::Wrap), x, ty) => (expr(x)?, ty),
            _ => return None,
        };
        let ((type_min, type_max), (min, max)) =
            (ty.get_integer_range(), result.compute_range(trip_counts));
        (i128::from(type_min) <= min && max <= type_max.into()).then_some(result)
    }
}
