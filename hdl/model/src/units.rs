//! The register files of a channel's PIM units, and instruction execution.

use std::cell::Cell;

use fimdram_arch::isa::{LaneInstruction, Operand, OperandKind, Operation, SRF_A_LANE, host};
use fimdram_arch::state::Grf;
use fimdram_arch::target::{AddressBits, Geometry, Register};
use fimdram_arch::{Address, Burst, LANES, ModeWord, Target};

use crate::banks::Banks;
use crate::lanes::op::{Arithmetic, LaneOp, StridedOperand, Vector};

// Indices into the register storage. The two GRFs come first, with the same numbering as `Grf`.
const GRF_B: usize = Grf::GRF_B_BASE as usize;
const SRF: usize = 2 * GRF_B;
const A_OUT: usize = SRF + 1;
const M_OUT: usize = SRF + 2;
/// The first of `LANES` cached vectors, each with one SRF lane broadcast to all lanes.
const BROADCAST_BASE: usize = SRF + 3;
const REGISTER_COUNT: usize = BROADCAST_BASE + LANES;

#[derive(Debug)]
pub struct PimUnits {
    unit_count: usize,
    /// One burst per unit for each register index.
    registers: Box<[Cell<Burst>]>,
    /// Bit `n` is set if the cached broadcast of SRF lane `n` is up to date.
    broadcast_mask: Cell<u16>,
}

impl PimUnits {
    pub fn new(geometry: &Geometry) -> PimUnits {
        let unit_count = geometry.unit_count();
        PimUnits {
            unit_count,
            registers: vec![Cell::default(); REGISTER_COUNT * unit_count].into(),
            broadcast_mask: Cell::new(0),
        }
    }

    #[inline(always)]
    pub fn get_grf(&self, register: Grf) -> Vector<'_> {
        self.get_register(register.0.into())
    }

    /// Applies a host write of `data` to `register` in all units.
    #[inline(always)]
    pub fn write_register(&self, register: Register, data: &Burst) {
        let vector = match register {
            Register::Srf => self.get_srf_for_write(),
            Register::GrfA(index) => self.get_register(index.into()),
            Register::GrfB(index) => self.get_register(GRF_B + usize::from(index)),
            Register::Mode => return self.clear_grfs(ModeWord::decode(*data).clear),
            Register::Crf(_) => return,
        };
        vector.iter().for_each(|burst| burst.set(*data));
    }

    /// Loads the immediates in a host-driven operation's `data` as scalars `SRF_M[0]` and
    /// `SRF_A[0]`. A host-driven device has no SRF, so only the broadcast cache is written.
    #[inline(always)]
    pub fn load_immediates(&self, data: &Burst) {
        for (lane, source_lane) in [(0, host::MULTIPLIER_LANE), (SRF_A_LANE, host::ADDEND_LANE)] {
            let vector = self.get_register(BROADCAST_BASE + lane);
            if vector[0].get().0[0] != data.0[source_lane] {
                vector.iter().for_each(|burst| burst.set(Burst([data.0[source_lane]; LANES])));
            }
        }
        self.broadcast_mask.set(u16::MAX);
    }

    /// Executes `instruction` in all units, for `trigger_count` consecutive columns from `address`.
    /// A count above 1 requires an auto instruction that writes no scalar and does not wrap around
    /// the register file.
    #[inline(always)]
    pub fn execute_instruction(
        &self,
        instruction: &LaneInstruction,
        (address, trigger_count): (Address, usize),
        target: &Target,
        banks: &mut Banks,
        execute_op: impl Fn(&LaneOp),
    ) {
        let row = target.rows.to_instruction_row(address.row);
        let [dst, src0, src1, src2] = &instruction.operands;
        if let Some(parity) = dst.kind.parity() {
            banks.allocate_row(target.resolve_bank_in_unit(parity, address.bank), row);
        }
        let address = Address { row, ..address };
        let resolver = OperandResolver { units: self, banks, instruction, target, address };
        let (destination, a) = (resolver.resolve_operand(dst), resolver.resolve_operand(src0));
        let b = if instruction.operation.is_copy() { a } else { resolver.resolve_operand(src1) };
        let c = if instruction.operation == Operation::Mad {
            resolver.resolve_operand(src2)
        } else {
            destination
        };
        let arithmetic = match instruction.operation {
            Operation::Add => Arithmetic::Add,
            Operation::Mul => Arithmetic::Mul,
            Operation::Max => Arithmetic::Max,
            Operation::Mac | Operation::Mad => Arithmetic::MulAdd,
            Operation::Mov | Operation::Fill => Arithmetic::Copy { relu: instruction.relu },
        };
        let results = if dst.kind.is_srf() {
            StridedOperand::from_vector(self.get_srf_for_write())
        } else {
            destination
        };
        execute_op(&LaneOp {
            arithmetic,
            operands: [results, a, b, c],
            unit_count: self.unit_count,
            trigger_count,
        });
    }

    #[inline(always)]
    fn get_register(&self, register_index: usize) -> Vector<'_> {
        &self.registers[register_index * self.unit_count..][..self.unit_count]
    }

    /// Returns the SRF for writing, and invalidates the broadcast cache.
    #[inline(always)]
    fn get_srf_for_write(&self) -> Vector<'_> {
        self.broadcast_mask.set(0);
        self.get_register(SRF)
    }

    /// Returns lane `lane` of each unit's SRF, broadcast to all lanes.
    #[inline(always)]
    fn broadcast_scalar(&self, lane: usize) -> Vector<'_> {
        let vector = self.get_register(BROADCAST_BASE + lane);
        if self.broadcast_mask.replace(self.broadcast_mask.get() | 1 << lane) >> lane & 1 == 0 {
            for (cached, srf) in vector.iter().zip(self.get_register(SRF)) {
                cached.set(Burst([srf.get().0[lane]; LANES]));
            }
        }
        vector
    }

    fn clear_grfs(&self, files: [bool; 2]) {
        for (file, clear) in self.registers.chunks(GRF_B * self.unit_count).zip(files) {
            if clear {
                file.iter().for_each(|burst| burst.set(Burst::ZERO));
            }
        }
    }
}

