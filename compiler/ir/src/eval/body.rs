//! Evaluates a scalar body for a run of consecutive iteration points.

use std::ops::Range;

use super::{Arithmetic, InputResolver};
use crate::graph::{
    BinaryOp, Body, ElementType, GenericOp, Graph, Node, Scalar, ScalarId, StridedLayout, TensorId,
};
use crate::graph::{decode_integer, encode_integer};

/// The number of points per run: large enough to amortise dispatch, small enough to fit in cache.
pub const RUN_LENGTH: usize = 512;

/// Returns the factors of an `fma` if `op` is its addition and `left` is its product.
pub fn get_fused_factors(op: BinaryOp, left: &Scalar) -> Option<[ScalarId; 2]> {
    match (op, left) {
        (BinaryOp::FusedAdd, &Scalar::Binary(BinaryOp::Mul, x, y, ElementType::F64)) => {
            Some([x, y])
        }
        _ => None,
    }
}

/// The axis of the iteration space along which a run advances.
#[derive(Clone, Copy)]
pub enum RunAxis {
    Elements,
    Terms,
}

/// An affine index map, split into its parallel (element) and reduction (term) dimensions.
struct SplitIndex {
    offset: isize,
    layouts: [StridedLayout; 2],
}

impl SplitIndex {
    #[inline]
    fn compute_base(&self, axis: RunAxis, fixed: usize) -> isize {
        self.offset + self.layouts[1 - axis as usize].compute_offset(fixed)
    }

    /// Returns the indices that a run accesses, if they are contiguous.
    fn get_contiguous_range(
        &self,
        axis: RunAxis,
        first: usize,
        count: usize,
        fixed: usize,
    ) -> Option<Range<usize>> {
        let layout = &self.layouts[axis as usize];
        let inner = layout.dims.first().filter(|dim| dim.stride == 1)?;
        let start = (self.compute_base(axis, fixed) + layout.compute_offset(first)) as usize;
        (first % inner.extent + count <= inner.extent).then_some(start..start + count)
    }
}

/// The source of a tensor's elements.
pub enum TensorSource<'a, A: Arithmetic> {
    /// A materialised tensor and its element count.
    Materialised(A::Tensor, usize),
    /// A deferred tensor, whose body is evaluated on each read.
    Deferred(Evaluator<'a, A>),
}

impl<'a, A: Arithmetic> TensorSource<'a, A> {
    pub fn new(graph: &'a Graph, id: TensorId, input: InputResolver<'_, A>) -> Self {
        match input(id) {
            Some(tensor) => TensorSource::Materialised(tensor, graph[id].count_elements()),
            None => {
                let generic_op =
                    graph[id].as_generic_op().expect("only a generic op can be deferred");
                TensorSource::Deferred(Evaluator::new(graph, &graph[id], generic_op, input))
            }
        }
    }
}

/// Evaluates the body of one generic op.
pub struct Evaluator<'a, A: Arithmetic> {
    body: &'a Body,
    line: u32,
    /// The index map of each load or index operation.
    indices: Vec<Option<SplitIndex>>,
    /// The tensor source of each load or gather.
    sources: Vec<Option<TensorSource<'a, A>>>,
}

/// Per-thread scratch buffers for evaluating a run.
pub struct Scratch<V> {
    /// The run of values of each scalar.
    pub runs: Vec<Vec<V>>,
    /// The producer's scratch buffers, for each load of a deferred tensor.
    deferred: Vec<Option<Scratch<V>>>,
}

impl<V: Copy> Scratch<V> {
    /// Creates a single run buffer filled with `initial`.
    pub fn with_single_run(initial: V) -> Scratch<V> {
        Scratch { runs: vec![vec![initial; RUN_LENGTH]], deferred: Vec::new() }
    }
}

impl<'a, A: Arithmetic> Evaluator<'a, A> {
    pub fn new(
        graph: &'a Graph,
        node: &Node,
        generic_op: &'a GenericOp,
        input: InputResolver<'_, A>,
    ) -> Self {
        let shape = &node.shape;
        let split = |(offset, strides): (isize, &[isize])| {
            let (outer, inner) = strides.split_at(shape.len());
            let layouts = [
                StridedLayout::from_strides(shape, outer),
                StridedLayout::from_strides(generic_op.reduction_extents(), inner),
            ];
            SplitIndex { offset, layouts }
        };
        let source = |id: TensorId| TensorSource::new(graph, id, input);
        let scalars = generic_op.body.scalars.iter();
        Evaluator {
            body: &generic_op.body,
            line: node.location.line,
            sources: scalars.clone().map(|scalar| scalar.get_tensor().map(source)).collect(),
            indices: scalars.map(|scalar| scalar.get_index_map().map(split)).collect(),
        }
    }

