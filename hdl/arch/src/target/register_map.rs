//! The mapping between DRAM addresses and registers.

use super::{AddressBits, Control, Register, Target};
use crate::address::{Address, Bank, Column, Parity, Row};
use crate::isa::{LaneInstruction, Operand, OperandKind, Operation};

impl Target {
    /// Returns the register mapped at `row` and `column`, if any.
    #[inline]
    pub fn find_register(&self, row: Row, column: Column) -> Option<Register> {
        let (columns, geometry) = (&self.register_columns, &self.geometry);
        let row_offset = self.rows.registers.index().checked_sub(row.index())?;
        let offset = row_offset * geometry.columns + column.index();
        let find_index = |first: Column, count: usize| {
            offset
                .checked_sub(first.index())
                .filter(|&index| index < count)
                .map(|index| index as u8)
        };
        None.or_else(|| find_index(columns.grf_a, geometry.registers).map(Register::GrfA))
            .or_else(|| find_index(columns.grf_b, geometry.registers).map(Register::GrfB))
            .or_else(|| find_index(columns.mode, 1).map(|_| Register::Mode))
            .or_else(|| find_index(columns.srf?, 1).map(|_| Register::Srf))
            .or_else(|| find_index(columns.crf?, geometry.crf_burst_count()).map(Register::Crf))
    }

    /// Returns the row and column of `register`. All registers of one GRF file are in one row.
    ///
    /// # Panics
    /// For the SRF or the CRF of a host-driven target.
    pub fn locate_register(&self, register: Register) -> (Row, Column) {
        let columns = &self.register_columns;
        let (first, index) = match register {
            Register::Mode => (Some(columns.mode), 0),
            Register::Srf => (columns.srf, 0),
            Register::Crf(index) => (columns.crf, index),
            Register::GrfA(index) => (Some(columns.grf_a), index),
            Register::GrfB(index) => (Some(columns.grf_b), index),
        };
        let offset =
            first.expect("SRF and CRF addresses require a target with a sequencer").index()
                + usize::from(index);
        let (row_offset, column) = (offset / self.geometry.columns, offset % self.geometry.columns);
        (Row(self.rows.registers.0 - row_offset as u16), Column(column as u8))
    }

    /// Returns the address of `register` in `bank`.
    ///
    /// # Panics
    /// In the same cases as [`Target::locate_register`].
    pub fn get_register_address(&self, register: Register, bank: Bank) -> Address {
        let (row, column) = self.locate_register(register);
        Address { bank, row, column }
    }

    /// Returns the number of register rows, counted downwards from `rows.registers`.
    #[inline]
    pub fn count_register_rows(&self) -> usize {
        let end = self.iter_register_columns().map(|span| span.end).fold(0, usize::max);
        end.div_ceil(self.geometry.columns)
    }

    /// Returns whether `row` is a register row.
    #[inline]
    pub fn is_register_row(&self, row: Row) -> bool {
        match self.rows.registers.index().checked_sub(row.index()) {
            Some(0) => true,
            Some(row_offset) => {
                self.rows.is_reserved(row) && row_offset < self.count_register_rows()
            }
            None => false,
        }
    }

    /// Iterates over the column range of each register kind.
    pub(super) fn iter_register_columns(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        let (columns, geometry) = (&self.register_columns, &self.geometry);
        let spans = [
            (Some(columns.mode), 1),
            (columns.srf, 1),
            (columns.crf, geometry.crf_burst_count()),
            (Some(columns.grf_a), geometry.registers),
            (Some(columns.grf_b), geometry.registers),
        ];
        spans.into_iter().filter_map(|(first, count)| Some(first?.index()..first?.index() + count))
    }

    /// Returns the address bits that index GRF `file` in an auto `operation`.
    #[inline]
    pub fn get_auto_index_bits(&self, operation: Operation, file: OperandKind) -> AddressBits {
        match (self.auto_mac, operation, file) {
            (Some(mac), Operation::Mac, OperandKind::GrfA) => mac.grf_a,
            (Some(mac), Operation::Mac, _) => mac.grf_b,
            _ => AddressBits::Low,
        }
    }

    /// Returns the register index of `operand` when `instruction` is triggered at `row` and
    /// `column`.
    #[inline]
    pub fn resolve_register_index(
        &self,
        instruction: &LaneInstruction,
        operand: Operand,
        row: Row,
        column: Column,
    ) -> usize {
        if !operand.kind.is_grf() {
            return operand.index.into();
        }
        let index = match self.get_auto_index_bits(instruction.operation, operand.kind) {
            _ if !instruction.auto => operand.index.into(),
            AddressBits::Low => column.index(),
            AddressBits::High => self.geometry.get_tile_index(row, column),
        };
        index & (self.geometry.registers - 1)
    }

    /// Returns the bank index within the unit that a bank operand of `parity` selects, in a trigger
    /// through `bank`.
    #[inline]
    pub fn resolve_bank_in_unit(&self, parity: Parity, bank: Bank) -> usize {
        self.geometry.get_bank_in_unit(match self.control {
            Control::Sequencer => Bank(bank.0 & !1 | parity as u8),
            Control::Host => bank,
        })
    }

    /// Returns the register of an all-bank move at `address` with the `wide` bit set. The address
    /// bit above the index selects the file.
    #[inline]
    pub fn select_move_register(&self, address: Address) -> Operand {
        self.select_grf_register(
            self.geometry.get_tile_index(address.row, address.column) & 1 == 1,
            address.column,
        )
    }

    /// Returns the register that a WR to `address` stores, for a NOP or for an all-bank move with
    /// the `wide` bit clear.
    #[inline]
    pub fn select_store_register(&self, address: Address) -> Operand {
        match self.geometry.banks_per_unit {
            1 => self.select_move_register(address),
            _ => self.select_grf_register(address.bank.parity() == Parity::Odd, address.column),
        }
    }

    /// Returns the location at which a NOP stores GRF `register`: the bank parity, and `row *
    /// columns + column` modulo [`Target::store_period`].
    pub fn get_store_location(&self, register: Operand) -> (Parity, usize) {
        let index = usize::from(register.index);
        match (register.kind, self.geometry.banks_per_unit) {
            (OperandKind::GrfB, 1) => (Parity::Even, self.geometry.registers + index),
            (OperandKind::GrfB, _) => (Parity::Odd, index),
            _ => (Parity::Even, index),
        }
    }

    /// Returns the period, in bursts, of the mapping from addresses to the register that a NOP
    /// stores.
    pub fn store_period(&self) -> usize {
        self.geometry.registers * if self.geometry.banks_per_unit == 1 { 2 } else { 1 }
    }

    /// Returns the register of GRF_A or GRF_B that the low bits of `column` select.
    #[inline]
    pub fn select_grf_register(&self, in_grf_b: bool, column: Column) -> Operand {
        Operand {
            kind: if in_grf_b { OperandKind::GrfB } else { OperandKind::GrfA },
            index: column.0 & (self.geometry.registers - 1) as u8,
        }
    }
}
