//! The instruction source of a host-driven channel, which has no sequencer.

use fimdram_arch::Target;
use fimdram_arch::isa::host;

use super::opcode::{Instruction, OpcodeDecoder};
use crate::prelude::*;

/// Extracts each trigger's instruction from the data of its WR.
#[derive(LogicBlock, Default)]
pub struct OperationPort {
    pub clock: Signal<In, Clock>,
    /// Strobe, at least two cycles after `data` is valid.
    pub trigger: Signal<In, Bit>,
    pub data: Signal<In, BurstBits>,
    /// Strobe, at least three cycles after `instruction` is valid.
    pub fetch_done: Signal<Out, Bit>,
    pub instruction: Signal<Out, Instruction>,

    word_offset: Param<Bits<8>>,
    opcode_decoder: OpcodeDecoder,
    trigger_delay: DFF<Bits<2>>,
}

impl OperationPort {
    pub fn new(target: &Target) -> Self {
        let word_offset = Param::from_int(16 * host::WORD_LANES[0]);
        Self { word_offset, opcode_decoder: OpcodeDecoder::new(target), ..Self::default() }
    }
}

impl Logic for OperationPort {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, opcode_decoder, trigger_delay);
        self.opcode_decoder.word.next =
            self.data.val().get_bits::<32>(self.word_offset.val().index());
        self.instruction.next = self.opcode_decoder.instruction.val();
        self.trigger_delay.d.next = self.trigger_delay.q.val() << 1;
        if self.trigger.val() {
            self.trigger_delay.d.next = 1.into();
        }
        self.fetch_done.next = self.trigger_delay.q.val().get_bit(1);
    }
}
