//! Run-time checks of the preconditions that the compiler assumes for arguments.

use super::{Access, Graph, Origin, Scalar, StridedLayout, UnaryOp, Values};
use crate::error::Location;

/// An argument element outside the domain of an inline exp approximation.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error(
    "element {element} of argument {argument} is {value}, but the inline exp on line {} requires an operand <= 0",
    exp.line
)]
pub struct OutsideDomain {
    /// The argument index.
    pub argument: usize,
    /// The linear index of the element.
    pub element: usize,
    /// The element's value.
    pub value: f64,
    /// The source location of the exp.
    pub exp: Location,
}

impl Graph {
    /// Checks that no element of `arguments` that is a direct operand of an inline exp is positive.
    /// The compiler has already proved this for all other operands.
    pub fn check_domains(&self, arguments: &[Values]) -> Result<(), OutsideDomain> {
        let check_elements =
            |argument: usize, offset: usize, layout: StridedLayout, exp: Location| {
                let elements = (0..layout.count_elements())
                    .map(|position| offset.wrapping_add_signed(layout.compute_offset(position)));
                match elements
                    .map(|index| (index, arguments[argument].get(index)))
                    .find(|&(_, x)| x > 0.0)
                {
                    Some((element, value)) => Err(OutsideDomain { argument, element, value, exp }),
                    None => Ok(()),
                }
            };
        for (node, generic_op) in
            self.nodes.iter().filter_map(|node| Some((node, node.to_exact_generic_op()?)))
        {
            for (function, operand) in
                generic_op.body.scalars.iter().filter_map(Scalar::as_inline_function)
            {
                if let (UnaryOp::Exp, Scalar::Load(Access { tensor, offset, strides })) =
                    (function, &generic_op.body[operand])
                    && let Origin::Argument(argument) = self[*tensor].origin
                {
                    check_elements(
                        argument,
                        *offset,
                        StridedLayout::from_strides(
                            &generic_op.get_loop_extents(&node.shape),
                            strides,
                        ),
                        node.location,
                    )?;
                }
            }
        }
        Ok(())
    }
}
