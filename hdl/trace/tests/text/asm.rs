//! Assembly semantics, error messages and disassembly round trips.

use fimdram_arch::isa::{Instruction, host, pack_words};
use fimdram_arch::target::Register;
use fimdram_arch::{Address, Bank, Burst, Channel, Column, ModeWord, Row, Target, Transaction};
use fimdram_trace::asm::{
    AsmError, Disassembler, StreamLine, assemble, assemble_word, disassemble_word,
};
use fimdram_trace::text::write_transaction;
use proptest::prelude::*;

use crate::create_seeded_config;

pub fn assemble_lines(text: &str, target: &Target) -> Result<Vec<StreamLine>, AsmError> {
    let mut lines = Vec::new();
    assemble(text, target, |line| {
        lines.push(line);
        Ok(())
    })
    .map(|()| lines)
}

pub fn disassemble_lines(lines: &[StreamLine], target: &Target) -> String {
    let (mut disassembler, mut text) = (Disassembler::new(target), String::new());
    lines.iter().for_each(|line| disassembler.push_line(line, &mut text));
    disassembler.flush(&mut text);
    text
}

fn assemble_to_stream_text(text: &str) -> String {
    let (target, mut out) = (Target::aam(), Vec::new());
    for StreamLine { channel, transaction, expected } in assemble_lines(text, &target).unwrap() {
        write_transaction(&mut out, &target.geometry, channel, &transaction, expected.as_ref());
    }
    String::from_utf8(out).unwrap()
}

fn assemble_write_data(text: &str, target: &Target) -> Burst {
    match assemble_lines(text, target).unwrap()[..] {
        [StreamLine { transaction: Transaction::Write(_, data), .. }] => data,
        _ => panic!("expected `{text}` to assemble to one WR"),
    }
}

fn list_targets() -> Vec<Target> {
    let max = "operands.max = [['grf_a'], ['bank'], ['grf_b']]";
    let large = format!("geometry.registers = 16\n{max}");
    let texts = [
        ("aam", ""),
        ("hd", ""),
        ("aam", &large),
        ("hd", &large),
        ("aam", "geometry = { crf_words = 12, columns = 8 }"),
    ];
    texts
        .map(|(base, rest)| Target::from_toml(&format!("extends = '{base}'\n{rest}")).unwrap())
        .into()
}

#[test]
fn unrolls_loops_over_addresses_and_channels() {
    let text = "let ROW = 0x10\nfor channel in 2..4\nfor i in 0..3 step 2\nlet at = (i + 1) * 2\n\
                RD 5, ROW - channel % 2, at..at + 1 + i / 2\nend\nend\nFENCE";
    let expected = "2 RD 1 1 16 2\n2 RD 1 1 16 6\n2 RD 1 1 16 7\n\
                    3 RD 1 1 15 2\n3 RD 1 1 15 6\n3 RD 1 1 15 7\n0 FENCE\n";
    assert_eq!(assemble_to_stream_text(text), expected);
    assert_eq!(
        assemble_to_stream_text(&format!(
            "\u{feff}{}",
            text.replace(' ', "\t").replace('\n', " # é\r\n\r\n")
        )),
        expected
    );
}

#[test]
fn resolves_labels_and_loops_in_kernel() {
    let text = "kernel\nNOP 1\ntop: for i in 1..3\nmov grf_b[i], odd_bank relu\nend\nJUMP top, 5\nEXIT\nend";
    let words = [1, 0x8AC0_1100, 0x8AC0_1200, 0xE000_2803, 0xF000_0000];
    assert_eq!(assemble_write_data(text, &Target::aam()), pack_words(&words));
}

#[test]
fn rounds_literals_to_nearest_fp16() {
    let lane = |number: &str| {
        assemble_write_data(&format!("WR 0, 0, 0, f16 {number}"), &Target::aam()).0[3]
    };
    let cases = [
        ("-1.5", 0xBE00),
        ("-0", 0x8000),
        ("6e-8", 1),
        ("-inf", 0xFC00),
        ("0x7D01", 0x7D01),
        ("(lane - 1)", 0x4000),
        ("2049", 0x6800),
        ("2049.0000001", 0x6801),
    ];
    for (number, bits) in cases {
        assert_eq!(lane(number), bits, "{number}");
    }
}

#[test]
fn encodes_host_operation_with_immediates() {
    let (hd, text) = (
        Target::from_built_in("hd").unwrap(),
        "MAD V9, BANK, IMM_M, IMM_A at 1, 2, 3 with 2, -0.5",
    );
    assert_eq!(assemble_write_data(text, &hd), host::pack_operation(0x8A18_0904, 0x4000, 0xB800));
    let program = format!("MODE pim\n{text}\n");
    assert_eq!(disassemble_lines(&assemble_lines(&program, &hd).unwrap(), &hd), program);
}

