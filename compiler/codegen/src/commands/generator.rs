//! The command generation policies.

use fimdram_arch::isa::host::{ADDEND_LANE, MULTIPLIER_LANE};
use fimdram_arch::isa::{Instruction, WORDS_PER_BURST};
use fimdram_arch::target::Control;
use fimdram_program::{HostOp, Stream, WriteData};
use serde::Deserialize;

use super::emitter::Emitter;
use crate::control::require_control;
use crate::diagnostic::LegalityError;
use crate::microkernel::TriggerAddress;

/// Generates the stream that runs a kernel.
pub trait CommandGenerator: Send + Sync {
    /// Returns the commands of one launch. They start and end in AB mode.
    fn generate_launch(&self, emitter: &Emitter<'_>) -> Result<Stream, LegalityError>;
}

/// Programs the CRF, and triggers instructions with RDs and stores with WRs.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SequencedCommands {}

/// Sends each instruction and its immediates as the data of a WR.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HostDrivenCommands {}

impl CommandGenerator for SequencedCommands {
    fn generate_launch(&self, emitter: &Emitter<'_>) -> Result<Stream, LegalityError> {
        require_control(emitter.kernel.target, Control::Sequencer)?;
        let crf_burst_count = emitter.words.len().div_ceil(WORDS_PER_BURST);
        Ok(emitter.emit_launch(crf_burst_count, &|_, _, entry, address| match (
            entry.instruction,
            entry.trigger,
        ) {
            (Instruction::Nop { .. }, TriggerAddress::AllResults) => {
                HostOp::Write(address, WriteData::ZEROS)
            }
            _ => HostOp::Trigger(address),
        }))
    }
}

impl CommandGenerator for HostDrivenCommands {
    fn generate_launch(&self, emitter: &Emitter<'_>) -> Result<Stream, LegalityError> {
        require_control(emitter.kernel.target, Control::Host)?;
        Ok(emitter.emit_launch(0, &|point, word, entry, address| {
            let lanes = [MULTIPLIER_LANE, ADDEND_LANE].into_iter().zip(entry.immediates);
            let scalars = emitter.build_scalar_lanes(point, lanes);
            HostOp::Write(address, WriteData::Operation { word, scalars })
        }))
    }
}
