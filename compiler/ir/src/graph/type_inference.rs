//! Type inference for scalar bodies.

use super::{Access, BinaryOp, Body, ElementType, Graph, Scalar};

impl Scalar {
    /// Infers the narrowest type that contains the value, given the `types` of the preceding
    /// scalars.
    pub fn infer_type(&self, graph: &Graph, types: &[ElementType]) -> ElementType {
        use ElementType::{F16, F32, F64};
        match *self {
            Scalar::Load(Access { tensor, .. }) | Scalar::Gather(tensor, _) => {
                graph[tensor].element
            }
            Scalar::Literal(literal) => {
                let is_exact = |ty: &ElementType| {
                    ty.round_float(literal.value()) == literal.value() || literal.value().is_nan()
                };
                [F16, F32].into_iter().find(is_exact).unwrap_or(F64)
            }
            Scalar::Integer(_) | Scalar::Index { .. } => ElementType::INDEX,
            Scalar::Binary(BinaryOp::Compare(_), ..) => ElementType::BOOLEAN,
            Scalar::Unary(.., ty) | Scalar::Binary(.., ty) => ty,
            Scalar::Select(_, x, y) => types[x.0].join(types[y.0]),
        }
    }
}

impl Body {
    /// Returns [`Scalar::infer_type`] of each operation.
    pub fn infer_types(&self, graph: &Graph) -> Vec<ElementType> {
        let mut types = Vec::with_capacity(self.scalars.len());
        for scalar in &self.scalars {
            types.push(scalar.infer_type(graph, &types));
        }
        types
    }

    /// Returns [`Scalar::infer_type`] of the result.
    pub fn infer_result_type(&self, graph: &Graph) -> ElementType {
        self.infer_types(graph)[self.get_result().0]
    }
}