/// Resolves the operands of `instruction`, triggered at `address`, to registers or bank storage.
struct OperandResolver<'a> {
    units: &'a PimUnits,
    banks: &'a Banks,
    instruction: &'a LaneInstruction,
    target: &'a Target,
    address: Address,
}

impl<'a> OperandResolver<'a> {
    /// Returns the vectors of `operand`. Except for a scalar, they are its storage and can be
    /// written.
    #[inline(always)]
    fn resolve_operand(&self, operand: &Operand) -> StridedOperand<'a> {
        let OperandResolver { units, banks, instruction, target, address } = *self;
        let Address { bank, row, column } = address;
        let kind = operand.kind;
        if kind.is_grf() {
            let file = if kind == OperandKind::GrfB { GRF_B } else { 0 };
            let register_index =
                file + target.resolve_register_index(instruction, *operand, row, column);
            let is_column_indexed =
                target.get_auto_index_bits(instruction.operation, kind) == AddressBits::Low;
            let stride = if is_column_indexed { units.unit_count } else { 0 };
            StridedOperand { bursts: &units.registers[register_index * units.unit_count..], stride }
        } else if let Some(parity) = kind.parity() {
            banks.get_strided(target.resolve_bank_in_unit(parity, bank), row, column)
        } else if kind.is_srf() {
            let first_lane = if kind == OperandKind::SrfA { SRF_A_LANE } else { 0 };
            StridedOperand::from_vector(
                units.broadcast_scalar((first_lane + usize::from(operand.index)) % LANES),
            )
        } else {
            StridedOperand::from_vector(units.get_register(if kind == OperandKind::AOut {
                A_OUT
            } else {
                M_OUT
            }))
        }
    }
}
