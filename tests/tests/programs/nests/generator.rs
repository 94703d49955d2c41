//! Generates random loop nests. Most statements are reductions, products or stencils, with
//! arbitrary dependences between them.

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use rand_xoshiro::Xoshiro256PlusPlus as SeededRng;

use super::language::{AffineExpr, ElementRef, ForLoop, Function, Op};

/// The number of leading arguments that are read-only.
pub const INPUT_COUNT: usize = 2;
pub const ARGUMENT_COUNT: usize = 5;
const EXTENT: usize = 16;
const MAX_DEPTH: usize = 3;

struct LoopNestGenerator<'a> {
    rng: &'a mut SeededRng,
    shapes: Vec<Vec<usize>>,
    value_count: usize,
    /// The induction variables in scope, each with its minimum and maximum value.
    induction_variables: Vec<(usize, i64, i64)>,
    floats: Vec<usize>,
    /// The elements written by earlier statements of the enclosing blocks.
    stored_elements: Vec<ElementRef>,
}

fn create_constant_expr(constant: i64) -> AffineExpr {
    AffineExpr { constant, terms: Vec::new() }
}

fn create_offset_expr(induction_variable: usize, constant: i64) -> AffineExpr {
    AffineExpr { constant, terms: vec![(1, induction_variable)] }
}

