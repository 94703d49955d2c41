//! Decodes an RD or WR according to the current mode and the mode word's flags.

use fimdram_arch::target::Control;
use fimdram_arch::{Column, ModeWord, Target};

use super::address::AddressDecoder;
use super::job::{Job, Location, LocationKind, register_index};
use super::request::{Request, RequestKind};
use super::settings::Settings;
use crate::prelude::*;

/// Width of a column index that is linearised over all register rows.
const REGISTER_COLUMN_BITS: usize = 9;

/// The decoded function of an RD or WR.
#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
pub enum AccessKind {
    NoOp,
    /// A data transfer, described by `job`.
    Copy,
    Trigger,
    ModeWrite,
    /// Illegal: in AB or PIM mode, the command addresses a bank outside unit 0.
    UpperBank,
}

/// The persistent fields of the mode word. All zero at power-on.
#[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct)]
struct ModeFlags {
    even_masked: Bit,
    odd_masked: Bit,
    any_row: Bit,
    half_grf_move: Bit,
}

/// `kind` and `job` are valid one cycle after the inputs.
#[derive(LogicBlock, Default)]
pub struct AccessDecoder {
    pub clock: Signal<In, Clock>,
    pub settings: Signal<In, Settings>,
    pub request: Signal<In, Request>,
    pub data: Signal<In, BurstBits>,
    pub row: Signal<In, Bits<16>>,
    pub all_bank: Signal<In, Bit>,
    /// High in PIM mode until the microkernel exits.
    pub kernel_running: Signal<In, Bit>,
    pub kind: Signal<Out, AccessKind>,
    pub job: Signal<Out, Job>,

    /// Strobe: latch `data` as the mode word.
    pub set_mode: Signal<In, Bit>,
    /// Mode word fields of `data`, decoded for the bank tracker and the context sweep.
    pub new_pim: Signal<Out, Bit>,
    pub clear_a: Signal<Out, Bit>,
    pub clear_b: Signal<Out, Bit>,

    pub saved_flags: Signal<Out, Bits<4>>,
    pub restore: Signal<In, Bit>,
    pub restored_flags: Signal<In, Bits<4>>,

    register_row: Param<Bits<16>>,
    register_row_count: Param<Bits<16>>,
    column_bits: Param<Bits<4>>,
    host_driven: Param<Bit>,
    mode_column: Param<Bits<REGISTER_COLUMN_BITS>>,
    srf_column: Param<Bits<REGISTER_COLUMN_BITS>>,
    crf_column: Param<Bits<REGISTER_COLUMN_BITS>>,
    crf_burst_count: Param<Bits<REGISTER_COLUMN_BITS>>,
    grf_a_column: Param<Bits<REGISTER_COLUMN_BITS>>,
    grf_b_column: Param<Bits<REGISTER_COLUMN_BITS>>,
    grf_b_base: Param<Bits<5>>,
    srf_index: Param<Bits<5>>,
    crf_base: Param<Bits<5>>,
    pim_offset: Param<Bits<8>>,
    full_grf_move_offset: Param<Bits<8>>,
    trigger_offset: Param<Bits<8>>,
    clear_a_offset: Param<Bits<8>>,
    clear_b_offset: Param<Bits<8>>,

    address_decoder: AddressDecoder,
    mode_flags: DFF<ModeFlags>,
    kind_reg: DFF<AccessKind>,
    job_reg: DFF<Job>,

    column: Signal<Local, Bits<5>>,
    bank: Signal<Local, Bits<5>>,
    is_write: Signal<Local, Bit>,
    is_reserved_row: Signal<Local, Bit>,
    is_masked: Signal<Local, Bit>,
    is_trigger: Signal<Local, Bit>,
    register_row_index: Signal<Local, Bits<16>>,
    register_column: Signal<Local, Bits<REGISTER_COLUMN_BITS>>,
    grf_base_column: Signal<Local, Bits<REGISTER_COLUMN_BITS>>,
    crf_burst_index: Signal<Local, Bits<REGISTER_COLUMN_BITS>>,
    is_register_row: Signal<Local, Bit>,
    is_grf: Signal<Local, Bit>,
    is_grf_b: Signal<Local, Bit>,
    trigger_byte: Signal<Local, Bits<8>>,
    bank_location: Signal<Local, Location>,
    register_location: Signal<Local, Location>,
    host_location: Signal<Local, Location>,
}

