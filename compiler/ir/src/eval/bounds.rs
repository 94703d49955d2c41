//! Detects out-of-range indices.
//!
//! An out-of-range access is not itself an error, because a guarded access is executed and its
//! value discarded. It yields a poison word instead, which propagates to every dependent value.

use super::{
    Arithmetic, GraphArithmetic, InputResolver, TypedArithmetic, evaluate_node,
    evaluate_with_arithmetic,
};
use crate::graph::{
    BinaryOp, ElementType, Graph, Node, Origin, Scalar, UnaryOp, Values, delinearise_index,
};

/// The upper bits of a quiet NaN that float arithmetic never produces. The low `LINE_BITS` contain
/// the source line.
const POISON_TAG: u64 = 0x7f_fa_c3_96_5b;
const LINE_BITS: u32 = 24;
const MAX_LINE: u64 = (1 << LINE_BITS) - 1;

/// An out-of-range index on which a result depends.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("an index on line {line} is out of range, for element {element:?} of result {result}")]
pub struct IndexOutOfRange {
    /// The source line of the access.
    pub line: u32,
    /// The index of the first result that depends on the access.
    pub result: usize,
    /// The indices of the first dependent element of that result.
    pub element: Vec<usize>,
}

/// Evaluates `node`. Also returns whether any element depends on an out-of-range index.
pub fn evaluate_checked(
    graph: &Graph,
    node: &Node,
    input: InputResolver<'_, TypedArithmetic>,
) -> (Values, bool) {
    let has_computed_index = match &node.origin {
        Origin::Generic(generic_op) => {
            generic_op.body.scalars.iter().any(|x| matches!(x, Scalar::Gather(..)))
        }
        other => matches!(other, Origin::LoopNest(_)),
    };
    if !has_computed_index {
        return (evaluate_node::<TypedArithmetic>(graph, node, input), false);
    }
    let words = evaluate_node::<PoisonArithmetic>(graph, node, input);
    let is_out_of_range = find_poison(&words).is_some();
    (TypedArithmetic::collect_tensor(words.to_f64(), node.element), is_out_of_range)
}

/// Returns the first out-of-range index on which a result of `graph` depends.
pub fn find_index_out_of_range(graph: &Graph, arguments: &[Values]) -> Option<IndexOutOfRange> {
    let results = evaluate_with_arithmetic::<PoisonArithmetic>(graph, arguments);
    results.iter().enumerate().find_map(|(result, words)| {
        let index = find_poison(words)?;
        let line = (words.get_word(index).to_bits() & MAX_LINE) as u32;
        let element = delinearise_index(&graph[graph.results[result]].shape, index);
        Some(IndexOutOfRange { line, result, element })
    })
}

#[inline(always)]
fn is_poison(word: f64) -> bool {
    word.to_bits() >> LINE_BITS == POISON_TAG
}

fn find_poison(words: &Values) -> Option<usize> {
    (0..words.len()).position(|index| is_poison(words.get_word(index)))
}

/// Copies each poison word of `operand` to the same position in `out`.
fn propagate_poison(operand: &[f64], out: &mut [f64]) {
    for (out, &operand) in out.iter_mut().zip(operand) {
        *out = if is_poison(operand) { operand } else { *out };
    }
}

/// [`TypedArithmetic`] in which every operation propagates poison. Computed tensors contain words.
struct PoisonArithmetic;

impl Arithmetic for PoisonArithmetic {
    type Value = f64;
    type Accumulator = f64;
    type Tensor = Values;
    const HAS_FAST_FOLD: bool = true;

    fn from_word(word: f64) -> f64 {
        word
    }

    fn to_word(value: f64) -> f64 {
        value
    }

    fn create_accumulator(word: f64) -> f64 {
        word
    }

    fn read_out_of_range(line: u32) -> f64 {
        f64::from_bits(POISON_TAG << LINE_BITS | u64::from(line).min(MAX_LINE))
    }

    fn load(tensor: &Values, start: usize, stride: isize, out: &mut [f64]) {
        TypedArithmetic::load(tensor, start, stride, out);
    }

    fn apply_unary(op: UnaryOp, ty: ElementType, x: &[f64], out: &mut [f64]) {
        TypedArithmetic::apply_unary(op, ty, x, out);
        propagate_poison(x, out);
    }

    fn apply_binary(op: BinaryOp, ty: ElementType, operands: [&[f64]; 2], out: &mut [f64]) {
        TypedArithmetic::apply_binary(op, ty, operands, out);
        operands.into_iter().for_each(|operand| propagate_poison(operand, out));
    }

    fn multiply_add(ty: ElementType, operands: [f64; 3], sum: f64) -> f64 {
        if is_poison(sum) { sum } else { TypedArithmetic::multiply_add(ty, operands, sum) }
    }

    fn select(condition: f64, x: f64, y: f64) -> f64 {
        if is_poison(condition) { condition } else { TypedArithmetic::select(condition, x, y) }
    }

    #[inline]
    fn accumulate(combiner: BinaryOp, ty: ElementType, terms: &[f64], totals: &mut [f64]) {
        for (total, &term) in totals.iter_mut().zip(terms) {
            *total = Self::apply(combiner, combiner.get_accumulator_type(ty), term, *total);
        }
    }

    fn fold(combiner: BinaryOp, ty: ElementType, terms: &[f64], total: &mut f64) {
        match [*total].iter().chain(terms).find(|&&word| is_poison(word)) {
            Some(&poison) => *total = poison,
            None => TypedArithmetic::fold(combiner, ty, terms, total),
        }
    }
}

impl GraphArithmetic for PoisonArithmetic {
    fn import_tensor(values: &Values) -> Values {
        values.clone()
    }

    fn collect_tensor(mut words: Vec<f64>, ty: ElementType) -> Values {
        words
            .iter_mut()
            .filter(|word| !is_poison(**word))
            .for_each(|word| *word = ty.round_float(*word));
        words.into()
    }

    #[inline]
    fn apply(op: BinaryOp, ty: ElementType, x: f64, y: f64) -> f64 {
        [x, y].into_iter().find(|&word| is_poison(word)).unwrap_or_else(|| op.apply(ty, x, y))
    }

    fn get_element(tensor: &Values, index: usize) -> f64 {
        tensor.get_word(index)
    }

    fn is_out_of_range(word: f64) -> bool {
        is_poison(word)
    }
}
