//! The encoding policy: from a microkernel to instruction words.

use fimdram_arch::Target;
use fimdram_arch::target::Control;
use serde::Deserialize;

use crate::control::{get_control_model, require_control};
use crate::diagnostic::LegalityError;
use crate::microkernel::{KernelInstruction, Microkernel};

/// Encodes microkernels.
pub trait Encoder: Send + Sync {
    /// Returns the instruction words of `microkernel`, whose body runs `trip_count` times.
    fn encode(
        &self,
        target: &Target,
        microkernel: &Microkernel,
        trip_count: usize,
    ) -> Result<Vec<u32>, LegalityError>;
}

/// Produces a CRF program, with a JUMP for the loop and an EXIT.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SequencedEncoder {}

/// Produces an instruction table. The host sends one entry with each WR.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HostDrivenEncoder {}

impl Encoder for SequencedEncoder {
    fn encode(
        &self,
        target: &Target,
        microkernel: &Microkernel,
        trip_count: usize,
    ) -> Result<Vec<u32>, LegalityError> {
        require_control(target, Control::Sequencer)?;
        let Microkernel { prologue, body, epilogue, .. } = microkernel;
        let control = get_control_model(target.control);
        let get_instruction = |entry: &KernelInstruction| entry.instruction;
        let instructions = (prologue.iter().chain(body).map(get_instruction))
            .chain(control.build_loop_branch(trip_count, body.len()))
            .chain(epilogue.iter().map(get_instruction))
            .chain(control.get_terminator());
        Ok(instructions.map(|instruction| target.encode_instruction(&instruction)).collect())
    }
}

impl Encoder for HostDrivenEncoder {
    fn encode(
        &self,
        target: &Target,
        microkernel: &Microkernel,
        _: usize,
    ) -> Result<Vec<u32>, LegalityError> {
        require_control(target, Control::Host)?;
        Ok(microkernel.iter().map(|entry| target.encode_instruction(&entry.instruction)).collect())
    }
}
