//! The interface of graph passes.

use fimdram_arch::Target;
use fimdram_ir::CompileError;
use fimdram_ir::graph::Graph;

/// A transformation of the graph before lowering. The passes of a recipe produce a [`Graph`].
///
/// Any `Fn(&Graph) -> Graph` is a pass. Implement the trait to use the target or to fail.
pub trait Pass<Output = Graph>: Send + Sync {
    /// Returns an equivalent of `graph` for `target`.
    fn run(&self, graph: &Graph, target: &Target) -> Result<Output, CompileError>;
}

impl<F: Fn(&Graph) -> Graph + Send + Sync> Pass for F {
    fn run(&self, graph: &Graph, _: &Target) -> Result<Graph, CompileError> {
        Ok(self(graph))
    }
}
