//! Reports how each source op was lowered.

use std::cmp::Reverse;

use cranelift_entity::SecondaryMap;

use super::{Graph, Node, OpDisposition, OpId, Origin, TensorId};
use crate::error::Location;

/// A source op and its disposition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OpReport<'a> {
    /// The source location of the op.
    pub location: Location,
    /// The op name.
    pub name: &'a str,
    /// How the op was lowered.
    pub disposition: OpDisposition,
}

impl Node {
    fn count_total_operations(&self) -> u128 {
        self.count_operations(self.as_generic_op().map_or(0, |nest| nest.body.count_operations()))
    }
}

impl Graph {
    /// Sets each op's `default_disposition`, which applies if fusion eliminates its nodes. Call
    /// this after import has created all nodes.
    pub fn record_dispositions(&mut self) {
        let live = self.compute_liveness();
        for (node, _) in self.nodes.iter().zip(live).filter(|(_, live)| *live) {
            let is_foldable = node.count_total_operations() > 0 || node.get_inputs().is_empty();
            for op in &node.attributes.source_ops {
                let disposition = &mut self.ops[op.0].default_disposition;
                if !matches!(disposition, OpDisposition::Unrolled(_) | OpDisposition::Folded) {
                    *disposition =
                        if is_foldable { OpDisposition::Folded } else { OpDisposition::IndexMap };
                }
            }
        }
    }

    /// Returns a report for each source op or loop nest, in source order.
    pub fn build_op_reports(&self) -> Vec<OpReport<'_>> {
        let mut nodes_by_op = SecondaryMap::<OpId, Vec<TensorId>>::new();
        for (id, node) in self.iter() {
            if !matches!(node.origin, Origin::Argument(_) | Origin::Constant(_)) {
                node.attributes.source_ops.iter().for_each(|&op| nodes_by_op[op].push(id));
            }
        }
        let mut reports = Vec::new();
        for (index, op) in self.ops.iter().enumerate() {
            let mut nodes = std::mem::take(&mut nodes_by_op[OpId(index)]);
            nodes.sort_by_cached_key(|&id| Reverse(self[id].count_total_operations()));
            let disposition = if nodes.is_empty() {
                op.default_disposition.clone()
            } else {
                OpDisposition::Nodes(nodes)
            };
            reports.push(OpReport { location: op.location, name: &op.name, disposition });
        }
        reports.sort_by_key(|report| (report.location.line, report.location.column));
        reports
    }
}
