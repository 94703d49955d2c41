//! The register files of all units, time-multiplexed onto one physical unit.

use fimdram_arch::{LANES, Target};

use super::job::{Job, Location, LocationKind, register_index};
use super::unit::Unit;
use crate::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum DatapathState {
    Idle,
    Fetch,
    AwaitBank,
    Drain,
    Store,
}

/// Executes one job at a time. The units are pipelined, unless the destination is a bank.
#[derive(LogicBlock, Default)]
pub struct Datapath {
    pub clock: Signal<In, Clock>,
    /// Strobe. `job` and `data` must be stable until `done`.
    pub start: Signal<In, Bit>,
    pub job: Signal<In, Job>,
    pub data: Signal<In, BurstBits>,
    /// Strobe: the job is complete.
    pub done: Signal<Out, Bit>,
    /// The most recent result, for any destination.
    pub result: Signal<Out, BurstBits>,
    /// Write enable: `result` is written to register index `written_slot`.
    pub written: Signal<Out, Bit>,
    pub written_slot: Signal<Out, Bits<5>>,

    /// Bank access request, accepted when `bank_ready` is also high. The write data is `result`.
    pub bank_valid: Signal<Out, Bit>,
    pub bank_ready: Signal<In, Bit>,
    pub bank_write: Signal<Out, Bit>,
    /// The burst offset within the frame: `bank << 5 | column`.
    pub bank_offset: Signal<Out, Bits<9>>,
    pub bank_data_valid: Signal<In, Bit>,
    pub bank_data: Signal<In, BurstBits>,

    max_unit: Param<Bits<4>>,
    bank_in_unit_bits: Param<Bits<4>>,
    bank_in_unit_mask: Param<Bits<5>>,
    srf_index: Param<Bits<5>>,
    ones: Param<BurstBits>,
    negative_zeros: Param<BurstBits>,

    registers: RAM<BurstBits, 9>,
    unit: Unit,
    state: DFF<DatapathState>,
    done_reg: DFF<Bit>,
    /// The unit indices in the operand fetch stage and the writeback stage.
    fetch_unit: DFF<Bits<4>>,
    writeback_unit: DFF<Bits<4>>,
    last_unit: DFF<Bits<4>>,
    /// The number of operands still to fetch for this unit after the current one.
    remaining_operands: DFF<Bits<2>>,

    // Operand pipeline: register read, source multiplexer, then input of the unit.
    read_valid: DFF<Bit>,
    read_location: DFF<Location>,
    read_last: DFF<Bit>,
    operand_valid: DFF<Bit>,
    operand_location: DFF<Location>,
    operand_last: DFF<Bit>,
    operand: DFF<BurstBits>,

    fetch_location: Signal<Local, Location>,
    destination: Signal<Local, Location>,
    index: Signal<Local, Bits<5>>,
    bank: Signal<Local, Bits<5>>,
    advance_operand: Signal<Local, Bit>,
}

fn broadcast_constant(lane: u64) -> Param<BurstBits> {
    Param::new((0..LANES).fold(BurstBits::default(), |burst, _| (burst << 16) | lane))
}

impl Datapath {
    pub fn new(target: &Target) -> Self {
        Self {
            max_unit: Param::from_int(target.geometry.unit_count() - 1),
            bank_in_unit_bits: Param::from_int(target.geometry.banks_per_unit.ilog2()),
            bank_in_unit_mask: Param::from_int(target.geometry.banks_per_unit - 1),
            srf_index: Param::from_int(register_index::SRF),
            ones: broadcast_constant(0x3C00),
            negative_zeros: broadcast_constant(0x8000),
            unit: Unit::new(target),
            ..Self::default()
        }
    }
}

