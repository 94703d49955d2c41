//! The graph: a function from tensors to tensors.

use super::{Node, Origin, SourceOp, TensorId, Values};
use crate::error::Location;

/// The maximum element count of a materialised tensor, including partial sums: 4 GiB in FP16.
pub const MAX_MATERIALISED_ELEMENTS: usize = 1 << 31;

/// The maximum number of scalar terms in one op. The model needs minutes to execute this many.
pub const MAX_TERMS: usize = 1 << 40;

/// A function from tensors to tensors.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    /// The nodes in topological order, beginning with the arguments in signature order.
    pub nodes: Vec<Node>,
    /// The tensors that the function returns.
    pub results: Vec<TensorId>,
    /// The run-time assertions, which are checked even if no result depends on them.
    pub assertions: Vec<Assertion>,
    /// The constant pool that [`Origin::Constant`] indexes. A program file stores each entry in its
    /// own section.
    pub constants: Vec<Values>,
    /// Whether the source has arithmetic in a float type other than f16.
    pub has_non_f16_arithmetic: bool,
    /// Whether the source's rounding conversions are omitted, as in format version 1.
    pub omits_conversions: bool,
    /// The source ops that `NodeAttributes::source_ops` indexes.
    pub ops: Vec<SourceOp>,
    /// The indices of the output-only arguments, which need no input. If a caller omits `n` inputs,
    /// the first `n` entries are the omitted arguments.
    pub outputs: Vec<usize>,
}

/// A run-time assertion: a `cf.assert`, or a check for division by zero.
#[derive(Clone, Debug, PartialEq)]
pub struct Assertion {
    /// A boolean scalar that is true if the assertion fails.
    pub violated: TensorId,
    /// The error message to report on failure.
    pub message: String,
    /// The source location of the asserting op.
    pub location: Location,
}

impl Graph {
    /// Appends `node` and returns its ID.
    pub fn push(&mut self, node: Node) -> TensorId {
        self.nodes.push(node);
        TensorId(self.nodes.len() - 1)
    }

    /// Returns each node with its ID, in topological order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (TensorId, &Node)> + ExactSizeIterator {
        self.nodes.iter().enumerate().map(|(index, node)| (TensorId(index), node))
    }

    /// Returns the argument nodes in signature order.
    pub fn iter_arguments(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().take_while(|node| matches!(node.origin, Origin::Argument(_)))
    }

    /// Returns the minimum number of inputs that a caller must supply.
    pub fn count_required_inputs(&self) -> usize {
        self.iter_arguments().count().saturating_sub(self.outputs.len())
    }

    /// Returns the argument index for each of `count` inputs, or `None` if `count` is invalid. The
    /// remaining arguments are outputs and are zero-initialised.
    pub fn map_inputs_to_arguments(&self, count: usize) -> Option<Vec<usize>> {
        let argument_count = self.iter_arguments().count();
        let omitted = self.outputs.get(..argument_count.checked_sub(count)?)?;
        Some((0..argument_count).filter(|argument| !omitted.contains(argument)).collect())
    }
}

impl std::ops::Index<TensorId> for Graph {
    type Output = Node;

    fn index(&self, id: TensorId) -> &Node {
        &self.nodes[id.0]
    }
}
