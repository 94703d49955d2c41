//! The structural verifier of the `selected` stage: operands exist, match their memory spaces and
//! are legal on the target.

use fimdram_arch::Target;
use fimdram_arch::isa::Operation;
use fimdram_arch::target::OperandClass;

use crate::control::get_control_model;
use crate::device_op::MemorySpace;
use crate::diagnostic::{Rule, VerifyResult};
use crate::select::{
    ScalarLoadMode, SourceOperand, TileInstruction, TileOperand, VirtualCode, VirtualRegister,
};
use crate::tiling::{ScalarSource, TileLevel, TiledOp};

struct CodeVerifier<'a> {
    target: &'a Target,
    tiled: &'a TiledOp,
    code: &'a VirtualCode,
}

/// Verifies the structure of `code`, but not the values that it computes.
pub fn verify_code(target: &Target, tiled: &TiledOp, code: &VirtualCode) -> VerifyResult {
    let verifier = CodeVerifier { target, tiled, code };
    verifier.verify_signature()?;
    verifier.verify_scalar_load()?;
    for &(register, tile) in code.start_uploads.iter().chain(&code.iteration_uploads) {
        let spaces = [MemorySpace::Grf, MemorySpace::Srf];
        verifier.verify_tile_operand(tile, &spaces, "uploaded to `grf`")?;
        Rule::Spaces.require(!tiled.varies_along(tile.input, TileLevel::Unit), || {
            format!("{tile} differs between units, but the upload to {register} is a broadcast")
        })?;
        verifier.verify_register(register, Some(tiled.get_input_width(tile.input)))?;
    }
    for &tile in code.scalars.iter().flatten().flatten() {
        verifier.verify_tile_operand(tile, &[MemorySpace::Srf], "loaded into `srf`")?;
    }
    for &register in code.accumulator.iter().chain(&code.results) {
        verifier.verify_register(register, Some(tiled.get_tile_width()))?;
    }
    (code.instructions.iter().chain(&code.build_outer_add()))
        .try_for_each(|instruction| verifier.verify_instruction(instruction))
}

