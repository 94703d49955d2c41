//! Instruction and mode word encoding.

use std::sync::LazyLock;

use fimdram_arch::Target;
use fimdram_arch::isa::{Instruction, pack_words, unpack_words};
use fimdram_arch::{Burst, ModeWord};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// (word, disassembly, trigger count) for words assembled manually from the field table.
const WORDS: [(u32, &str, u32); 12] = [
    (0x0000_0007, "NOP 7", 8),
    (0x1978_0123, "ADD GRF_A[1], GRF_B[2], SRF_A[3]", 1),
    (0x2AA0_8000, "MUL GRF_B[*], EVEN_BANK, GRF_A[*] auto", 8),
    (0x3AF0_8005, "MAC GRF_B[*], ODD_BANK, SRF_M[5] auto", 8),
    (0x4937_0764, "MAD GRF_A[7], GRF_A[6], SRF_M[4], SRF_A[4]", 1),
    (0x8040_0000, "MOV A_OUT, M_OUT", 1),
    (0x8A80_1200, "MOV GRF_B[2], EVEN_BANK relu", 1),
    (0x98C0_0000, "FILL GRF_A[*], ODD_BANK", 8),
    (0xE000_1803, "JUMP count=3 offset=3", 0),
    (0xEFFF_FFFF, "JUMP count=131071 offset=2047", 0),
    (0xF000_0000, "EXIT", 1),
    (0x5000_0000, "RESERVED 5", 1),
];

fn decode_aam_word(word: u32) -> Instruction {
    static AAM: LazyLock<Target> = LazyLock::new(Target::aam);
    AAM.decode_word(word)
}

#[test]
fn decodes_and_encodes_reference_words() {
    for (word, text, triggers) in WORDS {
        let instruction = decode_aam_word(word);
        assert_eq!(instruction.to_string(), text);
        assert_eq!(instruction.count_triggers(8), triggers, "{text}");
        assert_eq!(instruction.encode(), word, "{text}");
    }
}

#[test]
fn ignores_unused_bits() {
    let cases = [
        (0x1978_0123, 0x0007_7888), // src2, relu, bits 14:13 and the top of each index
        (0x8A80_0200, 0x003F_E88F), // src1, src2 and auto
        (0x0000_0007, 0x0FFF_F800),
        (0xF000_0000, 0x0FFF_FFFF),
    ];
    for (word, unused) in cases {
        assert_eq!(decode_aam_word(word | unused), decode_aam_word(word), "{word:#x}");
    }
}

#[test]
#[should_panic(expected = "does not fit 11 bits")]
fn panics_on_count_overflow() {
    Instruction::Nop { extra: 2048 }.encode();
}

#[test]
fn packs_words_little_endian() {
    let bytes = pack_words(&[0x0403_0201, 0x0807_0605]).to_bytes();
    assert_eq!(bytes[..9], [1, 2, 3, 4, 5, 6, 7, 8, 0]);
}

#[test]
fn encodes_each_mode_field_at_its_bit() {
    let none = ModeWord::default();
    let cases = [
        (0, 1, ModeWord { pim: true, ..none }),
        (10, 1, ModeWord { wide: true, ..none }),
        (16, 1, ModeWord { masked: [true, false], ..none }),
        (16, 2, ModeWord { masked: [false, true], ..none }),
        (16, 4, ModeWord { any_row: true, ..none }),
        (20, 1, ModeWord { clear: [true, false], ..none }),
        (21, 1, ModeWord { clear: [false, true], ..none }),
    ];
    for (byte, value, word) in cases {
        let mut bytes = [0; Burst::BYTES];
        bytes[byte] = value;
        assert_eq!(word.encode().to_bytes(), bytes);
        assert_eq!(ModeWord::decode(Burst::from_bytes(bytes)), word);
    }
}

#[test]
fn decodes_high_bits_only_in_clear_bytes() {
    let word = ModeWord::decode(Burst::from_bytes([0xF8; Burst::BYTES]));
    assert_eq!(word, ModeWord { clear: [true; 2], ..ModeWord::default() });
}

proptest! {
    #![proptest_config(Config {
        cases: 4000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn instruction_round_trips(word: u32) {
        let instruction = decode_aam_word(word);
        prop_assert_eq!(decode_aam_word(instruction.encode()), instruction);
        prop_assert_eq!(instruction.encode() & !word, 0);
    }

    #[test]
    fn packed_words_round_trip(words: [u32; 8]) {
        prop_assert_eq!(unpack_words(pack_words(&words)), words);
    }

    #[test]
    fn mode_word_round_trips(lanes: [u16; 16]) {
        let word = ModeWord::decode(Burst(lanes));
        prop_assert_eq!(ModeWord::decode(word.encode()), word);
    }
}
