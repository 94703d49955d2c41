//! Builds legal command sequences for one channel.

use fimdram_arch::isa::{
    Instruction, LaneInstruction, Operand, OperandKind, Operation, WORDS_PER_BURST, pack_words,
};
use fimdram_arch::state::{ChannelState, Effect};
use fimdram_arch::target::Register;
use fimdram_arch::{Address, Bank, Burst, Column, Command, ModeWord, Row, Target};

pub fn make_address(bank: u8, row: u16, column: u8) -> Address {
    Address { bank: Bank(bank), row: Row(row), column: Column(column) }
}

pub struct CommandBuilder {
    pub state: ChannelState,
    pub commands: Vec<Command>,
}

impl CommandBuilder {
    pub fn new(target: &Target) -> CommandBuilder {
        CommandBuilder { state: ChannelState::new(target), commands: Vec::new() }
    }

    pub fn target(&self) -> &Target {
        self.state.target()
    }

    pub fn bank_count(&self) -> u8 {
        self.target().geometry.bank_count() as u8
    }

    pub fn push(&mut self, command: Command) -> Effect {
        self.commands.push(command);
        self.state.apply_command(&command).unwrap()
    }

    pub fn open_row(&mut self, bank: Bank, row: Row) {
        if self.state.get_open_row(bank) != Some(row) {
            self.close_bank(bank);
            self.push(Command::Activate(bank, row));
        }
    }

    pub fn close_bank(&mut self, bank: Bank) {
        if self.state.get_open_row(bank).is_some() {
            self.push(Command::Precharge(bank));
        }
    }

    pub fn close_all_banks(&mut self) {
        (0..self.bank_count()).for_each(|bank| self.close_bank(Bank(bank)));
    }

    pub fn read(&mut self, address: Address) -> Effect {
        self.open_row(address.bank, address.row);
        self.push(Command::Read(address))
    }

    pub fn write(&mut self, address: Address, data: Burst) -> Effect {
        self.open_row(address.bank, address.row);
        self.push(Command::Write(address, data))
    }

    pub fn get_register_address(&self, bank: u8, register: Register) -> Address {
        self.target().get_register_address(register, Bank(bank))
    }

    pub fn write_register(&mut self, register: Register, data: Burst) {
        self.write(self.get_register_address(0, register), data);
    }

    /// Switches from SB mode to AB mode.
    pub fn enter_ab_mode(&mut self) {
        self.close_all_banks();
        for bank in self.target().modes.enter_banks.clone() {
            self.open_row(bank, self.target().rows.enter);
        }
    }

    /// Switches to SB mode, unless the write of the mode word is decoded as a trigger.
    pub fn exit_ab_mode(&mut self) {
        self.write_register(Register::Mode, ModeWord::default().encode());
        for bank in self.target().modes.leave_banks.clone() {
            self.open_row(bank, self.target().rows.leave);
        }
        self.close_all_banks();
    }

    pub fn write_crf(&mut self, words: &[u32]) {
        for (burst_index, words) in words.chunks(WORDS_PER_BURST).enumerate() {
            self.write_register(Register::Crf(burst_index as u8), pack_words(words));
        }
    }

    /// Programs a microkernel and enters PIM mode.
    pub fn launch_microkernel(&mut self, microkernel: &[Instruction]) {
        self.write_crf(&microkernel.iter().map(Instruction::encode).collect::<Vec<_>>());
        self.write_register(Register::Mode, ModeWord { pim: true, ..ModeWord::default() }.encode());
    }
}

/// Builds a non-AAM instruction whose operands are index 0 of each of `kinds`.
pub fn make_lane_instruction(operation: Operation, kinds: &[OperandKind]) -> Instruction {
    let operands = std::array::from_fn(|position| Operand {
        kind: kinds.get(position).copied().unwrap_or_default(),
        index: 0,
    });
    Instruction::Lanes(LaneInstruction { operation, operands, auto: false, relu: false })
}
