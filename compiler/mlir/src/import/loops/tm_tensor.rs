//! Lowers the ops of torch-mlir's `tm_tensor` dialect to loops.

use fimdram_ir::graph::BinaryOp;

use super::header::LoopRange;
use super::nest_builder::{LocalValue, LoopNestBuilder};
use crate::error::Result;
use crate::import::builder::{INDEX, Term};
use crate::syntax::{Attribute, Op, Value};

fn format_types(values: &[Value]) -> String {
    values.iter().take(4).map(|value| value.ty.to_string()).collect::<Vec<_>>().join(", ")
}

impl<'f> LoopNestBuilder<'_, 'f> {
    /// Lowers an inclusive scan. The outputs are the prefix results and the final results.
    pub fn import_scan(&mut self, op: &'f Op<'f>, operands: &[LocalValue]) -> Result<()> {
        let [LocalValue::View(input), LocalValue::View(prefixes), LocalValue::View(totals)] =
            operands
        else {
            return Err(op.create_unsupported_error(format!(
                "expected one input tensor and two output tensors, found ({})",
                format_types(&op.operands)
            )));
        };
        let axis = op.require_attribute("dimension", |axis| {
            axis.as_usize().filter(|&x| x < input.sizes.len())
        })?;
        if op.require_attribute("inclusive", Attribute::as_integer)? == 0 {
            return Err(op.create_unsupported_error("supports only `inclusive(true)`"));
        }
        let mut outer_sizes = input.sizes.clone();
        let upper = outer_sizes.remove(axis);
        let get_constants = |sizes: &[Term]| {
            sizes.iter().map(|&size| self.builder.get_constant(size)).collect::<Vec<_>>()
        };
        if get_constants(&prefixes.sizes) != get_constants(&input.sizes)
            || get_constants(&totals.sizes) != get_constants(&outer_sizes)
        {
            return Err(op.create_invalid_error(format!(
                "expected outputs with the input's shape, with and without dimension {axis}, \
                 found ({})",
                format_types(&op.operands)
            )));
        }
        let (ops, last) = op.split_body("tm_tensor.yield")?;
        last.expect_count("operands", last.operands.len(), 1)?;
        let [zero, one] = [0, 1].map(|number| self.builder.emit_integer(number, INDEX));
        self.build_simple_loops(&outer_sizes, |inner, outer| {
            let get_subscripts = |step: Term| [&outer[..axis], &[step], &outer[axis..]].concat();
            let first = inner.emit_load(inner.get_element_address(input, &get_subscripts(zero)));
            inner.emit_store(
                op,
                first,
                inner.get_element_address(prefixes, &get_subscripts(zero)),
            )?;
            let rest = [LoopRange { lower: one, upper, step: 1 }];
            let total = inner.build_loops(&rest, &[], &[first], &mut |inner, step, total| {
                let term =
                    inner.emit_load(inner.get_element_address(input, &get_subscripts(step[0])));
                inner.bind_values(
                    op,
                    &op.get_body()?.arguments,
                    &[total[0], term].map(LocalValue::Scalar),
                )?;
                inner.import_ops(ops)?;
                let next = inner.get_scalar(last, &last.operands[0])?;
                inner
                    .emit_store(
                        op,
                        next,
                        inner.get_element_address(prefixes, &get_subscripts(step[0])),
                    )
                    .map(|()| vec![next])
            })?;
            inner.emit_store(op, total[0], inner.get_element_address(totals, outer))
        })
    }

    /// Lowers a scatter: combines each slice of `updates` with `output` at the offset in the
    /// corresponding row of `indices`.
    pub fn import_scatter(&mut self, op: &'f Op<'f>, operands: &[LocalValue]) -> Result<()> {
        let [LocalValue::View(updates), LocalValue::View(indices), LocalValue::View(output)] =
            operands
        else {
            return Err(op.create_unsupported_error(format!(
                "expected updates, indices and one output tensor, found ({})",
                format_types(&op.operands)
            )));
        };
        let rank = output.sizes.len();
        let parse_dimensions = |map: &Attribute| {
            map.to_usize_list().filter(|map| map.iter().all(|&dimension| dimension < rank))
        };
        let indexed = op.require_attribute("dimension_map", parse_dimensions)?;
        let get_constants = |sizes: &[Term]| {
            sizes.iter().map(|&size| self.builder.get_constant(size)).collect::<Vec<_>>()
        };
        let (slices, rows) = (get_constants(&updates.sizes), get_constants(&indices.sizes));
        let is_valid = (1..=rank + 1).contains(&slices.len())
            && rows == [slices[0], Some(indexed.len() as i128)]
            && !op.operands[1].ty.get_element_type(op.location)?.is_float();
        if !is_valid {
            return Err(op.create_invalid_error(format!(
                "expected one row of {} integer indices per slice of {}, found {}",
                indexed.len(),
                op.operands[0].ty,
                op.operands[1].ty
            )));
        }
        let (ops, last) = op.split_body("tm_tensor.yield")?;
        last.expect_count("operands", last.operands.len(), 1)?;
        self.build_simple_loops(&updates.sizes, |inner, counters| {
            let zero = inner.builder.emit_integer(0, INDEX);
            let mut subscripts = [&vec![zero; rank + 1 - counters.len()], &counters[1..]].concat();
            for (column, &dimension) in (0..).zip(&indexed) {
                let column = inner.builder.emit_integer(column, INDEX);
                let start =
                    inner.emit_load(inner.get_element_address(indices, &[counters[0], column]));
                subscripts[dimension] =
                    inner.builder.compute_index(op, BinaryOp::Add, start, subscripts[dimension]);
            }
            let address = inner.get_element_address(output, &subscripts);
            let values = [inner.get_element_address(updates, counters), address.clone()];
            let values = values.map(|address| LocalValue::Scalar(inner.emit_load(address)));
            inner.bind_values(op, &op.get_body()?.arguments, &values)?;
            inner.import_ops(ops)?;
            let combined = inner.get_scalar(last, &last.operands[0])?;
            inner.emit_store(op, combined, address)
        })
    }
}
