//! Relocates inherited reserved rows, mode banks and registers that do not fit an overridden
//! geometry. Explicitly specified values are never changed, and are validated as they are.

use super::Target;
use crate::address::{Bank, Column, Row};

impl Target {
    /// `is_explicit(table, key)` returns whether the description sets `key`. The geometry must be
    /// valid.
    pub(super) fn relocate_inherited(&mut self, is_explicit: &impl Fn(&str, &str) -> bool) {
        self.relocate_mode_banks(&|key| is_explicit("modes", key));
        if self.validate_registers().is_err() {
            self.relocate_registers(&|key| is_explicit("register_columns", key));
        }
        if self.validate_rows().is_err() {
            self.relocate_rows(&|key| is_explicit("rows", key));
        }
    }

    fn relocate_mode_banks(&mut self, is_explicit: &impl Fn(&str) -> bool) {
        let (geometry, modes) = (&self.geometry, &mut self.modes);
        if !is_explicit("enter_banks") {
            // Out-of-range banks map to the upper half of the smaller channel.
            let (banks, inherited_banks) =
                (geometry.bank_count() as u8, std::mem::take(&mut modes.enter_banks));
            for bank in inherited_banks {
                let bank = if bank.0 < banks { bank } else { Bank(banks / 4 * 2 + bank.0 % 2) };
                modes.enter_banks.extend((!modes.enter_banks.contains(&bank)).then_some(bank));
            }
        }
        if !is_explicit("leave_banks") {
            modes.leave_banks.retain(|bank| bank.index() < geometry.banks_per_unit);
        }
        if !is_explicit("column") {
            modes.column = modes.column.min(Column((geometry.columns - 1) as u8));
        }
    }

    /// Assigns each register without an explicit column the lowest free aligned columns.
    fn relocate_registers(&mut self, is_explicit: &impl Fn(&str) -> bool) {
        let (geometry, columns) = (&self.geometry, &mut self.register_columns);
        let registers = geometry.registers;
        let mut spans = [
            ("mode", Some(&mut columns.mode), 1, 1),
            ("srf", columns.srf.as_mut(), 1, 1),
            ("crf", columns.crf.as_mut(), geometry.crf_burst_count(), 1),
            ("grf_a", Some(&mut columns.grf_a), registers, registers),
            ("grf_b", Some(&mut columns.grf_b), registers, registers),
        ];
        spans.sort_by_key(|(key, ..)| !is_explicit(key));
        let mut used_columns = Vec::new();
        for (key, first, count, alignment) in spans {
            let Some(first) = first else { continue };
            let is_free = |&start: &usize| {
                (start..start + count).all(|column| !used_columns.contains(&column))
            };
            if !is_explicit(key) {
                let free = (0..)
                    .step_by(alignment)
                    .find(is_free)
                    .expect("an unbounded range must contain free columns");
                *first = Column(free as u8);
            }
            used_columns.extend(first.index()..first.index() + count);
        }
    }

    /// Assigns the register row the last free row of the first reserved block, and the other
    /// reserved rows the first free rows.
    fn relocate_rows(&mut self, is_explicit: &impl Fn(&str) -> bool) {
        let (top_bit, rows) = (self.geometry.rows.trailing_zeros() - 1, &mut self.rows);
        if !is_explicit("reserved_bit") {
            rows.reserved_bit = rows.reserved_bit.min(top_bit);
        }
        if rows.reserved_bit > top_bit {
            return;
        }
        let first = 1_u16 << rows.reserved_bit;
        let rows_by_key = [
            ("registers", &mut rows.registers),
            ("park", &mut rows.park),
            ("enter", &mut rows.enter),
            ("leave", &mut rows.leave),
        ];
        let (explicit, inherited): (Vec<_>, Vec<_>) =
            rows_by_key.into_iter().partition(|(key, _)| is_explicit(key));
        let mut free = (first..=first - 1 + first)
            .map(Row)
            .filter(|row| explicit.iter().all(|(_, explicit)| **explicit != *row));
        for (key, row) in inherited {
            *row = if key == "registers" { free.next_back() } else { free.next() }.unwrap_or(*row);
        }
    }
}
