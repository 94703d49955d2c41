//! The host's part of a device reduction.

use fimdram_compiler::graph::Values;
use half::f16;
use half::slice::HalfFloatSliceExt;

/// Sums `partials`, a concatenation of tensors of `element_count` elements each, in order and in
/// f32. A single tensor is returned unchanged, in f16.
pub fn add_partial_sums(partials: Vec<f16>, element_count: usize) -> Values {
    if partials.len() == element_count {
        return partials.into();
    }
    let (mut totals, mut terms) = (vec![0f32; element_count], vec![0f32; element_count]);
    for partial in partials.chunks(element_count) {
        partial.convert_to_f32_slice(&mut terms);
        totals.iter_mut().zip(&terms).for_each(|(total, term)| *total += term);
    }
    totals.into()
}
