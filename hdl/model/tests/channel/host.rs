//! A test host that issues ACT and PRE automatically, and compares the SIMD and portable paths.

use fimdram_arch::isa::{
    Instruction, LaneInstruction, Operand, OperandKind, Operation, pack_words,
};
use fimdram_arch::{Address, Bank, Burst, Column, Command, Fault, Mode, ModeWord, Row, Target};
use fimdram_model::ChannelModel;
use half::f16;

pub const PARK_ROW: u16 = 0x1000;
pub const ENTRY_ROW: u16 = 0x17FF;
pub const EXIT_ROW: u16 = 0x1FFF;
pub const REGISTER_ROW: u16 = 0x3FFF;
// Columns of the register row.
pub const SRF: u8 = 1;
pub const GRF_A: u8 = 8;
pub const GRF_B: u8 = 24;

pub const AB: ModeWord =
    ModeWord { pim: false, wide: true, masked: [false; 2], any_row: false, clear: [false; 2] };
pub const PIM: ModeWord = ModeWord { pim: true, ..AB };

pub fn create_address(bank: u8, row: u16, column: u8) -> Address {
    Address { bank: Bank(bank), row: Row(row), column: Column(column) }
}

/// Creates a burst whose lane `i` is `get_value(i)`.
pub fn create_burst(get_value: impl Fn(f32) -> f32) -> Burst {
    Burst(std::array::from_fn(|lane| f16::from_f32(get_value(lane as f32)).to_bits()))
}

pub fn splat(value: f32) -> Burst {
    create_burst(|_| value)
}

pub fn create_instruction(
    operation: Operation,
    operand_specs: &[(OperandKind, u8)],
) -> Instruction {
    let mut operands = [Operand::default(); 4];
    for (operand, &(kind, index)) in operands.iter_mut().zip(operand_specs) {
        *operand = Operand { kind, index };
    }
    Instruction::Lanes(LaneInstruction { operation, operands, auto: false, relu: false })
}

/// Sets the auto flag of arithmetic, or the ReLU flag of a copy.
pub fn set_instruction_flags(instruction: Instruction) -> Instruction {
    let Instruction::Lanes(lanes) = instruction else { panic!("{instruction} has no flag") };
    Instruction::Lanes(LaneInstruction { auto: true, relu: true, ..lanes })
}

pub struct TestHost {
    pub model: ChannelModel,
    portable: ChannelModel,
}

impl TestHost {
    pub fn new() -> TestHost {
        TestHost::with_target(&Target::aam())
    }

    pub fn with_target(target: &Target) -> TestHost {
        TestHost { model: ChannelModel::new(target), portable: ChannelModel::new(target) }
    }

    pub fn get_mode(&self) -> Mode {
        self.model.state().mode()
    }

    pub fn issue_command(&mut self, command: Command) -> Result<Option<Burst>, Fault> {
        let (mut reads, mut portable_reads) = (Vec::new(), Vec::new());
        let result = self.model.run_commands(&[command], &mut reads);
        assert_eq!(result, self.portable.run_portable(&[command], &mut portable_reads));
        assert_eq!(reads, portable_reads);
        result.map(|()| reads.pop()).map_err(|error| error.fault)
    }

    /// Issues an ACT, then a WR of `data` or an RD if it is `None`, then a PRE.
    pub fn issue_access(
        &mut self,
        address: Address,
        data: Option<Burst>,
    ) -> Result<Option<Burst>, Fault> {
        self.issue_command(Command::Activate(address.bank, address.row))?;
        let result = self.issue_command(
            data.map_or(Command::Read(address), |data| Command::Write(address, data)),
        );
        self.issue_command(Command::Precharge(address.bank))?;
        result
    }

    pub fn read_burst(&mut self, bank: u8, row: u16, column: u8) -> Option<Burst> {
        self.issue_access(create_address(bank, row, column), None).unwrap()
    }

    pub fn write_burst(&mut self, bank: u8, row: u16, column: u8, data: Burst) {
        assert_eq!(self.issue_access(create_address(bank, row, column), Some(data)), Ok(None));
    }

    /// Issues an RD for each of `columns` outside SB mode, and asserts that none returns data.
    pub fn send_triggers(&mut self, bank: u8, row: u16, columns: std::ops::Range<u8>) {
        columns.for_each(|column| assert_eq!(self.read_burst(bank, row, column), None));
    }

    pub fn write_register(&mut self, column: u8, data: Burst) {
        self.write_burst(0, REGISTER_ROW, column, data);
    }

    pub fn set_mode(&mut self, word: ModeWord) {
        self.write_register(0, word.encode());
    }

    pub fn enter_ab_mode(&mut self) {
        for bank in self.model.state().target().modes.enter_banks.clone() {
            self.write_burst(bank.0, ENTRY_ROW, 31, Burst::ZERO);
        }
    }

    pub fn write_crf(&mut self, instructions: &[Instruction]) {
        let words: Vec<u32> = instructions.iter().map(Instruction::encode).collect();
        (4..)
            .zip(words.chunks(8))
            .for_each(|(column, chunk)| self.write_register(column, pack_words(chunk)));
    }

    /// Programs `instructions` followed by EXIT, and switches from AB mode to PIM mode.
    pub fn start_microkernel(&mut self, instructions: &[Instruction]) {
        self.write_crf(&[instructions, &[Instruction::Exit]].concat());
        self.set_mode(PIM);
    }

    /// Returns to SB mode from AB mode or PIM mode.
    pub fn exit_to_sb_mode(&mut self) {
        self.set_mode(AB);
        self.write_burst(0, EXIT_ROW, 31, Burst::ZERO);
        self.write_burst(1, EXIT_ROW, 31, Burst::ZERO);
    }

    /// Reads the GRF register of `unit` that is mapped to `column`. Requires SB mode.
    pub fn read_grf(&mut self, unit: u8, column: u8) -> Burst {
        self.read_burst(2 * unit, REGISTER_ROW, column).unwrap()
    }

    /// Fills `row` of all banks with [`create_pattern_burst`].
    pub fn fill_row(&mut self, row: u16) {
        for bank in 0..self.model.state().target().geometry.bank_count() as u8 {
            (0..32).for_each(|column| {
                self.write_burst(bank, row, column, create_pattern_burst(bank, column))
            });
        }
    }
}

/// Returns the test pattern: a small integer that depends on `bank`, `column` and `lane`.
pub fn get_pattern_value(bank: u8, column: u8, lane: f32) -> f32 {
    f32::from(bank) * 32.0 + f32::from(column) - lane
}

pub fn create_pattern_burst(bank: u8, column: u8) -> Burst {
    create_burst(|lane| get_pattern_value(bank, column, lane))
}
