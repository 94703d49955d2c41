//! Tree pattern matching of a body against the target's instructions.

use std::cmp::Reverse;

use fimdram_arch::Target;
use fimdram_arch::isa::{OperandKind, Operation};
use fimdram_arch::target::OperandClass;
use fimdram_ir::graph::{BinaryOp, Body, Scalar, ScalarId, UnaryOp};

use super::builder::{CodeBuilder, ValueLocation};
use super::code::{ScalarLoadMode, TileInstruction, TileOperand, VirtualCode, VirtualRegister};
use crate::device_op::MemorySpace;
use crate::tiling::TiledOp;

pub struct Matcher<'a> {
    target: &'a Target,
    tiled: &'a TiledOp,
    body: Body,
    use_counts: Vec<usize>,
    /// The number of operations in the expression tree of each scalar.
    tree_sizes: Vec<usize>,
    /// The index of the current unrolled copy.
    copy: usize,
    /// The location of each scalar that the current copy has computed.
    locations: Vec<Option<ValueLocation>>,
    builder: CodeBuilder<'a>,
}

impl<'a> Matcher<'a> {
    pub fn new(target: &'a Target, tiled: &'a TiledOp, scalar_load: ScalarLoadMode) -> Self {
        let body = tiled.op.order_operands(&tiled.spaces);
        let (mut use_counts, mut tree_sizes) = (vec![0; body.scalars.len()], Vec::<usize>::new());
        for operands in body.scalars.iter().map(Scalar::get_operands) {
            operands.iter().for_each(|operand| use_counts[operand.0] += 1);
            let root = usize::from(!operands.is_empty());
            let size = operands.iter().fold(root, |size, id| size.saturating_add(tree_sizes[id.0]));
            tree_sizes.push(size);
        }
        let (builder, locations) = (CodeBuilder::new(target, tiled, scalar_load), Vec::new());
        Matcher { target, tiled, body, use_counts, tree_sizes, copy: 0, locations, builder }
    }

    /// Returns the code without its loop body, and the instructions of each unrolled copy.
    pub fn match_body(mut self) -> (VirtualCode, Vec<Vec<TileInstruction>>) {
        let mut root = self.body.get_result();
        let accumulator = self.tiled.op.is_reduction().then(|| self.builder.create_register());
        let outer = self.tiled.tiling.has_outer_accumulator.then(|| self.builder.create_register());
        self.builder.code.accumulator = accumulator;
        self.builder.code.results.extend(outer.or(accumulator));
        if let Scalar::Unary(UnaryOp::Relu, operand, _) = self.body[root]
            && accumulator.is_none()
            && self.builder.has_immediates()
        {
            (root, self.builder.code.has_relu_store) = (operand, true);
        }

        let mut copies = Vec::new();
        for copy in 0..self.tiled.get_unroll_factor() {
            (self.copy, self.locations) = (copy, vec![None; self.use_counts.len()]);
            match accumulator {
                Some(accumulator) => self.emit_accumulation(root, accumulator),
                None => {
                    let value = self.emit_value(root);
                    let result = self.builder.materialise_result(value);
                    self.builder.code.results.push(result);
                }
            }
            copies.push(std::mem::take(&mut self.builder.code.instructions));
        }
        (self.builder.code, copies)
    }

    fn get_space(&self, id: ScalarId) -> Option<MemorySpace> {
        self.tiled.spaces[id.0]
    }

    /// Whether the target has `operation` for a bank operand and `factor` in its memory space.
    fn can_multiply(&self, operation: Operation, factor: ScalarId) -> bool {
        let restrictions = &self.target.restrictions;
        self.target.operands.0.contains_key(&operation)
            && (self.get_space(factor) != Some(MemorySpace::Srf)
                || !restrictions.forbids_sources(
                    operation,
                    OperandKind::EvenBank,
                    OperandKind::SrfM,
                ))
    }

    /// Returns the factors of `id`, if it is a product with at most one use.
    fn match_product(&self, id: ScalarId) -> Option<[ScalarId; 2]> {
        match self.body[id] {
            Scalar::Binary(BinaryOp::Mul, x, y, _) if self.use_counts[id.0] <= 1 => Some([x, y]),
            _ => None,
        }
    }

    fn emit_accumulation(&mut self, term: ScalarId, accumulator: VirtualRegister) {
        let factors = self.match_product(term);
        let (operation, values) = match factors {
            Some([x, y]) if self.can_multiply(Operation::Mac, y) => {
                (Operation::Mac, self.emit_values([x, y]))
            }
            _ => (Operation::Add, [self.emit_value(term), ValueLocation::Register(accumulator)]),
        };
        self.builder.emit_instruction(operation, Some(accumulator), &values, false);
    }

