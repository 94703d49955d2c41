//! Binds input tensors to the arguments of a graph, and checks the graph's preconditions.

use fimdram_compiler::graph::{ElementType, Graph, Node, Values};
use half::f16;

use crate::run_error::RunError;
use crate::tensor::{InputError, Tensor};

/// Converts `inputs` to one value per argument of `graph`. An output argument with no input is
/// initialised to zero.
pub fn bind_arguments(graph: &Graph, inputs: &[Tensor]) -> Result<Vec<Values>, RunError> {
    let bound_indices = graph.map_inputs_to_arguments(inputs.len()).ok_or_else(|| {
        let expected =
            inputs.len().clamp(graph.count_required_inputs(), graph.iter_arguments().count());
        RunError::InputCount { expected, actual: inputs.len() }
    })?;
    let bind_argument = |(argument_index, node): (usize, &Node)| match bound_indices
        .binary_search(&argument_index)
    {
        Ok(index) => (inputs[index].to_argument_values(node))
            .and_then(|rounded| reject_underflow(inputs[index].values(), rounded, node.element))
            .map_err(|error| RunError::Input(index, error)),
        Err(_) => Ok(Values::from(vec![f16::ZERO; node.count_elements()]).convert_to(node.element)),
    };
    let arguments =
        graph.iter_arguments().enumerate().map(bind_argument).collect::<Result<Vec<_>, _>>()?;
    graph.check_domains(&arguments)?;
    Ok(arguments)
}

/// Returns `rounded`, the conversion of `original` to `element`, unless every nonzero value has
/// underflowed to zero. The reference gets the same zeros, so validation cannot detect the loss.
fn reject_underflow(
    original: &Values,
    rounded: Values,
    element: ElementType,
) -> Result<Values, InputError> {
    let is_unconverted = std::ptr::eq(original.as_bytes(), rounded.as_bytes());
    if is_unconverted || (0..rounded.len()).any(|index| rounded.get(index) != 0.0) {
        return Ok(rounded);
    }
    let magnitudes = (0..original.len()).map(|index| original.get(index).abs());
    match magnitudes.fold(0.0, f64::max) {
        0.0 => Ok(rounded),
        max_magnitude => Err(InputError::Underflow { max_magnitude, element }),
    }
}

/// Returns an error for the first assertion of `graph` whose entry in `violation_flags` is nonzero.
pub fn check_assertions(graph: &Graph, violation_flags: &[Values]) -> Result<(), RunError> {
    let mut assertions = graph.assertions.iter().zip(violation_flags);
    assertions.find(|(_, flag)| flag.get_integer(0) != 0).map_or(Ok(()), |(assertion, _)| {
        Err(RunError::Assertion {
            line: assertion.location.line,
            message: assertion.message.clone(),
        })
    })
}
