//! Detects reductions in sequential loop nests. As in generic ops, they accumulate in f64 and round
//! once. An accumulator whose intermediate values have other uses is not a reduction, and rounds at
//! each update.

use std::ops::Range;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::graph::{
    Address, BinaryOp, ElementType, LoopNest, Scalar, ScalarId, Statement, UnaryOp,
};

/// A loop nest rewritten so that its reductions accumulate in f64.
pub struct Accumulators {
    pub loops: LoopNest,
    /// The registers that contain a reduction's accumulator.
    pub is_accumulator: SecondaryMap<ScalarId, bool>,
    /// The loop-carried accumulators whose reduction is complete when their loop exits.
    pub is_complete_at_exit: SecondaryMap<ScalarId, bool>,
    /// For each buffer, whether it may contain unrounded accumulators.
    pub has_accumulators: Vec<bool>,
}

/// The use-def information of a loop nest.
struct UseDefInfo<'a> {
    /// All statements in pre-order, each with its loop depth.
    statements: Vec<(&'a Statement, usize)>,
    /// For each register, the indices of the statements that use it.
    users_by_register: SecondaryMap<ScalarId, Vec<usize>>,
    /// The value number of each register: the first register with the same operation and operands.
    canonical: PrimaryMap<ScalarId, ScalarId>,
}

impl<'a> UseDefInfo<'a> {
    fn new(loops: &'a LoopNest) -> UseDefInfo<'a> {
        let (statements, mut users_by_register) =
            (loops.flatten_statements(), SecondaryMap::<_, Vec<_>>::new());
        for (index, (statement, _)) in statements.iter().enumerate() {
            statement
                .get_operands()
                .into_iter()
                .for_each(|operand| users_by_register[operand].push(index));
        }
        let mut canonical = PrimaryMap::from_iter((0..loops.registers.len()).map(ScalarId));
        let mut value_numbers = FxHashMap::default();
        for (statement, _) in &statements {
            if let Statement::Compute(result, scalar) = statement {
                let key = scalar.map_operands(|operand| canonical[operand]);
                canonical[*result] = *value_numbers.entry(key).or_insert(*result);
            }
        }
        UseDefInfo { statements, users_by_register, canonical }
    }

    fn is_same_element(&self, x: &Address, y: &Address) -> bool {
        let [x_subscripts, y_subscripts] = [x, y].map(|address| {
            address
                .subscripts
                .iter()
                .map(|subscript| (self.canonical[subscript.value], subscript.stride))
        });
        (x.buffer, x.offset) == (y.buffer, y.offset) && x_subscripts.eq(y_subscripts)
    }

    /// Returns the statement indices of the loop at `index`, including its body.
    fn get_loop_range(&self, index: usize) -> Range<usize> {
        let depth = self.statements[index].1;
        let inner = self.statements[index + 1..].iter().take_while(|(_, inner)| *inner > depth);
        index..index + 1 + inner.count()
    }

    /// Returns the registers that propagate the accumulator `seed`, which statement `definition`
    /// defines. Returns `None` if a statement in `scope` uses the accumulator for anything else.
    fn find_chain(
        &self,
        seed: ScalarId,
        definition: usize,
        scope: Range<usize>,
    ) -> Option<Vec<ScalarId>> {
        let (mut chain, mut users, mut next) = (vec![seed], Vec::new(), 0);
        while let Some(&register) = chain.get(next) {
            for &index in
                self.users_by_register[register].iter().filter(|index| scope.contains(index))
            {
                let statement = self.statements[index].0;
                let successors = match statement {
                    Statement::For(for_loop) => {
                        let continued =
                            for_loop.iter_args.iter().filter(|other| other.initial == register);
                        continued.map(|iter_arg| iter_arg.value).collect()
                    }
                    _ => statement.get_results(),
                };
                let new_registers: Vec<_> =
                    successors.into_iter().filter(|other| !chain.contains(other)).collect();
                chain.extend(new_registers);
                users.push(statement);
            }
            next += 1;
            (chain.len() <= MAX_CHAIN_LENGTH).then_some(())?;
        }
        let (contains, mut combiner) = (|id: &ScalarId| chain.contains(id), None);
        let mut is_update = |statement: &Statement| match statement {
            Statement::Compute(_, Scalar::Binary(op, x, y, _)) => {
                let op_combiner = match op {
                    BinaryOp::Add | BinaryOp::FusedAdd => BinaryOp::Add,
                    BinaryOp::Sub if contains(x) => BinaryOp::Add,
                    BinaryOp::Mul => BinaryOp::Mul,
                    _ => return false,
                };
                contains(x) != contains(y) && *combiner.get_or_insert(op_combiner) == op_combiner
            }
            Statement::Compute(_, Scalar::Select(_, x, y)) => contains(x) && contains(y),
            Statement::For(for_loop) => for_loop
                .iter_args
                .iter()
                .all(|iter_arg| contains(&iter_arg.value) == contains(&iter_arg.next)),
            Statement::Store(_, address, _) => self.statements[definition]
                .0
                .get_address()
                .is_some_and(|other| self.is_same_element(other, address)),
            _ => false,
        };
        users.into_iter().all(&mut is_update).then_some(chain)
    }

    /// Returns the innermost loop around the load at `index` whose iterations may access the same
    /// element.
    fn find_reduction_loop(&self, index: usize) -> Option<Range<usize>> {
        let (statement, mut depth) = self.statements[index];
        let subscripts = &statement.get_address()?.subscripts;
        (subscripts.len() < depth).then_some(())?;
        let outer = (0..index).rev().find(|&outer| match self.statements[outer] {
            (Statement::For(for_loop), outer_depth) if outer_depth < depth => {
                depth = outer_depth;
                subscripts.iter().all(|subscript| subscript.value != for_loop.counter)
            }
            _ => false,
        })?;
        Some(self.get_loop_range(outer))
    }
}

/// Limits the analysis time for a body in which every value depends on one register.
const MAX_CHAIN_LENGTH: usize = 256;

impl Accumulators {
    /// Detects the reductions in `source`, and rewrites a copy of it.
    pub fn from_loop_nest(source: &LoopNest) -> Accumulators {
        let uses = UseDefInfo::new(source);
        let is_float = |register: ScalarId| source.registers[register.0].is_float();
        let find_memory_chain = |index: usize| match uses.statements[index].0 {
            Statement::Load(result, address, _)
                if is_float(*result) && source.buffers[address.buffer].written =>
            {
                uses.find_chain(*result, index, 0..uses.statements.len())
            }
            _ => None,
        };
        let memory_chains: Vec<_> = (0..uses.statements.len()).map(find_memory_chain).collect();

        let mut is_accumulator = SecondaryMap::new();
        let mut is_complete_at_exit = is_accumulator.clone();
        let mut has_accumulators = vec![false; source.buffers.len()];
        for (index, (statement, _)) in uses.statements.iter().enumerate() {
            if let (Some(chain), Some(address)) = (&memory_chains[index], statement.get_address()) {
                let is_other_use = |other: usize| {
                    matches!(uses.statements[other].0, Statement::Load(_, other_address, _) if other_address.buffer == address.buffer)
                        && memory_chains[other].is_none()
                };
                if uses.find_reduction_loop(index).is_some_and(|mut body| !body.any(is_other_use)) {
                    chain.iter().for_each(|&register| is_accumulator[register] = true);
                    has_accumulators[address.buffer] = true;
                }
            }
            let Statement::For(for_loop) = statement else { continue };
            for iter_arg in for_loop.iter_args.iter().filter(|iter_arg| is_float(iter_arg.value)) {
                if !is_accumulator[iter_arg.value]
                    && let Some(chain) =
                        uses.find_chain(iter_arg.value, index, uses.get_loop_range(index))
                    && chain.contains(&iter_arg.next)
                {
                    chain.iter().for_each(|&register| is_accumulator[register] = true);
                    is_complete_at_exit[iter_arg.value] = true;
                }
            }
        }

        let loops = source.clone();
        let mut accumulators =
            Accumulators { loops, is_accumulator, is_complete_at_exit, has_accumulators };
        accumulators.loops.statements = accumulators.rewrite_block(source.statements.clone());

        accumulators
    }