impl AccessDecoder {
    pub fn new(target: &Target) -> Self {
        let (columns, geometry) = (&target.register_columns, &target.geometry);
        let register_column = |column: Option<Column>| {
            Param::from_int(column.map_or((1 << REGISTER_COLUMN_BITS) - 1, Column::index))
        };
        Self {
            register_row: Param::from_int(target.rows.registers.0),
            register_row_count: Param::from_int(target.count_register_rows()),
            column_bits: Param::from_int(geometry.columns.ilog2()),
            host_driven: Param::new(target.control == Control::Host),
            mode_column: Param::from_int(columns.mode.0),
            srf_column: register_column(columns.srf),
            crf_column: register_column(columns.crf),
            crf_burst_count: Param::from_int(geometry.crf_burst_count()),
            grf_a_column: Param::from_int(columns.grf_a.0),
            grf_b_column: Param::from_int(columns.grf_b.0),
            address_decoder: AddressDecoder::new(geometry),
            grf_b_base: Param::from_int(register_index::GRF_B),
            srf_index: Param::from_int(register_index::SRF),
            crf_base: Param::from_int(register_index::CRF),
            pim_offset: Param::from_int(8 * ModeWord::PIM_BYTE),
            full_grf_move_offset: Param::from_int(8 * ModeWord::WIDE_BYTE),
            trigger_offset: Param::from_int(8 * ModeWord::TRIGGER_BYTE),
            clear_a_offset: Param::from_int(8 * ModeWord::CLEAR_BYTES[0]),
            clear_b_offset: Param::from_int(8 * ModeWord::CLEAR_BYTES[1]),
            ..Self::default()
        }
    }
}

