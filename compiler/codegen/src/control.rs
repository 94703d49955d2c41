//! The differences between sequencer and host-driven targets, behind [`ControlModel`].

use fimdram_arch::isa::{Field, Instruction};
use fimdram_arch::target::Control;
use fimdram_arch::{CommandKind, Target};

use crate::diagnostic::{LegalityError, Rule};

/// How a unit receives its instructions, and the consequences for code generation.
pub(crate) trait ControlModel: Sync {
    /// The name in error messages.
    fn get_name(&self) -> &'static str;

    /// The DRAM command that triggers an arithmetic instruction.
    fn get_trigger_command(&self) -> CommandKind;

    /// The maximum number of instruction words in a microkernel.
    fn get_max_word_count(&self, target: &Target) -> usize;

    /// The maximum trip count of the microkernel's loop.
    fn get_max_trip_count(&self) -> usize;

    /// The branch that runs a loop body of `body_length` instructions `trip_count` times, if the
    /// binary needs one.
    fn build_loop_branch(&self, trip_count: usize, body_length: usize) -> Option<Instruction>;

    /// The last instruction of a binary, if it needs one.
    fn get_terminator(&self) -> Option<Instruction>;

    /// The bank index that an instruction encodes to access `bank` of its unit.
    fn get_encoded_bank(&self, bank: usize) -> usize;

    /// The expected number of fences per instruction, for tiles of `tile_width` registers.
    fn estimate_fences_per_instruction(&self, tile_width: usize) -> f64;

    /// Whether a trigger's position in the stream selects its instruction. If so, triggers of
    /// different instructions do not commute.
    fn has_program_counter(&self) -> bool;

    /// Whether instructions can take register indices from the trigger's address (AAM).
    fn supports_aam(&self) -> bool;

    /// Whether scalars are immediates of their instruction, as opposed to SRF operands.
    fn has_immediates(&self) -> bool;

    /// Whether a MOV stores any register to any address. If not, the address of a store selects
    /// the register.
    fn has_store_instruction(&self) -> bool;
}

/// The unit fetches instructions from its CRF, one for each trigger.
struct Sequencer;

/// Each WR carries one instruction and its immediates.
struct HostDriven;

impl ControlModel for Sequencer {
    fn get_name(&self) -> &'static str {
        "sequencer"
    }

    fn get_trigger_command(&self) -> CommandKind {
        CommandKind::Rd
    }

    fn get_max_word_count(&self, target: &Target) -> usize {
        target.geometry.crf_words
    }

    fn get_max_trip_count(&self) -> usize {
        Field::LOOP_COUNT.max_value() as usize + 1
    }

    fn build_loop_branch(&self, trip_count: usize, body_length: usize) -> Option<Instruction> {
        (trip_count > 1).then(|| Instruction::Jump {
            count: (trip_count - 1) as u32,
            offset: body_length as u32 + 1,
        })
    }

    fn get_terminator(&self) -> Option<Instruction> {
        Some(Instruction::Exit)
    }

    fn get_encoded_bank(&self, bank: usize) -> usize {
        bank
    }

    fn estimate_fences_per_instruction(&self, _: usize) -> f64 {
        1.0
    }

    fn has_program_counter(&self) -> bool {
        true
    }

    fn supports_aam(&self) -> bool {
        true
    }

    fn has_immediates(&self) -> bool {
        false
    }

    fn has_store_instruction(&self) -> bool {
        false
    }
}

impl ControlModel for HostDriven {
    fn get_name(&self) -> &'static str {
        "host-driven"
    }

    fn get_trigger_command(&self) -> CommandKind {
        CommandKind::Wr
    }

    fn get_max_word_count(&self, _: &Target) -> usize {
        usize::MAX
    }

    fn get_max_trip_count(&self) -> usize {
        usize::MAX
    }

    fn build_loop_branch(&self, _: usize, _: usize) -> Option<Instruction> {
        None
    }

    fn get_terminator(&self) -> Option<Instruction> {
        None
    }

    fn get_encoded_bank(&self, _: usize) -> usize {
        0
    }

    fn estimate_fences_per_instruction(&self, tile_width: usize) -> f64 {
        1.0 / tile_width as f64
    }

    fn has_program_counter(&self) -> bool {
        false
    }

    fn supports_aam(&self) -> bool {
        false
    }

    fn has_immediates(&self) -> bool {
        true
    }

    fn has_store_instruction(&self) -> bool {
        true
    }
}

pub(crate) fn get_control_model(control: Control) -> &'static dyn ControlModel {
    match control {
        Control::Sequencer => &Sequencer,
        Control::Host => &HostDriven,
    }
}

/// Returns an error unless `target` has the `expected` control. A policy that supports only one
/// kind of control calls this first.
pub fn require_control(target: &Target, expected: Control) -> Result<(), LegalityError> {
    Rule::Operands.require(target.control == expected, || {
        let [expected, actual] =
            [expected, target.control].map(|control| get_control_model(control).get_name());
        format!("expected {expected} control, but target `{}` has {actual} control", target.name)
    })
}
