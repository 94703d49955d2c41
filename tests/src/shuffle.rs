//! Random reordering of the accesses between two fences.

use fimdram_arch::Address;
use rand::Rng;
use rand::seq::SliceRandom;

/// Shuffles `group` in place. Accesses to the same address keep their relative order.
pub fn shuffle_fence_group<T: Copy>(
    group: &mut [T],
    get_address: impl Fn(&T) -> Address,
    rng: &mut impl Rng,
) {
    let mut by_address = group.to_vec();
    by_address.sort_by_key(|access| {
        let Address { bank, row, column } = get_address(access);
        (bank, row, column)
    });
    let mut indices = Vec::from_iter(0..group.len());
    indices.shuffle(rng);
    let mut free_indices = &mut indices[..];
    for accesses in by_address.chunk_by(|left, right| get_address(left) == get_address(right)) {
        let assigned = free_indices.split_off_mut(..accesses.len()).expect("one index per access");
        assigned.sort_unstable();
        assigned.iter().zip(accesses).for_each(|(&index, access)| group[index] = *access);
    }
}