impl LoopNestGenerator<'_> {
    fn sample_bool(&mut self, probability: f64) -> bool {
        self.rng.random_bool(probability)
    }

    fn allocate_value(&mut self) -> usize {
        self.value_count += 1;
        self.value_count - 1
    }

    /// Generates a subscript in `0..extent` over `induction_variables`, omitting any variable that
    /// would exceed that range.
    fn generate_subscript(
        &mut self,
        induction_variables: &[(usize, i64, i64)],
        extent: i64,
    ) -> AffineExpr {
        let (mut terms, mut min, mut max) = (Vec::new(), 0, 0);
        for &(induction_variable, first, last) in induction_variables {
            let factor = *[1, 1, 1, 1, 1, 1, 2, -1].choose(self.rng).unwrap();
            let ends = [first * factor, last * factor];
            if max - min + ends[0].abs_diff(ends[1]) as i64 >= extent {
                continue;
            }
            (min, max) = (min + ends[0].min(ends[1]), max + ends[0].max(ends[1]));
            terms.push((factor, induction_variable));
        }
        let preferred_offset = *[0, 0, 0, 0, 0, 1, -1, 2].choose(self.rng).unwrap();
        AffineExpr { constant: preferred_offset.clamp(-min, extent - 1 - max), terms }
    }

    fn generate_element_ref(&mut self, buffer: usize) -> ElementRef {
        let (mut induction_variables, shape) =
            (self.induction_variables.clone(), self.shapes[buffer].clone());
        induction_variables.shuffle(self.rng);
        let subscript = |extent: usize| {
            let count = *[0, 1, 1, 1, 1, 1, 1, 1, 1, 2].choose(self.rng).unwrap();
            let selected =
                induction_variables.split_off(induction_variables.len().saturating_sub(count));
            self.generate_subscript(&selected, extent as i64)
        };
        ElementRef(buffer, shape.into_iter().map(subscript).collect())
    }

    fn emit_load(&mut self, ops: &mut Vec<Op>, element: ElementRef) -> usize {
        let result = self.allocate_value();
        ops.push(Op::Load(result, element));
        *self.floats.push_mut(result)
    }

    fn emit_binary_op(
        &mut self,
        ops: &mut Vec<Op>,
        names: &[&'static str],
        x: usize,
        y: usize,
    ) -> usize {
        let (result, name) = (self.allocate_value(), *names.choose(self.rng).unwrap());
        let (x, y) =
            if self.sample_bool(if name == "subf" { 0.9 } else { 0.5 }) { (x, y) } else { (y, x) };
        ops.push(Op::Binary(result, name, x, y));
        *self.floats.push_mut(result)
    }

    fn generate_float(&mut self, ops: &mut Vec<Op>, depth: usize) -> usize {
        let element = match self.rng.random_range(0..if depth > 0 { 20 } else { 12 }) {
            0 if !self.floats.is_empty() => return *self.floats.choose(self.rng).unwrap(),
            1 => {
                let result = self.allocate_value();
                ops.push(Op::Constant(result, self.rng.random_range(-2..3)));
                return result;
            }
            2..=4 if !self.stored_elements.is_empty() => {
                self.stored_elements.choose(self.rng).unwrap().clone()
            }
            5 => {
                let buffer = self.rng.random_range(INPUT_COUNT..ARGUMENT_COUNT);
                self.generate_element_ref(buffer)
            }
            12..=13 if self.induction_variables.len() < MAX_DEPTH => {
                return self.generate_reduction(ops);
            }
            12.. => {
                let (x, y) =
                    (self.generate_float(ops, depth - 1), self.generate_float(ops, depth - 1));
                return self.emit_binary_op(
                    ops,
                    &["addf", "addf", "subf", "mulf", "mulf", "mulf", "maximumf"],
                    x,
                    y,
                );
            }
            _ => {
                let buffer = self.rng.random_range(0..INPUT_COUNT);
                self.generate_element_ref(buffer)
            }
        };
        self.emit_load(ops, element)
    }

    /// Runs `generate` in a nested scope, and discards the definitions that it adds.
    fn with_scope<T>(&mut self, generate: impl FnOnce(&mut Self) -> T) -> T {
        let sizes = (self.induction_variables.len(), self.floats.len(), self.stored_elements.len());
        let result = generate(self);
        self.induction_variables.truncate(sizes.0);
        self.floats.truncate(sizes.1);
        self.stored_elements.truncate(sizes.2);
        result
    }

    /// Generates a band of `dimension_count` loops, outermost first. Tile loops precede point
    /// loops.
    fn generate_band(&mut self, dimension_count: usize) -> Vec<ForLoop> {
        let (mut tiles, mut points) = (Vec::new(), Vec::new());
        let create_loop = |induction_variable, lower_bound, upper_bounds, step| ForLoop {
            induction_variable,
            lower_bound,
            upper_bounds,
            step,
            carried: None,
            body: Vec::new(),
        };
        let outer = self.induction_variables.last().copied();
        for _ in 0..dimension_count {
            let (first, induction_variable) = (self.rng.random_range(0..2), self.allocate_value());
            let end = first + *[0, 1, 2, 3, 4, 5, 6, 7, 7, 9, 13].choose(self.rng).unwrap();
            let (mut lower_bound, mut upper_bounds, mut step) =
                (create_constant_expr(first), vec![create_constant_expr(end)], 1);
            match (self.rng.random_range(0..12), outer) {
                (0..=2, _) => {
                    let (tile, size) = (self.allocate_value(), self.rng.random_range(2..5));
                    tiles.push(create_loop(tile, lower_bound, upper_bounds.clone(), size));
                    lower_bound = create_offset_expr(tile, 0);
                    upper_bounds.push(create_offset_expr(tile, size));
                }
                (3, _) => step = 2,
                (4, Some((outer, ..))) => upper_bounds.push(create_offset_expr(outer, 1)),
                _ => {}
            }
            points.push(create_loop(induction_variable, lower_bound, upper_bounds, step));
            self.induction_variables.push((induction_variable, first, first.max(end - 1)));
        }
        tiles.shuffle(self.rng);
        tiles.into_iter().chain(points).collect()
    }

    /// Generates a loop with a loop-carried float, usually a sum, and returns its result value.
    fn generate_reduction(&mut self, ops: &mut Vec<Op>) -> usize {
        let initial = self.generate_float(ops, 0);
        self.with_scope(|inner| {
            let band = inner.generate_band(1);
            let values: Vec<usize> =
                [initial].into_iter().chain(band.iter().map(|_| inner.allocate_value())).collect();
            let mut body = Vec::new();
            if inner.sample_bool(0.1) {
                inner.floats.push(values[band.len()]);
                inner.generate_statement(&mut body);
            }
            let term = inner.generate_float(&mut body, 1);
            let mut next = inner.emit_binary_op(
                &mut body,
                &["addf", "addf", "addf", "subf", "maximumf"],
                values[band.len()],
                term,
            );
            for (depth, for_op) in band.into_iter().enumerate().rev() {
                body = vec![Op::ForLoop(ForLoop {
                    carried: Some([values[depth + 1], values[depth], next]),
                    body,
                    ..for_op
                })];
                next = values[depth + 1];
            }
            ops.append(&mut body);
            next
        })
    }

    fn generate_block(&mut self) -> Vec<Op> {
        self.with_scope(|inner| {
            let mut ops = Vec::new();
            (0..*[1, 1, 1, 2, 2, 3].choose(inner.rng).unwrap())
                .for_each(|_| inner.generate_statement(&mut ops));
            ops
        })
    }

    fn generate_loop_nest(&mut self, ops: &mut Vec<Op>) {
        let dimension_count =
            self.rng.random_range(1..=(MAX_DEPTH - self.induction_variables.len()).min(2));
        let (band, body) =
            self.with_scope(|inner| (inner.generate_band(dimension_count), inner.generate_block()));
        ops.extend(
            band.into_iter()
                .rfold(body, |body, for_op| vec![Op::ForLoop(ForLoop { body, ..for_op })]),
        );
    }

    fn generate_statement(&mut self, ops: &mut Vec<Op>) {
        let (choice, buffer) =
            (self.rng.random_range(0..20), self.rng.random_range(INPUT_COUNT..ARGUMENT_COUNT));
        let mut element = self.generate_element_ref(buffer);
        match choice {
            0..=3 if self.induction_variables.len() < MAX_DEPTH => {
                return self.generate_loop_nest(ops);
            }
            4 if !self.induction_variables.is_empty() => {
                let generate_constraint = |inner: &mut Self| {
                    let induction_variables: Vec<_> =
                        inner.induction_variables.sample(inner.rng, 2).copied().collect();
                    let (count, sign) = (
                        inner.rng.random_range(1..=induction_variables.len()),
                        *[1, -1].choose(inner.rng).unwrap(),
                    );
                    let terms = induction_variables[..count]
                        .iter()
                        .map(|induction_variable| (sign, induction_variable.0))
                        .collect();
                    AffineExpr { constant: -sign * inner.rng.random_range(1..6), terms }
                };
                let constraints =
                    (0..self.rng.random_range(1..3)).map(|_| generate_constraint(self)).collect();
                let else_block =
                    if self.sample_bool(0.5) { self.generate_block() } else { Vec::new() };
                return ops.push(Op::If(constraints, [self.generate_block(), else_block]));
            }
            5 if self.sample_bool(0.5) => {
                let condition = self.generate_float(ops, 0);
                return ops.push(Op::IfPositive(condition, self.generate_block()));
            }
            6 => {
                self.shapes.push(Vec::new());
                element = ElementRef(self.shapes.len() - 1, Vec::new());
                ops.push(Op::Allocate(element.0));
            }
            7..=9 if !self.stored_elements.is_empty() => {
                element = self.stored_elements.choose(self.rng).unwrap().clone()
            }
            _ => {}
        }
        let old =
            (choice != 6 && self.sample_bool(0.5)).then(|| self.emit_load(ops, element.clone()));
        if old.is_some() && self.sample_bool(0.9) {
            self.floats.pop();
        }
        let mut value = self.generate_float(ops, 2);
        if let Some(old) = old {
            value = self.emit_binary_op(
                ops,
                &["addf", "addf", "addf", "addf", "subf", "maximumf"],
                old,
                value,
            );
            self.floats.pop();
        }
        ops.push(Op::Store(value, element.clone()));
        self.stored_elements.push(element);
    }
}

pub fn generate_function(rng: &mut SeededRng) -> Function {
    let ranks = [2, 1, 2, 1, rng.random_range(0..3)];
    let shapes = ranks.map(|rank| vec![EXTENT; rank]).to_vec();
    let (induction_variables, floats, stored_elements) = Default::default();
    let mut generator = LoopNestGenerator {
        rng,
        shapes,
        value_count: 0,
        induction_variables,
        floats,
        stored_elements,
    };
    let mut body = Vec::new();
    (0..generator.rng.random_range(1..3)).for_each(|_| generator.generate_loop_nest(&mut body));
    Function {
        shapes: generator.shapes,
        argument_count: ARGUMENT_COUNT,
        value_count: generator.value_count,
        body,
    }
}