#[test]
fn reports_error_position_and_cause() {
    let deep = format!("RD {}0, 0, 0", "(".repeat(40));
    let cases = [
        ("FENCE\nRD 0, 0", "line 2, column 8: expected `,`, found the end of the line"),
        ("RD 0, row, 0", "line 1, column 7: `row` is not defined here"),
        (
            "for i in 0..40\n RD 0, 0, i\nend",
            "line 2, column 11: the column is 32, but must be from 0 to 31",
        ),
        ("for i in 0..2\nend\nRD i, 0, 0", "line 3, column 4: `i` is not defined"),
        ("for i in 0..2\nfor j in 0..i\nend\nend", "line 2, column 13: expected a constant"),
        ("FENCE\nfor i in 0..2\nFENCE", "line 2, column 1: the block has no `end`"),
        ("let channel = 64\nFENCE", "the channel is 64"),
        ("RD 1 / 0, 0, 0", "column 6: the expression overflows 64 bits or divides by zero"),
        ("WR 0, 0, 0, f16 1, 2", "column 13: expected 1 or 16 FP16 values, found 2"),
        ("WR 0, 0, 0, f16 70000", "column 17: 70000 is too large for FP16"),
        ("WR 0, 0, 0, hex 00", "column 17: expected 64 hex digits, found `00`"),
        ("RD 0, 2 *, 0", "column 10: expected a 64-bit integer or an identifier, found `,`"),
        ("kernel from 3\nend", "column 13: the kernel starts at word 3"),
        ("kernel\nRESERVED 1\nend", "line 2, column 10: opcode 1 is not reserved"),
        ("EXIT", "belongs in a `kernel` block"),
        ("kernel\nRD 0, 0, 0\nend", "line 2, column 1: expected an instruction, found `RD`"),
        ("kernel\nMOV GRF_A[8], ODD_BANK\nend", "line 2, column 11: the index is 8"),
        ("kernel\nFILL GRF_A[0], ODD_BANK\nend", "have `[*]` for each GRF index"),
        ("kernel\nMAD GRF_A[0], ODD_BANK, SRF_M[1], SRF_A[2]\nend", "share one index field"),
        ("kernel\nMAX GRF_A[0], ODD_BANK, GRF_A[0]\nend", "the target has no MAX"),
        ("kernel\nfor i in 0..33\nNOP\nend\nend", "line 3, column 1: the kernel does not fit"),
        (
            "for i in 0..1000000\nfor j in 0..1000000\nend\nend",
            "line 2, column 1: with its loops unrolled",
        ),
        (&"for i in 0..1\n".repeat(40), "line 33, column 1: the nesting is deeper"),
        (&deep, "the nesting is deeper"),
        (&"1 + ".repeat(300), "longer than 1024 bytes"),
        ("# comment\rFENCE", "CR alone"),
    ];
    for (text, message) in cases {
        let error = assemble_lines(text, &Target::aam()).unwrap_err().to_string();
        assert!(error.contains(message), "`{text}` gave: {error}");
    }
}

/// Covers each opcode with combinations of operand kinds and flags, and a range of indices.
#[test]
fn instruction_text_round_trips() {
    for target in &list_targets()[..4] {
        let mut round_trip_count = 0;
        for form in 0..1_u32 << 18 {
            let word = match target.geometry.crf_words {
                0 => form.wrapping_mul(0x9E37_79B1).rotate_left(13),
                _ => form >> 2 << 16 | (form & 2) << 14 | (form & 1) << 12 | (form % 4093),
            };
            // Sample 1 in 7, which still covers every pair of operand kinds many times.
            if !form.is_multiple_of(7) {
                continue;
            }
            let (instruction, text) = (target.decode_word(word), target.disassemble_word(word));
            let has_valid_operands = |lanes| target.check_operands(lanes).is_ok();
            match assemble_word(&text, target) {
                Ok(reassembled) => {
                    assert_eq!(target.disassemble_word(reassembled), text);
                    assert_eq!(disassemble_word(reassembled, target), text);
                    round_trip_count += 1;
                }
                // Only a register that is out of range for a host-driven target fails to assemble.
                Err(error) => assert!(
                    target.geometry.crf_words == 0
                        && matches!(&instruction, Instruction::Lanes(lanes)
                            if !has_valid_operands(lanes)),
                    "{text}: {error}"
                ),
            }
        }
        assert!(round_trip_count > 20_000);
    }
}

fn generate_line(target: &Target) -> impl Strategy<Value = StreamLine> + use<> {
    let data = prop_oneof![
        Just(Burst::ZERO),
        any::<[u16; 16]>().prop_map(Burst),
        any::<(u32, u16, u16)>().prop_map(|(word, m, a)| host::pack_operation(
            word & !0x4104_1050,
            m,
            a
        )),
        any::<[bool; 2]>()
            .prop_map(|[pim, wide]| ModeWord { pim, wide, ..ModeWord::default() }.encode()),
    ];
    let (registers, mode) = (target.rows.registers.0, target.locate_register(Register::Mode));
    let columns = target.geometry.columns as u8;
    let location = prop_oneof![
        Just(mode),
        (registers - 1..=registers, 0..columns)
            .prop_map(|(row, column)| (Row(row), Column(column))),
        (Just(Row(registers)), (4..8_u8).prop_map(Column)),
        (Just(Row(1)), (0..3_u8).prop_map(Column)),
    ];
    (0..9_u16, 0..2_u8, location, data, 0..6).prop_map(
        |(channel, bank, (row, column), data, kind)| {
            let address = Address { bank: Bank(bank), row, column };
            let (transaction, expected) = match kind {
                0 => (Transaction::Fence, None),
                1 => (Transaction::Read(address), Some(data).filter(|&data| data != Burst::ZERO)),
                _ => (Transaction::Write(address, data), None),
            };
            StreamLine { channel: Channel(channel / 8), transaction, expected }
        },
    )
}

proptest! {
    #![proptest_config(create_seeded_config())]

    #[test]
    fn random_words_round_trip(
        target in prop::sample::select(list_targets()),
        words: [u32; 32],
    ) {
        for word in words {
            prop_assert_eq!(assemble_word(&disassemble_word(word, &target), &target), Ok(word));
        }
    }

    #[test]
    fn random_streams_round_trip(
        (target, stream) in prop::sample::select(list_targets()).prop_flat_map(|target| {
            (Just(target.clone()), prop::collection::vec(generate_line(&target), 0..80))
        }),
    ) {
        prop_assert_eq!(assemble_lines(&disassemble_lines(&stream, &target), &target), Ok(stream));
    }
}