impl Logic for Datapath {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self,
            clock,
            state,
            done_reg,
            fetch_unit,
            writeback_unit,
            last_unit,
            remaining_operands
        );
        dff_setup!(self, clock, read_valid, read_location, read_last);
        dff_setup!(self, clock, operand_valid, operand_location, operand_last, operand);
        clock!(self, clock, unit);
        self.registers.read_clock.next = self.clock.val();
        self.registers.write_clock.next = self.clock.val();

        self.destination.next = self.job.val().destination;
        match self.remaining_operands.q.val().index() {
            0 => self.fetch_location.next = self.job.val().source,
            1 => self.fetch_location.next = self.job.val().right,
            _ => self.fetch_location.next = self.job.val().left,
        }
        self.index.next = self.fetch_location.val().index;
        if self.fetch_location.val().kind == LocationKind::Scalar {
            self.index.next = self.srf_index.val();
        }
        self.registers.read_address.next =
            (bit_cast::<9, 4>(self.fetch_unit.q.val()) << 5) | bit_cast::<9, 5>(self.index.val());

        self.bank_write.next = self.state.q.val() == DatapathState::Store;
        self.bank_valid.next = self.state.q.val() == DatapathState::Store
            || (self.state.q.val() == DatapathState::Fetch
                && self.fetch_location.val().kind == LocationKind::Bank);
        if self.state.q.val() == DatapathState::Store {
            self.index.next = self.destination.val().index;
        }
        self.bank.next = (bit_cast::<5, 4>(self.fetch_unit.q.val())
            << self.bank_in_unit_bits.val())
            | (self.index.val() & self.bank_in_unit_mask.val());
        self.bank_offset.next =
            (bit_cast::<9, 5>(self.bank.val()) << 5) | bit_cast::<9, 5>(self.job.val().column);

        self.read_valid.d.next = false;
        self.read_location.d.next = self.fetch_location.val();
        self.read_last.d.next = self.remaining_operands.q.val() == 0;
        self.operand_valid.d.next = self.read_valid.q.val();
        self.operand_location.d.next = self.read_location.q.val();
        self.operand_last.d.next = self.read_last.q.val();
        if self.read_valid.q.val() {
            match self.read_location.q.val().kind {
                LocationKind::External => self.operand.d.next = self.data.val(),
                LocationKind::Immediate => self.operand.d.next = self.data.val(),
                LocationKind::Zero => self.operand.d.next = 0.into(),
                LocationKind::One => self.operand.d.next = self.ones.val(),
                LocationKind::NegativeZero => self.operand.d.next = self.negative_zeros.val(),
                _ => self.operand.d.next = self.registers.read_data.val(),
            }
        }

        self.done_reg.d.next = false;
        self.advance_operand.next = false;
        match self.state.q.val() {
            DatapathState::Idle => {
                self.fetch_unit.d.next = 0.into();
                self.writeback_unit.d.next = 0.into();
                self.last_unit.d.next = self.max_unit.val();
                if self.job.val().single_unit {
                    self.fetch_unit.d.next = self.job.val().unit;
                    self.writeback_unit.d.next = self.job.val().unit;
                    self.last_unit.d.next = self.job.val().unit;
                }
                self.remaining_operands.d.next = 0.into();
                if self.job.val().arithmetic {
                    self.remaining_operands.d.next = 2.into();
                }
                if self.start.val() {
                    self.state.d.next = DatapathState::Fetch;
                }
            }
            DatapathState::Fetch => {
                if self.fetch_location.val().kind != LocationKind::Bank {
                    self.read_valid.d.next = true;
                    self.advance_operand.next = true;
                } else if self.bank_ready.val() {
                    self.state.d.next = DatapathState::AwaitBank;
                }
            }
            DatapathState::AwaitBank => {
                // `read_location` and `read_last` already describe this operand.
                self.operand.d.next = self.bank_data.val();
                if self.bank_data_valid.val() {
                    self.operand_valid.d.next = true;
                    self.advance_operand.next = true;
                }
            }
            DatapathState::Drain => {
                if self.unit.result_valid.val() {
                    if self.destination.val().kind == LocationKind::Bank {
                        self.state.d.next = DatapathState::Store;
                    } else if self.writeback_unit.q.val() == self.last_unit.q.val() {
                        self.done_reg.d.next = true;
                        self.state.d.next = DatapathState::Idle;
                    }
                }
            }
            DatapathState::Store => {
                if self.bank_ready.val() {
                    self.fetch_unit.d.next = self.fetch_unit.q.val() + 1;
                    self.state.d.next = DatapathState::Fetch;
                    if self.fetch_unit.q.val() == self.last_unit.q.val() {
                        self.done_reg.d.next = true;
                        self.state.d.next = DatapathState::Idle;
                    }
                }
            }
            _ => self.state.d.next = DatapathState::Idle,
        }
        if self.advance_operand.val() {
            self.state.d.next = DatapathState::Fetch;
            if self.remaining_operands.q.val().any() {
                self.remaining_operands.d.next = self.remaining_operands.q.val() - 1;
            } else {
                if self.job.val().arithmetic {
                    self.remaining_operands.d.next = 2.into();
                }
                if self.destination.val().kind == LocationKind::Bank
                    || self.fetch_unit.q.val() == self.last_unit.q.val()
                {
                    self.state.d.next = DatapathState::Drain;
                } else {
                    self.fetch_unit.d.next = self.fetch_unit.q.val() + 1;
                }
            }
        }

        self.index.next = self.operand_location.q.val().index;
        self.unit.arithmetic.next = self.job.val().arithmetic;
        self.unit.relu.next = self.job.val().relu;
        self.unit.select_maximum.next = self.job.val().maximum;
        self.unit.operand_valid.next = self.operand_valid.q.val();
        self.unit.operand.next = self.operand.q.val();
        self.unit.broadcast.next = self.operand_location.q.val().kind == LocationKind::Scalar
            || self.operand_location.q.val().kind == LocationKind::Immediate;
        self.unit.broadcast_lane.next = self.index.val().get_bits::<4>(0);
        self.unit.last.next = self.operand_last.q.val();

        self.written_slot.next = self.destination.val().index;
        if self.destination.val().kind == LocationKind::Scalar {
            self.written_slot.next = self.srf_index.val();
        }
        self.written.next = self.unit.result_valid.val()
            && (self.destination.val().kind == LocationKind::Register
                || self.destination.val().kind == LocationKind::Scalar);
        if self.unit.result_valid.val() {
            self.writeback_unit.d.next = self.writeback_unit.q.val() + 1;
        }
        self.registers.write_enable.next = self.written.val();
        self.registers.write_address.next = (bit_cast::<9, 4>(self.writeback_unit.q.val()) << 5)
            | bit_cast::<9, 5>(self.written_slot.val());
        self.registers.write_data.next = self.unit.result.val();
        self.result.next = self.unit.result.val();
        self.done.next = self.done_reg.q.val();
    }
}