    /// Allocates scratch buffers, with the constants initialised.
    pub fn allocate_scratch(&self) -> Scratch<A::Value> {
        let initial = |scalar: &Scalar| scalar.get_word().unwrap_or(0.0);
        let nested = |source: &Option<TensorSource<'a, A>>| match source {
            Some(TensorSource::Deferred(evaluator)) => Some(evaluator.allocate_scratch()),
            _ => None,
        };
        Scratch {
            runs: self
                .body
                .scalars
                .iter()
                .map(|scalar| vec![A::from_word(initial(scalar)); RUN_LENGTH])
                .collect(),
            deferred: self.sources.iter().map(nested).collect(),
        }
    }

    /// Evaluates the body at `count` points from `first` along `axis`, at position `fixed` on the
    /// other axis.
    pub fn evaluate_run<'s>(
        &self,
        scratch: &'s mut Scratch<A::Value>,
        axis: RunAxis,
        first: usize,
        count: usize,
        fixed: usize,
    ) -> &'s [A::Value] {
        for (position, scalar) in self.body.scalars.iter().enumerate() {
            let (earlier, later) = scratch.runs.split_at_mut(position);
            if let (Some(index), Some(TensorSource::Deferred(producer)), Some(nested)) =
                (&self.indices[position], &self.sources[position], &mut scratch.deferred[position])
                && producer.evaluate_by_swap(
                    nested,
                    index.get_contiguous_range(axis, first, count, fixed),
                    &mut later[0],
                )
            {
                continue;
            }
            let out = &mut later[0][..count];
            let value = |id: ScalarId| &earlier[id.0][..count];
            match (scalar, &self.indices[position], &self.sources[position]) {
                (_, Some(index), source) => {
                    let base = index.compute_base(axis, fixed);
                    index.layouts[axis as usize].for_each_run(first, count, |run| {
                        let (start, out) =
                            (base + run.offset, &mut out[run.position..][..run.length]);
                        match (source, &mut scratch.deferred[position]) {
                            (Some(TensorSource::Materialised(tensor, _)), _) => {
                                A::load(tensor, start as usize, run.stride, out)
                            }
                            (Some(TensorSource::Deferred(producer)), Some(nested)) => {
                                assert_eq!(
                                    run.stride, 1,
                                    "a deferred tensor must be read with stride 1"
                                );
                                out.copy_from_slice(producer.evaluate_run(
                                    nested,
                                    RunAxis::Elements,
                                    start as usize,
                                    run.length,
                                    0,
                                ));
                            }
                            _ => (0..).zip(out).for_each(|(step, out)| {
                                *out = A::from_word(encode_integer(
                                    (start + step * run.stride) as i64,
                                ));
                            }),
                        }
                    });
                }
                (
                    Scalar::Gather(_, index),
                    _,
                    Some(TensorSource::Materialised(tensor, elements)),
                ) => {
                    for (&index, out) in value(*index).iter().zip(out.chunks_mut(1)) {
                        match decode_integer(A::to_word(index)) {
                            index if (0..*elements as i64).contains(&index) => {
                                A::load(tensor, index as usize, 1, out)
                            }
                            _ => out[0] = A::read_out_of_range(self.line),
                        }
                    }
                }
                (&Scalar::Unary(op, x, ty), ..) => A::apply_unary(op, ty, value(x), out),
                (&Scalar::Binary(op, x, y, ty), ..) => {
                    A::apply_binary(op, ty, [value(x), value(y)], out);
                    if let Some(factors) = get_fused_factors(op, &self.body[x]) {
                        for (point, out) in out.iter_mut().enumerate() {
                            let operands = [factors[0], factors[1], y].map(|id| value(id)[point]);
                            *out = A::multiply_add(ty, operands, *out);
                        }
                    }
                }
                (&Scalar::Select(condition, x, y), ..) => {
                    let points = value(condition).iter().zip(value(x)).zip(value(y));
                    for (out, ((&condition, &x), &y)) in out.iter_mut().zip(points) {
                        *out = A::select(condition, x, y);
                    }
                }
                _ => {}
            }
        }
        &scratch.runs[self.body.get_result().0][..count]
    }

    /// Evaluates the range `elements` and swaps the result buffer with `out`, which avoids a copy.
    /// Returns `false` without a range or if the result is a constant, whose buffer is initialised
    /// only once.
    fn evaluate_by_swap(
        &self,
        scratch: &mut Scratch<A::Value>,
        elements: Option<Range<usize>>,
        out: &mut Vec<A::Value>,
    ) -> bool {
        let result = self.body.get_result().0;
        let is_literal = self.body.scalars[result].get_word().is_some();
        let Some(elements) = elements.filter(|_| !is_literal) else { return false };
        self.evaluate_run(scratch, RunAxis::Elements, elements.start, elements.len(), 0);
        std::mem::swap(&mut scratch.runs[result], out);
        true
    }
}
