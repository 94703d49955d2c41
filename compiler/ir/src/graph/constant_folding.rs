//! Constant folding of scalar operations.

use super::{BinaryOp, Body, Scalar, ScalarId, decode_integer};

impl Scalar {
    /// Evaluates the operation if all its operands are constants in `body`.
    pub fn evaluate_constant(&self, body: &Body) -> Option<Scalar> {
        let word = |id: ScalarId| body[id].get_word();
        Some(match *self {
            Scalar::Unary(op, x, ty) => Scalar::from_word(op.apply(ty, word(x)?), ty),
            Scalar::Binary(op @ BinaryOp::Compare(_), x, y, ty) => {
                Scalar::Integer(decode_integer(op.apply(ty, word(x)?, word(y)?)))
            }

            Scalar::Binary(op, x, y, ty) => Scalar::from_word(op.apply(ty, word(x)?, word(y)?), ty),
            _ => return None,
        })
    }

    /// Returns [`Scalar::evaluate_constant`] if evaluation in f64 yields the same value. Validation
    /// compares graphs in f64, so folding any other constant would fail it.
    pub fn fold_constant(&self, body: &Body) -> Option<Scalar> {
        let typed = self.evaluate_constant(body)?;
        let widened = Body { scalars: vec![self.clone()] }.widen_to_f64(true);
        (widened.scalars[0].evaluate_constant(body)? == typed).then_some(typed)
    }
}
