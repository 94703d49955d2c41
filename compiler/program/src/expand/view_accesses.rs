//! Maps the bursts of a transaction batch to tensor elements, for any channel of its group.
//!
//! Away from tensor boundaries, another channel's indices are a constant offset from those of the
//! channel for which the batch was expanded. Views are re-evaluated only near boundaries.

use std::ops::IndexMut;

use fimdram_arch::{Burst, Channel, LANES};
use rustc_hash::FxHashMap;

use super::transpose::Transposer;
use crate::{Counters, DataSource, Stream, View};
use fimdram_ir::graph::{StridedRun, copy_strided, round_to_f16};

/// The view accesses of a batch: either those of its WRs or those of its RDs.
#[derive(Debug)]
pub(super) struct ViewAccesses<'a> {
    stream: &'a Stream,
    channel: Channel,
    views: Vec<ViewEntry<'a>>,
    /// The index in `views` of each view, keyed by its memory address.
    view_indices: FxHashMap<usize, u32>,
    /// The maximum index of each axis of each view.
    max_indices: Vec<usize>,
    accesses: Vec<ViewAccess>,
    /// The index of each axis of each access, for `channel`.
    axis_indices: Vec<usize>,
}

/// A view that the stream has accessed, with cached properties.
#[derive(Debug)]
struct ViewEntry<'a> {
    view: &'a View,
    /// The data source; `None` for the output.
    source: Option<DataSource>,
    /// The lane of a scalar view; `None` for a view of all lanes.
    lane: Option<usize>,
    /// The stride between the elements of consecutive lanes.
    stride: isize,
    /// The position of the view's first axis in the per-axis tables.
    first_axis: usize,
}

/// An access to a view in one loop iteration. It is kept small because each channel scans all
/// accesses.
#[derive(Clone, Copy, Debug)]
struct ViewAccess {
    /// The linear index of lane 0, or [`ViewAccess::NON_UNIFORM`].
    start: isize,
    view: u32,
    first_axis_index: u32,
    /// The index of the burst that is written or read.
    burst: u32,
}

impl ViewAccess {
    /// Marks an access whose lanes are not a single constant-stride run.
    const NON_UNIFORM: isize = isize::MAX;
}

/// The offsets of one channel's accesses from the recorded accesses.
struct ChannelOffsets {
    /// The offset of the index of each axis of each view.
    axis_indices: Vec<usize>,
    /// The offset of each view's linear indices, if it is equal for all accesses.
    distances: Vec<Option<isize>>,
}

impl<'a> ViewAccesses<'a> {
    pub fn new(stream: &'a Stream, channel: Channel) -> Self {
        let (views, view_indices, max_indices, accesses, axis_indices) = Default::default();
        ViewAccesses { stream, channel, views, view_indices, max_indices, accesses, axis_indices }
    }

    pub fn len(&self) -> usize {
        self.accesses.len()
    }

    pub fn clear(&mut self) {
        self.accesses.clear();
        self.axis_indices.clear();
        self.max_indices.fill(0);
    }

    /// Records an access to `view` at `counters`, for the burst with index `burst`.
    #[inline]
    pub fn record_access(
        &mut self,
        view: &'a View,
        source: Option<DataSource>,
        lane: Option<usize>,
        counters: &Counters,
        burst: usize,
    ) {
        let view_index =
            *self.view_indices.entry(std::ptr::from_ref(view).addr()).or_insert_with(|| {
                let lanes = view.axes.iter().rfind(|axis| axis.along_lanes);
                let stride =
                    lanes.and_then(|axis| axis.layout.dims.first()).map_or(0, |dim| dim.stride);
                self.views.push(ViewEntry {
                    view,
                    source,
                    lane,
                    stride,
                    first_axis: self.max_indices.len(),
                });
                self.max_indices.resize(self.max_indices.len() + view.axes.len(), 0);
                self.views.len() as u32 - 1
            });
        let (entry, first_axis_index) = (&self.views[view_index as usize], self.axis_indices.len());
        for (axis, max_index) in view.axes.iter().zip(&mut self.max_indices[entry.first_axis..]) {
            let index = axis.index.evaluate(counters);
            *max_index = index.max(*max_index);
            self.axis_indices.push(index);
        }
        let mut start = ViewAccess::NON_UNIFORM;
        view.for_each_run_at(self.axis_indices[first_axis_index..].iter().copied(), |run| {
            if run.length == LANES && run.stride == entry.stride {
                start = run.offset;
            }
        });
        self.accesses.push(ViewAccess {
            start,
            view: view_index,
            first_axis_index: first_axis_index as u32,
            burst: burst as u32,
        });
    }

    /// Sorts the accesses by tensor index if any view has strided lanes. In stream order every
    /// element would miss the cache; in tensor order adjacent elements are copied together.
    pub fn sort_by_start(&mut self) {
        if self.views.iter().any(|entry| entry.lane.is_none() && !(0..=1).contains(&entry.stride)) {
            self.accesses.sort_unstable_by_key(|access| access.start);
        }
    }

