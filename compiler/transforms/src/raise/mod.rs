//! Raises sequential loop nests to structured operations, as planned by dependence analysis.
//!
//! A node is raised entirely or not at all. Validation runs the source's loops, so an error in this
//! pass appears as a mismatch with the source.

mod emit;

use fimdram_ir::dependence::{find_live_out_buffers, match_buffer_read, plan_loop_nest};
use fimdram_ir::graph::{Graph, Origin, Scalar, TensorId};

/// Returns `source` with every parallelisable loop nest replaced by structured operations, and
/// without dead nodes. Each remaining loop nest records why it was not raised.
pub fn raise_loops(source: &Graph) -> Graph {
    let source = source.eliminate_dead_nodes();
    let live_out = find_live_out_buffers(&source);
    let mut graph = source.clone_without_nodes();
    let mut id_map: Vec<TensorId> = Vec::new();
    let mut raised_buffers: Vec<Vec<Option<TensorId>>> = vec![Vec::new(); source.nodes.len()];
    for (index, source_node) in source.nodes.iter().enumerate() {
        let mut node = source_node.map_inputs(|input| id_map[input.0]);
        if let Origin::LoopNest(loops) = &mut node.origin {
            match plan_loop_nest(loops, node.location, &live_out[index]) {
                Ok(plan) => raised_buffers[index] = emit::emit_plan(&mut graph, &node, &plan),
                Err(failure) => loops.raise_failure = Some(failure),
            }
        } else if let Some((loop_nest, buffer)) = match_buffer_read(&source, source_node)
            && let Some(&Some(tensor)) = raised_buffers[loop_nest.0].get(buffer)
            && let Origin::Generic(generic_op) = &mut node.origin
            && let [Scalar::Load(access), ..] = &mut generic_op.body.scalars[..]
        {
            (access.tensor, access.offset) = (tensor, 0);
            // The raised tensor has the buffer's element type, so drop the conversion from words.
            generic_op.body.scalars.truncate(1);
        }
        id_map.push(graph.push(node));
    }
    graph.copy_roots(&source, |id| id_map[id.0]);
    graph.eliminate_dead_nodes()
}
