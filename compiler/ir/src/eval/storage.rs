//! Decides which tensors the interpreter materialises, and their lifetimes.
//!
//! Exporters express a product as a large element-wise tensor followed by a sum. Such a tensor is
//! deferred: it is evaluated on each read from its own body and index maps, independently of
//! fusion.

use cranelift_entity::PrimaryMap;

use super::body::RunAxis;
use super::generic_op::select_run_axis;
use super::{Arithmetic, SumOrder};
use crate::graph::{Graph, StridedLayout, TensorId};

/// Tensors with fewer elements are always materialised.
const MIN_DEFERRED_ELEMENTS: usize = 1 << 14;
/// Limits the recursion depth of deferred evaluation.
const MAX_DEPTH: usize = 16;

/// Returns, per node, the index of the node whose evaluation computes it: itself unless it is
/// deferred. With `lazy_results`, a result may also be deferred, to the index one past the last
/// node.
pub fn plan_deferral<A: Arithmetic>(graph: &Graph, lazy_results: bool) -> Vec<usize> {
    let use_counts = graph.count_uses();
    let mut computed_by: Vec<usize> = (0..graph.nodes.len()).collect();
    let mut depth = vec![0; graph.nodes.len()];
    let may_defer = |id: TensorId| {
        graph[id].as_generic_op().is_some_and(|generic_op| generic_op.reduction.is_none())
            && graph[id].count_elements() >= MIN_DEFERRED_ELEMENTS
            && use_counts[id.0] == 1
    };
    for &result in graph.results.iter().filter(|&&result| lazy_results && may_defer(result)) {
        computed_by[result.0] = graph.nodes.len();
    }
    for (index, node) in graph.nodes.iter().enumerate().rev() {
        let Some(generic_op) = node.as_generic_op().filter(|_| depth[index] < MAX_DEPTH) else {
            continue;
        };
        let order = SumOrder::from_term_count(generic_op.count_terms());
        let (extents, rank) = (generic_op.get_loop_extents(&node.shape), node.shape.len());
        let run_loops = match select_run_axis::<A>(&node.shape, generic_op, order) {
            RunAxis::Elements => 0..rank,
            RunAxis::Terms => rank..extents.len(),
        };
        for access in generic_op.body.iter_loads() {
            if may_defer(access.tensor)
                && StridedLayout::from_strides(&extents, &access.strides).is_injective()
                && StridedLayout::from_strides(
                    &extents[run_loops.clone()],
                    &access.strides[run_loops.clone()],
                )
                .is_contiguous()
            {
                computed_by[access.tensor.0] = computed_by[index];
                depth[access.tensor.0] = depth[index] + 1;
            }
        }
    }
    computed_by
}

/// Returns, per node index, the tensors whose last use is that node's evaluation.
pub fn find_dead_tensors(graph: &Graph, computed_by: &[usize]) -> Vec<Vec<TensorId>> {
    let mut last_use: PrimaryMap<TensorId, Option<usize>> =
        (0..graph.nodes.len()).map(Some).collect();
    for (node, &index) in graph.nodes.iter().zip(computed_by) {
        node.get_inputs()
            .into_iter()
            .for_each(|input| last_use[input] = last_use[input].max(Some(index)));
    }
    graph.results.iter().for_each(|&result| last_use[result] = None);
    let mut dead = vec![Vec::new(); graph.nodes.len() + 1];
    for (tensor, index) in last_use {
        index.into_iter().for_each(|index| dead[index].push(tensor));
    }
    dead
}
