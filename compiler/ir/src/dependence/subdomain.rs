//! Index-set splitting: partitions the iteration domain of a store into rectangular subdomains in
//! which its affine conditions are constant.
//!
//! A tile loop and its intra-tile loop are coalesced if every index expression permits it. This
//! turns the `min` bound of a partial tile into a constant bound.

use super::access_list::{AccessKind, AccessList, MemoryAccess};
use super::affine::AffineExpr;
use crate::graph::{
    Access, BinaryOp, Body, ElementType, Predicate, Scalar, ScalarId, StridedLayout, TensorId,
};

/// Strategies in order of preference: whether to also split on conditions in the stored value, and
/// the maximum subdomain count. A remaining condition is evaluated on the host.
const SPLIT_STRATEGIES: [(bool, usize); 3] = [(true, 16), (false, 64), (true, 64)];
/// Work limit: candidates examined per permitted subdomain.
const STEPS_PER_SUBDOMAIN: usize = 8;

/// A rectangular subset of a store's iterations, with counters rebased to 0.
#[derive(Clone)]
pub struct Subdomain {
    /// Trip count of each loop of the nest; 1 for loops that do not enclose the store.
    pub trip_counts: Vec<usize>,
    /// Linear index of the stored element.
    pub linear_index: AffineExpr,
    /// The guard and the stored value; the last scalar only keeps both alive. The `TensorId` of a
    /// load or gather is an access index.
    pub body: Body,
}

/// Returns the result of `difference op 0` if it is constant for all differences in `min..=max`.
fn evaluate_predicate(op: Predicate, (min, max): (i128, i128)) -> Option<bool> {
    let outcome = |difference: i128| op.evaluate(difference, 0);
    (outcome(min) == outcome(max) && outcome(min) == outcome(0.clamp(min, max)))
        .then(|| outcome(min))
}

impl Subdomain {
    fn from_store(list: &AccessList, store: &MemoryAccess) -> Option<Subdomain> {
        let mut operands = list.collect_operands(store);
        operands.sort_unstable();
        operands.dedup();
        let remap = |id: ScalarId| ScalarId(operands.partition_point(|&other| other < id));
        let scalar = |&id: &ScalarId| match &list.body[id] {
            Scalar::Load(Access { tensor, .. }) => {
                let AffineExpr { offset, coefficients } =
                    list.accesses[tensor.0].linear_index.clone()?;
                Some(Scalar::Load(Access {
                    tensor: *tensor,
                    offset: offset as usize,
                    strides: coefficients,
                }))
            }
            scalar => Some(scalar.map_operands(remap)),
        };
        let mut body = Body { scalars: operands.iter().map(scalar).collect::<Option<_>>()? };
        let guard =
            list.domains[store.domain].guard.map_or_else(|| body.push(Scalar::Integer(1)), remap);
        body.push(Scalar::Binary(
            BinaryOp::Add,
            guard,
            remap(store.get_stored_value()?),
            ElementType::INDEX,
        ));
        let mut trip_counts = vec![1; list.trip_counts.len()];
        list.get_loops(store)
            .iter()
            .for_each(|&loop_index| trip_counts[loop_index] = list.trip_counts[loop_index]);
        Some(Subdomain { trip_counts, linear_index: store.linear_index.clone()?, body })
    }

    /// Returns the guard and the stored value in `body`.
    pub fn get_guard_and_value(&self) -> [ScalarId; 2] {
        let operands = self.body[self.body.get_result()].get_operands();
        [operands[0], operands[1]]
    }

    /// Returns the subdomain in which the counter of loop `loop_index` is in `range`.
    fn restrict_loop(&self, loop_index: usize, range: std::ops::Range<usize>) -> Subdomain {
        let rebase = |offset: isize, coefficients: &[isize]| {
            let mut coefficients = coefficients.to_vec();
            let offset = offset + coefficients[loop_index] * range.start as isize;
            coefficients[loop_index] *= isize::from(range.len() > 1);
            (offset, coefficients)
        };
        let (offset, coefficients) =
            rebase(self.linear_index.offset, &self.linear_index.coefficients);
        let scalars = self.body.scalars.iter().map(|scalar| scalar.map_index(rebase)).collect();
        let mut trip_counts = self.trip_counts.clone();
        trip_counts[loop_index] = range.len();
        Subdomain {
            trip_counts,
            linear_index: AffineExpr { offset, coefficients },
            body: Body { scalars },
        }
    }

