//! Inline approximations of sigmoid, tanh and exp from add, multiply and ReLU, and the graphs that
//! validate them.
//!
//! Each approximation first clamps its operand to the function's non-saturated range. The clamp
//! passes a large operand only to a ReLU that zeroes it, because `x - relu(x - c)` would suffer
//! cancellation. The coefficients are FP16 values, fitted to minimise the error in FP16 arithmetic,
//! such that the range endpoints yield the function's limits exactly.

use std::borrow::Cow;

use super::{Approximation, BinaryOp, Body, ElementType, GenericOp, Graph, Node, Origin};
use super::{Scalar, ScalarId, UnaryOp, round_to_f16};

/// The maximum absolute error of an inline approximation.
pub const APPROXIMATION_ERROR: f64 = 0.01;

/// The scale factor that normalises the operand range to 1, and the odd polynomials to compose,
/// each with coefficients in ascending order of power.
type Coefficients = (f64, &'static [&'static [f64]]);

const TANH: Coefficients = (0.2937, &[&[2.115, -1.859, 0.744], &[1.598, -0.9287, 0.331]]);
/// Approximates `sigmoid(x) - 0.5`.
const SIGMOID: Coefficients = (0.1764, &[&[1.84, -1.824, 0.9844], &[0.7495, -0.2495]]);
/// Approximates `sqrt(exp(x))`.
const EXP: Coefficients = (0.1409, &[&[0.2549, 0.2294, 0.5156]]);

impl Scalar {
    /// Returns the opcode and operand if this operation has an inline approximation.
    pub fn as_inline_function(&self) -> Option<(UnaryOp, ScalarId)> {
        match *self {
            Scalar::Unary(op @ (UnaryOp::Tanh | UnaryOp::Sigmoid | UnaryOp::Exp), x, _) => {
                Some((op, x))
            }
            _ => None,
        }
    }
}

impl Body {
    fn push_binary_with_constant(&mut self, op: BinaryOp, x: ScalarId, constant: f64) -> ScalarId {
        let constant = self.push(Scalar::from_float(round_to_f16(constant).to_f64()));
        self.push(Scalar::Binary(op, x, constant, ElementType::F16))
    }

    /// Appends `x * factor + addend`.
    fn push_multiply_add(&mut self, x: ScalarId, factor: f64, addend: f64) -> ScalarId {
        let product = self.push_binary_with_constant(BinaryOp::Mul, x, factor);
        self.push_binary_with_constant(BinaryOp::Add, product, addend)
    }

    fn push_odd_polynomial(&mut self, x: ScalarId, coefficients: &[f64]) -> ScalarId {
        let square = self.push(Scalar::Binary(BinaryOp::Mul, x, x, ElementType::F16));
        let (rest, highest) = coefficients.split_at(coefficients.len() - 2);
        let mut sum = self.push_multiply_add(square, highest[1], highest[0]);
        for &coefficient in rest.iter().rev() {
            let product = self.push(Scalar::Binary(BinaryOp::Mul, sum, square, ElementType::F16));
            sum = self.push_binary_with_constant(BinaryOp::Add, product, coefficient);
        }
        self.push(Scalar::Binary(BinaryOp::Mul, sum, x, ElementType::F16))
    }

    /// Appends the inline approximation of `function(x)`.
    pub fn push_inline_function(&mut self, function: UnaryOp, x: ScalarId) -> ScalarId {
        let (factor, polynomials) = match function {
            UnaryOp::Tanh => TANH,
            UnaryOp::Sigmoid => SIGMOID,
            _ => EXP,
        };
        let shifted = self.push_multiply_add(x, factor, 1.0);
        let mut value = self.push(Scalar::Unary(UnaryOp::Relu, shifted, ElementType::F16));
        if function != UnaryOp::Exp {
            let mirrored = self.push_multiply_add(value, -1.0, 2.0);
            let clamped = self.push(Scalar::Unary(UnaryOp::Relu, mirrored, ElementType::F16));
            value = self.push_multiply_add(clamped, -1.0, 1.0);
        }
        let value = polynomials
            .iter()
            .fold(value, |x, coefficients| self.push_odd_polynomial(x, coefficients));
        match function {
            UnaryOp::Tanh => value,
            UnaryOp::Sigmoid => self.push_binary_with_constant(BinaryOp::Add, value, 0.5),
            _ => self.push(Scalar::Binary(BinaryOp::Mul, value, value, ElementType::F16)),
        }
    }
}

impl Node {
    /// Returns the generic op with exact functions, if the node has inline approximations.
    pub(super) fn to_exact_generic_op(&self) -> Option<GenericOp> {
        let Some(Approximation::Replaces(body)) = &self.attributes.approximation else {
            return None;
        };
        Some(GenericOp { body: body.clone(), reduction: self.as_generic_op()?.reduction.clone() })
    }
}

impl Graph {
    /// Whether any node has an inline approximation.
    pub fn has_approximations(&self) -> bool {
        self.nodes.iter().any(|node| node.attributes.approximation.is_some())
    }

    /// Returns the graph with each inline approximation replaced by the exact function.
    pub fn to_exact(&self) -> Cow<'_, Graph> {
        let mut graph = Cow::Borrowed(self);
        for (index, node) in self.nodes.iter().enumerate() {
            if let Some(generic_op) = node.to_exact_generic_op() {
                graph.to_mut().nodes[index].origin = Origin::Generic(generic_op);
            }
        }
        graph
    }

    /// Builds a graph with one result per inline approximation: the approximate minus the exact
    /// value.
    pub fn build_approximation_error_graph(&self) -> Graph {
        let mut graph = Graph { results: Vec::new(), assertions: Vec::new(), ..self.clone() };
        for (node, generic_op) in
            self.nodes.iter().filter_map(|node| Some((node, node.to_exact_generic_op()?)))
        {
            for id in (0..generic_op.body.scalars.len()).map(ScalarId) {
                let mut body = generic_op.body.extract_slice(id);
                let exact = body.get_result();
                let Some((function, operand)) = body[exact].as_inline_function() else { continue };
                let inline = body.push_inline_function(function, operand);
                body.push(Scalar::Binary(BinaryOp::Sub, inline, exact, ElementType::F64));
                let origin = Origin::Generic(GenericOp { body, reduction: None });
                let error = graph.push(Node::new(
                    &generic_op.get_loop_extents(&node.shape),
                    ElementType::F64,
                    origin,
                    node.location,
                ));
                graph.results.push(error);
            }
        }
        graph.eliminate_dead_nodes().widen_to_f64(true)
    }
}
