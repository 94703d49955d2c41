//! Idiom recognition, for user-facing reports only. Lowering does not depend on it.

use std::fmt;

use cranelift_entity::PrimaryMap;

use super::{
    Access, Approximation, BinaryOp, GenericOp, Graph, Origin, RaiseFailure, Scalar, TensorId,
};
use super::{ScalarId, StridedLayout, UnaryOp};

/// The computational pattern of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Idiom {
    /// An argument or a constant.
    Input,
    /// A copy or broadcast of elements.
    Copy,
    /// Each output element depends on one element of each input.
    ElementWise,
    /// Each output element depends on neighbouring elements of an input.
    Stencil,
    /// A sum reduction over one or more dimensions.
    Sum,
    /// A sum of products whose operands depend on the same loops.
    Dot,
    /// A sum of products in which one operand is reused across a parallel loop.
    MatrixVector,
    /// A sum of products in which both operands are reused across parallel loops.
    MatrixProduct,
    /// A sum of products over a sliding window.
    Convolution,
    /// A product, maximum or minimum reduction.
    Reduction(BinaryOp),
    /// An inline approximation built from add, multiply and ReLU; `None` for an intermediate node
    /// of one.
    Inline(Option<UnaryOp>),
    /// A sequential loop nest, with the failure reason if raising was attempted.
    LoopNest(Option<RaiseFailure>),
}

impl fmt::Display for Idiom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Idiom::Input => "given",
            Idiom::Copy => "copy",
            Idiom::ElementWise => "element-wise",
            Idiom::Stencil => "stencil",
            Idiom::Sum => "sum",
            Idiom::Dot => "dot product",
            Idiom::MatrixVector => "matrix-vector product",
            Idiom::MatrixProduct => "matrix product",
            Idiom::Convolution => "convolution",
            Idiom::Reduction(op) => return write!(f, "reduction by {op}"),
            Idiom::Inline(Some(op)) => return write!(f, "inline {op}"),
            Idiom::Inline(None) => "inline function",
            Idiom::LoopNest(Some(
                RaiseFailure::Dependence { .. } | RaiseFailure::Recurrence { .. },
            )) => "loop-carried dependence",
            Idiom::LoopNest(_) => "loop nest",
        })
    }
}

/// Whether `first` and `second` access the same elements at a constant iteration distance within
/// `extents`.
fn has_constant_distance(first: &Access, second: &Access, extents: &[usize]) -> bool {
    let mut dims: Vec<_> = first.strides.iter().map(|stride| stride.abs()).zip(extents).collect();
    dims.sort_unstable();
    let mut distance = first.offset.abs_diff(second.offset) as isize;
    let mut is_in_range =
        first.tensor == second.tensor && first.strides == second.strides && distance != 0;
    for (stride, &trip_count) in dims.into_iter().rev().filter(|&(stride, _)| stride != 0) {
        let iterations = (distance + stride / 2) / stride;
        is_in_range &= iterations < trip_count as isize;
        distance = (distance - iterations * stride).abs();
    }
    is_in_range && distance == 0
}

fn classify_sum(generic_op: &GenericOp, extents: &[usize], rank: usize) -> Idiom {
    // Per scalar, a bit mask of the loops that it depends on. Bit 127 denotes all reduction loops.
    let mut loop_masks = PrimaryMap::<ScalarId, u128>::new();
    let mut product = None;
    for scalar in &generic_op.body.scalars {
        let strides = scalar.get_index_map().map_or(&[][..], |(_, strides)| strides);
        let active_loops = (0..strides.len()).filter(|&dim| strides[dim] != 0 && extents[dim] > 1);
        let direct_mask = active_loops
            .fold(0, |bits, dim| bits | 1 << if dim < rank { dim.min(126) } else { 127 });
        loop_masks.push(
            scalar
                .get_operands()
                .iter()
                .fold(direct_mask, |bits, operand| bits | loop_masks[*operand]),
        );
        if let Scalar::Binary(BinaryOp::Mul, x, y, _) = scalar
            && (loop_masks[*x] & loop_masks[*y]) >> 127 == 1
        {
            product = Some((loop_masks[*x], loop_masks[*y]));
        }
    }
    let has_sliding_window = generic_op.body.iter_loads().any(|access| {
        let active_loops = extents.iter().copied().zip(access.strides.iter().copied());
        !StridedLayout::new(active_loops.filter(|&(_, stride)| stride != 0)).is_injective()
    });
    match product.map(|(x, y)| (x & !y != 0, y & !x != 0)) {
        None if has_sliding_window => Idiom::Stencil,
        None => Idiom::Sum,
        Some(_) if has_sliding_window => Idiom::Convolution,
        Some((false, false)) => Idiom::Dot,
        Some((true, true)) => Idiom::MatrixProduct,
        Some(_) => Idiom::MatrixVector,
    }
}

impl Graph {
    /// Returns the idiom of node `id`.
    pub fn classify_idiom(&self, id: TensorId) -> Idiom {
        let node = &self[id];
        let generic_op = match (&node.origin, &node.attributes.approximation) {
            (_, Some(Approximation::Intermediate)) => return Idiom::Inline(None),
            (_, Some(Approximation::Replaces(exact))) => {
                return Idiom::Inline(
                    exact.scalars.iter().find_map(Scalar::as_inline_function).map(|x| x.0),
                );
            }
            (Origin::Argument(_) | Origin::Constant(_), _) => return Idiom::Input,
            (Origin::Insert { .. }, _) => return Idiom::Copy,
            (Origin::LoopNest(loop_nest), _) => return Idiom::LoopNest(loop_nest.raise_failure),
            (Origin::Generic(generic_op), _) => generic_op,
        };
        let extents = generic_op.get_loop_extents(&node.shape);
        let has_shifted_access = |first| {
            generic_op
                .body
                .iter_loads()
                .any(|second| has_constant_distance(first, second, &extents))
        };
        match generic_op.reduction.as_ref().map(|reduction| reduction.combiner) {
            Some(BinaryOp::Add) => classify_sum(generic_op, &extents, node.shape.len()),
            Some(combiner) => Idiom::Reduction(combiner),
            None if generic_op.body.count_operations() == 0 => Idiom::Copy,
            None if generic_op.body.iter_loads().any(has_shifted_access) => Idiom::Stencil,
            None => Idiom::ElementWise,
        }
    }
}
