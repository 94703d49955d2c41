//! Tracks the written locations of a channel.

use rustc_hash::FxHashMap;

use super::Rule;
use super::bitmask::format_bank_list;
use super::log::ViolationLog;
use fimdram_arch::address::{Column, Row};
use fimdram_arch::target::Geometry;

/// For each accessed row and column, the bit mask of the banks that have been written.
#[derive(Clone, Debug)]
pub(super) struct WrittenLocations {
    columns: usize,
    /// Every location counts as written from the start.
    pub is_preloaded: bool,
    rows: FxHashMap<Row, Box<[u32]>>,
}

impl WrittenLocations {
    pub fn new(geometry: &Geometry) -> WrittenLocations {
        WrittenLocations {
            columns: geometry.columns,
            is_preloaded: false,
            rows: FxHashMap::default(),
        }
    }

    /// Marks `row` and `column` as written in `banks`, and returns the banks in which it was not
    /// before.
    #[inline]
    pub fn mark_written(&mut self, banks: u32, row: Row, column: Column) -> u32 {
        let columns = self.rows.entry(row).or_insert_with(|| vec![0; self.columns].into());
        let unwritten_banks = banks & !columns[column.index()];
        columns[column.index()] |= banks;
        unwritten_banks
    }

    /// Checks a read by `reader`. Each unwritten location is reported once.
    #[inline]
    pub fn check_read(
        &mut self,
        banks: u32,
        row: Row,
        column: Column,
        reader: impl std::fmt::Display,
        log: &mut ViolationLog,
    ) {
        let missing = self.mark_written(banks, row, column);
        if missing != 0 && !self.is_preloaded {
            log.report_violation(Rule::UnwrittenRead, || {
                let banks = format_bank_list(missing);
                format!("{reader} reads row {row} column {column}, never written in {banks}")
            });
        }
    }
}
