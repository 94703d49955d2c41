//! Executes selected code symbolically, and compares its results with the op's body.
//!
//! Two iterations, and two chunks if there is an outer accumulator, expose every loop-carried
//! effect. On physical registers, the same execution detects an overwritten live value.

use cranelift_entity::{EntityRef, entity_impl};
use fimdram_arch::Target;
use fimdram_arch::isa::Operation;
use fimdram_ir::graph::{BinaryOp, Body, Scalar, ScalarId};
use rustc_hash::FxHashMap;

use crate::diagnostic::{Rule, VerifyResult};
use crate::registers::{RegisterAssignment, to_grf_operand};
use crate::select::{
    ScalarLoadMode, SourceOperand, TileInstruction, TileOperand, VirtualCode, VirtualRegister,
};
use crate::tiling::{TileLevel, TiledOp};

const ITERATION_COUNT: usize = 2;

/// The value number of an interned [`Term`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct TermId(u32);
entity_impl!(TermId);

const UNDEFINED: TermId = TermId(0);
const ZERO: TermId = TermId(1);

#[derive(PartialEq, Eq, Hash)]
enum Term {
    Input { input: ScalarId, step: usize, register_index: usize },
    Binary(BinaryOp, TermId, TermId),
    Relu(TermId),
}

/// A read of `expected` from the physical `register`, which was last written for `actual`.
struct Clobber {
    register: usize,
    expected: VirtualRegister,
    actual: VirtualRegister,
}

struct SymbolicUnit<'a> {
    tiled: &'a TiledOp,
    code: &'a VirtualCode,
    body: Body,
    assignment: &'a RegisterAssignment,
    /// The number of registers that are cleared together.
    file_size: usize,
    terms: FxHashMap<Term, TermId>,
    /// The value of each physical register, and the virtual register for which it was written.
    registers: FxHashMap<usize, (TermId, VirtualRegister)>,
    /// For each SRF register, the iteration whose scalar it contains.
    srf_iterations: Vec<[usize; 2]>,
    iteration: usize,
    first_clobber: Option<Clobber>,
}

/// Verifies that `code` computes the body of `tiled` if no two virtual registers overlap.
pub fn verify_virtual_values(tiled: &TiledOp, code: &VirtualCode) -> VerifyResult {
    let width = tiled.get_tile_width();
    let disjoint = code.widths.keys().map(|register| register.index() * width).collect();
    SymbolicUnit::new(tiled, code, &disjoint, width).run_kernel().map_err(|result| {
        Rule::Work.create_error(format!(
            "result {result} differs from the op's body: each term must be computed exactly once, \
             in order"
        ))
    })
}

/// Verifies that `code` still computes the body of `tiled` under the register `assignment`.
pub fn verify_allocated_values(
    target: &Target,
    tiled: &TiledOp,
    code: &VirtualCode,
    assignment: &RegisterAssignment,
) -> VerifyResult {
    let mut unit = SymbolicUnit::new(tiled, code, assignment, target.geometry.registers);
    let Err(result) = unit.run_kernel() else { return Ok(()) };
    Err(Rule::Registers.create_error(match unit.first_clobber {
        Some(Clobber { register, expected, actual }) => {
            let register = to_grf_operand(target, register);
            format!("{actual} overwrites {register} while virtual register {expected} is live")
        }
        None => format!("result {result} differs from the op's body after register allocation"),
    }))
}

impl<'a> SymbolicUnit<'a> {
    fn new(
        tiled: &'a TiledOp,
        code: &'a VirtualCode,
        assignment: &'a RegisterAssignment,
        file_size: usize,
    ) -> Self {
        SymbolicUnit {
            tiled,
            code,
            body: tiled.op.order_operands(&tiled.spaces),
            assignment,
            file_size,
            terms: FxHashMap::default(),
            registers: FxHashMap::default(),
            srf_iterations: Vec::new(),
            iteration: 0,
            first_clobber: None,
        }
    }

