//! Represents a loop nest as a list of memory accesses, each with its iteration domain.

use cranelift_entity::PrimaryMap;
use cranelift_entity::packed_option::ReservedValue;
use rustc_hash::FxHashSet;

use super::affine::AffineExpr;
use crate::Location;
use crate::graph::{
    Access, BinaryOp, Body, Buffer, ElementType, Predicate, RaiseFailure, Scalar, ScalarId,
    TensorId,
};

/// Maximum element count of a temporary array that the analysis adds.
const MAX_ARRAY_ELEMENTS: usize = 1 << 48;
/// Maximum depth to which a condition is decomposed into affine constraints.
const MAX_CONDITION_DEPTH: usize = 8;

/// Index of an [`IterationDomain`] in an [`AccessList`].
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct DomainId(u32);
cranelift_entity::entity_impl!(DomainId);

impl DomainId {
    /// The domain outside all loops, which has a single iteration.
    pub const ROOT: DomainId = DomainId(0);
}

/// Index of an array in an access list. The first arrays are the nest's buffers, in order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ArrayId(u32);
cranelift_entity::entity_impl!(ArrayId);

/// A normalised loop: its counter starts at 0 and has step 1.
#[derive(Clone)]
pub struct LoopInfo {
    pub location: Location,
    /// Whether the source loop has a step greater than 1, as a tile loop does.
    pub is_strided: bool,
    /// The outermost loop that occurs in the same subscript, and this loop's coefficient in that
    /// subscript. Sorting by this key makes a tile loop adjacent to its intra-tile loop.
    pub dimension: Option<(usize, isize)>,
}

/// A subset of the iterations of a list of nested loops.
#[derive(Clone, Default)]
pub struct IterationDomain {
    pub parent: DomainId,
    /// Indices of the enclosing loops, outermost first.
    pub loops: Vec<usize>,
    /// The condition that selects the iterations, or `None` for all iterations.
    pub guard: Option<ScalarId>,
    /// Constraints `expr >= 0` that `guard` implies.
    pub constraints: Vec<AffineExpr>,
    /// Whether `guard` is stricter than `constraints`.
    pub is_inexact: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum AccessKind {
    Load,
    /// A load that is ordered after every store to its array.
    LoadFinal,
    Store(ScalarId),
    /// A reduction update: combines a term with the element. Updates may be reordered.
    Update(BinaryOp, ScalarId),
    /// A placeholder for a value that cannot be raised, with the reason.
    Opaque(RaiseFailure),
}

/// A load or store of one array element per iteration.
#[derive(Clone)]
pub struct MemoryAccess {
    pub kind: AccessKind,
    pub array: ArrayId,
    /// The linearised element index, if it is affine.
    pub linear_index: Option<AffineExpr>,
    /// For a non-affine index: its lower bound and the maximum distance above that bound, if the
    /// dimension extents determine them.
    pub index_range: Option<(AffineExpr, isize)>,
    pub domain: DomainId,
    /// Position in program order.
    pub order: usize,
    pub location: Location,
    pub is_live: bool,
}

impl MemoryAccess {
    /// Returns the value of a store or the term of an update, and `None` for a load.
    pub fn get_stored_value(&self) -> Option<ScalarId> {
        match self.kind {
            AccessKind::Store(value) | AccessKind::Update(_, value) => Some(value),
            _ => None,
        }
    }
}

/// A buffer of the source, or a temporary array that the analysis adds.
#[derive(Clone)]
pub struct Array {
    /// The element type, element count and initial tensor.
    pub buffer: Buffer,
    /// The value of every element if `buffer.initial` is `None`, encoded as a word.
    pub fill: f64,
    /// For an array of loop-carried reduction results, the program-order position of that loop.
    pub reduction_start: Option<usize>,
}

impl Array {
    /// Returns `fill` as a constant scalar.
    pub fn get_fill(&self) -> Scalar {
        Scalar::from_word(self.fill, self.buffer.element)
    }
}

/// The accesses, arrays, iteration domains and scalar values of one loop nest.
#[derive(Default)]
pub struct AccessList {
    /// Maximum trip count of each loop.
    pub trip_counts: Vec<usize>,
    pub loop_info: Vec<LoopInfo>,
    /// All iteration domains. The first is [`DomainId::ROOT`].
    pub domains: PrimaryMap<DomainId, IterationDomain>,
    pub accesses: Vec<MemoryAccess>,
    pub arrays: PrimaryMap<ArrayId, Array>,
    /// All scalar values. The `TensorId` of a load or gather is an index into `accesses`.
    pub body: Body,
    /// Element type and iteration domain of each value in `body`.
    pub value_info: Vec<(ElementType, DomainId)>,
}

impl AccessList {
    pub fn push_scalar(&mut self, scalar: Scalar, ty: ElementType, domain: DomainId) -> ScalarId {
        let expr = AffineExpr::from_operation(&self.body, &scalar, &self.trip_counts);
        self.value_info.push((ty, domain));
        self.body.push(expr.map_or(scalar, AffineExpr::into_scalar))
    }

