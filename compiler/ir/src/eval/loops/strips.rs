//! Strip-mined execution of innermost loops. Short inner loops are collapsed into their parent.
//! Statements that do not depend on the loop's writes execute for a whole strip of iterations at
//! once. The others execute one iteration at a time, unless the run-time addresses prove that
//! iterations access distinct elements.

use super::machine::Machine;
use super::strip_plan::StripPlan;
use crate::eval::GraphArithmetic;
use crate::graph::{Address, BinaryOp, ElementType, Loop, Scalar, ScalarId, Statement};
use crate::graph::{copy_strided, decode_integer};

/// The number of iterations in a strip.
const STRIP_LENGTH: usize = 256;
/// Below this trip count, executing one iteration at a time is faster.
const MIN_TRIP_COUNT: usize = 6;

impl<A: GraphArithmetic> Machine<'_, A> {
    /// Executes the loops of `plan`. Returns `None` if the trip count is invalid or below
    /// `MIN_TRIP_COUNT`.
    pub(super) fn execute_strip_mined(&mut self, plan: &StripPlan) -> Option<()> {
        let trip_count = (plan.nest.iter()).try_fold(1usize, |product, for_loop| {
            product.checked_mul(self.get_trip_count(for_loop)?)
        });
        let trip_count = trip_count.filter(|&trip_count| trip_count >= MIN_TRIP_COUNT)?;
        for &id in &plan.invariants {
            self.strips[id].clear();
            self.strips[id].resize(trip_count.min(STRIP_LENGTH), self.registers[id]);
        }
        for first in (0..trip_count).step_by(STRIP_LENGTH) {
            let count = STRIP_LENGTH.min(trip_count - first);
            let mut inner = 1;
            for for_loop in plan.nest.iter().rev() {
                inner *= self.fill_counter_strip(for_loop, inner, first, count)?;
            }
            plan.independent
                .iter()
                .for_each(|statement| self.execute_strip(statement, plan, count));
            self.execute_dependent(plan.nest[plan.nest.len() - 1], plan, count);
        }
        Some(())
    }

    /// Fills the strip of the induction variable of `for_loop` for `count` collapsed iterations
    /// from `first`. The variable advances every `inner` iterations. Returns the trip count of
    /// `for_loop`.
    fn fill_counter_strip(
        &mut self,
        for_loop: &Loop,
        inner: usize,
        first: usize,
        count: usize,
    ) -> Option<usize> {
        let (trip_count, counter) =
            (self.get_trip_count(for_loop)?, self.map_iteration_to_counter(for_loop));
        let strip = &mut self.strips[for_loop.counter];
        strip.clear();
        let (mut iteration, mut left) = (first / inner % trip_count, inner - first % inner);
        while strip.len() < count {
            let remaining = count - strip.len();
            if inner == 1 {
                strip.extend((iteration..trip_count).take(remaining).map(counter));
                iteration = 0;
            } else {
                strip.resize(strip.len() + left.min(remaining), counter(iteration));
                (iteration, left) =
                    (if iteration + 1 < trip_count { iteration + 1 } else { 0 }, inner);
            }
        }
        Some(trip_count)
    }

    fn execute_dependent(&mut self, for_loop: &Loop, plan: &StripPlan, count: usize) {
        let has_nonzero_stride = |store_address: &&Address| {
            self.compute_strip_indices(store_address, plan, count).is_some_and(|run| run.1 != 0)
        };
        if plan
            .store_addresses
            .as_ref()
            .is_some_and(|store_addresses| store_addresses.iter().all(has_nonzero_stride))
        {
            return plan
                .dependent
                .iter()
                .for_each(|statement| self.execute_strip(statement, plan, count));
        }
        if self.execute_sum(for_loop, plan, count).is_some() {
            return;
        }
        for iteration in 0..count {
            plan.live_outs.iter().for_each(|&id| self.registers[id] = self.strips[id][iteration]);
            plan.dependent.iter().for_each(|statement| self.execute_simple_statement(statement));
            self.update_iter_args(for_loop);
        }
    }

    /// Executes the dependent statements if they only accumulate a strip into one register or
    /// element.
    fn execute_sum(&mut self, for_loop: &Loop, plan: &StripPlan, count: usize) -> Option<()> {
        use Statement::{Compute, Load, Store};
        let (accumulator, sum, scalar, next, store_address) =
            match (&plan.dependent[..], &for_loop.iter_args[..]) {
                ([Compute(sum, scalar)], [carried]) => {
                    (carried.value, sum, scalar, carried.next, None)
                }
                (
                    [
                        Load(accumulator, store_address, location),
                        Compute(sum, scalar),
                        Store(next, ..),
                    ],
                    [],
                ) => {
                    let is_same_address =
                        plan.store_addresses.as_ref()?.first() == Some(&store_address);
                    let (index, _) = self
                        .compute_strip_indices(store_address, plan, count)
                        .filter(|run| is_same_address && run.1 == 0)?;
                    self.registers[*accumulator] =
                        self.load_element(store_address.buffer, index as f64, location);
                    (
                        *accumulator,
                        sum,
                        scalar,
                        *next,
                        Some((store_address.buffer, index as f64, location)),
                    )
                }
                _ => return None,
            };
        let (_, term) = self
            .match_sum_update(scalar)
            .filter(|&(x, y)| x == accumulator && y != x && *sum == next)?;
        A::fold(
            BinaryOp::Add,
            ElementType::F64,
            &self.strips[term][..count],
            &mut self.registers[accumulator],
        );
        store_address.inspect(|&(buffer, index, location)| {
            self.store_element(buffer, index, self.registers[accumulator], location)
        });
        Some(())
    }

    /// Computes `self.indices` for `address`. Returns the first index and the stride if the indices
    /// are evenly spaced and in bounds.
    fn compute_strip_indices(
        &mut self,
        address: &Address,
        plan: &StripPlan,
        count: usize,
    ) -> Option<(usize, isize)> {
        let is_invariant = |value: ScalarId| plan.invariants.binary_search(&value).is_ok();
        let invariants =
            address.subscripts.iter().filter(|subscript| is_invariant(subscript.value));
        let base = self.compute_index(address, invariants);
        self.indices.clear();
        self.indices.resize(count, base);
        for subscript in
            address.subscripts.iter().filter(|subscript| !is_invariant(subscript.value))
        {
            for (index, &value) in self.indices.iter_mut().zip(&self.strips[subscript.value]) {
                *index += decode_integer(A::to_word(value)) as f64 * subscript.stride as f64;
            }
        }
        let (first, last) = (self.indices[0], self.indices[count - 1]);
        let step = self.indices.get(1).map_or(1.0, |second| second - first);
        let is_evenly_spaced = self
            .indices
            .array_windows()
            .fold(true, |is_evenly_spaced, [x, y]| is_evenly_spaced & (y - x == step));
        let in_bounds = [first, self.indices[1 % count], last]
            .map(|index| self.is_in_bounds(address.buffer, index));
        (is_evenly_spaced && in_bounds == [true; 3]).then_some((first as usize, step as isize))
    }

    fn execute_strip(&mut self, statement: &Statement, plan: &StripPlan, count: usize) {
        let (result, run) = match statement {
            Statement::Store(value, address, location) => {
                self.compute_strip_indices(address, plan, count);
                return (0..count).for_each(|iteration| {
                    self.store_element(
                        address.buffer,
                        self.indices[iteration],
                        self.strips[*value][iteration],
                        location,
                    );
                });
            }
            Statement::Load(result, address, _) => {
                (result, self.compute_strip_indices(address, plan, count))
            }
            Statement::Compute(result, _) => (result, None),
            _ => unreachable!("a strip-mined loop has no nested blocks"),
        };
        let mut out = std::mem::take(&mut self.strips[*result]);
        out.resize(count, A::from_word(0.0));
        let strip = |id: ScalarId| &self.strips[id][..count];
        match (statement, run) {
            (Statement::Load(_, address, _), Some((first, step))) => {
                match &self.tensors[address.buffer] {
                    Some(tensor) => A::load(tensor, first, step, &mut out),
                    None => copy_strided(
                        &self.memory,
                        self.buffer_offsets[address.buffer] + first,
                        step,
                        &mut out,
                    ),
                }
            }
            (Statement::Load(_, address, location), None) => {
                let elements = self
                    .indices
                    .iter()
                    .map(|&index| self.load_element(address.buffer, index, location));
                out.iter_mut().zip(elements).for_each(|(out, element)| *out = element);
            }
            (Statement::Compute(_, scalar), _) => match (scalar, self.match_sum_update(scalar)) {
                (_, Some((accumulator, term))) => {
                    out.copy_from_slice(strip(accumulator));
                    A::accumulate(BinaryOp::Add, ElementType::F64, strip(term), &mut out);
                }
                (&Scalar::Binary(op, x, y, ty), _) => {
                    A::apply_binary(op, ty, [strip(x), strip(y)], &mut out);
                    if let Some(operands) = self.fma_operands[*result] {
                        for (iteration, out) in out.iter_mut().enumerate() {
                            *out =
                                A::multiply_add(ty, operands.map(|id| strip(id)[iteration]), *out);
                        }
                    }
                }
                (&Scalar::Unary(op, x, ty), _) => A::apply_unary(op, ty, strip(x), &mut out),
                (&Scalar::Select(condition, x, y), _) => {
                    for (iteration, out) in out.iter_mut().enumerate() {
                        *out = A::select(
                            strip(condition)[iteration],
                            strip(x)[iteration],
                            strip(y)[iteration],
                        );
                    }
                }
                _ => out.fill(self.evaluate_scalar(*result, scalar)),
            },
            _ => {}
        }
        self.strips[*result] = out;
    }
}
