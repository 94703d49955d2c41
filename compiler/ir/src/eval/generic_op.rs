//! Evaluates generic ops in parallel, one run of iteration points at a time.

use rayon::prelude::*;

use super::body::{Evaluator, RUN_LENGTH, RunAxis};
use super::{Arithmetic, InputResolver, SumOrder};
use crate::graph::{BinaryOp, ElementType, GenericOp, Graph, Node, Reduction, StridedLayout};

/// The `(elements, terms)` of a tile that is evaluated along terms and accumulated along elements.
const TILE_SHAPE: (usize, usize) = (64, 256);
/// Below this run length, dispatch costs more than computation.
const MIN_RUN_LENGTH: usize = 16;
/// The minimum number of iteration points in a parallel task.
const MIN_TASK_POINTS: usize = 1 << 15;

/// Evaluates `generic_op` over the shape of `node`. Reduction accumulators are returned unrounded.
pub fn evaluate_generic_op<A: Arithmetic<Accumulator = <A as Arithmetic>::Value>>(
    graph: &Graph,
    node: &Node,
    generic_op: &GenericOp,
    input: InputResolver<'_, A>,
) -> Vec<A::Value> {
    if generic_op.reduction.is_some() {
        return evaluate_reduction::<A>(graph, node, generic_op, None, input);
    }
    let mut values = vec![A::from_word(0.0); node.count_elements()];
    map_elements::<A, _>(graph, node, generic_op, input, &mut values, |run, out| {
        out.copy_from_slice(run)
    });
    values
}

/// Evaluates the partial sums of `generic_op` in `order`, as consecutive tensors with the shape of
/// `node`. Without a reduction, returns the single result tensor.
pub fn evaluate_partial_sums<A: Arithmetic<Accumulator = <A as Arithmetic>::Value>>(
    graph: &Graph,
    node: &Node,
    generic_op: &GenericOp,
    order: SumOrder,
    input: InputResolver<'_, A>,
) -> Vec<A::Value> {
    let Some(reduction) = &generic_op.reduction else {
        return evaluate_generic_op::<A>(graph, node, generic_op, input);
    };
    let chunk_order =
        SumOrder { block_count: order.block_count * order.chunk_count, chunk_count: 1, ..order };
    let chunks = evaluate_reduction::<A>(graph, node, generic_op, Some(chunk_order), input);
    if order.chunk_count == 1 {
        return chunks;
    }
    let size = order.interleave * node.count_elements();
    let mut partials = vec![A::from_word(0.0); order.block_count * size];
    for (index, chunk) in chunks.chunks(size).enumerate() {
        let totals = &mut partials[index / order.chunk_count * size..][..size];
        A::accumulate(BinaryOp::Add, reduction.ty, chunk, totals);
    }
    partials
}

/// Evaluates `generic_op`, which has no reduction, into `elements`. `store` converts each run.
pub fn map_elements<A: Arithmetic, T: Send>(
    graph: &Graph,
    node: &Node,
    generic_op: &GenericOp,
    input: InputResolver<'_, A>,
    elements: &mut [T],
    store: impl Fn(&[A::Value], &mut [T]) + Sync,
) {
    let evaluator = Evaluator::<A>::new(graph, node, generic_op, input);
    elements
        .par_chunks_mut(RUN_LENGTH)
        .with_min_len(MIN_TASK_POINTS / RUN_LENGTH)
        .enumerate()
        .for_each_init(
            || evaluator.allocate_scratch(),
            |scratch, (run, out)| {
                store(
                    evaluator.evaluate_run(
                        scratch,
                        RunAxis::Elements,
                        run * RUN_LENGTH,
                        out.len(),
                        0,
                    ),
                    out,
                )
            },
        );
}