    /// Emits the values `ids`, largest expression tree first, to reduce register pressure.
    fn emit_values<const N: usize>(&mut self, ids: [ScalarId; N]) -> [ValueLocation; N] {
        let mut by_size = ids;
        by_size.sort_by_key(|id| Reverse(self.tree_sizes[id.0]));
        by_size.into_iter().for_each(|id| _ = self.emit_value(id));
        ids.map(|id| self.emit_value(id))
    }

    fn emit_value(&mut self, id: ScalarId) -> ValueLocation {
        if let Some(location) = self.locations[id.0] {
            return location;
        }
        let operand = TileOperand { input: id, copy: self.copy % self.tiled.count_copies(id) };
        let location = match self.get_space(id) {
            Some(MemorySpace::Bank) => ValueLocation::Bank(operand),
            Some(MemorySpace::Srf) => ValueLocation::Scalar(operand),
            Some(MemorySpace::Grf) => ValueLocation::Register(self.builder.upload_operand(operand)),
            None => ValueLocation::Register(match self.body[id].clone() {
                Scalar::Binary(BinaryOp::Add, x, y, _) => self.emit_add(x, y),
                Scalar::Binary(BinaryOp::Mul, x, y, _) => self.emit_multiply(x, y),
                Scalar::Binary(BinaryOp::Maximum, x, y, _) => {
                    self.emit_operation(Operation::Max, [x, y])
                }
                relu => {
                    let value = self.emit_value(relu.get_operands()[0]);
                    self.builder.emit_instruction(Operation::Mov, None, &[value], true)
                }
            }),
        };
        self.locations[id.0] = Some(location);
        location
    }

    fn emit_operation<const N: usize>(
        &mut self,
        operation: Operation,
        operands: [ScalarId; N],
    ) -> VirtualRegister {
        let values = self.emit_values(operands);
        self.builder.emit_instruction(operation, None, &values, false)
    }

    fn emit_multiply(&mut self, x: ScalarId, y: ScalarId) -> VirtualRegister {
        match self.emit_values([x, y]) {
            [value, ValueLocation::Scalar(factor)] if !self.can_multiply(Operation::Mul, y) => {
                let zero = TileOperand { input: self.tiled.op.get_negative_zero(), copy: 0 };
                self.builder.emit_scalar_mad(value, factor, zero).unwrap_or_else(|| {
                    let factor = ValueLocation::Register(self.builder.upload_operand(factor));
                    self.builder.emit_instruction(Operation::Mul, None, &[value, factor], false)
                })
            }
            _ => self.emit_operation(Operation::Mul, [x, y]),
        }
    }

    fn emit_add(&mut self, x: ScalarId, y: ScalarId) -> VirtualRegister {
        let fused = self.match_product(x).and_then(|factors| self.emit_multiply_add(factors, y));
        fused.unwrap_or_else(|| self.emit_operation(Operation::Add, [x, y]))
    }

    /// Emits `x * y + addend` as one MAD or MAC, if the operand rules allow it.
    fn emit_multiply_add(
        &mut self,
        [x, y]: [ScalarId; 2],
        addend: ScalarId,
    ) -> Option<VirtualRegister> {
        // In the sequencer's encoding, src2 has no index field of its own.
        if self.builder.has_immediates()
            && self.can_multiply(Operation::Mad, y)
            && self.target.operands.allows_operand(Operation::Mad, 3, OperandClass::GrfA)
        {
            return Some(self.emit_operation(Operation::Mad, [x, y, addend]));
        }
        if self.get_space(y) != Some(MemorySpace::Srf) {
            return None;
        }
        if self.get_space(addend) == Some(MemorySpace::Srf) {
            let [value, ValueLocation::Scalar(multiplier), ValueLocation::Scalar(addend)] =
                self.emit_values([x, y, addend])
            else {
                return None;
            };
            return self.builder.emit_scalar_mad(value, multiplier, addend);
        }
        // MAC overwrites its addend, and AAM cannot index its GRF sources by column.
        let can_overwrite = self.get_space(addend).is_none() && self.use_counts[addend.0] == 1;
        if can_overwrite
            && self.get_space(x) == Some(MemorySpace::Bank)
            && self.can_multiply(Operation::Mac, y)
            && self.target.operands.allows_operand(Operation::Mac, 2, OperandClass::SrfM)
        {
            let [ValueLocation::Register(dst), x, y] = self.emit_values([addend, x, y]) else {
                return None;
            };
            return Some(self.builder.emit_instruction(Operation::Mac, Some(dst), &[x, y], false));
        }
        None
    }
}
