//! The byte-wise update of the frame CRC.

use fimdram_arch::link::update_crc;

use crate::prelude::*;

/// Combinational: `crc_out` is `crc_in` updated with the byte `data`.
#[derive(LogicBlock, Default)]
pub struct Crc {
    pub crc_in: Signal<In, Bits<32>>,
    pub data: Signal<In, Bits<8>>,
    pub crc_out: Signal<Out, Bits<32>>,
    /// The CRC is linear, so each set bit of `table_index` XORs one constant into the result.
    terms: [Param<Bits<32>>; 8],
    table_index: Signal<Local, Bits<8>>,
}

impl Crc {
    pub fn new() -> Self {
        Self {
            terms: std::array::from_fn(|bit| Param::from_int(update_crc(0, 1 << bit))),
            ..Self::default()
        }
    }
}

impl Logic for Crc {
    #[hdl_gen]
    fn update(&mut self) {
        self.table_index.next = self.crc_in.val().get_bits::<8>(0) ^ self.data.val();
        self.crc_out.next = self.crc_in.val() >> 8;
        for i in 0..8 {
            if self.table_index.val().get_bit(i) {
                self.crc_out.next = self.crc_out.val() ^ self.terms[i].val();
            }
        }
    }
}
