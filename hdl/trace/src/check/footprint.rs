//! The read and write sets of one RD or WR.

use std::ops::{BitOr, BitOrAssign};

use fimdram_arch::address::Row;
use fimdram_arch::isa::{Instruction, Operand, OperandKind, WORDS_PER_BURST};
use fimdram_arch::target::{Geometry, Target};

/// A set of architectural resources of a channel, with one bit per resource.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct ResourceMask(pub u64);

const GRF_B: usize = Geometry::MAX_REGISTERS;
const SRF: usize = 2 * GRF_B;
const A_OUT: usize = SRF + 1;
const M_OUT: usize = SRF + 2;
const CRF: usize = SRF + 3;
const CONTROL: usize = CRF + Geometry::MAX_CRF_WORDS / WORDS_PER_BURST;
const BANKS: usize = CONTROL + 4;

impl ResourceMask {
    /// The number of resources.
    pub const COUNT: usize = BANKS + Geometry::MAX_BANKS_PER_UNIT;
    /// The resources that an instruction can write.
    pub const REGISTERS: ResourceMask = ResourceMask((1 << CRF) - 1);
    pub const SRF: ResourceMask = ResourceMask(1 << SRF);
    /// Written by the AB-mode entry.
    pub const ENTRY: ResourceMask = ResourceMask(1 << CONTROL);
    /// Written by the AB-mode exit.
    pub const EXIT: ResourceMask = ResourceMask(2 << CONTROL);
    /// The mode word fields that affect accesses to data rows.
    pub const MODE_WORD: ResourceMask = ResourceMask(4 << CONTROL);
    /// Whether reserved rows trigger: the only mode word state that affects register writes.
    pub const ANY_ROW: ResourceMask = ResourceMask(8 << CONTROL);
    /// One bit per bank of a unit, for the burst at [`Footprint::row`] and the command's column.
    pub const BANKS: ResourceMask = ResourceMask((1 << ResourceMask::COUNT) - (1 << BANKS));

    #[inline]
    pub fn from_bank_in_unit(bank_in_unit: usize) -> ResourceMask {
        ResourceMask(1 << (BANKS + bank_in_unit))
    }

    /// Returns the resource for the CRF words of burst index `burst`.
    #[inline]
    pub fn from_crf_burst(burst: usize) -> ResourceMask {
        ResourceMask(1 << (CRF + burst))
    }

    /// Returns all registers of GRF_A (`file` 0) or GRF_B (`file` 1).
    pub fn from_grf_file(file: usize, registers: usize) -> ResourceMask {
        ResourceMask(((1 << registers) - 1) << (file * GRF_B))
    }

    /// Returns the register that the operand denotes, or the empty set for a bank operand.
    #[inline]
    pub fn from_register(Operand { kind, index }: Operand) -> ResourceMask {
        match kind {
            OperandKind::GrfA => ResourceMask(1 << index),
            OperandKind::GrfB => ResourceMask(1 << (GRF_B + usize::from(index))),
            OperandKind::SrfM | OperandKind::SrfA => ResourceMask::SRF,
            OperandKind::AOut => ResourceMask(1 << A_OUT),
            OperandKind::MOut => ResourceMask(1 << M_OUT),
            OperandKind::EvenBank | OperandKind::OddBank => ResourceMask::default(),
        }
    }

    #[inline]
    pub fn difference(self, other: ResourceMask) -> ResourceMask {
        ResourceMask(self.0 & !other.0)
    }

    /// Describes the resource with index `bit`, for messages.
    pub fn describe_resource(bit: usize, target: &Target) -> String {
        let grf = |kind| target.format_operand(Operand { kind, index: (bit % GRF_B) as u8 });
        match bit {
            ..GRF_B => grf(OperandKind::GrfA),
            GRF_B..SRF => grf(OperandKind::GrfB),
            SRF => "the SRF".into(),
            A_OUT => "A_OUT".into(),
            M_OUT => "M_OUT".into(),
            CRF..CONTROL => {
                let first = (bit - CRF) * WORDS_PER_BURST;
                format!("CRF words {first}-{}", first + WORDS_PER_BURST - 1)
            }
            CONTROL..BANKS => "the mode".into(),
            BANKS.. => "one bank location".into(),
        }
    }
}

impl BitOr for ResourceMask {
    type Output = ResourceMask;

    #[inline]
    fn bitor(self, other: ResourceMask) -> ResourceMask {
        ResourceMask(self.0 | other.0)
    }
}

impl BitOrAssign for ResourceMask {
    #[inline]
    fn bitor_assign(&mut self, other: ResourceMask) {
        self.0 |= other.0;
    }
}

/// Identifies the instruction that a trigger executes. Triggers with equal keys may be reordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct InstructionKey(u32);

impl InstructionKey {
    /// The key of a command that would be a trigger if the microkernel had not ended.
    pub const ENDED: InstructionKey = InstructionKey(u32::MAX);

    pub fn from_instruction(instruction: Instruction) -> InstructionKey {
        match instruction {
            Instruction::Nop { .. } => InstructionKey(Instruction::Nop { extra: 0 }.encode()),
            _ => InstructionKey(instruction.encode()),
        }
    }
}

/// The resources that a command reads and writes. `reads` includes all state that determines the
/// command's behaviour, except the sequencer position.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Footprint {
    /// For a trigger, the result delay in further triggers. `None` for other commands.
    pub delay: Option<u32>,
    pub reads: ResourceMask,
    pub writes: ResourceMask,
    /// The accumulator register of a MAC. It is also in `reads` and `writes`.
    pub accumulator: ResourceMask,
    /// The source operands of the instruction.
    pub sources: ResourceMask,
    /// The row to which [`ResourceMask::BANKS`] refers.
    pub row: Row,
    pub instruction_key: Option<InstructionKey>,
    /// The command is an RD that triggers an instruction which ignores the address.
    pub is_address_independent: bool,
}