    /// Coalesces loops `outer` and `inner` if every index expression is contiguous across them.
    fn coalesce_loops(&self, outer: usize, inner: usize) -> Option<Subdomain> {
        let maps = self
            .body
            .scalars
            .iter()
            .filter_map(Scalar::get_index_map)
            .map(|(_, coefficients)| coefficients);
        let is_contiguous = |coefficients: &[isize]| {
            coefficients[inner].checked_mul(self.trip_counts[inner] as isize)
                == Some(coefficients[outer])
        };
        let both_iterate =
            outer != inner && self.trip_counts[outer] > 1 && self.trip_counts[inner] > 1;
        (both_iterate && maps.chain([&self.linear_index.coefficients[..]]).all(is_contiguous)).then(
            || {
                let mut merged = self.restrict_loop(outer, 0..1);
                merged.trip_counts[inner] *= self.trip_counts[outer];
                merged
            },
        )
    }

    /// Folds the values of `body` that are constant or affine within this subdomain.
    fn simplify_body(&mut self) {
        let mut body = Body::default();
        let (mut id_map, mut is_boolean): (Vec<ScalarId>, Vec<bool>) = Default::default();
        let (pair, scalars) = self
            .body
            .scalars
            .split_last()
            .expect("a subdomain body ends with its guard-value pair");
        for scalar in scalars {
            let scalar = scalar.map_operands(|operand| id_map[operand.0]);
            let get_constant = |id: ScalarId| body[id].get_integer();
            let forwarded = match scalar {
                Scalar::Select(condition, x, y) => {
                    get_constant(condition).map(|is_true| if is_true != 0 { x } else { y })
                }
                Scalar::Binary(op @ (BinaryOp::Minimum | BinaryOp::Maximum), x, y, _)
                    if is_boolean[x.0] && is_boolean[y.0] =>
                {
                    let absorbing_value = i64::from(op == BinaryOp::Maximum);
                    [(x, y), (y, x)].into_iter().find_map(|(x, y)| {
                        Some(if get_constant(x)? == absorbing_value { x } else { y })
                    })
                }
                _ => None,
            };
            let folded = match scalar {
                Scalar::Index { .. } => {
                    AffineExpr::from_scalar(&scalar, 0).map(AffineExpr::into_scalar)
                }
                Scalar::Gather(tensor, index) => {
                    AffineExpr::from_scalar(&body[index], self.trip_counts.len()).map(|x| {
                        Scalar::Load(Access {
                            tensor,
                            offset: x.offset as usize,
                            strides: x.coefficients,
                        })
                    })
                }
                Scalar::Binary(BinaryOp::Compare(op), x, y, ElementType::Integer(_)) => {
                    AffineExpr::from_difference(&body, x, y, &self.trip_counts)
                        .and_then(|difference| {
                            evaluate_predicate(op, difference.compute_range(&self.trip_counts))
                        })
                        .map(|is_true| Scalar::Integer(is_true.into()))
                }
                _ => scalar.fold_constant(&body).or_else(|| {
                    AffineExpr::from_operation(&body, &scalar, &self.trip_counts)
                        .map(AffineExpr::into_scalar)
                }),
            };
            let scalar = folded.unwrap_or(scalar);
            id_map.push(forwarded.unwrap_or_else(|| {
                is_boolean.push(match scalar {
                    Scalar::Integer(x) => [0, 1].contains(&x),
                    Scalar::Binary(BinaryOp::Minimum | BinaryOp::Maximum, x, y, _) => {
                        is_boolean[x.0] && is_boolean[y.0]
                    }
                    _ => matches!(scalar, Scalar::Binary(BinaryOp::Compare(_), ..)),
                });
                body.push(scalar)
            }));
        }
        let pair = body.push(pair.map_operands(|operand| id_map[operand.0]));
        self.body = body.extract_slice(pair);
    }

    /// Returns the affine comparisons on which `root` depends, as predicate and operand difference.
    fn collect_conditions(&self, root: ScalarId) -> Vec<(Predicate, AffineExpr)> {
        let body = self.body.extract_slice(root);
        let condition = |scalar: &Scalar| match *scalar {
            Scalar::Binary(BinaryOp::Compare(op), x, y, _) => {
                Some((op, AffineExpr::from_difference(&body, x, y, &self.trip_counts)?))
            }
            _ => None,
        };
        body.scalars.iter().filter_map(condition).collect()
    }

