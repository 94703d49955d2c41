//! Typed indices of IR entities.
//!
//! Each implements [`EntityRef`], so side tables are `cranelift_entity` maps that accept only the
//! matching index type. They wrap a `usize`, not the `u32` of `entity_impl!`, so that an index from
//! a corrupt program file reaches the verifier untruncated.

use std::fmt;

use cranelift_entity::EntityRef;

/// Identifies a graph node and the tensor that it produces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(transparent)]
pub struct TensorId(pub usize);

/// An index into a body's scalars, or a register of a loop nest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ScalarId(pub usize);

/// An index into `Graph::ops`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct OpId(pub usize);

macro_rules! impl_entity_ref {
    ($($id:ident),*) => {
        $(impl EntityRef for $id {
            #[inline]
            fn new(index: usize) -> Self {
                $id(index)
            }

            #[inline]
            fn index(self) -> usize {
                self.0
            }
        })*
    };
}
impl_entity_ref!(TensorId, ScalarId, OpId);

impl fmt::Display for TensorId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%t{}", self.0)
    }
}

impl fmt::Display for ScalarId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}
