//! Register allocation. There is no spilling: the search tries a smaller tile instead.
//!
//! Physical registers are numbered consecutively through GRF_A and then GRF_B.

mod allocator;
mod colouring;
mod linear_scan;
mod liveness;

pub(crate) use allocator::to_grf_operand;
pub use allocator::{Demand, RegisterAllocator, RegisterAssignment, RegisterFile};
pub use colouring::Colouring;
pub use linear_scan::LinearScan;
pub(crate) use liveness::compute_demands;