/// Returns the accumulators of the reduction in `generic_op`, or its partial sums if `order` is
/// given. `order` must have one chunk.
pub fn evaluate_reduction<A: Arithmetic>(
    graph: &Graph,
    node: &Node,
    generic_op: &GenericOp,
    order: Option<SumOrder>,
    input: InputResolver<'_, A>,
) -> Vec<A::Accumulator> {
    let &Reduction { combiner, ty, .. } =
        generic_op.reduction.as_ref().expect("expected a generic op with a reduction");
    let (elements, terms) = (node.count_elements(), generic_op.count_terms());
    let order = order.unwrap_or(SumOrder::from_term_count(terms));
    let evaluator = Evaluator::<A>::new(graph, node, generic_op, input);
    let sum = Reducer { evaluator, combiner, ty, order, elements, terms };
    match select_run_axis::<A>(&node.shape, generic_op, order) {
        RunAxis::Terms if has_fast_fold::<A>(order) || elements < MIN_RUN_LENGTH => {
            sum.reduce_along_terms()
        }
        RunAxis::Terms => sum.reduce_in_tiles(),
        RunAxis::Elements => sum.reduce_along_elements(),
    }
}

/// Whether a run of one element's terms can be accumulated as fast as it is evaluated.
fn has_fast_fold<A: Arithmetic>(order: SumOrder) -> bool {
    order.interleave >= MIN_RUN_LENGTH
        || A::HAS_FAST_FOLD && order.interleave == 1 && order.chunk_length >= 2 * MIN_RUN_LENGTH
}

/// Selects the axis along which the loads of `generic_op` have the lower estimated cost.
pub fn select_run_axis<A: Arithmetic>(
    shape: &[usize],
    generic_op: &GenericOp,
    order: SumOrder,
) -> RunAxis {
    // Relative costs: per contiguous element, per strided element, and per run.
    const CONTIGUOUS_COST: f64 = 1.0;
    const STRIDED_COST: f64 = 8.0;
    const RUN_COST: f64 = 60.0;
    let cost = |extents: &[usize], strides: &[isize]| {
        let inner = StridedLayout::from_strides(extents, strides).dims.first().copied();
        let (length, stride) = inner.map_or((1, 0), |dim| (dim.extent.min(RUN_LENGTH), dim.stride));
        RUN_COST / length as f64
            + if (0..=1).contains(&stride) { CONTIGUOUS_COST } else { STRIDED_COST }
    };
    let (mut elements_cost, mut terms_cost) = (0.0, 0.0);
    for access in generic_op.body.iter_loads() {
        let (outer, inner) = access.strides.split_at(shape.len());
        elements_cost += cost(shape, outer);
        terms_cost += cost(generic_op.reduction_extents(), inner);
    }
    let transpose_cost = if has_fast_fold::<A>(order) { 0.0 } else { 3.0 * CONTIGUOUS_COST };
    let has_few_elements = shape.iter().product::<usize>() < MIN_RUN_LENGTH;
    match generic_op.reduction.is_some()
        && (has_few_elements || terms_cost + transpose_cost < elements_cost)
    {
        true => RunAxis::Terms,
        false => RunAxis::Elements,
    }
}

struct Reducer<'a, A: Arithmetic> {
    evaluator: Evaluator<'a, A>,
    combiner: BinaryOp,
    ty: ElementType,
    order: SumOrder,
    elements: usize,
    terms: usize,
}

