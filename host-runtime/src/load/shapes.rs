//! Parses argument shapes such as `64x100,100`, and checks them against a graph.

use fimdram_compiler::graph::Graph;

use crate::format::format_shape;

/// The contained text is not a valid shape.
#[derive(Debug, thiserror::Error)]
#[error("invalid shape `{0}`: expected integers separated by x, as in 64x100")]
pub struct ShapeSyntaxError(pub String);

/// The requested shapes differ from the static shapes of a graph's arguments.
#[derive(Debug, thiserror::Error)]
#[error(
    "the shapes {} do not match the arguments, whose shapes are {}",
    format_shapes(requested),
    format_shapes(actual)
)]
pub struct ShapeMismatch {
    /// The requested shapes.
    pub requested: Vec<Vec<usize>>,
    /// The shapes of the arguments.
    pub actual: Vec<Vec<usize>>,
}

fn format_shapes(shapes: &[Vec<usize>]) -> String {
    Vec::from_iter(shapes.iter().map(|shape| format_shape(shape))).join(",")
}

/// Parses one shape, as in `64x100`. The empty string is the shape of a scalar.
pub fn parse_shape(text: &str) -> Result<Vec<usize>, ShapeSyntaxError> {
    let extents = text.split_terminator('x').map(|extent| extent.trim().parse());
    extents.collect::<Result<_, _>>().map_err(|_| ShapeSyntaxError(text.to_owned()))
}

/// Parses comma-separated shapes, as in `64x100,100`.
pub fn parse_shapes(text: &str) -> Result<Vec<Vec<usize>>, ShapeSyntaxError> {
    text.split(',').map(parse_shape).collect()
}

/// Checks that the arguments of `graph` have `shapes`. The importer applies requested shapes only
/// to dynamic arguments, so static arguments may differ.
pub fn check_shapes(graph: &Graph, shapes: &[Vec<usize>]) -> Result<(), ShapeMismatch> {
    let actual: Vec<Vec<usize>> = graph.iter_arguments().map(|node| node.shape.clone()).collect();
    let is_match = graph.map_inputs_to_arguments(shapes.len()).is_some_and(|indices| {
        indices.iter().zip(shapes).all(|(&index, shape)| actual[index] == *shape)
    });
    is_match.ok_or_else(|| ShapeMismatch { requested: shapes.to_vec(), actual })
}
