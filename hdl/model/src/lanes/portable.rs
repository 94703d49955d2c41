//! Lane-by-lane execution without SIMD intrinsics.

use fimdram_arch::Burst;

use super::op::{Arithmetic, LaneOp, Vector};
use super::scalar;

/// Executes `op` one lane at a time.
#[inline(never)]
pub fn execute_op(op: &LaneOp) {
    execute_from(op, 0, 0);
}

/// Like [`execute`], but resumes at index `unit` of index `trigger`.
#[cold]
#[inline(never)]
pub fn execute_from(op: &LaneOp, trigger: usize, unit: usize) {
    for burst in trigger * op.unit_count + unit..op.trigger_count * op.unit_count {
        execute_unit(op, burst / op.unit_count, burst % op.unit_count);
    }
}

fn execute_unit(op: &LaneOp, trigger: usize, unit: usize) {
    let map_lanes = |operation: fn(u16, u16) -> u16, a: Burst, b: Burst| {
        Burst(std::array::from_fn(|lane| operation(a.0[lane], b.0[lane])))
    };
    let [result, a, b, c] = op.get_vectors(trigger, op.unit_count).map(|vector| &vector[unit]);
    let (a, b, c) = (a.get(), b.get(), c.get());
    result.set(match op.arithmetic {
        Arithmetic::Add => map_lanes(scalar::add_fp16, a, b),
        Arithmetic::Mul => map_lanes(scalar::multiply_fp16, a, b),
        Arithmetic::Max => map_lanes(scalar::select_max_fp16, a, b),
        Arithmetic::MulAdd => {
            map_lanes(scalar::add_fp16, map_lanes(scalar::multiply_fp16, a, b), c)
        }
        Arithmetic::Copy { relu } => apply_relu(a, relu),
    });
}

/// Copies `source` to `destination` bit for bit. If `relu` is set, lanes with the sign bit set
/// become zero.
#[inline(always)]
pub fn copy_vector(source: Vector, relu: bool, destination: Vector) {
    destination
        .iter()
        .zip(source)
        .for_each(|(destination, source)| destination.set(apply_relu(source.get(), relu)));
}

#[inline(always)]
fn apply_relu(burst: Burst, relu: bool) -> Burst {
    // A lane is negative as an `i16` if and only if its sign bit is set.
    let min = if relu { 0 } else { i16::MIN };
    Burst(burst.0.map(|lane| lane.cast_signed().max(min).cast_unsigned()))
}
