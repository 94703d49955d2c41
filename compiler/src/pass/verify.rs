//! The verifier of a pass's output. Numerical equivalence is checked by validating a run.

use fimdram_codegen::Rule;
use fimdram_ir::graph::{Graph, Node, Origin};
use fimdram_ir::{CompileError, Location};
use fimdram_transforms::raise::raise_loops;

use crate::stage::Stage;

/// The location of an error that has no source op.
pub(crate) const FILE_START: Location = Location { line: 1, column: 1 };

fn count_node_operations(node: &Node) -> u128 {
    node.count_operations(node.as_generic_op().map_or(0, |generic| generic.body.count_operations()))
}

fn count_graph_operations(graph: &Graph) -> u128 {
    graph.nodes.iter().map(count_node_operations).sum()
}

/// Returns the shapes and element types of the arguments and results, and the assertion count.
fn get_signature(graph: &Graph) -> (Vec<String>, usize) {
    let results = graph.results.iter().map(|&result| &graph[result]);
    (
        graph.iter_arguments().chain(results).map(Node::format_shaped_type).collect(),
        graph.assertions.len(),
    )
}

fn create_pass_error(name: &str, node: Option<&Node>, message: String) -> CompileError {
    let location = node.map_or(FILE_START, |node| node.location);
    Rule::Work.create_error(message).to_compile_error("pass", name, Stage::Fused.into(), location)
}

/// Verifies that the pass `name` turned `input` into a well-formed `output` with the same signature.
pub(super) fn verify_structure(
    name: &str,
    input: &Graph,
    output: &Graph,
) -> Result<(), CompileError> {
    let reject = |node, message| Err(create_pass_error(name, node, message));

    if let Err((id, message)) = output.verify() {
        return reject(output.nodes.get(id.0), format!("{id} {message}"));
    }
    let (expected, actual) = (get_signature(input), get_signature(output));
    if actual != expected {
        let [expected, actual] = [expected, actual]
            .map(|(types, count)| format!("({}) and {count} assertions", types.join(", ")));
        let message = format!("expected the argument and result types {expected}, found {actual}");
        return reject(input.results.first().map(|&result| &input[result]), message);
    }
    Ok(())
}

/// Verifies the structure of the `output` of the pass `name`, and that it has no more arithmetic
/// than `input`.
pub(crate) fn verify_pass(name: &str, input: &Graph, output: &Graph) -> Result<(), CompileError> {
    verify_structure(name, input, output)?;
    let (mut limit, count) = (count_graph_operations(input), count_graph_operations(output));
    // A loop nest's count is an estimate that omits integer arithmetic, so raising can increase it.
    // The raised form of the input then provides a comparable limit.
    if count > limit && input.nodes.iter().any(|node| matches!(node.origin, Origin::LoopNest(_))) {
        limit = limit.max(count_graph_operations(&raise_loops(input)));
    }
    if count > limit {
        let largest = output.nodes.iter().max_by_key(|node| count_node_operations(node));
        let message = format!("expected at most {limit} scalar operations, found {count}");
        return Err(create_pass_error(name, largest, message));
    }
    Ok(())
}