    pub fn get_loops(&self, access: &MemoryAccess) -> &[usize] {
        &self.domains[access.domain].loops
    }

    /// Returns the number of loops that enclose both `first` and `second`.
    pub fn count_common_loops(&self, first: &MemoryAccess, second: &MemoryAccess) -> usize {
        self.get_loops(first).iter().zip(self.get_loops(second)).take_while(|(x, y)| x == y).count()
    }

    pub fn count_iterations(&self, domain: DomainId) -> u128 {
        let trip_counts = self.domains[domain]
            .loops
            .iter()
            .map(|&loop_index| self.trip_counts[loop_index] as u128);
        trip_counts.fold(1, u128::saturating_mul)
    }

    /// Appends the load `access` and returns the loaded value.
    pub fn push_load(&mut self, access: MemoryAccess, ty: ElementType) -> ScalarId {
        let load = Access { tensor: TensorId(self.accesses.len()), offset: 0, strides: Vec::new() };
        self.value_info.push((ty, access.domain));
        self.accesses.push(access);
        self.body.push(Scalar::Load(load))
    }

    /// Appends a placeholder value. A live store that depends on it fails with `failure`.
    pub fn push_opaque(
        &mut self,
        failure: RaiseFailure,
        ty: ElementType,
        location: Location,
    ) -> ScalarId {
        let kind = AccessKind::Opaque(failure);
        self.push_load(
            MemoryAccess {
                kind,
                array: ArrayId::reserved_value(),
                linear_index: None,
                index_range: None,
                domain: DomainId::ROOT,
                order: 0,
                location,
                is_live: true,
            },
            ty,
        )
    }

    /// Adds an array with one copy of `buffer` per iteration of `loops`. Returns the array and the
    /// offset of the current iteration's copy, or `None` if the array would be too large.
    pub fn add_array(
        &mut self,
        mut buffer: Buffer,
        loops: &[usize],
    ) -> Option<(ArrayId, AffineExpr)> {
        let mut loops = loops.to_vec();
        loops.sort_by_key(|&loop_index| {
            self.loop_info[loop_index]
                .dimension
                .map_or((loop_index, 0), |(first, coefficient)| (first, -coefficient.abs()))
        });
        let mut start = AffineExpr::from_constant(0, self.trip_counts.len());
        for &loop_index in loops.iter().rev() {
            start = start.add_scaled(
                buffer.element_count as isize,
                &AffineExpr::from_counter(loop_index, &self.trip_counts),
                &self.trip_counts,
            )?;
            buffer.element_count = buffer
                .element_count
                .checked_mul(self.trip_counts[loop_index])
                .filter(|&x| x <= MAX_ARRAY_ELEMENTS)?;
        }
        let array = self.arrays.push(Array {
            buffer: Buffer { initial: None, ..buffer },
            fill: 0.0,
            reduction_start: None,
        });
        Some((array, start))
    }

    /// Adds an array with one element per iteration of `domain`, and returns its final load.
    pub fn add_scalar_array(
        &mut self,
        element: ElementType,
        domain: DomainId,
        location: Location,
    ) -> Option<MemoryAccess> {
        let buffer = Buffer {
            initial: None,
            element_count: 1,
            element,
            written: true,
            bank_residency: None,
        };
        let (array, linear_index) = self.add_array(buffer, &self.domains[domain].loops.clone())?;
        let (kind, order) = (AccessKind::LoadFinal, self.accesses.len());
        Some(MemoryAccess {
            kind,
            array,
            linear_index: Some(linear_index),
            index_range: None,
            domain,
            order,
            location,
            is_live: true,
        })
    }

    /// Adds the domain of the iterations of `parent` in which `condition` equals `expected`.
    pub fn add_guarded_domain(
        &mut self,
        parent: DomainId,
        mut condition: ScalarId,
        expected: bool,
    ) -> DomainId {
        const BOOLEAN: ElementType = ElementType::BOOLEAN;
        let mut domain = IterationDomain { parent, ..self.domains[parent].clone() };
        domain.is_inexact |= self
            .collect_constraints(condition, expected, MAX_CONDITION_DEPTH, &mut domain.constraints)
            .is_none();
        if !expected {
            let zero = self.push_scalar(Scalar::Integer(0), BOOLEAN, parent);
            let equals = BinaryOp::Compare(Predicate::parse("="));
            condition =
                self.push_scalar(Scalar::Binary(equals, condition, zero, BOOLEAN), BOOLEAN, parent);
        }
        if let Some(outer) = domain.guard {
            condition = self.push_scalar(
                Scalar::Binary(BinaryOp::Minimum, outer, condition, BOOLEAN),
                BOOLEAN,
                parent,
            );
        }
        self.domains.push(IterationDomain { guard: Some(condition), ..domain })
    }

