//! Strided layouts, which map a linear position to an offset in a tensor.

/// One dimension of a [`StridedLayout`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StridedDim {
    /// The number of indices in the dimension.
    pub extent: usize,
    /// The offset increment per index, in elements.
    pub stride: isize,
}

/// The sequence of offsets that a loop nest accesses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StridedLayout {
    /// The dimensions, innermost first. Contiguous dimensions are merged, and those of extent 1 are
    /// removed.
    pub dims: Vec<StridedDim>,
}

/// A constant-stride range of a [`StridedLayout`].
#[derive(Clone, Copy, Debug)]
pub struct StridedRun {
    /// The offset of the first element.
    pub offset: isize,
    /// The offset increment between consecutive elements.
    pub stride: isize,
    /// The position of the first element, relative to the start of the requested range.
    pub position: usize,
    /// The number of elements.
    pub length: usize,
}

impl StridedLayout {
    /// Creates the layout of `loops`, each an `(extent, stride)` pair, outermost first.
    pub fn new(loops: impl DoubleEndedIterator<Item = (usize, isize)>) -> StridedLayout {
        let mut dims: Vec<StridedDim> = Vec::new();
        for (extent, stride) in loops.rev().filter(|&(extent, _)| extent > 1) {
            match dims.last_mut() {
                Some(inner) if inner.stride * inner.extent as isize == stride => {
                    inner.extent *= extent
                }
                _ => dims.push(StridedDim { extent, stride }),
            }
        }
        StridedLayout { dims }
    }

    /// Creates the layout with `extents` and `strides`, outermost first.
    pub fn from_strides(extents: &[usize], strides: &[isize]) -> StridedLayout {
        StridedLayout::new(extents.iter().copied().zip(strides.iter().copied()))
    }

    /// Returns the number of positions in the layout.
    #[inline]
    pub fn count_elements(&self) -> usize {
        self.dims.iter().map(|dim| dim.extent).product()
    }

    /// Whether any dimension has a non-zero stride.
    pub fn has_nonzero_stride(&self) -> bool {
        self.dims.iter().any(|dim| dim.stride != 0)
    }

    /// Whether the innermost stride is 1.
    pub fn is_contiguous(&self) -> bool {
        self.dims.first().is_some_and(|dim| dim.stride == 1)
    }

    /// Whether all offsets are provably distinct. The test is conservative.
    pub fn is_injective(&self) -> bool {
        let mut dims = self.dims.clone();
        dims.sort_by_key(|dim| dim.stride.unsigned_abs());
        let mut span = 0;
        dims.iter().all(|dim| {
            let is_disjoint = dim.stride.unsigned_abs() > span;
            span += dim.stride.unsigned_abs() * (dim.extent - 1);
            is_disjoint
        })
    }

    /// Returns the minimum and maximum offset, or `None` on overflow.
    pub fn compute_offset_bounds(&self) -> Option<(isize, isize)> {
        self.dims.iter().try_fold((0isize, 0isize), |(min, max), dim| {
            let span = dim.stride.checked_mul(isize::try_from(dim.extent.checked_sub(1)?).ok()?)?;
            Some((min.checked_add(span.min(0))?, max.checked_add(span.max(0))?))
        })
    }

    /// Returns the offset at `position`.
    #[inline]
    pub fn compute_offset(&self, mut position: usize) -> isize {
        let Some((outer, inner)) = self.dims.split_last() else { return 0 };
        let mut offset = 0;
        for dim in inner {
            offset += (position % dim.extent) as isize * dim.stride;
            position /= dim.extent;
        }
        offset + position as isize * outer.stride
    }

    /// Calls `visit` for each constant-stride run in the positions `first..first + length`.
    #[inline]
    pub fn for_each_run(&self, first: usize, length: usize, mut visit: impl FnMut(StridedRun)) {
        let stride = self.dims.first().map_or(0, |dim| dim.stride);
        let mut position = 0;
        while position < length {
            let run_length = match self.dims[..] {
                [inner, _, ..] => {
                    (inner.extent - (first + position) % inner.extent).min(length - position)
                }
                _ => length,
            };
            visit(StridedRun {
                offset: self.compute_offset(first + position),
                stride,
                position,
                length: run_length,
            });
            position += run_length;
        }
    }
}

/// Copies the elements of `source` at `start`, `start + stride`, ... into `destination`.
#[inline]
pub fn copy_strided<T: Copy>(source: &[T], start: usize, stride: isize, destination: &mut [T]) {
    match stride {
        0 => destination.fill(source[start]),
        1 => destination.copy_from_slice(&source[start..start + destination.len()]),
        _ => {
            for (position, element) in destination.iter_mut().enumerate() {
                *element = source[start.wrapping_add_signed(position as isize * stride)];
            }
        }
    }
}

/// Returns the stride of each dimension of a dense row-major tensor of `shape`.
pub fn compute_row_major_strides(shape: &[usize]) -> Vec<isize> {
    let mut strides = vec![1; shape.len()];
    for dimension in (1..shape.len()).rev() {
        strides[dimension - 1] = strides[dimension] * shape[dimension] as isize;
    }
    strides
}

/// Converts `linear_index` to per-dimension indices in a row-major tensor of `shape`.
pub fn delinearise_index(shape: &[usize], linear_index: usize) -> Vec<usize> {
    let strides = compute_row_major_strides(shape);
    shape
        .iter()
        .zip(strides)
        .map(|(extent, stride)| linear_index / stride as usize % extent)
        .collect()
}
