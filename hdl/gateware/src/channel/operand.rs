//! Where an operand of an instruction lies.

use fimdram_arch::Target;
use fimdram_arch::isa::{Field, OperandKind, SRF_A_LANE, host};
use fimdram_arch::target::Control;

use super::job::{Location, Place, slot};
use super::opcode::start_of;
use crate::prelude::*;

const KIND_BITS: usize = Field::KINDS[0].width as usize;
const CODE_BITS: usize = host::OPERANDS[0].width as usize;
const KINDS: usize = OperandKind::ALL.len();

/// Where register 0 of a kind of operand lies.
fn first_of(kind: OperandKind, control: Control) -> Location {
    let (place, index) = match (kind, control) {
        (OperandKind::AOut, _) => (Place::Register, slot::A_OUT),
        (OperandKind::MOut, _) => (Place::Register, slot::M_OUT),
        (OperandKind::EvenBank, _) => (Place::Bank, 0),
        (OperandKind::OddBank, _) => (Place::Bank, 1),
        (OperandKind::GrfA, _) => (Place::Register, 0),
        (OperandKind::GrfB, _) => (Place::Register, slot::GRF_B),
        (OperandKind::SrfM, Control::Sequencer) => (Place::Scalar, 0),
        (OperandKind::SrfA, Control::Sequencer) => (Place::Scalar, SRF_A_LANE as u8),
        (OperandKind::SrfM, Control::Host) => (Place::Immediate, host::MULTIPLIER_LANE as u8),
        (OperandKind::SrfA, Control::Host) => (Place::Immediate, host::ADDEND_LANE as u8),
    };
    Location { place, index: index.to_bits() }
}

/// Finds one of an instruction's four operands, in one clock.
#[derive(LogicBlock, Default)]
pub struct OperandDecoder {
    pub clock: Signal<In, Clock>,
    pub word: Signal<In, Bits<32>>,
    pub auto: Signal<In, Bit>,
    /// The trigger's bank, and the indices that its address gives.
    pub bank: Signal<In, Bits<5>>,
    pub auto_a: Signal<In, Bits<5>>,
    pub auto_b: Signal<In, Bits<5>>,
    pub location: Signal<Out, Location>,

    host_driven: Fixed<Bit>,
    kind_at: Fixed<Bits<5>>,
    index_at: Fixed<Bits<5>>,
    code_at: Fixed<Bits<5>>,
    registers: Fixed<Bits<CODE_BITS>>,
    index_mask: Fixed<Bits<5>>,
    bank_code: Fixed<Bits<CODE_BITS>>,
    multiplier_code: Fixed<Bits<CODE_BITS>>,
    addend_code: Fixed<Bits<CODE_BITS>>,
    even_bank: Fixed<Bits<KIND_BITS>>,
    grf_a: Fixed<Bits<KIND_BITS>>,
    grf_b: Fixed<Bits<KIND_BITS>>,
    srf_m: Fixed<Bits<KIND_BITS>>,
    srf_a: Fixed<Bits<KIND_BITS>>,
    firsts: [Fixed<Location>; KINDS],

    code: Signal<Local, Bits<CODE_BITS>>,
    kind: Signal<Local, Bits<KIND_BITS>>,
    field: Signal<Local, Bits<5>>,
    index: Signal<Local, Bits<5>>,
    first: Signal<Local, Location>,
    found: DFF<Location>,
}

impl OperandDecoder {
    pub fn new(target: &Target, position: usize) -> Self {
        Self {
            host_driven: Fixed::new(target.control == Control::Host),
            kind_at: start_of(Field::KINDS[position]),
            index_at: start_of(Field::INDICES[position]),
            code_at: start_of(host::OPERANDS[position]),
            registers: fixed(target.geometry.registers),
            index_mask: fixed(target.geometry.registers - 1),
            bank_code: fixed(host::BANK),
            multiplier_code: fixed(host::MULTIPLIER),
            addend_code: fixed(host::ADDEND),
            even_bank: fixed(OperandKind::EvenBank as u8),
            grf_a: fixed(OperandKind::GrfA as u8),
            grf_b: fixed(OperandKind::GrfB as u8),
            srf_m: fixed(OperandKind::SrfM as u8),
            srf_a: fixed(OperandKind::SrfA as u8),
            firsts: OperandKind::ALL.map(|kind| Fixed::new(first_of(kind, target.control))),
            ..Self::default()
        }
    }
}

impl Logic for OperandDecoder {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, found);
        self.kind.next = self.word.val().get_bits::<KIND_BITS>(self.kind_at.val().index());
        self.field.next =
            bit_cast::<5, 3>(self.word.val().get_bits::<3>(self.index_at.val().index()));
        self.code.next = self.word.val().get_bits::<CODE_BITS>(self.code_at.val().index());
        if self.host_driven.val() {
            self.field.next = self.code.val().get_bits::<5>(0);
            if self.code.val() < self.registers.val() {
                self.kind.next = self.grf_a.val();
            } else if self.code.val() < self.bank_code.val() {
                self.kind.next = self.grf_b.val();
            } else if (self.code.val() & self.addend_code.val()) == self.addend_code.val() {
                self.kind.next = self.srf_a.val();
            } else if (self.code.val() & self.multiplier_code.val()) == self.multiplier_code.val() {
                self.kind.next = self.srf_m.val();
            } else {
                self.kind.next = self.even_bank.val();
            }
        }

        self.first.next = self.firsts[0].val();
        for i in 1..KINDS {
            if self.kind.val().index() == i {
                self.first.next = self.firsts[i].val();
            }
        }
        self.index.next = 0.into();
        if self.auto.val() && self.kind.val() == self.grf_a.val() {
            self.index.next = self.auto_a.val();
        } else if self.auto.val() && self.kind.val() == self.grf_b.val() {
            self.index.next = self.auto_b.val();
        } else if self.kind.val() == self.grf_a.val() || self.kind.val() == self.grf_b.val() {
            self.index.next = self.field.val() & self.index_mask.val();
        } else if self.first.val().place == Place::Scalar {
            self.index.next = self.field.val();
        } else if self.first.val().place == Place::Bank {
            // A microkernel's operand names one bank of the pair that the trigger addresses.
            self.index.next = self.bank.val() & 0x1E;
            if self.host_driven.val() {
                self.index.next = self.bank.val();
            }
        }
        self.found.d.next.place = self.first.val().place;
        self.found.d.next.index = self.first.val().index | self.index.val();
        self.location.next = self.found.q.val();
    }
}
