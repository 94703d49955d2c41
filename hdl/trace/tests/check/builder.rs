//! Builders and assertions for test streams, traces and instructions.

use fimdram_arch::isa::{
    Instruction, LaneInstruction, Operand, OperandKind, Operation, WORDS_PER_BURST, pack_words,
};
use fimdram_arch::{Address, Bank, Burst, Channel, Column, ModeWord, Row, Target, Transaction};
use fimdram_trace::check::{CheckReport, Rule, Violation, check_file};
use fimdram_trace::text::{Reader, write_transaction};

pub const ENTRY_ROW: u16 = 0x17FF;
pub const EXIT_ROW: u16 = 0x1FFF;
pub const REGISTER_ROW: u16 = 0x3FFF;
pub const SRF: u8 = 1;
pub const GRF_A: u8 = 8;
pub const GRF_B: u8 = 24;
pub const AB: ModeWord =
    ModeWord { pim: false, wide: true, masked: [false; 2], any_row: false, clear: [false; 2] };
pub const PIM: ModeWord = ModeWord { pim: true, ..AB };

pub fn check_text(text: &str, allowed: &[Rule]) -> CheckReport {
    check_file(&mut Reader::new(text.as_bytes()).unwrap(), &Target::aam(), allowed).unwrap()
}

pub fn list_violated_rules(report: &CheckReport) -> Vec<Rule> {
    report.violations.iter().map(|violation| violation.rule).collect()
}

/// Asserts that `report` has exactly one violation, of `rule`, and returns it.
#[track_caller]
pub fn assert_single_violation(report: CheckReport, rule: Rule) -> Violation {
    assert_eq!(list_violated_rules(&report), [rule], "{:#?}", report.violations);
    report.violations[0].clone()
}

/// Checks a channel 0 trace of `;`-separated `commands`, which omit the channel and the WR data.
pub fn check_trace(commands: &str) -> CheckReport {
    let line = |command: &str| {
        let (cycle, rest) = command.trim().split_once(' ').unwrap();
        let data = if rest.starts_with("WR") { "00".repeat(Burst::BYTES) } else { String::new() };
        format!("{cycle} 0 {rest} {data}\n")
    };
    check_text(&commands.split(';').map(line).collect::<String>(), &[])
}

pub fn build_lane_instruction(
    operation: Operation,
    auto: bool,
    named: &[(OperandKind, u8)],
) -> Instruction {
    let mut operands = [Operand::default(); 4];
    for (operand, &(kind, index)) in operands.iter_mut().zip(named) {
        *operand = Operand { kind, index };
    }
    Instruction::Lanes(LaneInstruction { operation, operands, auto, relu: false })
}

/// `FILL GRF_A[*], EVEN_BANK`
pub fn build_fill() -> Instruction {
    build_lane_instruction(
        Operation::Fill,
        true,
        &[(OperandKind::GrfA, 0), (OperandKind::EvenBank, 0)],
    )
}

/// `MOV GRF_A[index], EVEN_BANK`
pub fn build_mov(index: u8) -> Instruction {
    build_lane_instruction(
        Operation::Mov,
        false,
        &[(OperandKind::GrfA, index), (OperandKind::EvenBank, 0)],
    )
}

/// `MAC GRF_B[*], GRF_A[*], EVEN_BANK auto`
pub fn build_mac() -> Instruction {
    use OperandKind::*;
    build_lane_instruction(Operation::Mac, true, &[(GrfB, 0), (GrfA, 0), (EvenBank, 0)])
}

pub fn build_jump(count: u32, body: u32) -> Instruction {
    Instruction::Jump { count, offset: body + 1 }
}

/// Builds a stream for channel 0. Fences are inserted only where a method documents them.
#[derive(Clone, Default)]
pub struct StreamBuilder(pub Vec<Transaction>);

fn build_address(bank: u8, row: u16, column: u8) -> Address {
    Address { bank: Bank(bank), row: Row(row), column: Column(column) }
}

