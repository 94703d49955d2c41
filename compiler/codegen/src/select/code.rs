//! The output of instruction selection.

use std::fmt;

use cranelift_entity::{PrimaryMap, entity_impl};
use fimdram_arch::Target;
use fimdram_arch::isa::{OperandKind, Operation};
use fimdram_ir::graph::ScalarId;

/// The tile of an input that one unrolled copy of the body reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TileOperand {
    /// The leaf of the body.
    pub input: ScalarId,
    /// The index of the unrolled copy; 0 if the input is the same in all copies.
    pub copy: usize,
}

impl fmt::Display for TileOperand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.input, self.copy)
    }
}

/// A value in one or more consecutive GRF registers, before register allocation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct VirtualRegister(u32);
entity_impl!(VirtualRegister, "v");

/// A source operand of a [`TileInstruction`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceOperand {
    /// A value in the GRF.
    Register(VirtualRegister),
    /// A tile in the banks.
    Bank(TileOperand),
    /// The multiplier at this index of [`VirtualCode::scalars`].
    Multiplier(usize),
    /// The addend at this index of [`VirtualCode::scalars`].
    Addend(usize),
}

/// An instruction that is applied to every register of a tile.
#[derive(Clone, Debug)]
pub struct TileInstruction {
    /// The lane-wise operation that is applied to each register.
    pub operation: Operation,
    /// The destination. A MAC also reads it.
    pub dst: VirtualRegister,
    /// The source operands, in order.
    pub sources: Vec<SourceOperand>,
    /// Whether a MOV applies ReLU.
    pub relu: bool,
}

impl TileInstruction {
    /// Returns the bank operand, if there is one.
    pub fn get_bank_operand(&self) -> Option<TileOperand> {
        self.sources.iter().find_map(|source| match source {
            SourceOperand::Bank(operand) => Some(*operand),
            _ => None,
        })
    }

    /// Iterates over the virtual registers among the sources.
    pub fn iter_source_registers(&self) -> impl Iterator<Item = VirtualRegister> {
        self.sources.iter().filter_map(|source| match source {
            SourceOperand::Register(register) => Some(*register),
            _ => None,
        })
    }

    /// Iterates over the destination and then the sources.
    pub(crate) fn iter_operands(&self) -> impl Iterator<Item = SourceOperand> {
        [SourceOperand::Register(self.dst)].into_iter().chain(self.sources.iter().copied())
    }
}

/// When and how [`VirtualCode::scalars`] are loaded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ScalarLoadMode {
    /// The host writes the SRF whenever it starts the microkernel.
    #[default]
    EachStart,
    /// The host writes the SRF before each iteration.
    EachIteration,
    /// The SRF starts with the first iteration's scalars, and a MOV from the banks reloads it in
    /// each iteration.
    Banks {
        /// The index of the instruction before which the MOV is inserted.
        position: usize,
        /// The number of leading unrolled copies for which the MOV loads the next iteration's
        /// scalars.
        prefetched_copies: usize,
    },
    /// Each instruction carries its scalars as immediates.
    Immediate,
}

/// One iteration of the microkernel's loop with its uploads and results: the unverified output of
/// a selection policy.
#[derive(Clone, Debug, Default)]
pub struct VirtualCode {
    /// The number of physical registers of each virtual register: the tile width, or 1.
    pub widths: PrimaryMap<VirtualRegister, usize>,
    /// The GRF writes by the host at each start of the microkernel.
    pub start_uploads: Vec<(VirtualRegister, TileOperand)>,
    /// The GRF writes by the host before each iteration.
    pub iteration_uploads: Vec<(VirtualRegister, TileOperand)>,
    /// The multiplier and the addend at each SRF index.
    pub scalars: Vec<[Option<TileOperand>; 2]>,
    /// How `scalars` are loaded.
    pub scalar_load: ScalarLoadMode,
    /// The loop body.
    pub instructions: Vec<TileInstruction>,
    /// A reduction's accumulator, which is cleared at each start.
    pub accumulator: Option<VirtualRegister>,
    /// The result of each unrolled copy, which is stored after each iteration. A reduction has one
    /// result: `accumulator`, or the outer accumulator.
    pub results: Vec<VirtualRegister>,
    /// Whether the store of a result applies ReLU.
    pub has_relu_store: bool,
}

impl VirtualCode {
    /// Returns the ADD of a chunk's sum to the outer accumulator, if there is one.
    pub fn build_outer_add(&self) -> Option<TileInstruction> {
        let (accumulator, dst) = (self.accumulator?, *self.results.first()?);
        (accumulator != dst).then(|| TileInstruction {
            operation: Operation::Add,
            dst,
            sources: vec![SourceOperand::Register(accumulator), SourceOperand::Register(dst)],
            relu: false,
        })
    }

    /// Iterates over the bank operands in instruction order, including duplicates.
    pub fn iter_bank_operands(&self) -> impl DoubleEndedIterator<Item = TileOperand> {
        self.instructions.iter().filter_map(TileInstruction::get_bank_operand)
    }

    /// Whether the microkernel loads the SRF from the banks.
    pub fn has_scalar_buffer(&self) -> bool {
        matches!(self.scalar_load, ScalarLoadMode::Banks { .. })
    }

    /// Returns the number of physical registers that `uploads` write.
    pub(crate) fn count_upload_writes(&self, uploads: &[(VirtualRegister, TileOperand)]) -> usize {
        uploads.iter().map(|&(register, _)| self.widths[register]).sum()
    }
}

/// Whether two GRF sources of `operation` must be in different register files on `target`.
pub(crate) fn requires_distinct_files(target: &Target, operation: Operation) -> bool {
    [OperandKind::GrfA, OperandKind::GrfB]
        .into_iter()
        .all(|file| target.restrictions.forbids_sources(operation, file, file))
}
