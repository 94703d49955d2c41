//! Expands a compact stream into transactions.
//!
//! Most channels receive the same addresses and instructions, and differ only in their tensor data.
//! A stream is therefore expanded once per channel group, one [`TransactionBatch`] at a time, and
//! only the tensor elements are looked up per channel.

mod batch;
mod bindings;
mod channel_groups;
mod transpose;
mod traversal;
mod view;
mod view_accesses;

pub use batch::TransactionBatch;
pub use bindings::Bindings;