impl StreamBuilder {
    /// Starts in AB mode after a fence, with rows 0 and 1 written in every bank.
    pub fn in_ab_mode() -> StreamBuilder {
        let banks = (0..16).flat_map(|bank| [(bank, 0), (bank, 1)]);
        let loaded = banks.fold(StreamBuilder::default(), |builder, (bank, row)| {
            builder.write_columns(bank, row, 0..32)
        });
        loaded.add_fence().enter_ab_mode().add_fence()
    }

    /// Like [`StreamBuilder::in_ab_mode`], then writes `kernel`, the mode `word` and a fence.
    pub fn in_pim_mode(word: ModeWord, kernel: &[Instruction]) -> StreamBuilder {
        StreamBuilder::in_ab_mode().write_kernel(kernel).write_mode_word(word).add_fence()
    }

    pub fn read_columns(
        mut self,
        bank: u8,
        row: u16,
        columns: impl IntoIterator<Item = u8>,
    ) -> StreamBuilder {
        self.0.extend(
            columns.into_iter().map(|column| Transaction::Read(build_address(bank, row, column))),
        );
        self
    }

    pub fn write_columns(
        self,
        bank: u8,
        row: u16,
        columns: impl IntoIterator<Item = u8>,
    ) -> StreamBuilder {
        columns.into_iter().fold(self, |builder, column| {
            builder.write_burst(build_address(bank, row, column), Burst::ZERO)
        })
    }

    pub fn add_fence(mut self) -> StreamBuilder {
        self.0.push(Transaction::Fence);
        self
    }

    pub fn enter_ab_mode(self) -> StreamBuilder {
        [0, 1, 8, 9]
            .into_iter()
            .fold(self, |builder, bank| builder.write_columns(bank, ENTRY_ROW, [31]))
    }

    pub fn exit_ab_mode(self) -> StreamBuilder {
        self.write_columns(0, EXIT_ROW, [31]).write_columns(1, EXIT_ROW, [31])
    }

    pub fn write_mode_word(self, word: ModeWord) -> StreamBuilder {
        self.write_burst(build_address(0, REGISTER_ROW, 0), word.encode())
    }

    /// Writes `kernel` to the CRF, followed by an EXIT if it fits.
    pub fn write_kernel(self, kernel: &[Instruction]) -> StreamBuilder {
        let words: Vec<_> = kernel
            .iter()
            .chain([&Instruction::Exit])
            .map(|instruction| instruction.encode())
            .collect();
        let bursts = (4..8).zip(words.chunks(WORDS_PER_BURST));
        bursts.fold(self, |builder, (column, words)| {
            builder.write_burst(build_address(0, REGISTER_ROW, column), pack_words(words))
        })
    }

    /// Returns to SB mode, with a fence before the mode word and before the exit.
    pub fn return_to_sb_mode(self) -> StreamBuilder {
        self.add_fence().write_mode_word(AB).add_fence().exit_ab_mode()
    }

    pub fn check_stream(&self) -> CheckReport {
        self.check_allowing(&[])
    }

    pub fn check_allowing(&self, allowed: &[Rule]) -> CheckReport {
        let (geometry, mut text) = (Target::aam().geometry, Vec::new());
        self.0.iter().for_each(|transaction| {
            write_transaction(&mut text, &geometry, Channel(0), transaction, None)
        });
        check_text(str::from_utf8(&text).unwrap(), allowed)
    }

    #[track_caller]
    pub fn assert_valid(&self) {
        assert_eq!(self.check_stream().violations, []);
    }

    /// Asserts that the stream has one violation, of `rule`.
    #[track_caller]
    pub fn assert_violates(&self, rule: Rule) -> Violation {
        assert_single_violation(self.check_stream(), rule)
    }

    fn write_burst(mut self, address: Address, data: Burst) -> StreamBuilder {
        self.0.push(Transaction::Write(address, data));
        self
    }
}
