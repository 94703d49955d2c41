//! The registers and buffers of a loop nest, and the execution of straight-line statements.

use cranelift_entity::{PrimaryMap, SecondaryMap};

use super::strip_plan::StripPlan;
use crate::Location;
use crate::eval::GraphArithmetic;
use crate::graph::{Address, BinaryOp, ElementType, Loop, LoopNest, Scalar, ScalarId, Statement};
use crate::graph::{Subscript, decode_integer, encode_integer};

/// The execution state of a loop nest.
pub struct Machine<'a, A: GraphArithmetic> {
    pub loop_nest: &'a LoopNest,
    /// The strip-mining plan of each eligible loop, by induction variable.
    pub strip_plans: &'a PrimaryMap<ScalarId, Option<StripPlan<'a>>>,
    /// The tensor of each read-only buffer.
    pub tensors: Vec<Option<A::Tensor>>,
    /// The written buffers, concatenated at `buffer_offsets`.
    pub memory: Vec<A::Value>,
    pub buffer_offsets: Vec<usize>,
    /// For each buffer that had an out-of-bounds store, the poison value that replaces its
    /// contents.
    pub poison: Vec<Option<A::Value>>,
    pub registers: PrimaryMap<ScalarId, A::Value>,
    /// Whether each register is a reduction accumulator, which an arithmetic may treat specially.
    pub is_accumulator: &'a SecondaryMap<ScalarId, bool>,
    /// Whether each register is an accumulator to round when its loop exits.
    pub is_complete_at_exit: &'a SecondaryMap<ScalarId, bool>,
    /// The three operands of each register that is the result of an `fma`.
    pub fma_operands: SecondaryMap<ScalarId, Option<[ScalarId; 3]>>,
    /// The values of each register over the current strip.
    pub strips: PrimaryMap<ScalarId, Vec<A::Value>>,
    /// The linear indices of one access over the current strip.
    pub indices: Vec<f64>,
}

impl<A: GraphArithmetic> Machine<'_, A> {
    pub fn get_integer(&self, register: ScalarId) -> i64 {
        decode_integer(A::to_word(self.registers[register]))
    }

    pub fn is_out_of_range(&self, register: ScalarId) -> bool {
        A::is_out_of_range(self.registers[register])
    }

    /// Returns the offset of `address` plus the terms of `subscripts`. It is an f64 so that it
    /// cannot wrap.
    pub fn compute_index<'s>(
        &self,
        address: &Address,
        subscripts: impl IntoIterator<Item = &'s Subscript>,
    ) -> f64 {
        subscripts.into_iter().fold(address.offset as f64, |index, subscript| {
            index + self.get_integer(subscript.value) as f64 * subscript.stride as f64
        })
    }

    pub fn is_in_bounds(&self, buffer: usize, index: f64) -> bool {
        (0.0..self.loop_nest.buffers[buffer].element_count as f64).contains(&index)
    }

    pub fn load_element(&self, buffer: usize, index: f64, location: &Location) -> A::Value {
        match &self.tensors[buffer] {
            _ if !self.is_in_bounds(buffer, index) => A::read_out_of_range(location.line),
            Some(tensor) => A::get_element(tensor, index as usize),
            None => self.memory[self.buffer_offsets[buffer] + index as usize],
        }
    }

    pub fn store_element(
        &mut self,
        buffer: usize,
        index: f64,
        value: A::Value,
        location: &Location,
    ) {
        match self.is_in_bounds(buffer, index) {
            true => self.memory[self.buffer_offsets[buffer] + index as usize] = value,
            false => _ = self.poison[buffer].get_or_insert(A::read_out_of_range(location.line)),
        }
    }

    /// Returns the accumulator and the term if `scalar` updates a sum reduction.
    pub fn match_sum_update(&self, scalar: &Scalar) -> Option<(ScalarId, ScalarId)> {
        let Scalar::Binary(BinaryOp::Add, x, y, ElementType::F64) = *scalar else { return None };
        [(x, y), (y, x)].into_iter().find(|&(accumulator, _)| self.is_accumulator[accumulator])
    }

    /// Evaluates `scalar`, which defines the register `result`.
    pub fn evaluate_scalar(&self, result: ScalarId, scalar: &Scalar) -> A::Value {
        let value = |id: ScalarId| self.registers[id];
        let mut out = [value(result)];
        match (scalar, self.match_sum_update(scalar)) {
            (_, Some((accumulator, term))) => {
                out[0] = value(accumulator);
                A::accumulate(BinaryOp::Add, ElementType::F64, &[value(term)], &mut out);
            }
            (&Scalar::Binary(op, x, y, ty), _) => {
                let sum = A::apply(op, ty, value(x), value(y));
                return self.fma_operands[result]
                    .map_or(sum, |operands| A::multiply_add(ty, operands.map(value), sum));
            }
            (&Scalar::Unary(op, x, ty), _) => A::apply_unary(op, ty, &[value(x)], &mut out),
            (&Scalar::Select(condition, x, y), _) => {
                return A::select(value(condition), value(x), value(y));
            }
            _ => {
                return A::from_word(
                    scalar
                        .get_word()
                        .expect("the verifier accepts only operations on registers and constants"),
                );
            }
        }
        out[0]
    }

    /// Returns the current trip count of `for_loop`, or `None` if a bound is poisoned or the count
    /// exceeds `max_trip_count`.
    pub fn get_trip_count(&self, for_loop: &Loop) -> Option<usize> {
        (!self.is_out_of_range(for_loop.lower) && !self.is_out_of_range(for_loop.upper))
            .then_some(())?;
        let (lower, upper) =
            (self.get_integer(for_loop.lower) as isize, self.get_integer(for_loop.upper) as isize);
        Some(upper.max(lower).abs_diff(lower).div_ceil(for_loop.step))
            .filter(|&count| count <= for_loop.max_trip_count)
    }

    /// Returns the map from an iteration index to the induction variable of `for_loop`.
    pub fn map_iteration_to_counter(
        &self,
        for_loop: &Loop,
    ) -> impl Fn(usize) -> A::Value + Copy + use<A> {
        let (lower, step) = (self.get_integer(for_loop.lower), for_loop.step);
        move |iteration| {
            A::from_word(encode_integer(lower.wrapping_add_unsigned((iteration * step) as u64)))
        }
    }

    pub fn update_iter_args(&mut self, for_loop: &Loop) {
        match for_loop.iter_args[..] {
            [] => {}
            [iter_arg] => self.registers[iter_arg.value] = self.registers[iter_arg.next],
            _ => {
                let next: Vec<_> = for_loop
                    .iter_args
                    .iter()
                    .map(|iter_arg| self.registers[iter_arg.next])
                    .collect();
                for_loop
                    .iter_args
                    .iter()
                    .zip(next)
                    .for_each(|(iter_arg, next)| self.registers[iter_arg.value] = next);
            }
        }
    }

    /// Executes a statement that has no nested blocks.
    #[inline(always)]
    pub fn execute_simple_statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Compute(result, scalar) => {
                self.registers[*result] = self.evaluate_scalar(*result, scalar)
            }
            Statement::Load(result, address, location) => {
                let index = self.compute_index(address, &address.subscripts);
                self.registers[*result] = self.load_element(address.buffer, index, location);
            }
            Statement::Store(value, address, location) => {
                let index = self.compute_index(address, &address.subscripts);
                self.store_element(address.buffer, index, self.registers[*value], location);
            }
            Statement::For(_) | Statement::If(..) => {
                unreachable!("expected a statement without nested blocks")
            }
        }
    }
}
