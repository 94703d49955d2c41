//! Precision demands: which operations amplify an FP16 rounding error in their operands.

use super::magnitude::{Estimate, is_contraction};
use fimdram_ir::graph::{BinaryOp, Body, Conversion, ElementType, Graph, RoundingMode};
use fimdram_ir::graph::{Scalar, ScalarId, UnaryOp};

/// Bounds the time to prove that selections are continuous.
const MAX_SEARCHED_BODY: usize = 1024;

/// The longest chain of dependent contractions in a program that is not deep. One transformer block
/// has six.
const MAX_SHALLOW_DEPTH: usize = 8;

/// The precision that a value's consumers require.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Demand {
    /// FP16 is sufficient.
    #[default]
    None,
    /// The precision of its wide type. The demand propagates back to an f16 operation or a contraction.
    Wide,
    /// Any error can change a result discontinuously, as in a comparison or an index.
    Exact,
}

/// Whether `graph` has more than [`MAX_SHALLOW_DEPTH`] contractions in sequence. Later layers can
/// amplify an early rounding error by orders of magnitude.
pub fn is_deep_program(graph: &Graph) -> bool {
    let mut depths: Vec<usize> = Vec::with_capacity(graph.nodes.len());
    for node in &graph.nodes {
        let input_depth = node.get_inputs().into_iter().map(|input| depths[input.0]).max();
        depths.push(
            input_depth.unwrap_or(0)
                + usize::from(node.as_generic_op().is_some_and(is_contraction)),
        );
    }
    depths.into_iter().any(|depth| depth > MAX_SHALLOW_DEPTH)
}

/// Whether each use of the comparison at `id` selects between values that are equal at its threshold.
fn is_continuous(body: &Body, id: ScalarId, [x, y]: [ScalarId; 2]) -> bool {
    let Some((value, threshold)) = [(x, y), (y, x)]
        .into_iter()
        .find_map(|(value, other)| Some((value, body[other].get_float()?)))
    else {
        return false;
    };
    if threshold.is_infinite() {
        return true;
    } else if id == body.get_result() || body.scalars.len() > MAX_SEARCHED_BODY {
        return false;
    }
    let mut at_threshold = Body::default();
    for (index, scalar) in body.scalars.iter().enumerate() {
        let constant = match index == value.0 {
            true => Some(Scalar::from_float(threshold)),
            false => scalar.evaluate_constant(&at_threshold),
        };
        at_threshold.push(constant.unwrap_or_else(|| scalar.clone()));
    }
    let get_constant = |id: ScalarId| at_threshold[id].get_float();
    body.scalars.iter().filter(|user| user.get_operands().contains(&id)).all(|user| {
        matches!(*user, Scalar::Select(_, x, y) if get_constant(x).is_some() && get_constant(x) == get_constant(y))
    })
}

/// Whether `scalar` is a step function of float operands.
pub fn is_step_function(scalar: &Scalar) -> bool {
    use Conversion::{Narrow, ToBits, ToSigned, ToUnsigned};
    match *scalar {
        Scalar::Unary(UnaryOp::Convert(Narrow(mode)), ..) => mode != RoundingMode::NearestEven,
        Scalar::Unary(UnaryOp::Convert(ToSigned | ToUnsigned | ToBits(_)), ..) => true,
        Scalar::Unary(op, ..) => op.rounds_to_integer(),
        Scalar::Binary(BinaryOp::Compare(_), x, y, ty) => ty.is_float() && x != y,
        Scalar::Binary(BinaryOp::Rem, .., ty) => ty.is_float(),
        _ => false,
    }
}

/// Whether `scalar` subtracts values that are likely to cancel: a mean from data or from another
/// mean, or a rounded value from the unrounded one.
pub fn is_cancellation(body: &Body, scalar: &Scalar, estimates: &[Estimate]) -> bool {
    let Scalar::Binary(op, x, y, ty) = *scalar else { return false };
    let signs = [x, y].into_iter().filter_map(|operand| estimates[operand.0].sum_sign);
    let mut subtracted = signs.filter(|&sign| op == BinaryOp::Sub || sign < 0.0);
    let is_residual =
        op == BinaryOp::Sub && x != y && body.skip_rounding(x) == body.skip_rounding(y);
    ty.is_wider_than_f16()
        && matches!(op, BinaryOp::Add | BinaryOp::Sub)
        && (is_residual || subtracted.next().is_some())
}

/// Returns the demand of the operation at `id` on each operand. `is_deep` is [`is_deep_program`].
pub fn find_operand_demands(
    body: &Body,
    id: ScalarId,
    estimates: &[Estimate],
    is_deep: bool,
) -> [Demand; 3] {
    use UnaryOp::*;
    let demand = match body[id] {
        Scalar::Binary(BinaryOp::Compare(_), x, y, _) if is_continuous(body, id, [x, y]) => {
            Demand::None
        }
        ref scalar if is_step_function(scalar) => Demand::Exact,
        ref scalar if is_cancellation(body, scalar, estimates) => Demand::Wide,
        Scalar::Binary(BinaryOp::Div, ..) => return [Demand::None, Demand::Wide, Demand::None],
        // The source rounds once here. The device would round every wide operation before it.
        Scalar::Unary(UnaryOp::NARROW, _, ElementType::F16) if is_deep => Demand::Wide,
        Scalar::Binary(BinaryOp::Pow, ..) => Demand::Wide,
        Scalar::Unary(Exp | Exp2 | Expm1 | Sinh | Cosh | Log | Log2 | Log10 | Log1p, ..)
        | Scalar::Unary(Rsqrt | Sin | Cos | Tan | Asin | Acos, ..) => Demand::Wide,
        _ => Demand::None,
    };
    [demand; 3]
}
