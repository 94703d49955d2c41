//! The summation order of a reduction.

/// The summation order of a reduction.
///
/// Partial sum `block * interleave + lane` consists of `chunk_count` chunks. Chunk `j` starts from
/// zero and, for each `step` in `0..chunk_length`, adds term `((block * chunk_count + j) *
/// chunk_length + step) * interleave + lane` if it exists. Multiple chunks are then added
/// sequentially, starting from zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SumOrder {
    /// The number of contiguous blocks into which the terms are split.
    pub block_count: usize,
    /// The number of chunks per partial sum.
    pub chunk_count: usize,
    /// The number of terms per chunk.
    pub chunk_length: usize,
    /// The number of partial sums over which a block's terms are distributed round-robin.
    pub interleave: usize,
}

impl SumOrder {
    /// Creates the order that adds `term_count` terms sequentially.
    pub fn from_term_count(term_count: usize) -> SumOrder {
        SumOrder { block_count: 1, chunk_count: 1, chunk_length: term_count, interleave: 1 }
    }

    /// Returns the number of partial sums per element.
    pub fn count_partial_sums(&self) -> usize {
        self.block_count * self.interleave
    }
}