    /// Returns a loop index and an iteration at which to split that loop, chosen so that
    /// `difference op 0` is constant on one side if possible.
    fn find_split_point(&self, op: Predicate, difference: &AffineExpr) -> Option<(usize, usize)> {
        let loop_index = difference.iter_used_loops().max_by_key(|&loop_index| {
            difference.coefficients[loop_index].unsigned_abs() * (self.trip_counts[loop_index] - 1)
        })?;
        let trip_count = self.trip_counts[loop_index];
        let is_constant = |first: usize, length: usize| {
            let mut trip_counts = self.trip_counts.clone();
            trip_counts[loop_index] = length;
            evaluate_predicate(
                op,
                difference
                    .add_constant(difference.coefficients[loop_index] * first as isize)
                    .compute_range(&trip_counts),
            )
            .is_some()
        };
        let find_longest = |is_constant: &dyn Fn(usize) -> bool| {
            let steps = (0..=trip_count.ilog2()).rev().map(|bit| 1 << bit);
            steps.fold(0, |length, step| {
                if length + step < trip_count && is_constant(length + step) {
                    length + step
                } else {
                    length
                }
            })
        };
        Some(
            match (
                find_longest(&|length| is_constant(0, length)),
                find_longest(&|length| is_constant(trip_count - length, length)),
            ) {
                (0, 0) => (loop_index, 1),
                (0, suffix) => (loop_index, trip_count - suffix),
                (prefix, _) => (loop_index, prefix),
            },
        )
    }

    /// Coalesces or splits once. Returns the resulting subdomains, or none if this one is final.
    fn refine_once(
        &self,
        list: &AccessList,
        store: &MemoryAccess,
        split_on_value: bool,
    ) -> Vec<Subdomain> {
        let [guard, value] = self.get_guard_and_value();
        let mut conditions = self.collect_conditions(guard);
        if conditions.is_empty() && split_on_value {
            conditions = self.collect_conditions(value);
        }
        let loops = list.get_loops(store);
        let tiles = loops
            .iter()
            .filter(|&&loop_index| list.loop_info[loop_index].is_strided)
            .flat_map(|&x| loops.iter().map(move |&y| (x, y)));
        let bounded = conditions.iter().flat_map(|(_, expr)| {
            expr.iter_used_loops().flat_map(|x| expr.iter_used_loops().map(move |y| (x, y)))
        });
        if let Some(merged) =
            bounded.chain(tiles).find_map(|(outer, inner)| self.coalesce_loops(outer, inner))
        {
            return vec![merged];
        }
        let condition =
            conditions.iter().min_by_key(|(_, difference)| difference.iter_used_loops().count());
        let store_layout = StridedLayout::new(
            self.linear_index
                .iter_used_loops()
                .map(|loop_index| {
                    (self.trip_counts[loop_index], self.linear_index.coefficients[loop_index])
                })
                .collect::<Vec<_>>()
                .into_iter(),
        );
        let split = match condition {
            Some((op, difference)) => self.find_split_point(*op, difference),
            // An update whose iterations overlap is split into one subdomain per window position.
            None if matches!(store.kind, AccessKind::Update(..))
                && !store_layout.is_injective() =>
            {
                self.linear_index
                    .iter_used_loops()
                    .min_by_key(|&loop_index| self.trip_counts[loop_index])
                    .map(|loop_index| (loop_index, 1))
            }
            None => None,
        };
        split.map_or(Vec::new(), |(loop_index, split)| {
            vec![
                self.restrict_loop(loop_index, split..self.trip_counts[loop_index]),
                self.restrict_loop(loop_index, 0..split),
            ]
        })
    }

    /// Returns whether every load and the store are within the bounds of their arrays.
    fn is_in_bounds(&self, list: &AccessList, store: &MemoryAccess) -> bool {
        let is_in_array = |access: &MemoryAccess, expr: &AffineExpr| {
            let (min, max) = expr.compute_range(&self.trip_counts);
            min >= 0 && max < list.arrays[access.array].buffer.element_count as i128
        };
        let is_load_in_array = |Access { tensor: TensorId(load), offset, strides }: &Access| {
            is_in_array(
                &list.accesses[*load],
                &AffineExpr { offset: *offset as isize, coefficients: strides.clone() },
            )
        };
        is_in_array(store, &self.linear_index) && self.body.iter_loads().all(is_load_in_array)
    }
}

/// Partitions the iterations of `store`. Returns `None` if every strategy exceeds its limit or
/// yields an out-of-bounds access.
pub fn split_domain(list: &AccessList, store: &MemoryAccess) -> Option<Vec<Subdomain>> {
    let full_domain = Subdomain::from_store(list, store)?;
    SPLIT_STRATEGIES.into_iter().find_map(|(split_on_value, max_count)| {
        let (mut pending, mut subdomains) = (vec![full_domain.clone()], Vec::new());
        for _ in 0..max_count * STEPS_PER_SUBDOMAIN {
            let Some(mut subdomain) = pending.pop() else { return Some(subdomains) };
            subdomain.simplify_body();
            if subdomain.body[subdomain.get_guard_and_value()[0]] == Scalar::Integer(0) {
                continue;
            }
            let refined = subdomain.refine_once(list, store, split_on_value);
            if refined.is_empty() {
                (subdomains.len() < max_count && subdomain.is_in_bounds(list, store))
                    .then(|| subdomains.push(subdomain))?;
            }
            pending.extend(refined);
        }
        None
    })
}
