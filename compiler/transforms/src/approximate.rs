//! Offloads sigmoid, tanh and exp to the device as inline approximations.
//!
//! The resulting nodes contain only device operations, so the back end and the FP16 reference need
//! no special case. Each node retains its exact body in its attributes, for validation.

use super::builder::Builder;
use super::partition::split_node;
use super::placement::{Abilities, ExecutionSite, place_nodes};
use cranelift_entity::PrimaryMap;
use fimdram_ir::graph::{Approximation, BinaryOp, Body, Graph, Node, Origin, Scalar, ScalarId};
use fimdram_ir::graph::{TensorId, UnaryOp};

/// Matches `sum` as `1 + exp(z)` and returns `z`.
fn match_one_plus_exp(body: &Builder, sum: ScalarId) -> Option<ScalarId> {
    let Scalar::Binary(BinaryOp::Add, x, y, _) = body[sum] else { return None };
    [(x, y), (y, x)].into_iter().find_map(|(power, one)| match body[power] {
        Scalar::Unary(UnaryOp::Exp, z, _) if body[one] == Scalar::from_float(1.0) => Some(z),
        _ => None,
    })
}

/// Rewrites each `y / (1 + exp(z))` in `node` as `y * sigmoid(-z)`, unless that increases the
/// operation count because the exp has other uses.
fn rewrite_sigmoids(graph: &Graph, node: &mut Node) {
    let Origin::Generic(generic_op) = &mut node.origin else { return };
    let extents = generic_op.get_loop_extents(&node.shape);
    let mut builder = Builder::new(graph, &extents);
    let result = builder.append_body(
        &generic_op.body,
        &node.attributes.get_scalar_ops(&generic_op.body),
        |builder, scalar| match scalar {
            Scalar::Binary(BinaryOp::Div, y, sum, ty)
                if let Some(z) = match_one_plus_exp(builder, sum) =>
            {
                let x = builder.add_scalar(Scalar::Unary(UnaryOp::Neg, z, ty));
                let sigmoid = builder.add_scalar(Scalar::Unary(UnaryOp::Sigmoid, x, ty));
                builder.add_scalar(Scalar::Binary(BinaryOp::Mul, y, sigmoid, ty))
            }
            _ => builder.add_scalar(scalar),
        },
    );
    let (body, scalar_ops) = builder.finish_body(result);
    if body.count_operations() <= generic_op.body.count_operations() {
        generic_op.body = body;
        node.attributes.set_scalar_ops(generic_op, scalar_ops);
    }
}

/// Replaces each sigmoid, tanh and exp in the device node `node` by its inline approximation.
fn expand_inline_functions(node: &mut Node) {
    let Origin::Generic(generic_op) = &mut node.origin else { return };
    if !generic_op.body.scalars.iter().any(|scalar| scalar.as_inline_function().is_some()) {
        return;
    }
    let (mut body, mut scalar_ops, mut new_ids) =
        (Body::default(), Vec::new(), PrimaryMap::<ScalarId, ScalarId>::new());
    for (scalar, source_op) in
        generic_op.body.scalars.iter().zip(node.attributes.get_scalar_ops(&generic_op.body))
    {
        let scalar = scalar.map_operands(|operand| new_ids[operand]);
        new_ids.push(match scalar.as_inline_function() {
            Some((function, operand)) => body.push_inline_function(function, operand),
            None => body.push(scalar),
        });
        scalar_ops.resize(body.scalars.len(), source_op);
    }
    node.attributes.approximation =
        Some(Approximation::Replaces(std::mem::replace(&mut generic_op.body, body)));
    node.attributes.set_scalar_ops(generic_op, scalar_ops);
}

/// Returns `source` with sigmoid, tanh and exp approximated on the device, each to within
/// [`APPROXIMATION_ERROR`](fimdram_ir::graph::APPROXIMATION_ERROR). An exp stays on the host unless
/// its operand is provably non-positive, or is an argument, which is checked at run time.
pub fn approximate_functions(source: &Graph) -> Graph {
    let mut rewritten = source.clone();
    rewritten.nodes.iter_mut().for_each(|node| rewrite_sigmoids(source, node));
    let placements = place_nodes(&rewritten, Abilities { approximation: true, max: false });
    let (mut graph, mut new_ids) =
        (source.clone_without_nodes(), PrimaryMap::<TensorId, TensorId>::new());
    for (node, sites) in rewritten.nodes.iter().zip(placements) {
        let node = node.map_inputs(|input| new_ids[input]);
        let scalars = node.as_generic_op().map_or(&[][..], |generic_op| &generic_op.body.scalars);
        let is_inline = |(scalar, site): (&Scalar, &Option<ExecutionSite>)| {
            scalar.as_inline_function().is_some() && *site == Some(ExecutionSite::Device)
        };
        if scalars.iter().zip(&sites.scalars).any(is_inline) {
            let first = graph.nodes.len();
            let sites = split_node(&mut graph, node, sites, usize::MAX);
            let split_nodes = graph.nodes[first..].iter_mut().zip(sites);
            split_nodes
                .filter(|(_, site)| *site == Some(ExecutionSite::Device))
                .for_each(|(node, _)| expand_inline_functions(node));
        } else {
            graph.push(node);
        }
        new_ids.push(TensorId(graph.nodes.len() - 1));
    }
    graph.copy_roots(source, |id| new_ids[id]);
    graph
}
