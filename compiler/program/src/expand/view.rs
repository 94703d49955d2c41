//! Maps the lanes of a burst to tensor elements through a [`View`].

use fimdram_arch::LANES;

use crate::{Counters, View};
use fimdram_ir::graph::StridedRun;

impl View {
    /// Whether all lanes are padding at `counters`.
    #[inline]
    pub fn is_padding(&self, counters: &Counters) -> bool {
        self.axes.iter().any(|axis| {
            !axis.repeats_last && axis.index.evaluate(counters) >= axis.layout.count_elements()
        })
    }

    /// Calls `visit` for each constant-stride run of non-padding lanes at `counters`.
    #[inline]
    pub fn for_each_run(&self, counters: &Counters, visit: impl FnMut(StridedRun)) {
        self.for_each_run_at(self.axes.iter().map(|axis| axis.index.evaluate(counters)), visit);
    }

    /// Like [`View::for_each_run`], given the evaluated `indices` of the axes.
    #[inline(always)]
    pub(super) fn for_each_run_at(
        &self,
        indices: impl Iterator<Item = usize>,
        mut visit: impl FnMut(StridedRun),
    ) {
        let mut offset = self.offset as isize;
        let mut lanes = None;
        for (axis, index) in self.axes.iter().zip(indices) {
            let extent = axis.layout.count_elements();
            match extent.saturating_sub(index) {
                0 if axis.repeats_last => offset += axis.layout.compute_offset(extent - 1),
                0 => return,
                remaining if axis.along_lanes => lanes = Some((axis, index, remaining.min(LANES))),
                _ => offset += axis.layout.compute_offset(index),
            }
        }
        match lanes {
            Some((axis, index, count)) => {
                axis.layout.for_each_run(index, count, |run| {
                    visit(StridedRun { offset: offset + run.offset, ..run })
                });
                if axis.repeats_last && count < LANES {
                    let offset = offset + axis.layout.compute_offset(index + count - 1);
                    visit(StridedRun { offset, stride: 0, position: count, length: LANES - count });
                }
            }
            None => visit(StridedRun { offset, stride: 0, position: 0, length: LANES }),
        }
    }

    /// Calls `visit` with each non-padding lane and the linear index of its element.
    #[inline]
    pub fn for_each_element(&self, counters: &Counters, mut visit: impl FnMut(usize, usize)) {
        self.for_each_run(counters, |run| {
            (0..run.length).for_each(|index| {
                visit(run.position + index, (run.offset + index as isize * run.stride) as usize)
            });
        });
    }
}
