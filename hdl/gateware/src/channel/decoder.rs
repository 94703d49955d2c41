//! Decodes an instruction and its trigger into a datapath job.

use fimdram_arch::Target;
use fimdram_arch::isa::{Field, host};
use fimdram_arch::target::Control;

use super::address::AddressDecoder;
use super::job::{Job, Location, LocationKind};
use super::opcode::{Instruction, Opcode, get_field_offset};
use super::operand::OperandDecoder;
use super::request::{Request, RequestKind};
use super::settings::Settings;
use crate::prelude::*;

/// `job` and `job_valid` are valid two cycles after the inputs.
#[derive(LogicBlock, Default)]
pub struct Decoder {
    pub clock: Signal<In, Clock>,
    pub settings: Signal<In, Settings>,
    pub instruction: Signal<In, Instruction>,
    pub request: Signal<In, Request>,
    pub row: Signal<In, Bits<16>>,
    /// High if the trigger requires a datapath job.
    pub job_valid: Signal<Out, Bit>,
    pub job: Signal<Out, Job>,

    host_driven: Param<Bit>,
    relu_offset: Param<Bits<5>>,

    address_decoder: AddressDecoder,
    /// Decoders for dst, src0, src1 and src2.
    operands: [OperandDecoder; 4],
    job_valid_reg: DFF<Bit>,
    job_reg: DFF<Job>,

    word: Signal<Local, Bits<32>>,
    column: Signal<Local, Bits<5>>,
    aam_index_a: Signal<Local, Bits<5>>,
    aam_index_b: Signal<Local, Bits<5>>,
    implicit_operand: Signal<Local, Location>,
}

impl Decoder {
    pub fn new(target: &Target) -> Self {
        let host_driven = target.control == Control::Host;
        Self {
            host_driven: Param::new(host_driven),
            relu_offset: get_field_offset(if host_driven { host::RELU } else { Field::RELU }),
            address_decoder: AddressDecoder::new(&target.geometry),
            operands: std::array::from_fn(|position| OperandDecoder::new(target, position)),
            ..Self::default()
        }
    }
}

impl Logic for Decoder {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, job_valid_reg, job_reg);
        self.word.next = self.instruction.val().word;
        self.column.next = self.request.val().column;
        self.address_decoder.bank.next = self.request.val().bank;
        self.address_decoder.row.next = self.row.val();
        self.address_decoder.column.next = self.column.val();
        self.aam_index_a.next = self.address_decoder.low_index.val();
        self.aam_index_b.next = self.address_decoder.low_index.val();
        if self.instruction.val().opcode == Opcode::Mac {
            if self.settings.val().grf_a_high {
                self.aam_index_a.next = self.address_decoder.high_index.val();
            }
            if self.settings.val().grf_b_high {
                self.aam_index_b.next = self.address_decoder.high_index.val();
            }
        }
        for i in 0..4 {
            self.operands[i].clock.next = self.clock.val();
            self.operands[i].word.next = self.word.val();
            self.operands[i].aam.next = self.instruction.val().aam;
            self.operands[i].bank.next = self.request.val().bank;
            self.operands[i].aam_index_a.next = self.aam_index_a.val();
            self.operands[i].aam_index_b.next = self.aam_index_b.val();
        }

        self.job_valid_reg.d.next = true;
        self.job_reg.d.next.destination = self.operands[0].location.val();
        self.job_reg.d.next.left = self.operands[1].location.val();
        self.job_reg.d.next.right = self.operands[2].location.val();
        self.job_reg.d.next.source = self.operands[3].location.val();
        self.job_reg.d.next.arithmetic = true;
        self.job_reg.d.next.relu = false;
        self.job_reg.d.next.maximum = self.instruction.val().opcode == Opcode::Max;
        self.job_reg.d.next.single_unit = false;
        self.job_reg.d.next.unit = 0.into();
        self.job_reg.d.next.column = self.column.val();
        self.implicit_operand.next.kind = LocationKind::NegativeZero;
        self.implicit_operand.next.index = 0.into();
        match self.instruction.val().opcode {
            Opcode::Mad => self.job_valid_reg.d.next = true,
            Opcode::Mac => self.job_reg.d.next.source = self.operands[0].location.val(),
            Opcode::Mul => self.job_reg.d.next.source = self.implicit_operand.val(),
            Opcode::Max => self.job_reg.d.next.source = self.operands[2].location.val(),
            Opcode::Add => {
                self.implicit_operand.next.kind = LocationKind::One;
                self.job_reg.d.next.right = self.implicit_operand.val();
                self.job_reg.d.next.source = self.operands[2].location.val();
            }
            Opcode::Copy => {
                self.job_reg.d.next.arithmetic = false;
                self.job_reg.d.next.relu = self.word.val().get_bit(self.relu_offset.val().index());
                self.job_reg.d.next.source = self.operands[1].location.val();
            }
            Opcode::Nop => {
                self.job_valid_reg.d.next = self.request.val().kind == RequestKind::Write;
                self.job_reg.d.next.arithmetic = false;
                self.implicit_operand.next.kind = LocationKind::Bank;
                self.implicit_operand.next.index = self.request.val().bank;
                self.job_reg.d.next.destination = self.implicit_operand.val();
                self.implicit_operand.next.kind = LocationKind::Register;
                self.implicit_operand.next.index = self.address_decoder.store_index.val();
                self.job_reg.d.next.source = self.implicit_operand.val();
            }
            _ => self.job_valid_reg.d.next = false,
        }
        if self.host_driven.val() && self.request.val().kind != RequestKind::Write {
            self.job_valid_reg.d.next = false;
        }
        self.job_valid.next = self.job_valid_reg.q.val();
        self.job.next = self.job_reg.q.val();
    }
}
