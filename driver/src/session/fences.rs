//! Removes redundant fences.

use fimdram_arch::Transaction;

/// Emits a fence only between two accesses of a channel, and merges consecutive fences.
///
/// Program steps cannot do this themselves, because they are generated independently of their
/// neighbours.
#[derive(Clone, Copy, Debug, Default)]
pub struct FenceFilter {
    has_seen_access: bool,
    has_pending_fence: bool,
}

impl FenceFilter {
    /// Returns the transactions to send for the channel's next `transaction`. A fence is delayed
    /// until the following RD or WR.
    #[inline]
    pub fn filter_transaction<'t>(
        &mut self,
        transaction: &'t Transaction,
    ) -> impl Iterator<Item = &'t Transaction> + use<'t> {
        let is_fence = matches!(transaction, Transaction::Fence);
        let fence = (self.has_pending_fence && !is_fence).then_some(&Transaction::Fence);
        (self.has_pending_fence, self.has_seen_access) =
            (is_fence && self.has_seen_access, self.has_seen_access || !is_fence);
        fence.into_iter().chain((!is_fence).then_some(transaction))
    }
}
