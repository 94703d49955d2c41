//! Liveness of loop-nest buffers and function arguments.

use super::plan::plan_loop_nest;
use crate::graph::{Graph, Node, Origin, Scalar, TensorId};

/// If `node` extracts one buffer from a loop-nest node, returns that node and the buffer index.
/// Loop-nest nodes have no other consumers.
pub fn match_buffer_read(graph: &Graph, node: &Node) -> Option<(TensorId, usize)> {
    let [Scalar::Load(access), ..] = &node.as_generic_op()?.body.scalars[..] else { return None };
    let Origin::LoopNest(loops) = &graph[access.tensor].origin else { return None };
    Some((
        access.tensor,
        loops.compute_buffer_offsets()[1..].partition_point(|&end| end <= access.offset),
    ))
}

/// Returns for each node of `graph` which of its buffers another node reads. A list ends at the
/// last such buffer, and is empty unless the node is a loop nest.
pub fn find_live_out_buffers(graph: &Graph) -> Vec<Vec<bool>> {
    let mut live_out = vec![Vec::new(); graph.nodes.len()];
    for (nest, buffer) in graph.nodes.iter().filter_map(|node| match_buffer_read(graph, node)) {
        let buffers = &mut live_out[nest.0];
        buffers.resize(buffers.len().max(buffer + 1), false);
        buffers[buffer] = true;
    }
    live_out
}

/// Returns for each argument of `graph` whether a result or assertion may depend on its value.
///
/// An argument that a parallelisable loop nest overwrites before reading it does not count as read.
pub fn find_read_arguments(graph: &Graph) -> Vec<bool> {
    let graph = graph.eliminate_dead_nodes();
    let plan_node = |(node, live_out): (&Node, Vec<bool>)| match &node.origin {
        Origin::LoopNest(loops) => plan_loop_nest(loops, node.location, &live_out).ok(),
        _ => None,
    };
    let plans: Vec<_> =
        graph.nodes.iter().zip(find_live_out_buffers(&graph)).map(plan_node).collect();
    let mut is_read = vec![false; graph.nodes.len()];
    graph.iter_roots().for_each(|root| is_read[root.0] = true);
    for (index, node) in graph.nodes.iter().enumerate().rev() {
        if !is_read[index] {
            continue;
        }
        let planned_inputs = match_buffer_read(&graph, node).and_then(|(nest, buffer)| {
            let plan = plans[nest.0].as_ref()?;
            Some(plan.collect_inputs(plan.results[buffer]?))
        });
        for input in planned_inputs.unwrap_or_else(|| node.get_inputs()) {
            is_read[input.0] = true;
        }
    }
    is_read.truncate(graph.iter_arguments().count());
    is_read
}
