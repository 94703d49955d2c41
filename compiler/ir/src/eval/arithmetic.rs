//! The interface between the interpreter and a numeric domain.

use crate::graph::{BinaryOp, ElementType, TensorId, UnaryOp};

/// Resolves an input tensor of a node. Returns `None` for a deferred tensor, which is evaluated on
/// read.
pub type InputResolver<'a, A> = &'a dyn Fn(TensorId) -> Option<<A as Arithmetic>::Tensor>;

/// A numeric domain with operations on slices of values, sufficient to evaluate a generic op.
pub trait Arithmetic: Sized + 'static {
    /// A scalar value.
    type Value: Copy + Send + Sync;
    /// The accumulator of a reduction.
    type Accumulator: Copy + Send + Sync;
    /// A materialised tensor. Cloning it should be cheap.
    type Tensor: Clone + Send + Sync;
    /// Whether the per-term cost of [`Arithmetic::fold`] is comparable to that of the element-wise
    /// operations.
    const HAS_FAST_FOLD: bool;

    /// Decodes a [word](crate::graph::encode_integer) as a value.
    fn from_word(word: f64) -> Self::Value;
    /// Encodes `value` as a word.
    fn to_word(value: Self::Value) -> f64;
    /// Creates an accumulator with initial value `word`.
    fn create_accumulator(word: f64) -> Self::Accumulator;
    /// Loads the elements of `tensor` at `start`, `start + stride`, ... into `out`.
    fn load(tensor: &Self::Tensor, start: usize, stride: isize, out: &mut [Self::Value]);
    /// `out = op(x)`
    fn apply_unary(op: UnaryOp, ty: ElementType, x: &[Self::Value], out: &mut [Self::Value]);
    /// `out = op(x, y)`
    fn apply_binary(
        op: BinaryOp,
        ty: ElementType,
        operands: [&[Self::Value]; 2],
        out: &mut [Self::Value],
    );
    /// `totals[i] = combiner(terms[i], totals[i])`: one update of independent reductions over type
    /// `ty`.
    fn accumulate(
        combiner: BinaryOp,
        ty: ElementType,
        terms: &[Self::Value],
        totals: &mut [Self::Accumulator],
    );

    /// Accumulates all `terms` into the single accumulator `total`.
    fn fold(
        combiner: BinaryOp,
        ty: ElementType,
        terms: &[Self::Value],
        total: &mut Self::Accumulator,
    ) {
        for term in terms.chunks(1) {
            Self::accumulate(combiner, ty, term, std::slice::from_mut(total));
        }
    }

    /// Computes `x * y + z` of `_operands` with a single rounding. `sum` is the result with the
    /// product in f64.
    fn multiply_add(
        _ty: ElementType,
        _operands: [Self::Value; 3],
        sum: Self::Value,
    ) -> Self::Value {
        sum
    }

    /// Returns `x` if `condition` is true, otherwise `y`.
    #[inline(always)]
    fn select(condition: Self::Value, x: Self::Value, y: Self::Value) -> Self::Value {
        if Self::to_word(condition).to_bits() != 0 { x } else { y }
    }

    /// Returns the value of an out-of-range access on source line `_line`.
    fn read_out_of_range(_line: u32) -> Self::Value {
        Self::from_word(f64::NAN)
    }
}
