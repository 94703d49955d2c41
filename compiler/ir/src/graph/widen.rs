//! Widens graphs to f64 with their rounding conversions retained, for equivalence checking.

use super::{BinaryOp, Body, Conversion, ElementType, Graph, LoopNest, Node, Origin};
use super::{Scalar, Statement, UnaryOp};

fn widen_type(ty: &mut ElementType) {
    if ty.is_float() {
        *ty = ElementType::F64;
    }
}

fn widen_scalar(scalar: &mut Scalar, keeps_conversions: bool) {
    match scalar {
        Scalar::Unary(UnaryOp::Convert(conversion), _, ty) => match *conversion {
            Conversion::Narrow(mode) if keeps_conversions => {
                *conversion = Conversion::NarrowNearTies(mode)
            }
            _ if conversion.is_rounding() => {
                (*conversion, *ty) = (Conversion::RoundTotal, ElementType::F64)
            }
            _ => {}
        },
        Scalar::Binary(op @ BinaryOp::FusedAdd, .., ty) => {
            (*op, *ty) = (BinaryOp::Add, ElementType::F64)
        }
        Scalar::Unary(.., ty) | Scalar::Binary(.., ty) => widen_type(ty),
        _ => {}
    }
}

fn widen_loop_nest(loop_nest: &mut LoopNest, keeps_conversions: bool) {
    loop_nest.registers.iter_mut().for_each(widen_type);
    loop_nest.buffers.iter_mut().for_each(|buffer| widen_type(&mut buffer.element));
    loop_nest.for_each_statement_mut(|statement| {
        if let Statement::Compute(_, scalar) = statement {
            widen_scalar(scalar, keeps_conversions);
        }
    });
}

impl Body {
    /// Returns the body with all float arithmetic in f64.
    pub fn widen_to_f64(&self, keeps_conversions: bool) -> Body {
        let mut body = self.clone();
        body.scalars.iter_mut().for_each(|scalar| widen_scalar(scalar, keeps_conversions));
        body
    }
}

impl Node {
    /// Returns the node with all float arithmetic in f64. Its inputs are nodes of `graph`.
    pub fn widen_to_f64(&self, graph: &Graph, keeps_conversions: bool) -> Node {
        let mut node = self.clone();
        let computed_type = match &mut node.origin {
            Origin::Argument(_) | Origin::Constant(_) => node.element,
            Origin::Insert { base, patch, .. } => graph[*base].element.join(graph[*patch].element),
            Origin::LoopNest(loop_nest) => {
                widen_loop_nest(loop_nest, keeps_conversions);
                ElementType::F64
            }
            Origin::Generic(generic_op) => {
                generic_op.body = generic_op.body.widen_to_f64(keeps_conversions);
                match &mut generic_op.reduction {
                    Some(reduction) => {
                        widen_type(&mut reduction.ty);
                        ElementType::F64
                    }
                    None => generic_op.body.infer_result_type(graph),
                }
            }
        };
        if node.element.is_float() {
            node.element = computed_type;
        }
        node
    }
}

impl Graph {
    /// Returns the graph with all float arithmetic in f64. If `keeps_conversions` is set, narrowing
    /// conversions still round.
    pub fn widen_to_f64(&self, keeps_conversions: bool) -> Graph {
        let mut graph = self.clone_without_nodes();
        for node in &self.nodes {
            graph.push(node.widen_to_f64(&graph, keeps_conversions));
        }
        graph.copy_roots(self, |id| id);
        graph
    }
}
