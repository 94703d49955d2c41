//! A cheap test of whether a launch's result may deviate from the source's.
//!
//! Each value of a body is bounded using the maximum magnitudes of its operands. A launch that
//! passes the test is not evaluated on the host.

use fimdram_compiler::Program;
use fimdram_compiler::graph::{
    BinaryOp, Body, ElementType, Graph, Node, Scalar, ScalarId, TensorId,
};
use fimdram_compiler::graph::{Precision, UnaryOp, Values, round_to_f16};
use half::f16;

/// The relative error of one FP16 rounding.
const UNIT_ROUNDOFF: f64 = 1.0 / 2048.0;
/// The absolute error of one rounding to a subnormal number.
const SUBNORMAL_ROUNDOFF: f64 = 1.0 / (1 << 25) as f64;
/// A tensor whose maximum magnitude is below this loses precision to underflow.
const MIN_MAGNITUDE: f64 = 1.0 / 4096.0;
/// With more output elements than this, it is improbable that all of them cancel.
const MAX_CANCELLING_TOTALS: usize = 16;
/// The error, as a fraction of the largest value, above which the host's result is used.
pub const MAX_DEVIATION: f64 = 1.0 / 64.0;

/// Bounds on the elements of a value on the device.
#[derive(Clone, Copy, Debug, Default)]
pub struct ValueBound {
    /// The maximum magnitude; infinite if an element may be infinite or NaN.
    magnitude: f64,
    /// The maximum absolute error against the source; infinite if unknown.
    error: f64,
    /// Whether the value comes from the host, so that `error` is only its rounding to FP16.
    is_from_host: bool,
}

impl ValueBound {
    /// The bound of a value about which nothing is known, such as a bank value that a fallback has
    /// replaced on the host.
    pub const UNBOUNDED: ValueBound =
        ValueBound { magnitude: f64::INFINITY, error: f64::INFINITY, is_from_host: false };

    fn new(magnitude: f64, error: f64) -> ValueBound {
        let magnitude = if magnitude <= f16::MAX.to_f64() { magnitude } else { f64::INFINITY };
        ValueBound {
            magnitude,
            error: if error.is_nan() { f64::INFINITY } else { error },
            is_from_host: false,
        }
    }

    fn add_rounding(magnitude: f64, error: f64) -> ValueBound {
        ValueBound::new(magnitude, error + magnitude * UNIT_ROUNDOFF + SUBNORMAL_ROUNDOFF)
    }

    /// Returns the bound of `values` after rounding to FP16.
    pub fn from_values(values: &Values) -> ValueBound {
        let bound = match values.precision() {
            Precision::F16 => ValueBound::new(values.find_max_magnitude(), 0.0),
            _ => ValueBound::add_rounding(values.find_max_magnitude(), 0.0),
        };
        ValueBound { is_from_host: true, ..bound }
    }
}

/// Returns whether the device computes `node` bit-exactly, provided that no maximum has a NaN
/// operand.
fn is_bit_exact(graph: &Graph, node: &Node) -> bool {
    let Some(generic_op) = node.as_generic_op().filter(|generic_op| generic_op.reduction.is_none())
    else {
        return false;
    };
    let types = generic_op.body.infer_types(graph);
    let is_f16 = |id: &ScalarId| types[id.0] == ElementType::F16;
    generic_op
        .body
        .scalars
        .iter()
        .zip(&types)
        .filter(|(scalar, _)| scalar.is_arithmetic())
        .all(|(scalar, &ty)| ty == ElementType::F16 && scalar.get_operands().iter().all(is_f16))
}

/// Returns whether `scalar` is a maximum or a ReLU, which can map an infinity or a NaN to a finite
/// value.
fn is_maximum(scalar: &Scalar) -> bool {
    matches!(scalar, Scalar::Unary(UnaryOp::Relu, ..) | Scalar::Binary(BinaryOp::Maximum, ..))
}

/// Returns the bound of the result of the device's `body`, and whether a maximum may have a
/// non-finite operand. `get_input` returns the bound of an input tensor.
fn compute_body_bound(
    body: &Body,
    get_input: &mut impl FnMut(TensorId) -> ValueBound,
) -> (ValueBound, bool) {
    let (mut bounds, mut may_hide_overflow) = (Vec::<ValueBound>::new(), false);
    for scalar in &body.scalars {
        let bound = match *scalar {
            Scalar::Load(ref access) => get_input(access.tensor),
            Scalar::Literal(literal) => {
                let value = literal.value();
                ValueBound::new(value.abs(), (round_to_f16(value).to_f64() - value).abs())
            }
            Scalar::Binary(op, x, y, _) => match (op, bounds[x.0], bounds[y.0]) {
                (BinaryOp::Add, x, y) => {
                    ValueBound::add_rounding(x.magnitude + y.magnitude, x.error + y.error)
                }
                (BinaryOp::Mul, x, y) => ValueBound::add_rounding(
                    x.magnitude * y.magnitude,
                    x.error * y.magnitude + y.error * x.magnitude,
                ),
                (_, x, y) => ValueBound::new(x.magnitude.max(y.magnitude), x.error.max(y.error)),
            },
            _ => bounds[scalar.get_operands()[0].0],
        };
        may_hide_overflow |= is_maximum(scalar) && bound.magnitude.is_infinite();
        bounds.push(bound);
    }
    (bounds[body.get_result().0], may_hide_overflow)
}

