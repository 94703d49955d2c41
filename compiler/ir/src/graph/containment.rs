//! Containment of one strided index set in another.

use super::StridedLayout;

/// A strided set of linear indices: `(offset, strides, extents)`.
pub type IndexBox<'a> = (isize, &'a [isize], &'a [usize]);

/// Expresses the indices of `inner` as row-major positions within `outer`. Returns the offset and
/// strides of that map, or `None` unless `outer` provably contains `inner`.
pub fn compute_relative_index_map(outer: IndexBox, inner: IndexBox) -> Option<(usize, Vec<isize>)> {
    let layout = StridedLayout::from_strides(outer.2, outer.1);
    let mut first = inner.0 - outer.0;
    // `(stride, last index, row-major weight)` per dimension, normalised to positive strides.
    let (mut dimensions, mut weight, mut offset) = (Vec::new(), 1, 0);
    for dim in layout.dims.iter().filter(|_| layout.is_injective()) {
        let last = dim.extent as isize - 1;
        if dim.stride < 0 {
            (first, offset) = (first - dim.stride * last, offset + weight * last);
        }
        dimensions.push((dim.stride.abs(), last, weight * dim.stride.signum()));
        weight *= last + 1;
    }
    dimensions.sort_unstable();

    let active_strides = inner
        .1
        .iter()
        .zip(inner.2)
        .map(|(&stride, &trip_count)| if trip_count > 1 { stride } else { 0 });
    let mut residual_strides: Vec<isize> = active_strides.collect();
    let mut strides = vec![0; residual_strides.len()];
    for &(stride, last, weight) in dimensions.iter().rev() {
        let origin = first / stride;
        let (mut min, mut max) = (origin, origin);
        for ((residual, new_stride), &trip_count) in
            residual_strides.iter_mut().zip(&mut strides).zip(inner.2)
        {
            let span = *residual / stride * (trip_count as isize - 1);
            (min, max) = (min + span.min(0), max + span.max(0));
            if min < 0 || max > last {
                return None;
            }
            (*new_stride, *residual) =
                (*new_stride + *residual / stride * weight, *residual % stride);
        }
        (0..=last).contains(&origin).then_some(())?;
        (offset, first) = (offset + origin * weight, first % stride);
    }
    let is_exact = layout.is_injective()
        && first == 0
        && residual_strides.iter().all(|&residual| residual == 0);
    is_exact.then_some((offset as usize, strides))
}
