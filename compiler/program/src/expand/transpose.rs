//! Fills bursts whose lanes are strided in the tensor, by transposing blocks of eight adjacent
//! bursts.

use std::ops::IndexMut;

use fimdram_arch::{Burst, LANES};
use wide::i16x8;
use zerocopy::transmute;

use fimdram_ir::graph::copy_strided;

const BLOCK_SIZE: usize = 8;

/// Buffers bursts for as long as each starts one element after the previous one.
#[derive(Default)]
pub(super) struct Transposer<'a> {
    tensor: &'a [u16],
    start: usize,
    stride: isize,
    /// The index in `data` of each pending burst.
    destinations: [usize; BLOCK_SIZE],
    pending_count: usize,
}

impl<'a> Transposer<'a> {
    /// Queues filling `data[destination]` with the elements at `start`, `start + stride`, ... The
    /// copy occurs in a later call, at the latest in [`Transposer::flush`].
    #[inline(always)]
    pub fn push(
        &mut self,
        tensor: &'a [u16],
        start: usize,
        stride: isize,
        destination: usize,
        data: &mut impl IndexMut<usize, Output = Burst>,
    ) {
        let is_adjacent = self.pending_count < BLOCK_SIZE
            && (start, stride) == (self.start + self.pending_count, self.stride)
            && std::ptr::eq(tensor, self.tensor);
        if !is_adjacent {
            self.flush(data);
            (self.tensor, self.start, self.stride) = (tensor, start, stride);
        }
        self.destinations[self.pending_count] = destination;
        self.pending_count += 1;
    }

    /// Fills all pending bursts in `data`.
    pub fn flush(&mut self, data: &mut impl IndexMut<usize, Output = Burst>) {
        let pending_count = std::mem::take(&mut self.pending_count);
        if pending_count < BLOCK_SIZE {
            for (start, &destination) in (self.start..).zip(&self.destinations[..pending_count]) {
                copy_strided(self.tensor, start, self.stride, &mut data[destination].0);
            }
            return;
        }
        let row = |lane: usize| {
            let start = self.start.wrapping_add_signed(lane as isize * self.stride);
            let elements: [u16; BLOCK_SIZE] =
                *self.tensor[start..].first_chunk().expect("a verified view is in bounds");
            i16x8::from_array(transmute!(elements))
        };
        let low = i16x8::transpose(std::array::from_fn(row));
        let high = i16x8::transpose(std::array::from_fn(|lane| row(LANES / 2 + lane)));
        for (burst, &destination) in self.destinations.iter().enumerate() {
            data[destination] = transmute!([low[burst].to_array(), high[burst].to_array()]);
        }
    }
}
