//! Hoists scale factors out of the terms of a large sum, so that each term is one MAC.

use std::ops::RangeInclusive;

use super::partition::materialise_body;
use fimdram_ir::graph::{
    Access, BinaryOp, Body, ElementType, GenericOp, Graph, Node, Origin, Scalar, ScalarId, UnaryOp,
    compute_row_major_strides,
};

/// Below this total term count, an extra launch costs more than the multiplications that it saves.
const MIN_TERMS: usize = 1 << 18;
/// The magnitudes of constants that may be applied after the sum. Hoisting a smaller one could
/// overflow the sum where the source does not, and hoisting a larger one could underflow the terms.
const OUTER_FACTORS: RangeInclusive<f64> = 1.0..=16.0;
/// An operand is pre-scaled only if each of its elements is used at least this many times.
const MIN_REUSE: usize = 8;
const MAX_FACTORS: usize = 8;

/// Decomposes `body` into a constant coefficient and its non-constant factors.
fn decompose_product(body: &Body) -> Option<(f64, Vec<ScalarId>)> {
    let (mut coefficient, mut factors, mut pending) = (1.0, Vec::new(), vec![body.get_result()]);
    let mut seen = Vec::new();
    while let Some(id) = pending.pop() {
        match body[id] {
            Scalar::Literal(literal) => coefficient *= literal.value(),
            // Decomposing a shared product would duplicate its multiplications.
            Scalar::Unary(UnaryOp::Neg, ..) | Scalar::Binary(BinaryOp::Mul, ..)
                if seen.contains(&id) =>
            {
                return None;
            }
            Scalar::Unary(UnaryOp::Neg, x, _) => {
                coefficient = -coefficient;
                pending.push(x);
            }
            Scalar::Binary(BinaryOp::Mul, x, y, _) => pending.extend([y, x]),
            Scalar::Binary(BinaryOp::Div, x, y, _) if let Some(divisor) = body[y].get_float() => {
                coefficient /= divisor;
                pending.push(x);
            }
            _ => factors.push(id),
        }
        seen.push(id);
        (factors.len() <= MAX_FACTORS && seen.len() <= 4 * MAX_FACTORS).then_some(())?;
    }
    coefficient.is_normal().then_some((coefficient, factors))
}

/// Appends the product of `coefficient` and `factors`, which must not be empty.
fn push_product(
    body: &mut Body,
    coefficient: f64,
    factors: &[ScalarId],
    ty: ElementType,
) -> ScalarId {
    let scale = (coefficient != 1.0).then(|| body.push(Scalar::from_float(coefficient)));
    let others = factors[1..].iter().copied().chain(scale);
    others.fold(factors[0], |x, y| body.push(Scalar::Binary(BinaryOp::Mul, x, y, ty)))
}

/// Rewrites `node` if it is a sum of scaled terms. A coefficient in `OUTER_FACTORS` is applied to
/// the sum. Any other reduction-invariant factor is applied to the smallest operand of the product.
/// Appends a node for the unscaled sum or the pre-scaled operand to `graph`.
pub fn hoist_factors(graph: &mut Graph, node: &mut Node) -> Option<()> {
    let generic_op = node
        .as_generic_op()
        .filter(|_| node.element.is_float() && node.attributes.pin.is_none_or(|pin| pin.device))?;
    let reduction = generic_op.reduction.clone().filter(|sum| sum.combiner == BinaryOp::Add)?;
    let ty = reduction.ty;
    let (extents, rank) = (generic_op.get_loop_extents(&node.shape), node.shape.len());
    let points = Some(node.count_elements() * generic_op.count_terms())
        .filter(|&points| points >= MIN_TERMS)?;
    let (coefficient, factors) = decompose_product(&generic_op.body)?;
    // Returns the loops on which any of `values` depends.
    let find_used_loops = |values: &[ScalarId]| -> Vec<usize> {
        let slices: Vec<Body> =
            values.iter().map(|&id| generic_op.body.extract_slice(id)).collect();
        let maps = slices.iter().flat_map(|slice| &slice.scalars).filter_map(Scalar::get_index_map);
        (0..extents.len())
            .filter(|&index| maps.clone().any(|(_, strides)| strides[index] != 0))
            .collect()
    };
    let (invariant, mut varying): (Vec<_>, Vec<_>) =
        factors.iter().partition(|&&id| find_used_loops(&[id]).iter().all(|&index| index < rank));
    let (mut body, mut sum_node) = (generic_op.body.clone(), node.clone());
    if varying.is_empty() || invariant.is_empty() && coefficient == 1.0 {
        return None;
    }
    // Existing scalars retain their source op. New scalars take that of the original product.
    let mut scalar_ops = node.attributes.get_scalar_ops(&body);
    let source_op = scalar_ops[body.get_result().0];
    let mut slice = |body: &Body, result| {
        scalar_ops.resize(body.scalars.len(), source_op);
        (body.extract_slice(result), body.filter_by_slice(&scalar_ops, result))
    };
    let operation_count = generic_op.body.count_operations();

    let (generic_op, scalar_ops) =
        if invariant.is_empty() && OUTER_FACTORS.contains(&coefficient.abs()) {
            let term = push_product(&mut body, 1.0, &varying, ty);
            let (term, scalar_ops) = slice(&body, term);
            let sum = GenericOp {
                body: Some(term).filter(|term| term.count_operations() < operation_count)?,
                reduction: Some(reduction),
            };
            sum_node.attributes.set_scalar_ops(&sum, scalar_ops);
            let tensor = graph.push(Node { origin: Origin::Generic(sum), ..sum_node });
            let mut body = Body::default();
            let total = body.push(Scalar::Load(Access {
                tensor,
                offset: 0,
                strides: compute_row_major_strides(&node.shape),
            }));
            push_product(&mut body, coefficient, &[total], ElementType::F64);
            (GenericOp { body, reduction: None }, vec![source_op; 3])
        } else {
            let scaled = |id: ScalarId| [&[id][..], &invariant].concat();
            let count_elements = |id: ScalarId| {
                find_used_loops(&scaled(id)).iter().map(|&index| extents[index]).product::<usize>()
            };
            let is_small = |&index: &usize| {
                matches!(body[varying[index]], Scalar::Load(_))
                    && count_elements(varying[index]) * MIN_REUSE <= points
            };
            let smallest = (0..varying.len())
                .filter(is_small)
                .min_by_key(|&index| count_elements(varying[index]))?;
            // The pre-scaled operand may overflow f16 even if no term of the source does, so it uses
            // f32.
            let operand = push_product(
                &mut body,
                coefficient,
                &scaled(varying[smallest]),
                ty.join(ElementType::F32),
            );
            let (operand, scalar_ops) = slice(&body, operand);
            let mut unscaled = body.clone();
            let rest = push_product(&mut unscaled, 1.0, &varying, ty);
            (unscaled.extract_slice(rest).count_operations() + operand.count_operations()
                <= operation_count)
                .then_some(())?;
            varying[smallest] = body
                .push(Scalar::Load(materialise_body(graph, node, &extents, operand, scalar_ops)));
            let term = push_product(&mut body, 1.0, &varying, ty);
            let (body, scalar_ops) = slice(&body, term);
            (GenericOp { body, reduction: Some(reduction) }, scalar_ops)
        };
    node.attributes.set_scalar_ops(&generic_op, scalar_ops);
    node.origin = Origin::Generic(generic_op);
    Some(())
}