    /// Widens accumulator updates to f64, and rounds accumulators that are loaded outside their
    /// reduction.
    fn rewrite_block(&mut self, block: Vec<Statement>) -> Vec<Statement> {
        let mut rewritten = Vec::new();
        for mut statement in block {
            let mut rounding = None;
            match &mut statement {
                Statement::Compute(result, Scalar::Binary(op, .., ty))
                    if self.is_accumulator[*result] =>
                {
                    *op = if *op == BinaryOp::FusedAdd { BinaryOp::Add } else { *op };
                    *ty = ElementType::F64;
                }
                Statement::Load(result, address, _)
                    if self.has_accumulators[address.buffer] && !self.is_accumulator[*result] =>
                {
                    let (ty, accumulator) =
                        (self.loops.registers[result.0], self.loops.registers.len());
                    self.loops.registers.push(ElementType::F64);
                    let rounded = Scalar::Unary(UnaryOp::ROUND_TOTAL, ScalarId(accumulator), ty);
                    rounding = Some(Statement::Compute(*result, rounded));
                    *result = ScalarId(accumulator);
                }
                Statement::For(for_loop) => {
                    for_loop.body = self.rewrite_block(std::mem::take(&mut for_loop.body))
                }
                Statement::If(_, branches) => {
                    for branch in branches {
                        *branch = self.rewrite_block(std::mem::take(branch));
                    }
                }
                _ => {}
            }
            rewritten.extend([statement].into_iter().chain(rounding));
        }
        rewritten
    }
}
