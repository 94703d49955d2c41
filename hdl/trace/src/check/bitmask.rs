//! Helpers for sets that are stored as bit masks.

/// Iterates over the indices of the set bits of `mask`, in ascending order.
#[inline]
pub(super) fn iter_set_bits(mask: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mut mask = mask.into();
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lowest)
    })
}

/// Formats the banks in `mask` as "bank 3" or "banks 0, 1, 8".
pub(super) fn format_bank_list(mask: u32) -> String {
    let numbers: Vec<String> = iter_set_bits(mask).map(|bank| bank.to_string()).collect();
    format!("bank{} {}", if numbers.len() == 1 { "" } else { "s" }, numbers.join(", "))
}
