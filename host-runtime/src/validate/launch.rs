//! Evaluates the declared computation of a launch in FP16, and compares the device's bits with it.

use fimdram_compiler::Program;
use fimdram_compiler::eval::{LazyTensor, evaluate_partial_sums};
use fimdram_compiler::graph::{GenericOp, TensorId, Values, delinearise_index};
use half::f16;
use half::slice::HalfFloatSliceExt;
use rayon::prelude::*;

use super::findings::{Check, Finding};
use super::fp16::Fp16;

/// Returns the op that `program` declares for the device node `id`, in the device's operations.
fn get_device_op(program: &Program, id: TensorId) -> GenericOp {
    let (op, body) = (program.graph[id].as_generic_op().zip(program.get_device_body(id)))
        .expect("a verified program launches only generic ops");
    GenericOp { body: body.clone(), reduction: op.reduction.clone() }
}

/// Returns the concatenated partial sums that `program` declares for the device node `id`.
pub fn evaluate_launch(
    program: &Program,
    id: TensorId,
    get_input: &dyn Fn(TensorId) -> Values,
) -> Vec<f16> {
    let (graph, op) = (&program.graph, get_device_op(program, id));
    let order = program.get_sum_order(id).expect("`id` is a device node");
    evaluate_partial_sums::<Fp16>(graph, &graph[id], &op, order, &|id| Some(get_input(id)))
}

/// Returns a finding if `output`, gathered for the device node `id`, differs from the declared
/// bits.
pub fn check_output_bits(
    program: &Program,
    id: TensorId,
    get_input: &dyn Fn(TensorId) -> Values,
    output: &[f16],
) -> Option<Finding> {
    let (graph, node) = (&program.graph, &program.graph[id]);
    let op = get_device_op(program, id);
    let expected: LazyTensor<Fp16> = match op.reduction {
        None => LazyTensor::from_generic_op(graph, node, &op, &|id| Some(get_input(id))),
        Some(_) => LazyTensor::from_materialised(
            evaluate_launch(program, id, get_input).into(),
            output.len(),
        ),
    };
    // For each chunk: the index and expected value of its first mismatch, and its mismatch count.
    let chunk_mismatches = LazyTensor::map_runs([&expected], |start, [expected]| {
        let actual = &output[start..][..expected.len()];
        if actual.reinterpret_cast() == expected.reinterpret_cast() {
            return None;
        }
        let mut mismatches =
            (0..actual.len()).filter(|&index| actual[index].to_bits() != expected[index].to_bits());
        mismatches.next().map(|index| (start + index, expected[index], 1 + mismatches.count()))
    });
    let merge_chunks =
        |(index, expected, count), (_, _, next_count)| (index, expected, count + next_count);
    let (index, expected, count) = chunk_mismatches.flatten_iter().reduce_with(merge_chunks)?;
    let message = format!(
        "the launch for line {} differs from its FP16 reference in {count} of {} values: \
        {} is {:#06x} ({}), expected {:#06x} ({expected})",
        node.location.line,
        output.len(),
        describe_output_index(program, id, index),
        output[index].to_bits(),
        output[index],
        expected.to_bits(),
    );
    Some(Finding { check: Check::Bits, message })
}

/// Formats the element, and the partial sum if there are several, at `index` in the output of `id`.
fn describe_output_index(program: &Program, id: TensorId, index: usize) -> String {
    let node = &program.graph[id];
    let element =
        format!("element {:?}", delinearise_index(&node.shape, index % node.count_elements()));
    match program.placements[id.0].count_partial_sums() {
        1 => element,
        _ => format!("partial sum {} of {element}", index / node.count_elements()),
    }
}