    /// Writes the tensor elements for `channel` into `data`.
    pub fn fill_bursts(
        &self,
        channel: Channel,
        tensors: &[&[u16]],
        data: &mut impl IndexMut<usize, Output = Burst>,
    ) {
        let offsets = self.compute_offsets(channel);
        let mut transposer = Transposer::default();
        for access in &self.accesses {
            let (entry, burst_index) = (&self.views[access.view as usize], access.burst as usize);
            match (entry.source, offsets.get_start(access), entry.lane) {
                (Some(DataSource::Tensor(id)), Some(start), Some(lane)) => {
                    data[burst_index].0[lane] = tensors[id.0][start];
                }
                (Some(DataSource::Tensor(id)), Some(start), None) => match entry.stride {
                    0 | 1 => {
                        copy_strided(tensors[id.0], start, entry.stride, &mut data[burst_index].0)
                    }
                    stride => transposer.push(tensors[id.0], start, stride, burst_index, data),
                },
                (.., Some(lane)) => {
                    data[burst_index].0[lane] = self.gather_burst(access, &offsets, tensors).0[0]
                }
                (.., None) => data[burst_index] = self.gather_burst(access, &offsets, tensors),
            }
        }
        transposer.flush(data);
    }

    /// Calls `store` with the linear index and FP16 bits of each element in `bursts`, the read data
    /// of `channel`.
    pub fn scatter_bursts(
        &self,
        channel: Channel,
        bursts: &[Burst],
        mut store: impl FnMut(usize, u16),
    ) {
        let offsets = self.compute_offsets(channel);
        let mut store_run = |start: usize, stride: isize, lanes: &[u16]| {
            for (index, &bits) in lanes.iter().enumerate() {
                store(start.wrapping_add_signed(index as isize * stride), bits);
            }
        };
        for (access, Burst(lanes)) in self.accesses.iter().zip(bursts) {
            match offsets.get_start(access) {
                Some(start) => store_run(start, self.views[access.view as usize].stride, lanes),
                None => self.for_each_run(access, &offsets, |run| {
                    store_run(run.offset as usize, run.stride, &lanes[run.position..][..run.length])
                }),
            }
        }
    }

    #[inline(never)]
    fn gather_burst(
        &self,
        access: &ViewAccess,
        offsets: &ChannelOffsets,
        tensors: &[&[u16]],
    ) -> Burst {
        let mut burst = Burst::ZERO;
        self.for_each_run(access, offsets, |run| {
            let lanes = &mut burst.0[run.position..][..run.length];
            match self.views[access.view as usize].source {
                Some(DataSource::Tensor(id)) => {
                    copy_strided(tensors[id.0], run.offset as usize, run.stride, lanes)
                }
                Some(DataSource::Number(literal)) => {
                    lanes.fill(round_to_f16(literal.value()).to_bits())
                }
                None => {}
            }
        });
        burst
    }

    #[inline(always)]
    fn for_each_run(
        &self,
        access: &ViewAccess,
        offsets: &ChannelOffsets,
        visit: impl FnMut(StridedRun),
    ) {
        let ViewEntry { view, first_axis, .. } = self.views[access.view as usize];
        let axis_indices = self.axis_indices[access.first_axis_index as usize..]
            .iter()
            .zip(&offsets.axis_indices[first_axis..]);
        view.for_each_run_at(axis_indices.map(|(index, shift)| index.wrapping_add(*shift)), visit);
    }

    fn compute_offsets(&self, channel: Channel) -> ChannelOffsets {
        let [from, to] =
            [self.channel, channel].map(|channel| self.stream.get_initial_counters(channel));
        let mut axis_indices = Vec::with_capacity(self.max_indices.len());
        let compute_distance = |entry: &ViewEntry| {
            let axes = &entry.view.axes;
            let mut distance =
                (axes.iter().filter(|axis| axis.along_lanes).count() < 2).then_some(0);
            for (axis, &max_index) in axes.iter().zip(&self.max_indices[entry.first_axis..]) {
                let [from, to] = [&from, &to].map(|counters| axis.index.evaluate(counters));
                axis_indices.push(to.wrapping_sub(from));
                let lanes = if axis.along_lanes { LANES } else { 1 };
                let end = max_index.saturating_add(to.saturating_sub(from)).saturating_add(lanes);
                distance = match axis.layout.dims[..] {
                    _ if from == to => distance,
                    [only] if end.max(from) <= only.extent => {
                        distance.map(|sum| sum + (to as isize - from as isize) * only.stride)
                    }
                    _ => None,
                };
            }
            distance
        };
        let distances = self.views.iter().map(compute_distance).collect();
        ChannelOffsets { axis_indices, distances }
    }
}

impl ChannelOffsets {
    /// Returns the linear index of lane 0, if the lanes of `access` are known to be one
    /// constant-stride run.
    #[inline(always)]
    fn get_start(&self, access: &ViewAccess) -> Option<usize> {
        let distance = self.distances[access.view as usize]
            .filter(|_| access.start != ViewAccess::NON_UNIFORM)?;
        Some((access.start + distance) as usize)
    }
}