    fn intern_term(&mut self, term: Term) -> TermId {
        let next = TermId::new(self.terms.len() + ZERO.index() + 1);
        *self.terms.entry(term).or_insert(next)
    }

    fn intern_input(&mut self, tile: TileOperand, iteration: usize, index: usize) -> TermId {
        let (tiled, TileOperand { input, copy }) = (self.tiled, tile);
        let step = iteration * tiled.get_unroll_factor() + copy;
        let step = if tiled.varies_along(input, TileLevel::Unroll) { step } else { 0 };
        let register_index = if tiled.varies_along(input, TileLevel::Register) { index } else { 0 };
        self.intern_term(Term::Input { input, step, register_index })
    }

    /// Interns `x + y`, and simplifies `x + -0.0` to `x`.
    fn intern_sum(&mut self, x: TermId, y: TermId) -> TermId {
        let negative_zero = TileOperand { input: self.tiled.op.get_negative_zero(), copy: 0 };
        if y == self.intern_input(negative_zero, 0, 0) {
            x
        } else {
            self.intern_term(Term::Binary(BinaryOp::Add, x, y))
        }
    }

    /// Returns the body's value for `copy` and register `index` in the current iteration.
    fn evaluate_body(&mut self, copy: usize, index: usize) -> TermId {
        let mut values: Vec<TermId> = Vec::new();
        for input in (0..self.body.scalars.len()).map(ScalarId) {
            values.push(match self.body[input] {
                Scalar::Binary(op, x, y, _) => {
                    self.intern_term(Term::Binary(op, values[x.0], values[y.0]))
                }
                Scalar::Unary(_, x, _) => self.intern_term(Term::Relu(values[x.0])),
                _ => self.intern_input(TileOperand { input, copy }, self.iteration, index),
            });
        }
        values[self.body.get_result().0]
    }

    fn get_physical_register(&self, register: VirtualRegister, index: usize) -> usize {
        self.assignment[register] + index % self.code.widths[register]
    }

    fn read_register(&mut self, expected: VirtualRegister, index: usize) -> TermId {
        let register = self.get_physical_register(expected, index);
        let Some(&(value, actual)) = self.registers.get(&register) else { return UNDEFINED };
        if actual != expected {
            self.first_clobber.get_or_insert(Clobber { register, expected, actual });
        }
        value
    }

    fn write_register(&mut self, register: VirtualRegister, index: usize, value: TermId) {
        self.registers.insert(self.get_physical_register(register, index), (value, register));
    }

    /// Clears the entire file that contains `register`.
    fn clear_file(&mut self, register: VirtualRegister) {
        let base = self.assignment[register] / self.file_size * self.file_size;
        self.registers.extend((base..base + self.file_size).map(|index| (index, (ZERO, register))));
    }

    fn upload_vectors(&mut self, uploads: &[(VirtualRegister, TileOperand)]) {
        for &(register, tile) in uploads {
            for index in 0..self.code.widths[register] {
                let value = self.intern_input(tile, self.iteration, index);
                self.write_register(register, index, value);
            }
        }
    }

    fn load_scalars(&mut self, prefetched_copies: usize) {
        let get_iteration = |tile: Option<TileOperand>| {
            self.iteration + usize::from(tile.is_some_and(|tile| tile.copy < prefetched_copies))
        };
        self.srf_iterations =
            self.code.scalars.iter().map(|pair| pair.map(get_iteration)).collect();
    }

    fn read_source(&mut self, source: SourceOperand, index: usize) -> TermId {
        let (srf_index, half) = match source {
            SourceOperand::Register(register) => return self.read_register(register, index),
            SourceOperand::Bank(tile) => return self.intern_input(tile, self.iteration, index),
            SourceOperand::Multiplier(srf_index) => (srf_index, 0),
            SourceOperand::Addend(srf_index) => (srf_index, 1),
        };
        let iteration = self.srf_iterations[srf_index][half];
        let tile = self.code.scalars[srf_index][half];
        tile.map_or(UNDEFINED, |tile| self.intern_input(tile, iteration, 0))
    }

