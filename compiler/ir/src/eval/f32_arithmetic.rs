//! An f32 fast path for generic ops without f64 or integer values. Its results are bit-identical to
//! those of `TypedArithmetic`.

use half::slice::HalfFloatSliceExt;

use super::simd::{fold_floats, load_f16, round_slice_to_f16, run_vectorised, specialise};

use super::{Arithmetic, InputResolver};
use crate::graph::{BinaryOp, ElementType, Elements, GenericOp, Graph, Node, Precision, Scalar};
use crate::graph::{UnaryOp, Values, copy_strided};

const F32: ElementType = ElementType::F32;

/// Arithmetic on f32 values. A boolean is stored in the least significant bit.
pub(super) struct F32Arithmetic;

impl F32Arithmetic {
    /// Whether `generic_op` and its deferred producers use only types that f32 contains.
    pub fn supports_op(
        graph: &Graph,
        node: &Node,
        generic_op: &GenericOp,
        input: InputResolver<'_, F32Arithmetic>,
    ) -> bool {
        let supports = |scalar: &Scalar| match *scalar {
            Scalar::Load(ref access) => match input(access.tensor) {
                Some(values) => matches!(values.precision(), Precision::F16 | Precision::F32),
                None => {
                    let producer = &graph[access.tensor];
                    producer.as_generic_op().is_some_and(|producer_op| {
                        F32Arithmetic::supports_op(graph, producer, producer_op, input)
                    })
                }
            },
            Scalar::Literal(_) => F32.contains(scalar.infer_type(graph, &[])),
            Scalar::Unary(UnaryOp::Convert(conversion), ..) if !conversion.is_rounding() => false,
            Scalar::Unary(.., ty) | Scalar::Binary(.., ty) => F32.contains(ty),
            Scalar::Select(..) => true,
            Scalar::Integer(_) | Scalar::Index { .. } | Scalar::Gather(..) => false,
        };
        node.element.is_float() && generic_op.body.scalars.iter().all(supports)
    }
}

/// Rounds `values` to `ty`. Double rounding is exact here, because f32 has more than twice the
/// significand bits of the narrower types.
fn round_slice(ty: ElementType, values: &mut [f32]) {
    match ty {
        ElementType::F16 => round_slice_to_f16(values),
        ElementType::Bf16 => run_vectorised(
            #[inline(always)]
            || {
                for x in values.iter_mut() {
                    *x = ElementType::Bf16.round_float((*x).into()) as f32;
                }
            },
        ),
        _ => {}
    }
}

impl Arithmetic for F32Arithmetic {
    type Value = f32;
    type Accumulator = f64;
    type Tensor = Values;
    const HAS_FAST_FOLD: bool = true;

    fn from_word(word: f64) -> f32 {
        word as f32
    }

    fn to_word(value: f32) -> f64 {
        value.into()
    }

    fn create_accumulator(word: f64) -> f64 {
        word
    }

    fn load(tensor: &Values, start: usize, stride: isize, out: &mut [f32]) {
        match tensor.as_elements() {
            _ if stride == 0 => out.fill(tensor.get(start) as f32),
            Elements::F32(elements) => copy_strided(elements, start, stride, out),
            Elements::F16(elements) => {
                load_f16(elements, (start, stride), out, <[_]>::convert_to_f32_slice)
            }
            _ => unreachable!("`supports_op` accepts only f16 and f32 tensors"),
        }
    }

    fn apply_unary(op: UnaryOp, ty: ElementType, x: &[f32], out: &mut [f32]) {
        use UnaryOp::{Abs, Erf, Exp, Floor, Log, Neg, Relu, Rsqrt, Sqrt, Tanh};
        let pairs = out.iter_mut().zip(x);
        specialise!(op in [Neg, Relu, Abs, Sqrt, Rsqrt, Floor, Exp, Log, Tanh, Erf, UnaryOp::NARROW, UnaryOp::ROUND_TOTAL] => {
            for (out, &x) in pairs { *out = op.apply(F32, x.into()) as f32; }
        } else if op == UnaryOp::NARROW_NEAR_TIES {
            out.copy_from_slice(x);
        } else {
            for (out, &x) in pairs { *out = op.apply(ty, x.into()) as f32; }
        });
        if !op.is_exact() {
            round_slice(ty, out);
        }
    }

    fn apply_binary(op: BinaryOp, ty: ElementType, [x, y]: [&[f32]; 2], out: &mut [f32]) {
        use BinaryOp::{Add, Choose, Compare, Div, Mul, Sub};
        let triples = out.iter_mut().zip(x).zip(y);
        match op {
            Compare(predicate) => run_vectorised(
                #[inline(always)]
                || {
                    for ((out, x), y) in triples {
                        *out = f32::from_bits(predicate.evaluate(x, y).into());
                    }
                },
            ),
            Choose(predicate) => run_vectorised(
                #[inline(always)]
                || {
                    for ((out, &x), &y) in triples {
                        *out = if predicate.evaluate(x, y) { x } else { y };
                    }
                },
            ),
            _ => specialise!(op in [Add, Sub, Mul, Div] => {
                for ((out, &x), &y) in triples { *out = op.apply(F32, x.into(), y.into()) as f32; }
            }),
        }
        if !op.is_exact() {
            round_slice(ty, out);
        }
    }

    #[inline(always)]
    fn select(condition: f32, x: f32, y: f32) -> f32 {
        if condition.to_bits() != 0 { x } else { y }
    }

    fn accumulate(combiner: BinaryOp, _: ElementType, terms: &[f32], totals: &mut [f64]) {
        specialise!(combiner in [BinaryOp::Add] => {
            for (total, &term) in totals.iter_mut().zip(terms) {
                *total = combiner.apply(ElementType::F64, term.into(), *total);
            }
        })
    }

    fn fold(combiner: BinaryOp, _: ElementType, terms: &[f32], total: &mut f64) {
        fold_floats(combiner, terms, total);
    }
}
