//! Sparse bank storage: only rows that have been written are allocated.
//!
//! A *stripe* stores one row of the banks that have the same `bank_in_unit` index in all units, in
//! column-major order. The bursts that the units access for one trigger are therefore contiguous.

use std::cell::Cell;

use fimdram_arch::target::Geometry;
use fimdram_arch::{Burst, Column, Row};
use rustc_hash::FxHashMap;

use crate::arena::ArenaBlock;
use crate::lanes::op::{StridedOperand, Vector};

#[derive(Debug)]
pub struct Banks {
    unit_count: usize,
    column_count: usize,
    /// In allocation order.
    stripes: Vec<ArenaBlock>,
    stripe_indices: FxHashMap<(u8, Row), u32>,
    /// Lookup cache: the row and index of the last stripe found, for each `bank_in_unit`.
    last_lookup: [Cell<Option<(Row, usize)>>; Geometry::MAX_BANKS_PER_UNIT],
    /// The zero vector returned for unallocated rows.
    zero_vector: Box<[Cell<Burst>]>,
}

impl Banks {
    pub fn new(geometry: &Geometry) -> Banks {
        Banks {
            unit_count: geometry.unit_count(),
            column_count: geometry.columns,
            stripes: Vec::new(),
            stripe_indices: FxHashMap::default(),
            last_lookup: Default::default(),
            zero_vector: vec![Cell::default(); geometry.unit_count()].into(),
        }
    }

    /// Returns the size of all allocated rows, in bytes.
    pub fn get_allocated_bytes(&self) -> usize {
        self.stripes.len() * self.column_count * self.unit_count * Burst::BYTES
    }

    /// Returns each unit's burst at `row` and `column`. Call [`Banks::allocate_row`] before writing
    /// to them.
    #[inline(always)]
    pub fn get_vector(&self, bank_in_unit: usize, row: Row, column: Column) -> Vector<'_> {
        self.get_strided(bank_in_unit, row, column).get_vector(0, self.unit_count)
    }

    /// Like [`Banks::get_vector`], for consecutive columns starting at `column`.
    #[inline(always)]
    pub fn get_strided(&self, bank_in_unit: usize, row: Row, column: Column) -> StridedOperand<'_> {
        match self.find_stripe(bank_in_unit, row) {
            Some(stripe) => StridedOperand {
                bursts: &self.stripes[stripe][column.index() * self.unit_count..],
                stride: self.unit_count,
            },
            None => StridedOperand::from_vector(&self.zero_vector),
        }
    }

    /// Allocates `row` if it is not yet allocated.
    #[inline(always)]
    pub fn allocate_row(&mut self, bank_in_unit: usize, row: Row) -> &Banks {
        if self.find_stripe(bank_in_unit, row).is_none() {
            self.allocate_stripe(bank_in_unit, row);
        }
        self
    }

    #[inline(always)]
    fn find_stripe(&self, bank_in_unit: usize, row: Row) -> Option<usize> {
        match self.last_lookup[bank_in_unit].get() {
            Some((cached_row, stripe)) if cached_row == row => Some(stripe),
            _ => self.find_stripe_uncached(bank_in_unit, row),
        }
    }

    #[inline(never)]
    fn find_stripe_uncached(&self, bank_in_unit: usize, row: Row) -> Option<usize> {
        let stripe = *self.stripe_indices.get(&(bank_in_unit as u8, row))? as usize;
        self.last_lookup[bank_in_unit].set(Some((row, stripe)));
        Some(stripe)
    }

    #[inline(never)]
    fn allocate_stripe(&mut self, bank_in_unit: usize, row: Row) {
        self.stripe_indices.insert((bank_in_unit as u8, row), self.stripes.len() as u32);
        self.stripes.push(ArenaBlock::new(self.column_count * self.unit_count));
    }
}
