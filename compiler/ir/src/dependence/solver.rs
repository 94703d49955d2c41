//! Integer feasibility test for systems of linear inequalities.
//!
//! Uses Fourier-Motzkin elimination and tightens each row to the integers, as in Pugh's Omega test.
//! This also decides equalities of linearised indices, so no delinearisation is needed.

use rustc_hash::FxHashMap;

/// Maximum number of rows that eliminating one variable may generate.
const MAX_ROWS: usize = 1024;
/// Bound on coefficients, so that the product of two, or of one and a value, fits in `i128`.
const MAX_COEFFICIENT: u128 = 1 << 62;

/// Result of [`ConstraintSystem::check_feasibility`].
#[derive(PartialEq)]
pub enum Feasibility {
    Infeasible,
    /// A satisfying assignment of the variables.
    Feasible(Vec<i128>),
    Unknown,
}

/// Inequalities `constant + coefficients · variables >= 0`.
#[derive(Default)]
pub struct ConstraintSystem {
    /// Maps each coefficient row to its smallest (tightest) constant.
    rows: FxHashMap<Vec<i128>, i128>,
    is_contradictory: bool,
    /// Number of rows generated so far; a proxy for solver time.
    pub generated_row_count: usize,
}

fn compute_gcd(x: i128, y: i128) -> i128 {
    if y == 0 { x.abs() } else { compute_gcd(y, x % y) }
}

impl ConstraintSystem {
    /// Creates a system with the bounds `0 <= variable[i] < trip_counts[i]`.
    pub fn from_trip_counts(trip_counts: &[usize]) -> ConstraintSystem {
        let mut system = ConstraintSystem::default();
        for (index, &count) in trip_counts.iter().enumerate() {
            let row = |sign| {
                (0..trip_counts.len()).map(|other| if other == index { sign } else { 0 }).collect()
            };
            system.add_inequality(0, row(1));
            system.add_inequality(count as i128 - 1, row(-1));
        }
        system
    }

    /// Adds `constant + coefficients · variables >= 0`. A row that exceeds `MAX_COEFFICIENT` is
    /// dropped, which only relaxes the system.
    pub fn add_inequality(&mut self, constant: i128, mut coefficients: Vec<i128>) {
        self.generated_row_count += 1;
        let divisor = coefficients.iter().fold(0, |divisor, &x| compute_gcd(x, divisor));
        if divisor == 0 {
            self.is_contradictory |= constant < 0;
            return;
        }
        coefficients.iter_mut().for_each(|coefficient| *coefficient /= divisor);
        let constant = constant.div_euclid(divisor);
        if coefficients.iter().chain([&constant]).all(|x| x.unsigned_abs() <= MAX_COEFFICIENT) {
            self.rows
                .entry(coefficients)
                .and_modify(|min| *min = constant.min(*min))
                .or_insert(constant);
        }
    }

    fn add_equality(&mut self, constant: i128, coefficients: Vec<i128>) {
        self.add_inequality(-constant, coefficients.iter().map(|x| -x).collect());
        self.add_inequality(constant, coefficients);
    }

    /// Selects the next variable to eliminate: prefers an exact elimination, then the fewest
    /// generated rows.
    fn select_variable(&self) -> Option<usize> {
        let cost = |index: usize| {
            let bound_coefficients =
                |sign: i128| self.rows.keys().map(move |row| row[index] * sign).filter(|&x| x > 0);
            let rows = bound_coefficients(1).count() * bound_coefficients(-1).count();
            let largest = bound_coefficients(1).max().min(bound_coefficients(-1).max());
            bound_coefficients(1)
                .chain(bound_coefficients(-1))
                .next()
                .map(|_| (largest.max(Some(1)), rows, index))
        };
        (0..self.rows.keys().next()?.len()).filter_map(cost).min().map(|(.., index)| index)
    }

    pub fn check_feasibility(&mut self) -> Feasibility {
        let variables = self.rows.keys().next().map_or(0, Vec::len);
        let mut eliminated = Vec::new();
        while let (false, Some(index)) = (self.is_contradictory, self.select_variable()) {
            let rows: Vec<_> = self.rows.extract_if(|row, _| row[index] != 0).collect();
            let (lowers, uppers): (Vec<_>, Vec<_>) =
                rows.iter().partition(|(row, _)| row[index] > 0);
            if lowers.len() * uppers.len() > MAX_ROWS {
                return Feasibility::Unknown;
            }
            for (lower, low) in lowers {
                for (upper, high) in &uppers {
                    let combined = |x: i128, y: i128| x * -upper[index] + y * lower[index];
                    self.add_inequality(
                        combined(*low, *high),
                        lower.iter().zip(upper).map(|(&x, &y)| combined(x, y)).collect(),
                    );
                }
            }
            eliminated.push((index, rows));
        }
        if self.is_contradictory {
            return Feasibility::Infeasible;
        }
        let mut values = vec![0i128; variables];
        for (index, rows) in eliminated.into_iter().rev() {
            let rest = |(row, constant): &(Vec<i128>, i128), values: &[i128]| {
                row.iter()
                    .zip(values)
                    .fold(*constant, |sum, (x, y)| sum.saturating_add(x.saturating_mul(*y)))
            };
            let lowers = rows.iter().filter(|(row, _)| row[index] > 0);
            values[index] = lowers
                .map(|row| rest(row, &values).div_euclid(row.0[index]).saturating_neg())
                .max()
                .unwrap_or(0);
            if rows.iter().any(|row| rest(row, &values) < 0) {
                return Feasibility::Unknown;
            }
        }
        Feasibility::Feasible(values)
    }
}

/// Returns whether two strided index sets, each `(offset, strides, extents)`, may intersect.
pub fn may_share_elements(
    first: (usize, &[isize], &[usize]),
    second: (usize, &[isize], &[usize]),
) -> bool {
    let mut system = ConstraintSystem::from_trip_counts(&[first.2, second.2].concat());
    let strides = first.1.iter().map(|&x| x as i128).chain(second.1.iter().map(|&x| -x as i128));
    system.add_equality(first.0 as i128 - second.0 as i128, strides.collect());
    system.check_feasibility() != Feasibility::Infeasible
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn disjoint_column_ranges_do_not_intersect() {
        let columns = |first, count| (first, [4096, 1], [4096, count]);
        let intersects = |(a, b, c): (usize, [isize; 2], [usize; 2]),
                          (x, y, z): (usize, [isize; 2], [usize; 2])| {
            may_share_elements((a, &b, &c), (x, &y, &z))
        };
        assert!(!intersects(columns(0, 1), columns(1, 4095)));
        assert!(intersects(columns(0, 2), columns(1, 4095)));
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn solver_matches_exhaustive_search(rows in prop::collection::vec((-20..20i128, [-7..8i128, -7..8, -7..8]), 1..5)) {
            let satisfies = |point: &[i128]| {
                rows.iter().all(|(constant, row)| constant + row.iter().zip(point).map(|(x, y)| x * y).sum::<i128>() >= 0)
            };
            let mut system = ConstraintSystem::from_trip_counts(&[5, 5, 5]);
            rows.iter().for_each(|(constant, row)| system.add_inequality(*constant, row.to_vec()));
            match system.check_feasibility() {
                Feasibility::Infeasible => prop_assert!(!(0..125).any(|index| satisfies(&[index / 25, index / 5 % 5, index % 5]))),
                Feasibility::Feasible(point) => prop_assert!(satisfies(&point) && point.iter().all(|x| (0..5).contains(x))),
                Feasibility::Unknown => {}
            }
        }
    }
}
