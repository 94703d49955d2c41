//! The data layout in the banks: the bank of each tile within a unit, and its burst offsets.

mod addressing;
mod bank_layout;
mod placement;
mod transactions;

pub use addressing::{Addressing, Aligned, Packed, ResultTiles};
pub use bank_layout::{BankLayout, TileLayout, UnitBank};
pub(crate) use bank_layout::{BufferKey, count_rows, lay_out_per_bank};
pub use placement::{BankAccess, ByOperand, OneBank, Placement, Timed};
pub use transactions::{Blocked, Strided, TransactionMapping};
