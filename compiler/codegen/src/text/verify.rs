//! Verifies the derived structure of a stage file: signature, nodes, loop groups and types.
//!
//! These follow from the source and the tilings. An edit to one has no effect on the program, so it
//! is rejected instead of ignored.

use fimdram_ir::error::{CompileError, ErrorKind, Location};
use fimdram_ir::graph::{ScalarId, TensorId};
use strum::IntoEnumIterator;

use super::dialect::{DialectType, get_node_op_name, join_with_commas};
use super::stage_file::{DeclaredType, StageFile, StoredLaunch};
use crate::device_op::MemorySpace;
use crate::lowered::LoweredGraph;
use crate::select::SourceOperand;
use crate::tiling::{LoopGroup, TiledOp};

fn create_mismatch(location: Location, expected: String, actual: String) -> CompileError {
    let message = format!("the file's source and tiling require {expected}, found {actual}");
    ErrorKind::Invalid.at(location, message)
}

fn verify_type(actual: &DeclaredType, expected: &DialectType) -> Result<(), CompileError> {
    (actual.ty == *expected).ok_or_else(|| {
        create_mismatch(actual.location, format!("type `{expected}`"), format!("`{}`", actual.ty))
    })
}

fn format_op(name: &str, operands: &[TensorId], result: Option<&DialectType>) -> String {
    format!("`{name}({}) -> ({})`", join_with_commas(operands), join_with_commas(result))
}

impl StageFile {
    /// Verifies the derived structure of this file against the graph that was `lowered` with it.
    pub fn verify_structure(&self, lowered: &LoweredGraph) -> Result<(), CompileError> {
        // The nodes of a version 1 file do not correspond to those of the graph.
        if self.is_current {
            self.verify_function(lowered)?;
        }
        for (_, kernel) in lowered.iter_kernels() {
            if let Some(node) = kernel.stored_node {
                verify_launch(&self.launches[&node], kernel.encoded.tiled_op())?;
            }
        }
        Ok(())
    }

    fn verify_function(&self, lowered: &LoweredGraph) -> Result<(), CompileError> {
        let (graph, argument_count) = (lowered.graph(), lowered.graph().iter_arguments().count());
        if self.arguments.len() != argument_count {
            let (expected, actual) = (format!("{argument_count} arguments"), self.arguments.len());
            return Err(create_mismatch(self.location, expected, actual.to_string()));
        }
        for (declared, node) in self.arguments.iter().zip(graph.iter_arguments()) {
            verify_type(declared, &DialectType::from_node(node))?;
        }
        let nodes = lowered.iter_node_ids().skip(argument_count).map(|id| {
            let name = get_node_op_name(lowered.get_placement(id));
            (name, lowered.get_distinct_inputs(id), Some(DialectType::from_node(&graph[id])))
        });
        // Both sequences end with `func.return`, so different lengths cause a mismatch.
        let expected_ops = nodes.chain([("func.return", graph.results.clone(), None)]);
        for (op, (name, operands, result)) in self.ops.iter().zip(expected_ops) {
            if (op.name.as_str(), &op.operands, &op.result) != (name, &operands, &result) {
                let expected = format_op(name, &operands, result.as_ref());
                let actual = format_op(&op.name, &op.operands, op.result.as_ref());
                return Err(create_mismatch(op.location, expected, actual));
            }
        }
        Ok(())
    }
}

/// Verifies the loop groups and the value types of `launch`, which was lowered as `tiled`.
fn verify_launch(launch: &StoredLaunch, tiled: &TiledOp) -> Result<(), CompileError> {
    for (group, actual) in LoopGroup::iter().zip(&launch.group_loops) {
        let expected = tiled.grouping.get_loops(group);
        if actual != expected {
            let expected = format!("{group} loops {expected:?}");
            return Err(create_mismatch(launch.location, expected, format!("{actual:?}")));
        }
    }
    for (index, scalar) in launch.body.iter().enumerate() {
        verify_type(&scalar.result, &DialectType::from_scalar(tiled, ScalarId(index)))?;
    }
    let Some(code) = &launch.code else { return Ok(()) };
    for (operand, declared) in &launch.declarations {
        let (space, width) = match *operand {
            SourceOperand::Register(register) => (MemorySpace::Grf, code.widths[register]),
            SourceOperand::Bank(tile)
                if tiled.spaces.get(tile.input.0) == Some(&Some(MemorySpace::Bank)) =>
            {
                (MemorySpace::Bank, tiled.get_input_width(tile.input))
            }
            SourceOperand::Bank(tile) => {
                let actual = format!("`input = {}`", tile.input.0);
                return Err(create_mismatch(declared.location, "a bank input".to_owned(), actual));
            }
            SourceOperand::Multiplier(_) | SourceOperand::Addend(_) => (MemorySpace::Srf, 1),
        };
        verify_type(declared, &DialectType::from_tile(space, width))?;
    }
    Ok(())
}