    /// Returns the domain of the iterations of `parent` in which `expr >= 0`.
    pub fn add_constrained_domain(&mut self, parent: DomainId, expr: AffineExpr) -> DomainId {
        if expr.compute_range(&self.trip_counts).0 >= 0 {
            return parent;
        }
        let [value, zero] = [expr.into_scalar(), Scalar::Integer(0)]
            .map(|x| self.push_scalar(x, ElementType::Integer(64), parent));
        let at_least = BinaryOp::Compare(Predicate::parse(">="));
        let condition = self.push_scalar(
            Scalar::Binary(at_least, value, zero, ElementType::INDEX),
            ElementType::Integer(1),
            parent,
        );
        self.add_guarded_domain(parent, condition, true)
    }

    /// Appends the affine constraints that `condition == expected` implies. Returns `None` if they
    /// are not equivalent to the condition.
    fn collect_constraints(
        &self,
        condition: ScalarId,
        expected: bool,
        depth: usize,
        constraints: &mut Vec<AffineExpr>,
    ) -> Option<()> {
        match self.body[condition] {
            Scalar::Integer(value) => {
                constraints.extend(
                    ((value != 0) != expected)
                        .then(|| AffineExpr::from_constant(-1, self.trip_counts.len())),
                );
                Some(())
            }
            Scalar::Binary(op, x, y, _)
                if op == if expected { BinaryOp::Minimum } else { BinaryOp::Maximum } =>
            {
                let depth = depth.checked_sub(1)?;
                self.collect_constraints(x, expected, depth, constraints)
                    .and(self.collect_constraints(y, expected, depth, constraints))
            }
            Scalar::Binary(BinaryOp::Compare(Predicate { less, equal, greater, .. }), x, y, _) => {
                let [less, equal, greater] =
                    [less, equal, greater].map(|outcome| outcome == expected);
                let strict_offset = -isize::from(!equal);
                if !less {
                    constraints.push(
                        AffineExpr::from_difference(&self.body, x, y, &self.trip_counts)?
                            .add_constant(strict_offset),
                    );
                }
                if !greater {
                    constraints.push(
                        AffineExpr::from_difference(&self.body, y, x, &self.trip_counts)?
                            .add_constant(strict_offset),
                    );
                }
                (equal || !less || !greater).then_some(())
            }
            _ => None,
        }
    }

    /// Returns the transitive operands of the stored value and guard of `access`, unordered.
    pub fn collect_operands(&self, access: &MemoryAccess) -> Vec<ScalarId> {
        let Some(value) = access.get_stored_value() else { return Vec::new() };
        let mut operands: Vec<_> =
            [value].into_iter().chain(self.domains[access.domain].guard).collect();
        let mut seen: FxHashSet<_> = operands.iter().copied().collect();
        let mut next = 0;
        while let Some(&id) = operands.get(next) {
            operands.extend(
                self.body[id].get_operands().into_iter().filter(|&operand| seen.insert(operand)),
            );
            next += 1;
        }
        operands
    }

    /// Returns the indices of the loads on which `access` depends.
    pub fn collect_loads(&self, access: &MemoryAccess) -> Vec<usize> {
        self.collect_operands(access)
            .into_iter()
            .filter_map(|id| self.body[id].get_tensor())
            .map(|load| load.0)
            .collect()
    }

    /// Iterates over the live accesses and their indices.
    pub fn iter_live(&self) -> impl Iterator<Item = (usize, &MemoryAccess)> + Clone {
        self.accesses.iter().enumerate().filter(|(_, access)| access.is_live)
    }

    /// Clears `is_live` on every access that no `live_out` buffer depends on. Fails if a live store
    /// has a non-affine index or depends on an opaque value.
    pub fn eliminate_dead_accesses(&mut self, live_out: &[bool]) -> Result<(), RaiseFailure> {
        let mut arrays: Vec<ArrayId> = self
            .arrays
            .keys()
            .zip(live_out)
            .filter(|(_, is_live)| **is_live)
            .map(|(array, _)| array)
            .collect();
        let mut live = vec![false; self.accesses.len()];
        let mut next = 0;
        while let Some(&array) = arrays.get(next) {
            for (index, store) in self
                .iter_live()
                .filter(|(_, access)| access.array == array && access.get_stored_value().is_some())
            {
                live[index] = true;
                for read in self.collect_loads(store) {
                    live[read] = true;
                    match &self.accesses[read] {
                        MemoryAccess { kind: AccessKind::Opaque(failure), .. } => {
                            return Err(*failure);
                        }
                        load if !arrays.contains(&load.array) => arrays.push(load.array),
                        _ => {}
                    }
                }
                store.linear_index.as_ref().ok_or(RaiseFailure::NotAffine(store.location.line))?;
            }
            next += 1;
        }
        self.accesses.iter_mut().zip(live).for_each(|(access, live)| access.is_live = live);
        Ok(())
    }
}