impl CodeVerifier<'_> {
    /// Verifies the results, the accumulators and the register widths against the tiling.
    fn verify_signature(&self) -> VerifyResult {
        let CodeVerifier { tiled, code, .. } = *self;
        let is_reduction = tiled.op.is_reduction();
        let result_count = if is_reduction { 1 } else { tiled.get_unroll_factor() };
        let expected = [
            result_count,
            usize::from(is_reduction) + usize::from(tiled.tiling.has_outer_accumulator),
        ];
        let actual = [
            code.results.len(),
            code.accumulator.iter().count() + code.build_outer_add().iter().count(),
        ];
        Rule::Work.require(actual == expected, || {
            format!(
                "expected {} results and {} accumulators, found {} and {}",
                expected[0], expected[1], actual[0], actual[1]
            )
        })?;
        let tile_width = tiled.get_tile_width();
        code.widths.iter().try_for_each(|(register, &width)| {
            Rule::Registers.require(width == 1 || width == tile_width, || {
                format!("expected width 1 or {tile_width} for {register}, found {width}")
            })
        })
    }

    /// Verifies the scalar load mode and the store's ReLU against the target and the tiling.
    fn verify_scalar_load(&self) -> VerifyResult {
        let CodeVerifier { target, tiled, code } = *self;
        let (control, mode) = (get_control_model(target.control), code.scalar_load);
        Rule::Operands
            .require((mode == ScalarLoadMode::Immediate) == control.has_immediates(), || {
                format!("{} control does not support scalar load mode {mode:?}", control.get_name())
            })?;
        let supports_relu_store = control.has_store_instruction() && !tiled.op.is_reduction();
        Rule::Operands.require(!code.has_relu_store || supports_relu_store, || {
            let kind = if tiled.op.is_reduction() { "a reduction" } else { "an element-wise op" };
            format!("the store of {kind} cannot apply ReLU under {} control", control.get_name())
        })?;
        let source = tiled.tiling.scalar_source;
        Rule::Spaces.require(
            code.has_scalar_buffer() == (source == ScalarSource::Banks),
            || {
                format!(
                    "scalar load mode {mode:?} does not match the tiling's `scalars = {source}`"
                )
            },
        )?;
        let (count, capacity) = (code.scalars.len(), target.geometry.scalars);
        Rule::Capacity.require(control.has_immediates() || count <= capacity, || {
            format!("the code uses {count} SRF registers, but the target has {capacity}")
        })
    }

    /// Verifies that `tile` exists in one of `spaces`. `usage` describes its use in the error.
    fn verify_tile_operand(
        &self,
        tile: TileOperand,
        spaces: &[MemorySpace],
        usage: &str,
    ) -> VerifyResult {
        let space = self.tiled.spaces.get(tile.input.0).copied().flatten();
        let describe_missing = |reason| format!("input tile {tile} does not exist: {reason}");
        let Some(space) = space else {
            let reason = format!("{} is not an input", tile.input);
            return Err(Rule::Work.create_error(describe_missing(reason)));
        };
        let copy_count = self.tiled.count_copies(tile.input);
        Rule::Work.require(tile.copy < copy_count, || {
            describe_missing(format!(
                "expected a copy index below {copy_count}, found {}",
                tile.copy
            ))
        })?;

        Rule::Spaces.require(spaces.contains(&space), || {
            format!("{} is in memory space `{space}`, but is {usage}", tile.input)
        })
    }

    fn verify_register(
        &self,
        register: VirtualRegister,
        expected_width: Option<usize>,
    ) -> VerifyResult {
        let message = match (self.code.widths.get(register), expected_width) {
            (None, _) => format!("virtual register {register} is undefined"),
            (Some(&actual), Some(expected)) if actual != expected => {
                format!("expected width {expected} for {register}, found {actual}")
            }
            _ => return Ok(()),
        };
        Err(Rule::Registers.create_error(message))
    }

    fn verify_instruction(&self, instruction: &TileInstruction) -> VerifyResult {
        let TileInstruction { operation, dst, ref sources, relu } = *instruction;
        self.verify_register(dst, Some(self.tiled.get_tile_width()))?;
        let bank_count =
            sources.iter().filter(|source| matches!(source, SourceOperand::Bank(_))).count();
        let is_well_formed = sources.len() + 1 == operation.operand_count()
            && bank_count <= 1
            && operation != Operation::Fill
            && (!relu || operation == Operation::Mov);
        Rule::Operands.require(is_well_formed, || {
            format!(
                "{operation} with {} sources, {bank_count} bank operands and relu = {relu} is not \
                 a selectable instruction",
                sources.len()
            )
        })?;

        for (position, operand) in instruction.iter_operands().enumerate() {
            let verify_scalar = |index: usize, half: usize, file: &str| {
                let is_set = self.code.scalars.get(index).is_some_and(|pair| pair[half].is_some());
                Rule::Registers
                    .require(is_set, || format!("{file}[{index}] is read but not loaded"))
            };
            let (classes, description): (&[OperandClass], _) = match operand {
                SourceOperand::Register(register) => {
                    self.verify_register(register, None)?;
                    (&[OperandClass::GrfA, OperandClass::GrfB], "a GRF register")
                }
                SourceOperand::Bank(tile) => {
                    self.verify_tile_operand(tile, &[MemorySpace::Bank], "read from `bank`")?;
                    (&[OperandClass::Bank], "a bank")
                }
                SourceOperand::Multiplier(index) => {
                    verify_scalar(index, 0, "SRF_M")?;
                    (&[OperandClass::SrfM], "SRF_M")
                }
                SourceOperand::Addend(index) => {
                    verify_scalar(index, 1, "SRF_A")?;
                    (&[OperandClass::SrfA], "SRF_A")
                }
            };
            let is_allowed = |&class: &OperandClass| {
                self.target.operands.allows_operand(operation, position, class)
            };
            Rule::Operands.require(classes.iter().any(is_allowed), || {
                let target = &self.target.name;
                format!(
                    "target `{target}` has no {operation} with {description} as operand {position}"
                )
            })?;
        }
        Ok(())
    }
}