impl<A: Arithmetic> Reducer<'_, A> {
    fn create_accumulators(&self) -> Vec<A::Accumulator> {
        vec![
            A::create_accumulator(self.combiner.get_identity(self.ty));
            self.order.count_partial_sums() * self.elements
        ]
    }

    /// Returns the start and end of the terms in `block`.
    fn get_block_bounds(&self, block: usize) -> (usize, usize) {
        let size = self.order.chunk_length * self.order.interleave;
        (block * size, self.terms.min((block + 1) * size))
    }

    fn reduce_along_elements(&self) -> Vec<A::Accumulator> {
        let SumOrder { chunk_length: length, interleave, .. } = self.order;
        let mut partials = self.create_accumulators();
        let tasks: Vec<_> = (partials.chunks_mut(self.elements).enumerate())
            .flat_map(|(partial, row)| {
                row.chunks_mut(RUN_LENGTH).enumerate().map(move |task| (partial, task))
            })
            .collect();
        tasks
            .into_par_iter()
            .with_min_len(MIN_TASK_POINTS.div_ceil(RUN_LENGTH * length))
            .for_each_init(
                || self.evaluator.allocate_scratch(),
                |scratch, (partial, (chunk, totals))| {
                    let (first, end) = self.get_block_bounds(partial / interleave);
                    for term in (first + partial % interleave..end).step_by(interleave) {
                        let terms = self.evaluator.evaluate_run(
                            scratch,
                            RunAxis::Elements,
                            chunk * RUN_LENGTH,
                            totals.len(),
                            term,
                        );
                        A::accumulate(self.combiner, self.ty, terms, totals);
                    }
                },
            );
        partials
    }

    /// Reduces terms that are contiguous in memory but must be accumulated sequentially.
    fn reduce_in_tiles(&self) -> Vec<A::Accumulator> {
        let (SumOrder { chunk_length: length, interleave, .. }, (width, depth)) =
            (self.order, TILE_SHAPE);
        let mut partials = self.create_accumulators();
        let mut tasks: Vec<Vec<&mut [A::Accumulator]>> = Vec::new();
        tasks.resize_with(self.elements.div_ceil(width), Vec::new);
        for row in partials.chunks_mut(self.elements) {
            tasks
                .iter_mut()
                .zip(row.chunks_mut(width))
                .for_each(|(task, totals)| task.push(totals));
        }
        // A power-of-two pitch would map all rows to the same cache set.
        let (pitch, zero) = (width + 8, A::from_word(0.0));
        let terms = self.get_block_bounds(self.order.block_count - 1).1;
        tasks
            .into_par_iter()
            .with_min_len(MIN_TASK_POINTS.div_ceil(width * terms))
            .enumerate()
            .for_each_init(
                || (self.evaluator.allocate_scratch(), vec![zero; depth * pitch]),
                |(scratch, tile), (task, mut totals)| {
                    let elements = totals[0].len();
                    for first in (0..terms).step_by(depth) {
                        let count = depth.min(terms - first);
                        for element in 0..elements {
                            let element_index = task * width + element;
                            let run = self.evaluator.evaluate_run(
                                scratch,
                                RunAxis::Terms,
                                first,
                                count,
                                element_index,
                            );
                            let rows = tile.chunks_exact_mut(pitch);
                            rows.zip(run).for_each(|(row, &term)| row[element] = term);
                        }
                        for (term, row) in (first..first + count).zip(tile.chunks_exact(pitch)) {
                            let partial =
                                term / (length * interleave) * interleave + term % interleave;
                            A::accumulate(
                                self.combiner,
                                self.ty,
                                &row[..elements],
                                totals[partial],
                            );
                        }
                    }
                },
            );
        partials
    }

    fn reduce_along_terms(&self) -> Vec<A::Accumulator> {
        let SumOrder { block_count: blocks, chunk_length: length, interleave, .. } = self.order;
        let mut by_element = self.create_accumulators();
        let tasks = by_element
            .par_chunks_mut(interleave)
            .with_min_len(MIN_TASK_POINTS.div_ceil(length * interleave));
        tasks.enumerate().for_each_init(
            || self.evaluator.allocate_scratch(),
            |scratch, (task, totals)| {
                let element = task / blocks;
                let (start, end) = self.get_block_bounds(task % blocks);
                let mut first = start;
                while first < end {
                    let lane = (first - start) % interleave;
                    let max_count = if interleave == 1 {
                        RUN_LENGTH
                    } else {
                        RUN_LENGTH.min(interleave - lane)
                    };
                    let count = max_count.min(end - first);
                    let terms =
                        self.evaluator.evaluate_run(scratch, RunAxis::Terms, first, count, element);
                    match totals {
                        [total] => A::fold(self.combiner, self.ty, terms, total),
                        _ => A::accumulate(
                            self.combiner,
                            self.ty,
                            terms,
                            &mut totals[lane..lane + count],
                        ),
                    }
                    first += count;
                }
            },
        );
        let partials = self.order.count_partial_sums();
        (0..partials)
            .flat_map(|partial| by_element[partial..].iter().step_by(partials).copied())
            .collect()
    }
}
