//! The selection policies. They share the matcher, and differ in scalar operands and stores.

use fimdram_arch::Target;
use fimdram_arch::target::Control;
use serde::Deserialize;

use super::code::{ScalarLoadMode, TileInstruction, VirtualCode};
use super::matcher::Matcher;
use crate::control::require_control;
use crate::diagnostic::{LegalityError, Rule};
use crate::tiling::{ScalarSource, TileLevel, TiledOp};

/// Selects the instructions for a tiled op.
pub trait Selector: Send + Sync {
    /// Returns one iteration of the microkernel's loop. It may exceed the GRF or CRF capacity.
    fn select_code(&self, target: &Target, tiled: &TiledOp) -> Result<VirtualCode, LegalityError>;
}

/// For a sequencer: scalars are SRF operands, and a MAD's multiplier and addend share an index.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SequencedSelector {}

/// For a host-driven target: scalars are immediates, a MAD takes any addend, and a store can apply
/// ReLU.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HostDrivenSelector {}

/// Concatenates the unrolled `copies` of a reduction, to preserve the summation order. Interleaves
/// those of other ops, so that one bank can switch rows while the other is read.
fn merge_copies(tiled: &TiledOp, copies: &[Vec<TileInstruction>]) -> Vec<TileInstruction> {
    if tiled.op.is_reduction() {
        return copies.concat();
    }
    let max_length = copies.iter().map(Vec::len).max().unwrap_or(0);
    (0..max_length)
        .flat_map(|index| copies.iter().filter_map(move |copy| copy.get(index).cloned()))
        .collect()
}

impl Selector for SequencedSelector {
    fn select_code(&self, target: &Target, tiled: &TiledOp) -> Result<VirtualCode, LegalityError> {
        require_control(target, Control::Sequencer)?;
        let (mut code, copies) =
            Matcher::new(target, tiled, ScalarLoadMode::EachStart).match_body();
        for (_, operand) in code.start_uploads.iter().chain(&code.iteration_uploads) {
            Rule::Capacity.require(!tiled.varies_along(operand.input, TileLevel::Unit), || {
                let count = target.geometry.scalars;
                format!("per-unit scalar {operand} cannot use any of the {count} SRF registers")
            })?;
        }
        let mut scalars = code.scalars.iter().flatten().flatten();
        if tiled.tiling.scalar_source == ScalarSource::Banks {
            // After 3/4 of the copies, one bank is in mid-row and the other is idle for the MOV.
            let prefetched_copies = copies.len() - copies.len() / 4;
            let position = copies[..prefetched_copies].iter().map(Vec::len).sum();
            code.scalar_load = ScalarLoadMode::Banks { position, prefetched_copies };
        } else if scalars.any(|operand| tiled.varies_along(operand.input, TileLevel::Unroll)) {
            code.scalar_load = ScalarLoadMode::EachIteration;
        }
        code.instructions = merge_copies(tiled, &copies);
        Ok(code)
    }
}

impl Selector for HostDrivenSelector {
    fn select_code(&self, target: &Target, tiled: &TiledOp) -> Result<VirtualCode, LegalityError> {
        require_control(target, Control::Host)?;
        let (code, copies) = Matcher::new(target, tiled, ScalarLoadMode::Immediate).match_body();
        Ok(VirtualCode { instructions: merge_copies(tiled, &copies), ..code })
    }
}
