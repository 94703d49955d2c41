//! Emits instructions, and legalises their operands with moves and uploads.

use fimdram_arch::Target;
use fimdram_arch::isa::{OperandKind, Operation};
use fimdram_arch::target::OperandClass;

use super::code::SourceOperand::{self, Addend, Bank, Multiplier, Register};
use super::code::{
    ScalarLoadMode, TileInstruction, TileOperand, VirtualCode, VirtualRegister,
    requires_distinct_files,
};
use crate::tiling::{TileLevel, TiledOp};

/// The location of a value before operand legalisation.
#[derive(Clone, Copy)]
pub enum ValueLocation {
    Register(VirtualRegister),
    Bank(TileOperand),
    Scalar(TileOperand),
}

/// Builds a [`VirtualCode`].
pub struct CodeBuilder<'a> {
    target: &'a Target,
    tiled: &'a TiledOp,
    pub code: VirtualCode,
}

impl<'a> CodeBuilder<'a> {
    pub fn new(target: &'a Target, tiled: &'a TiledOp, scalar_load: ScalarLoadMode) -> Self {
        CodeBuilder { target, tiled, code: VirtualCode { scalar_load, ..VirtualCode::default() } }
    }

    pub fn has_immediates(&self) -> bool {
        self.code.scalar_load == ScalarLoadMode::Immediate
    }

    pub fn create_register(&mut self) -> VirtualRegister {
        self.code.widths.push(self.tiled.get_tile_width())
    }

    /// Returns a register that contains `value` and is not the result of another unrolled copy.
    pub fn materialise_result(&mut self, value: ValueLocation) -> VirtualRegister {
        match value {
            ValueLocation::Register(register)
                if self.code.instructions.iter().any(|instruction| instruction.dst == register) =>
            {
                register
            }
            _ => self.emit_instruction(Operation::Mov, None, &[value], false),
        }
    }

    /// Returns the register to which the host writes `operand`. Adds the upload if necessary.
    pub fn upload_operand(&mut self, operand: TileOperand) -> VirtualRegister {
        let VirtualCode { widths, start_uploads, iteration_uploads, .. } = &mut self.code;
        let is_loop_variant = self.tiled.varies_along(operand.input, TileLevel::Unroll);
        let uploads = if is_loop_variant { iteration_uploads } else { start_uploads };
        if let Some(&(register, _)) = uploads.iter().find(|(_, uploaded)| *uploaded == operand) {
            return register;
        }
        let register = widths.push(self.tiled.get_input_width(operand.input));
        uploads.push((register, operand));
        register
    }

    /// Emits `operation` on `values`, after the moves that the target's operand rules require.
    pub fn emit_instruction(
        &mut self,
        operation: Operation,
        dst: Option<VirtualRegister>,
        values: &[ValueLocation],
        relu: bool,
    ) -> VirtualRegister {
        // Right to left, so that the left one of two bank operands is moved to a register.
        let mut sources = Vec::new();
        for (index, &value) in values.iter().enumerate().rev() {
            let source = self.legalise_source(operation, index, value, &sources);
            sources.insert(0, source);
        }
        if let [first @ Register(_), second, ..] = sources[..]
            && first == second
            && requires_distinct_files(self.target, operation)
        {
            sources[1] = self.emit_move(first);
        }
        self.push_instruction(operation, dst, sources, relu)
    }

    /// Emits `value * multiplier + addend`, if the target has that MAD and a free SRF index.
    pub fn emit_scalar_mad(
        &mut self,
        value: ValueLocation,
        multiplier: TileOperand,
        addend: TileOperand,
    ) -> Option<VirtualRegister> {
        let is_forbidden = OperandKind::ALL.into_iter().any(|kind| {
            self.target.restrictions.forbids_sources(Operation::Mad, kind, OperandKind::SrfM)
        });
        let is_supported = self.allows_source(Operation::Mad, 1, OperandClass::SrfM)
            && self.allows_source(Operation::Mad, 2, OperandClass::SrfA);
        if is_forbidden || !is_supported {
            return None;
        }
        // The multiplier and the addend share one index field.
        let index = self.allocate_srf_index([Some(multiplier), Some(addend)])?;
        let mut sources = vec![Multiplier(index), Addend(index)];
        sources.insert(0, self.legalise_source(Operation::Mad, 0, value, &sources));
        Some(self.push_instruction(Operation::Mad, None, sources, false))
    }

    fn allows_source(&self, operation: Operation, index: usize, class: OperandClass) -> bool {
        self.target.operands.allows_operand(operation, index + 1, class)
    }

    fn emit_move(&mut self, source: SourceOperand) -> SourceOperand {
        Register(self.push_instruction(Operation::Mov, None, vec![source], false))
    }

    fn push_instruction(
        &mut self,
        operation: Operation,
        dst: Option<VirtualRegister>,
        sources: Vec<SourceOperand>,
        relu: bool,
    ) -> VirtualRegister {
        let dst = dst.unwrap_or_else(|| self.create_register());
        self.code.instructions.push(TileInstruction { operation, dst, sources, relu });
        dst
    }

    /// Returns `value` as source `index` of `operation`: directly if that is legal together with
    /// `later_sources`, and otherwise through a register.
    fn legalise_source(
        &mut self,
        operation: Operation,
        index: usize,
        value: ValueLocation,
        later_sources: &[SourceOperand],
    ) -> SourceOperand {
        let has_source = |filter: fn(&SourceOperand) -> bool| later_sources.iter().any(filter);
        match value {
            ValueLocation::Register(register) => Register(register),
            ValueLocation::Bank(operand)
                if !has_source(|source| matches!(source, Bank(_)))
                    && self.allows_source(operation, index, OperandClass::Bank) =>
            {
                Bank(operand)
            }
            ValueLocation::Bank(operand) => self.emit_move(Bank(operand)),
            ValueLocation::Scalar(operand) => {
                // An instruction has at most one immediate of each class.
                let is_available = |class, is_same_class| {
                    self.allows_source(operation, index, class)
                        && !(self.has_immediates() && has_source(is_same_class))
                };
                let direct = if is_available(OperandClass::SrfM, |source| {
                    matches!(source, Multiplier(_))
                }) {
                    self.allocate_srf_index([Some(operand), None]).map(Multiplier)
                } else if is_available(OperandClass::SrfA, |source| matches!(source, Addend(_))) {
                    self.allocate_srf_index([None, Some(operand)]).map(Addend)
                } else {
                    None
                };
                direct.unwrap_or_else(|| Register(self.upload_operand(operand)))
            }
        }
    }

    /// Finds or allocates an SRF index with the `required` multiplier and addend. Returns `None`
    /// if the SRF is full.
    fn allocate_srf_index(&mut self, required: [Option<TileOperand>; 2]) -> Option<usize> {
        let capacity =
            if self.has_immediates() { usize::MAX } else { self.target.geometry.scalars };
        let scalars = &mut self.code.scalars;
        let find_index = |accepts_empty: bool| {
            let is_compatible = |actual: Option<TileOperand>, required: Option<TileOperand>| {
                required.is_none() || actual == required || accepts_empty && actual.is_none()
            };
            scalars.iter().position(|pair| {
                is_compatible(pair[0], required[0]) && is_compatible(pair[1], required[1])
            })
        };
        let index = find_index(false).or_else(|| find_index(true)).unwrap_or(scalars.len());
        if index == capacity {
            return None;
        }
        scalars.resize(scalars.len().max(index + 1), [None; 2]);
        scalars[index] = [0, 1].map(|half| scalars[index][half].or(required[half]));
        Some(index)
    }
}
