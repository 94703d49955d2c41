//! Finds the op at which the error of an inaccurate result begins.
//!
//! The run's intermediate tensors have been freed, so the declared graph is evaluated twice in
//! lockstep: in the source's types, and with the device nodes in FP16.

use fimdram_compiler::Program;
use fimdram_compiler::eval::{LazyTensor, TypedArithmetic, evaluate_node};
use fimdram_compiler::graph::{ElementType, Graph, Origin, TensorId, Values};

use super::launch::evaluate_launch;
use super::tensor_error::measure_error;
use crate::partial_sums::add_partial_sums;

/// Returns the error of each node, as a fraction of its largest expected value. `fallback_nodes`
/// lists the device nodes that the host recomputed.
pub fn measure_node_errors(
    program: &Program,
    arguments: &[Values],
    fallback_nodes: &[usize],
) -> Vec<f64> {
    let (graph, exact) = (&program.graph, program.graph.to_exact());
    let mut read_counts = graph.count_uses();
    for (node, exact) in graph.nodes.iter().zip(&exact.nodes).filter(|(node, exact)| node != exact)
    {
        // An approximated node and its exact form have different inputs, so both sets are kept
        // alive until the end.
        [node, exact].iter().flat_map(|it| it.get_inputs()).for_each(|it| read_counts[it.0] += 1);
    }
    let (mut tensors, mut errors) = (Vec::<Option<[Values; 2]>>::new(), Vec::new());
    for (index, node) in graph.nodes.iter().enumerate() {
        let id = TensorId(index);
        let get_tensor = |input: TensorId, pair_index: usize| {
            Some(tensors[input.0].as_ref()?[pair_index].clone())
        };
        let pair = match node.origin {
            Origin::Argument(index) => [(); 2].map(|()| arguments[index].clone()),
            Origin::Constant(index) => [(); 2].map(|()| graph.constants[index].clone()),
            _ => {
                let is_launched =
                    program.get_sum_order(id).is_some() && !fallback_nodes.contains(&index);
                let actual = if is_launched {
                    let get_f16_input = |it| {
                        get_tensor(it, 0).expect("an input is live").convert_to(ElementType::F16)
                    };
                    add_partial_sums(
                        evaluate_launch(program, id, &get_f16_input),
                        node.count_elements(),
                    )
                } else {
                    evaluate_node::<TypedArithmetic>(graph, node, &|input| get_tensor(input, 0))
                };
                [
                    actual,
                    evaluate_node::<TypedArithmetic>(&exact, &exact[id], &|input| {
                        get_tensor(input, 1)
                    }),
                ]
            }
        };
        let [actual, expected] =
            pair.clone().map(|values| LazyTensor::from_materialised(values, node.count_elements()));
        let is_computed = !matches!(node.origin, Origin::Argument(_) | Origin::Constant(_));
        errors.push(if is_computed {
            measure_error(&actual, &expected, node.element).to_relative()
        } else {
            0.0
        });
        tensors.push(Some(pair));
        for input in node.get_inputs() {
            read_counts[input.0] -= 1;
            tensors[input.0].take_if(|_| read_counts[input.0] == 0);
        }
    }
    errors
}

/// Formats the name and the source line of the op that defines `id`.
pub fn describe_op(graph: &Graph, id: TensorId) -> String {
    let node = &graph[id];
    let ops = node.attributes.source_ops.iter().map(|op| &graph.ops[op.0]);
    let name = ops.clone().find(|op| op.location == node.location);
    let name = name.map_or("the op".to_owned(), |op| format!("`{}`", op.name));
    let lines = ops.map(|op| op.location.line).filter(|&line| line != node.location.line);
    let fused =
        lines.min().map_or_default(|first| format!(" (fused with ops from line {first} on)"));
    format!("{name} on line {}{fused}", node.location.line)
}

/// Describes the op at which the error of `result` begins. The search follows the input with the
/// largest entry in `errors`, and stops at the op whose operands are all within `tolerance`.
/// Returns `None` if FP16 rounding does not account for the error.
pub fn describe_origin(
    graph: &Graph,
    errors: &[f64],
    result: TensorId,
    tolerance: f64,
) -> Option<String> {
    (errors[result.0] > tolerance).then_some(())?;
    let find_worst_input = |id: TensorId| {
        graph[id].get_inputs().into_iter().max_by(|x, y| errors[x.0].total_cmp(&errors[y.0]))
    };
    let path = std::iter::successors(Some(result), |&id| {
        find_worst_input(id).filter(|input| errors[input.0] > tolerance)
    });
    let origin = path.last()?;
    Some(format!(
        "the error begins at {}, whose error is {:.3}% while that of its operands is {:.3}%",
        describe_op(graph, origin),
        100.0 * errors[origin.0],
        100.0 * find_worst_input(origin).map_or(0.0, |input| errors[input.0]),
    ))
}