/// The static properties of a program's nodes that the test needs.
pub struct RiskAnalysis<'a> {
    program: &'a Program,
    /// For each node, whether its paths to the results contain only bias additions.
    is_returned: Vec<bool>,
}

impl<'a> RiskAnalysis<'a> {
    pub fn new(program: &'a Program) -> RiskAnalysis<'a> {
        let nodes = &program.graph.nodes;
        let mut is_returned = vec![true; nodes.len()];
        for (index, node) in nodes.iter().enumerate().rev() {
            let is_bias = |it: &Scalar| {
                !it.is_arithmetic() || matches!(it, Scalar::Binary(BinaryOp::Add, ..))
            };
            let has_only_additions = node
                .as_generic_op()
                .is_none_or(|generic_op| generic_op.body.scalars.iter().all(is_bias));
            if !(is_returned[index] && has_only_additions) {
                node.get_inputs().into_iter().for_each(|input| is_returned[input.0] = false);
            }
        }
        RiskAnalysis { program, is_returned }
    }

    fn get_body(&self, id: TensorId) -> &'a Body {
        self.program.get_device_body(id).expect("`id` is a device node")
    }

    /// Returns whether the element-wise node `id` equals the source whenever its inputs do.
    pub fn is_exact_op(&self, id: TensorId) -> bool {
        let graph = &self.program.graph;
        is_bit_exact(graph, &graph[id]) && !self.get_body(id).scalars.iter().any(is_maximum)
    }

    /// Returns the bound of the element-wise node `id`.
    pub fn compute_node_bound(
        &self,
        id: TensorId,
        mut get_input: impl FnMut(TensorId) -> ValueBound,
    ) -> ValueBound {
        let (graph, mut has_exact_inputs) = (&self.program.graph, true);
        let (bound, may_hide_overflow) = compute_body_bound(self.get_body(id), &mut |input| {
            let bound = get_input(input);
            has_exact_inputs &= bound.error == 0.0 || bound.is_from_host;
            bound
        });
        match (may_hide_overflow, has_exact_inputs && is_bit_exact(graph, &graph[id])) {
            (true, _) => ValueBound::UNBOUNDED,
            (_, true) => ValueBound::new(bound.magnitude, 0.0),
            _ => bound,
        }
    }

    /// Returns whether the `output` of the sum `id` may deviate from the source's.
    pub fn may_sum_deviate(
        &self,
        id: TensorId,
        output: &Values,
        mut get_input: impl FnMut(TensorId) -> ValueBound,
    ) -> bool {
        let (node, body) = (&self.program.graph[id], self.get_body(id));
        let max_magnitude = output.find_max_magnitude();
        // If the terms are not small, small totals come from cancellation, not underflow.
        let has_underflow = max_magnitude < MIN_MAGNITUDE
            && compute_body_bound(body, &mut get_input).0.magnitude < 1.0;
        if !max_magnitude.is_finite() || has_underflow {
            return true;
        }
        // Validation allows a result that is itself a sum to cancel.
        if node.count_elements() <= MAX_CANCELLING_TOTALS && !self.is_returned[id.0] {
            let (term, may_hide_overflow) = compute_body_bound(body, &mut get_input);
            let term_count =
                node.as_generic_op().map_or(1, |generic_op| generic_op.count_terms()) as f64;
            let error = (term.error + 4.0 * UNIT_ROUNDOFF * term.magnitude) * term_count.sqrt();
            return may_hide_overflow || error > MAX_DEVIATION * max_magnitude;
        }
        // Scanning the weights costs as much as the launch, so only inputs that are not f16, and
        // operands of a maximum, are scanned.
        let needs_rounding =
            |input: &TensorId| self.program.graph[*input].element != ElementType::F16;
        let mut rounded_inputs = node.get_inputs().into_iter().filter(needs_rounding);
        if rounded_inputs
            .any(|input| (f64::MIN_POSITIVE..MIN_MAGNITUDE).contains(&get_input(input).magnitude))
        {
            return true;
        }
        let mut ids = (0..body.scalars.len()).map(ScalarId);
        ids.any(|id| {
            is_maximum(&body[id]) && compute_body_bound(&body.extract_slice(id), &mut get_input).1
        })
    }
}

/// Returns whether `bound` allows `output` an error above `MAX_DEVIATION`.
pub fn exceeds_deviation(bound: ValueBound, output: &Values) -> bool {
    let max_magnitude = output.find_max_magnitude();
    bound.error > 0.0 && (!max_magnitude.is_finite() || bound.error > MAX_DEVIATION * max_magnitude)
}

/// Returns whether `bound` allows an input an error above `MAX_DEVIATION`.
pub fn is_inaccurate(bound: ValueBound) -> bool {
    bound.error.is_infinite() || bound.error > MAX_DEVIATION * bound.magnitude
}
