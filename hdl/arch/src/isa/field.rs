//! The bit fields of an instruction word.

/// A range of bits in an instruction word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    /// The index of the least significant bit.
    pub shift: u32,
    /// The number of bits.
    pub width: u32,
}

impl Field {
    /// The opcode, in bits 31 to 28 of every instruction word.
    pub const OPCODE: Field = Field::new(28, 4);
    /// The kinds of dst, src0, src1 and src2.
    pub const KINDS: [Field; 4] =
        [Field::new(25, 3), Field::new(22, 3), Field::new(19, 3), Field::new(16, 3)];
    /// The indices of dst, src0, src1 and src2. src1 and src2 share a field. The top bit is
    /// significant only for a GRF file of 16 registers.
    pub const INDICES: [Field; 4] =
        [Field::new(8, 4), Field::new(4, 4), Field::new(0, 4), Field::new(0, 4)];
    /// The address-aligned mode (AAM) flag of arithmetic instructions.
    pub const AUTO: Field = Field::new(15, 1);
    /// The ReLU flag of MOV and FILL.
    pub const RELU: Field = Field::new(12, 1);
    /// The number of times that a JUMP is taken.
    pub const LOOP_COUNT: Field = Field::new(11, 17);
    /// The target of a JUMP is slot `pc - offset + 1`.
    pub const LOOP_OFFSET: Field = Field::new(0, 11);
    /// The number of triggers that a NOP consumes after its first.
    pub const EXTRA_TRIGGERS: Field = Field::new(0, 11);

    pub(super) const fn new(shift: u32, width: u32) -> Field {
        Field { shift, width }
    }

    /// Returns the maximum value of the field.
    pub const fn max_value(self) -> u32 {
        (1 << self.width) - 1
    }

    #[inline]
    pub(super) fn extract_value(self, word: u32) -> u32 {
        word >> self.shift & self.max_value()
    }

    pub(super) fn encode_value(self, value: u32) -> u32 {
        assert!(value <= self.max_value(), "{value} does not fit {} bits", self.width);
        value << self.shift
    }
}
