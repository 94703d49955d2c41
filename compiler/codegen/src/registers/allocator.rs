//! The interface of register allocators.

use std::ops::Range;

use cranelift_entity::PrimaryMap;
use fimdram_arch::Target;
use fimdram_arch::isa::{Operand, OperandKind};

use crate::select::VirtualRegister;

/// Maps virtual registers to physical registers.
pub trait RegisterAllocator: Send + Sync {
    /// Returns the first physical register for each of `demands`, in two files of `file_size`
    /// registers, or `None` if they do not fit.
    fn allocate(&self, demands: &[Demand], file_size: usize) -> Option<Vec<usize>>;
}

/// The first physical register of each virtual register.
pub type RegisterAssignment = PrimaryMap<VirtualRegister, usize>;

/// One of the two vector register files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegisterFile {
    /// GRF_A.
    A,
    /// GRF_B.
    B,
}

impl RegisterFile {
    /// Returns the file that contains the physical `register`.
    pub fn from_register(register: usize, file_size: usize) -> RegisterFile {
        if register < file_size { RegisterFile::A } else { RegisterFile::B }
    }

    fn get_opposite(self) -> RegisterFile {
        [RegisterFile::B, RegisterFile::A][self as usize]
    }
}

/// Returns the instruction operand for the physical `register`.
pub(crate) fn to_grf_operand(target: &Target, register: usize) -> Operand {
    let file_size = target.geometry.registers;
    let file = RegisterFile::from_register(register, file_size);
    let kind = [OperandKind::GrfA, OperandKind::GrfB][file as usize];
    Operand { kind, index: (register % file_size) as u8 }
}

/// The live range and the allocation constraints of one virtual register.
#[derive(Clone, Debug)]
pub struct Demand {
    /// The number of consecutive registers, which is also their alignment within a file.
    pub width: usize,
    /// The live range. Demands with overlapping ranges must not share a register.
    pub live: Range<usize>,
    /// The required file, if the operand rules allow only one.
    pub file: Option<RegisterFile>,
    /// The indices of the demands that must be allocated in the opposite file.
    pub opposite_file: Vec<usize>,
}

impl Demand {
    /// Iterates over the legal first registers. They alternate between the files, so that results
    /// are stored to both banks of a unit.
    pub fn choices(&self, file_size: usize) -> impl DoubleEndedIterator<Item = usize> {
        let offsets = (0..file_size / self.width).map(|tile| tile * self.width);
        offsets.flat_map(move |offset| [offset, file_size + offset]).filter(move |&first| {
            self.file.is_none_or(|file| file == RegisterFile::from_register(first, file_size))
        })
    }

    /// Whether this demand at register `first` interferes with `other` at `other_first`.
    pub fn interferes_with(&self, first: usize, other: &Demand, other_first: usize) -> bool {
        self.live.start < other.live.end
            && other.live.start < self.live.end
            && first < other_first + other.width
            && other_first < first + self.width
    }
}

/// Constrains `demands[index]` to `file`, and propagates that through [`Demand::opposite_file`].
/// Returns `None` on a contradiction.
pub(super) fn assign_file(demands: &mut [Demand], index: usize, file: RegisterFile) -> Option<()> {
    (*demands[index].file.get_or_insert(file) == file).then_some(())?;
    for other in std::mem::take(&mut demands[index].opposite_file) {
        assign_file(demands, other, file.get_opposite())?;
    }
    Some(())
}

/// Returns `demands` with all implied file constraints, or `None` on a contradiction.
pub(super) fn propagate_files(demands: &[Demand]) -> Option<Vec<Demand>> {
    let mut demands = demands.to_vec();
    for index in 0..demands.len() {
        if let Some(file) = demands[index].file {
            assign_file(&mut demands, index, file)?;
        }
    }
    Some(demands)
}
