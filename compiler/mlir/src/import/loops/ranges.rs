//! Range analysis for the integers that a loop nest modifies.
//!
//! The first import pass assumes that no integer changes. If one does, the nest is imported again
//! with a wide assumed range for it. The assumption is valid if the total change over all
//! iterations cannot exceed that range, as for a counter. Otherwise the integer gets the full range
//! of its type.

use fimdram_ir::graph::ElementType;
use rustc_hash::FxHashMap;

use crate::import::bounds::Bounds;

/// The ranges that one import pass assumes for modified integers.
#[derive(Default)]
pub struct RangeAssumption {
    /// The buffers that are both loaded and stored, with the bounds stored in the first pass.
    pub mutable_buffers: FxHashMap<usize, Bounds>,
    /// Whether the initial range was exceeded, so that the full range of each type is assumed.
    pub uses_full_range: bool,
}

/// Returns the range first assumed for `ty`: larger than any count, and small enough that sums do
/// not overflow. Types narrower than 32 bits have none.
fn get_initial_range(ty: ElementType) -> Option<Bounds> {
    let ElementType::Integer(bits @ 32..) = ty else { return None };
    let limit = 1 << (bits - 2).min(42);
    Some(Bounds { min: -limit, max: limit })
}

impl RangeAssumption {
    /// Returns the assumed bounds of a modified value of type `ty`.
    pub fn get_bounds(&self, ty: ElementType) -> Bounds {
        get_initial_range(ty).filter(|_| !self.uses_full_range).unwrap_or(Bounds::from_type(ty))
    }

    /// Returns the bounds of a value after `iterations` updates, or `None` if they exceed the
    /// assumed bounds. The value starts within `initial`, and one update maps the assumed bounds to
    /// `next`.
    pub fn compute_final_bounds(
        &self,
        ty: ElementType,
        initial: Bounds,
        next: Bounds,
        iterations: u128,
    ) -> Option<Bounds> {
        let assumed = self.get_bounds(ty);
        if assumed == Bounds::from_type(ty) {
            return Some(initial.compute_hull(next));
        }
        let growth = (next.max - assumed.max).max(assumed.min - next.min).max(0);
        let drift =
            growth.checked_mul(iterations.try_into().ok()?).filter(|&drift| drift < assumed.max)?;
        let final_bounds = Bounds { min: initial.min - drift, max: initial.max + drift };
        assumed.contains(final_bounds).then_some(final_bounds)
    }
}
