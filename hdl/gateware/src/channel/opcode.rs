//! What kind of instruction a word is.

use fimdram_arch::Target;
use fimdram_arch::isa::{EXIT_OPCODE, Field, JUMP_OPCODE, NOP_OPCODE, Operation, host};
use fimdram_arch::target::Control;

use crate::prelude::*;

/// Where a field of an instruction word starts.
pub fn start_of(field: Field) -> Fixed<Bits<5>> {
    fixed(field.shift)
}

/// The instructions, as far as the hardware tells them apart.
#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
pub enum Opcode {
    Reserved,
    Nop,
    Add,
    Mul,
    Mac,
    Mad,
    Max,
    /// MOV or FILL.
    Copy,
    Jump,
    Exit,
}

/// An instruction word with its opcode decoded.
#[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct)]
pub struct Instruction {
    pub word: Bits<32>,
    pub opcode: Opcode,
    /// It is address-aligned.
    pub auto: Bit,
}

/// Decodes the opcode of a word in one clock.
#[derive(LogicBlock, Default)]
pub struct OpcodeDecoder {
    pub clock: Signal<In, Clock>,
    pub word: Signal<In, Bits<32>>,
    pub instruction: Signal<Out, Instruction>,

    host_driven: Fixed<Bit>,
    opcode_at: Fixed<Bits<5>>,
    auto_at: Fixed<Bits<5>>,
    nop: Fixed<Bits<4>>,
    add: Fixed<Bits<4>>,
    mul: Fixed<Bits<4>>,
    mac: Fixed<Bits<4>>,
    mad: Fixed<Bits<4>>,
    max: Fixed<Bits<4>>,
    has_max: Fixed<Bit>,
    mov: Fixed<Bits<4>>,
    fill: Fixed<Bits<4>>,
    jump: Fixed<Bits<4>>,
    exit: Fixed<Bits<4>>,

    code: Signal<Local, Bits<{ Field::OPCODE.width as usize }>>,
    decoded: DFF<Instruction>,
}

impl OpcodeDecoder {
    pub fn new(target: &Target) -> Self {
        let host_driven = target.control == Control::Host;
        Self {
            host_driven: Fixed::new(host_driven),
            opcode_at: start_of(if host_driven { host::OPCODE } else { Field::OPCODE }),
            auto_at: start_of(Field::AUTO),
            nop: fixed(NOP_OPCODE),
            add: fixed(Operation::Add as u32),
            mul: fixed(Operation::Mul as u32),
            mac: fixed(Operation::Mac as u32),
            mad: fixed(Operation::Mad as u32),
            max: fixed(Operation::Max as u32),
            has_max: Fixed::new(target.runs(Operation::Max)),
            mov: fixed(Operation::Mov as u32),
            fill: fixed(Operation::Fill as u32),
            jump: fixed(JUMP_OPCODE),
            exit: fixed(EXIT_OPCODE),
            ..Self::default()
        }
    }
}

impl Logic for OpcodeDecoder {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, decoded);
        self.code.next = self.word.val().get_bits::<4>(self.opcode_at.val().index());
        self.decoded.d.next.word = self.word.val();
        self.decoded.d.next.auto = self.word.val().get_bit(self.auto_at.val().index());
        if self.code.val() == self.add.val() {
            self.decoded.d.next.opcode = Opcode::Add;
        } else if self.code.val() == self.mul.val() {
            self.decoded.d.next.opcode = Opcode::Mul;
        } else if self.code.val() == self.mac.val() {
            self.decoded.d.next.opcode = Opcode::Mac;
        } else if self.code.val() == self.mad.val() {
            self.decoded.d.next.opcode = Opcode::Mad;
        } else if self.has_max.val() && self.code.val() == self.max.val() {
            self.decoded.d.next.opcode = Opcode::Max;
        } else {
            self.decoded.d.next.auto = self.code.val() == self.fill.val();
            if self.code.val() == self.mov.val() || self.code.val() == self.fill.val() {
                self.decoded.d.next.opcode = Opcode::Copy;
            } else if self.code.val() == self.nop.val() {
                self.decoded.d.next.opcode = Opcode::Nop;
            } else if self.code.val() == self.jump.val() {
                self.decoded.d.next.opcode = Opcode::Jump;
            } else if self.code.val() == self.exit.val() {
                self.decoded.d.next.opcode = Opcode::Exit;
            } else {
                self.decoded.d.next.opcode = Opcode::Reserved;
            }
        }
        if self.host_driven.val() {
            self.decoded.d.next.auto = false;
            if self.code.val() == self.fill.val() || self.code.val() == self.nop.val() {
                self.decoded.d.next.opcode = Opcode::Reserved;
            }
        }
        self.instruction.next = self.decoded.q.val();
    }
}