impl Logic for AccessDecoder {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, mode_flags, kind_reg, job_reg);

        self.column.next = self.request.val().column;
        self.bank.next = self.request.val().bank;
        self.is_write.next = self.request.val().kind == RequestKind::Write;
        self.is_reserved_row.next = (self.row.val() & self.settings.val().reserved_mask).any();
        self.is_masked.next = self.mode_flags.q.val().even_masked;
        if self.bank.val().get_bit(0) {
            self.is_masked.next = self.mode_flags.q.val().odd_masked;
        }
        self.is_trigger.next = self.kernel_running.val()
            && !self.is_masked.val()
            && (!self.is_reserved_row.val() || self.mode_flags.q.val().any_row);
        self.address_decoder.bank.next = self.bank.val();
        self.address_decoder.row.next = self.row.val();
        self.address_decoder.column.next = self.column.val();
        self.register_row_index.next = self.register_row.val() - self.row.val();
        self.is_register_row.next = self.register_row_index.val() < self.register_row_count.val();
        self.register_column.next =
            (self.register_row_index.val().get_bits::<REGISTER_COLUMN_BITS>(0)
                << self.column_bits.val())
                | bit_cast::<REGISTER_COLUMN_BITS, 5>(self.column.val());
        self.crf_burst_index.next = self.register_column.val() - self.crf_column.val();
        self.grf_base_column.next = self.register_column.val()
            ^ bit_cast::<REGISTER_COLUMN_BITS, 5>(self.address_decoder.low_index.val());
        self.is_grf_b.next = self.grf_base_column.val() == self.grf_b_column.val();
        self.is_grf.next =
            self.is_grf_b.val() || self.grf_base_column.val() == self.grf_a_column.val();

        self.host_location.next.kind = LocationKind::External;
        self.host_location.next.index = 0.into();
        self.bank_location.next.kind = LocationKind::Bank;
        self.bank_location.next.index = self.bank.val();
        self.register_location.next.kind = LocationKind::Register;
        if !self.is_reserved_row.val() {
            if self.settings.val().has_full_grf_move && !self.mode_flags.q.val().half_grf_move {
                self.register_location.next.index = self.address_decoder.full_move_index.val();
            } else if self.is_write.val() {
                self.register_location.next.index = self.address_decoder.store_index.val();
            } else {
                self.register_location.next.index =
                    self.address_decoder.low_index.val() | self.grf_b_base.val();
            }
        } else if self.is_grf_b.val() {
            self.register_location.next.index =
                self.address_decoder.low_index.val() | self.grf_b_base.val();
        } else if self.is_grf.val() {
            self.register_location.next.index = self.address_decoder.low_index.val();
        } else if self.register_column.val() == self.srf_column.val() {
            self.register_location.next.index = self.srf_index.val();
        } else {
            self.register_location.next.index =
                (self.crf_burst_index.val().get_bits::<5>(0) & 3) | self.crf_base.val();
        }

        self.job_reg.d.next.single_unit = !self.all_bank.val();
        self.job_reg.d.next.unit = self.address_decoder.unit.val();
        self.job_reg.d.next.column = self.column.val();
        if self.is_write.val() {
            self.job_reg.d.next.source = self.host_location.val();
            self.job_reg.d.next.destination = self.bank_location.val();
            if self.is_reserved_row.val() {
                self.job_reg.d.next.destination = self.register_location.val();
            } else if self.all_bank.val() {
                self.job_reg.d.next.source = self.register_location.val();
            }
        } else {
            self.job_reg.d.next.source = self.bank_location.val();
            self.job_reg.d.next.destination = self.host_location.val();
            if self.is_reserved_row.val() {
                self.job_reg.d.next.source = self.register_location.val();
            } else if self.all_bank.val() {
                self.job_reg.d.next.destination = self.register_location.val();
            }
        }

        self.kind_reg.d.next = AccessKind::NoOp;
        if !self.is_write.val() && self.request.val().kind != RequestKind::Read {
            self.kind_reg.d.next = AccessKind::NoOp;
        } else if !self.all_bank.val() {
            if !self.is_reserved_row.val()
                || (!self.is_write.val() && self.is_register_row.val() && self.is_grf.val())
            {
                self.kind_reg.d.next = AccessKind::Copy;
            }
        } else if self.is_trigger.val()
            || !self.is_reserved_row.val()
            || (self.is_write.val() && self.is_register_row.val())
        {
            if self.address_decoder.unit.val().any() {
                self.kind_reg.d.next = AccessKind::UpperBank;
            } else if self.is_trigger.val() {
                self.kind_reg.d.next = AccessKind::Trigger;
            } else if !self.is_reserved_row.val()
                || self.is_grf.val()
                || self.register_column.val() == self.srf_column.val()
                || self.crf_burst_index.val() < self.crf_burst_count.val()
            {
                self.kind_reg.d.next = AccessKind::Copy;
            } else if self.register_column.val() == self.mode_column.val() {
                self.kind_reg.d.next = AccessKind::ModeWrite;
            }
        }
        self.kind.next = self.kind_reg.q.val();
        self.job.next = self.job_reg.q.val();

        self.new_pim.next = self.data.val().get_bit(self.pim_offset.val().index());
        self.clear_a.next = self.data.val().get_bits::<8>(self.clear_a_offset.val().index()).any();
        self.clear_b.next = self.data.val().get_bits::<8>(self.clear_b_offset.val().index()).any();
        self.trigger_byte.next = self.data.val().get_bits::<8>(self.trigger_offset.val().index());
        if self.host_driven.val() {
            self.trigger_byte.next = 0.into();
        }
        if self.set_mode.val() {
            self.mode_flags.d.next.even_masked = self.trigger_byte.val().get_bit(0);
            self.mode_flags.d.next.odd_masked = self.trigger_byte.val().get_bit(1);
            self.mode_flags.d.next.any_row = self.trigger_byte.val().get_bit(2);
            self.mode_flags.d.next.half_grf_move =
                !self.data.val().get_bit(self.full_grf_move_offset.val().index());
        }
        if self.restore.val() {
            self.mode_flags.d.next.even_masked = self.restored_flags.val().get_bit(0);
            self.mode_flags.d.next.odd_masked = self.restored_flags.val().get_bit(1);
            self.mode_flags.d.next.any_row = self.restored_flags.val().get_bit(2);
            self.mode_flags.d.next.half_grf_move = self.restored_flags.val().get_bit(3);
        }
        self.saved_flags.next = self.mode_flags.q.val().into();
    }
}