    fn execute_instruction(&mut self, instruction: &TileInstruction) {
        for index in 0..self.tiled.get_tile_width() {
            let mut values = [UNDEFINED; 3];
            if instruction.operation == Operation::Mac {
                values[2] = self.read_register(instruction.dst, index);
            }
            for (value, &source) in values.iter_mut().zip(&instruction.sources) {
                *value = self.read_source(source, index);
            }
            let [x, y, addend] = values;
            let result = match instruction.operation {
                Operation::Add => self.intern_sum(x, y),
                Operation::Mul => self.intern_term(Term::Binary(BinaryOp::Mul, x, y)),
                Operation::Max => self.intern_term(Term::Binary(BinaryOp::Maximum, x, y)),
                Operation::Mac | Operation::Mad => {
                    let product = self.intern_term(Term::Binary(BinaryOp::Mul, x, y));
                    self.intern_sum(product, addend)
                }
                Operation::Mov | Operation::Fill if instruction.relu => {
                    self.intern_term(Term::Relu(x))
                }
                Operation::Mov | Operation::Fill => x,
            };
            self.write_register(instruction.dst, index, result);
        }
    }

    fn run_iteration(&mut self) {
        let code = self.code;
        self.upload_vectors(&code.iteration_uploads);
        if matches!(code.scalar_load, ScalarLoadMode::EachIteration | ScalarLoadMode::Immediate) {
            self.load_scalars(0);
        }
        for index in 0..=code.instructions.len() {
            if let ScalarLoadMode::Banks { position, prefetched_copies } = code.scalar_load
                && position == index
            {
                self.load_scalars(prefetched_copies);
            }
            if let Some(instruction) = code.instructions.get(index) {
                self.execute_instruction(instruction);
            }
        }
    }

    /// Runs the kernel. Returns the first result that differs from the body as the error.
    fn run_kernel(&mut self) -> Result<(), VirtualRegister> {
        let (code, width) = (self.code, self.tiled.get_tile_width());
        let (outer_add, mut outer_sums) = (code.build_outer_add(), vec![ZERO; width]);
        outer_add.iter().for_each(|add| self.clear_file(add.dst));
        for _chunk in 0..=usize::from(outer_add.is_some()) {
            code.accumulator.into_iter().for_each(|accumulator| self.clear_file(accumulator));
            self.upload_vectors(&code.start_uploads);
            self.load_scalars(0);
            let mut sums = vec![ZERO; width];
            for _ in 0..ITERATION_COUNT {
                self.run_iteration();
                for copy in 0..self.tiled.get_unroll_factor() {
                    for (index, sum) in sums.iter_mut().enumerate() {
                        let term = self.evaluate_body(copy, index);
                        match code.accumulator {
                            Some(_) => *sum = self.intern_sum(term, *sum),
                            None => self.compare_result(code.results[copy], index, term)?,
                        }
                    }
                }
                self.iteration += 1;
            }
            outer_add.iter().for_each(|add| self.execute_instruction(add));
            for (outer, sum) in outer_sums.iter_mut().zip(sums) {
                *outer = if outer_add.is_some() { self.intern_sum(sum, *outer) } else { sum };
            }
        }
        if code.accumulator.is_some() {
            for (index, expected) in outer_sums.into_iter().enumerate() {
                self.compare_result(code.results[0], index, expected)?;
            }
        }
        Ok(())
    }

    /// Compares the value that is stored from register `index` of `result` with `expected`.
    fn compare_result(
        &mut self,
        result: VirtualRegister,
        index: usize,
        expected: TermId,
    ) -> Result<(), VirtualRegister> {
        let mut actual = self.read_register(result, index);
        if self.code.has_relu_store {
            actual = self.intern_term(Term::Relu(actual));
        }
        (actual == expected).ok_or(result)
    }
}
