//! The verifier of the `binary` stage.

use fimdram_arch::Target;
use fimdram_arch::isa::Instruction;

use crate::control::get_control_model;
use crate::diagnostic::{Rule, VerifyResult};
use crate::microkernel::{KernelInstruction, Microkernel};

/// Verifies that `word_count` instruction words fit the CRF, if the target has one.
pub fn verify_word_count(target: &Target, word_count: usize) -> VerifyResult {
    let capacity = get_control_model(target.control).get_max_word_count(target);
    Rule::Capacity.require(word_count <= capacity, || {
        format!("the microkernel has {word_count} words, but the CRF capacity is {capacity}")
    })
}

/// Verifies that `words` decode to `microkernel` with a loop of `trip_count` iterations.
pub fn verify_binary(
    target: &Target,
    microkernel: &Microkernel,
    trip_count: usize,
    words: &[u32],
) -> VerifyResult {
    verify_word_count(target, words.len())?;
    let Microkernel { prologue, body, epilogue, stores } = microkernel;
    // The JUMP and the EXIT are derived here again, independently of the encoder.
    let is_sequenced = get_control_model(target.control).has_program_counter();
    let jump = Instruction::Jump { count: (trip_count - 1) as u32, offset: body.len() as u32 + 1 };

    let get_instruction = |entry: &KernelInstruction| entry.instruction;
    let mut instructions = (prologue.iter().chain(body).map(get_instruction))
        .chain((is_sequenced && trip_count > 1).then_some(jump))
        .chain(epilogue.iter().chain(stores).map(get_instruction))
        .chain(is_sequenced.then_some(Instruction::Exit));
    (0..=words.len()).try_for_each(|index| {
        let expected = instructions.next();
        let actual = words.get(index).map(|&word| target.decode_word(word));
        Rule::Work.require(actual == expected, || {
            let [expected, actual] = [expected, actual].map(|decoded: Option<Instruction>| {
                decoded.map_or("the end of the binary".to_owned(), |instruction| {
                    format!("`{}`", target.format_instruction(&instruction))
                })
            });
            format!("word {index}: expected {expected}, found {actual}")
        })
    })
}
