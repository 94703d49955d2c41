//! Lazy tensors, which are evaluated one run at a time on each read.

use rayon::prelude::*;

use super::body::{Evaluator, RUN_LENGTH, RunAxis, Scratch, TensorSource};
use super::{Arithmetic, InputResolver};
use crate::graph::{GenericOp, Graph, Node, TensorId};

/// The minimum number of runs in a parallel task.
const MIN_TASK_RUNS: usize = 64;

/// A tensor that is either materialised or evaluated on each read.
pub struct LazyTensor<'a, A: Arithmetic> {
    source: TensorSource<'a, A>,
    element_count: usize,
}

impl<'a, A: Arithmetic> LazyTensor<'a, A> {
    /// Creates the tensor of node `id`. If `input` returns `None` for `id`, the node must be a
    /// generic op without a reduction.
    pub fn new(graph: &'a Graph, id: TensorId, input: InputResolver<'_, A>) -> Self {
        LazyTensor {
            source: TensorSource::new(graph, id, input),
            element_count: graph[id].count_elements(),
        }
    }

    /// Creates the deferred tensor of `generic_op`, which has no reduction, over the shape of
    /// `node`.
    pub fn from_generic_op(
        graph: &'a Graph,
        node: &Node,
        generic_op: &'a GenericOp,
        input: InputResolver<'_, A>,
    ) -> Self {
        let source = TensorSource::Deferred(Evaluator::new(graph, node, generic_op, input));
        LazyTensor { source, element_count: node.count_elements() }
    }

    /// Wraps a materialised `tensor` of `element_count` elements.
    pub fn from_materialised(tensor: A::Tensor, element_count: usize) -> Self {
        LazyTensor { source: TensorSource::Materialised(tensor, element_count), element_count }
    }

    /// Reads equally sized `tensors` in parallel. `map` receives the index of each run's first
    /// element and that run of each tensor.
    pub fn map_runs<'t, const N: usize, T: Send>(
        tensors: [&'t Self; N],
        map: impl Fn(usize, [&[A::Value]; N]) -> T + Send + Sync + 't,
    ) -> impl IndexedParallelIterator<Item = T> + 't {
        let element_count = tensors[0].element_count;
        (0..element_count.div_ceil(RUN_LENGTH))
            .into_par_iter()
            .with_min_len(MIN_TASK_RUNS)
            .map_init(
                move || tensors.map(|tensor| (tensor, tensor.allocate_scratch())),
                move |readers, run| {
                    let (first, count) =
                        (run * RUN_LENGTH, RUN_LENGTH.min(element_count - run * RUN_LENGTH));
                    map(
                        first,
                        readers
                            .each_mut()
                            .map(|(tensor, scratch)| tensor.read_run(scratch, first, count)),
                    )
                },
            )
    }

    fn allocate_scratch(&self) -> Scratch<A::Value> {
        match &self.source {
            TensorSource::Materialised(..) => Scratch::with_single_run(A::from_word(0.0)),
            TensorSource::Deferred(evaluator) => evaluator.allocate_scratch(),
        }
    }

    fn read_run<'s>(
        &self,
        scratch: &'s mut Scratch<A::Value>,
        first: usize,
        count: usize,
    ) -> &'s [A::Value] {
        match &self.source {
            TensorSource::Materialised(tensor, _) => {
                let run = &mut scratch.runs[0][..count];
                A::load(tensor, first, 1, run);
                run
            }
            TensorSource::Deferred(evaluator) => {
                evaluator.evaluate_run(scratch, RunAxis::Elements, first, count, 0)
            }
        }
    }
}
