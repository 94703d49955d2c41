//! Generates random microkernels and command streams, which end by reading back all mutable state.

use std::collections::BTreeSet;

use fimdram_arch::isa::{Field, Instruction, OperandKind, Operation, host};
use fimdram_arch::state::Effect;
use fimdram_arch::target::{Control, Register};
use fimdram_arch::{Address, Burst, Command, Mode, ModeWord, Target};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::Rng;
use crate::builder::{CommandBuilder, make_address, make_lane_instruction};

/// One random program for one channel.
pub struct ProgramGenerator {
    pub builder: CommandBuilder,
    /// The labels of the coverage points that the commands have hit.
    pub coverage: BTreeSet<String>,
    /// The indices into `builder.commands` at which a microkernel is executing.
    pub mid_kernel_indices: Vec<usize>,
    rng: Rng,
    rows: [u16; 3],
    columns: [u8; 4],
    word: ModeWord,
    /// The CRF index of the last lane instruction executed since the last register write.
    last_crf_index: Option<u8>,
}

impl ProgramGenerator {
    /// Generates a program with about `step_count` commands between its initialisation and its
    /// read-back.
    pub fn generate(target: &Target, seed: u64, step_count: usize) -> ProgramGenerator {
        let mut rng = Rng::seed_from_u64(seed);
        let row = 2 * rng.random_range(0..target.rows.instruction_row_count() as u16 / 2);
        // A trigger at the row `aliased` accesses `row + 1`.
        let aliased = (row + 1 + (2 << target.rows.reserved_bit)) % target.geometry.rows as u16;
        let mut generator = ProgramGenerator {
            builder: CommandBuilder::new(target),
            coverage: BTreeSet::new(),
            mid_kernel_indices: Vec::new(),
            rows: [row, row + 1, aliased],
            columns: [0, 8, 16, 24]
                .map(|first| (first + rng.random_range(0..8)) % target.geometry.columns as u8),
            word: ModeWord { wide: true, ..ModeWord::default() },
            last_crf_index: None,
            rng,
        };
        generator.initialise_state();
        (0..step_count).for_each(|_| generator.generate_step());
        generator.read_back_state();
        generator
    }

    fn generate_data(&mut self) -> Burst {
        // Most values are near 1, so that NaN propagation does not mask a mismatch.
        Burst(std::array::from_fn(|_| match self.rng.random::<u16>() {
            bits if self.rng.random_ratio(1, 16) => bits,
            bits => bits & 0x87FF | 0x3800,
        }))
    }

    fn list_addresses(&self) -> Vec<Address> {
        let ProgramGenerator { rows, columns, .. } = *self;
        let in_row = |row, bank| columns.map(|column| make_address(bank, row, column));
        let banks = self.builder.bank_count();
        rows.iter().flat_map(|&row| (0..banks).flat_map(move |bank| in_row(row, bank))).collect()
    }

    fn has_sequencer(&self) -> bool {
        self.builder.target().control == Control::Sequencer
    }

    fn list_grfs(&self) -> impl Iterator<Item = Register> + use<> {
        let registers = self.builder.target().geometry.registers as u8;
        (0..registers).flat_map(|n| [Register::GrfA(n), Register::GrfB(n)])
    }

    /// Generates the data of a WR in PIM mode on a host-driven target. Every bit pattern decodes to
    /// an operation.
    fn generate_operation(&mut self) -> Burst {
        let mut data = self.generate_data();
        let opcode = match self.rng.random_ratio(1, 8) {
            true => self.rng.random_range(0..=host::OPCODE.max_value()),
            false => *Operation::ALL.choose(&mut self.rng).unwrap() as u32,
        };
        let word = self.rng.random::<u32>() & !host::OPCODE.max_value() | opcode;
        let short =
            host::pack_operation(word, data.0[host::MULTIPLIER_LANE], data.0[host::ADDEND_LANE]);
        data.0[..2].copy_from_slice(&short.0[..2]);
        if self.rng.random() { data } else { short }
    }

    fn initialise_state(&mut self) {
        for address in self.list_addresses() {
            let data = self.generate_data();
            self.builder.write(address, data);
        }
        self.builder.enter_ab_mode();
        for register in self.list_grfs().chain(self.has_sequencer().then_some(Register::Srf)) {
            let data = self.generate_data();
            self.builder.write_register(register, data);
        }
        self.write_random_microkernel();
    }

    fn generate_instruction(&mut self, crf_index: usize) -> u32 {
        let random_fields =
            self.rng.random::<u32>() & !(Field::OPCODE.max_value() << Field::OPCODE.shift);
        let opcode = |opcode: u32| opcode << Field::OPCODE.shift | random_fields;
        match self.rng.random_range(0..32) {
            0..3 => Instruction::Nop { extra: self.rng.random_range(0..3) }.encode(),
            3..7 => {
                let offset = self.rng.random_range(0..=crf_index.min(3) as u32 + 1);
                Instruction::Jump { count: self.rng.random_range(0..4), offset }.encode()
            }
            7 => Instruction::Exit.encode() | random_fields,
            8 => opcode(*[5, 6, 7, 10, 11, 12, 13].choose(&mut self.rng).unwrap()),
            _ => opcode(*Operation::ALL.choose(&mut self.rng).unwrap() as u32),
        }
    }

    fn write_random_microkernel(&mut self) {
        let count = self.builder.target().geometry.crf_words;
        let words: Vec<u32> =
            (0..count).map(|crf_index| self.generate_instruction(crf_index)).collect();
        self.builder.write_crf(&words);
        self.write_random_mode_word();
    }

    fn write_random_mode_word(&mut self) {
        let mut chance = |percent| self.rng.random_ratio(percent, 100);
        let any_row = chance(20);
        self.word = ModeWord {
            pim: chance(85),
            wide: chance(50),
            // The mode word must remain writable through bank 0, or the microkernel cannot be
            // stopped.
            masked: [any_row || chance(10), chance(10)],
            any_row,
            clear: [chance(10), chance(10)],
        };
        self.last_crf_index = None;
        self.builder.write_register(Register::Mode, self.word.encode());
    }

    fn generate_step(&mut self) {
        let target = self.builder.target().clone();
        let single_bank = self.builder.state.mode() == Mode::SingleBank;
        let bank = self.rng.random_range(
            0..if single_bank {
                self.builder.bank_count()
            } else {
                target.geometry.banks_per_unit as u8
            },
        );
        let row = *self.rows.choose(&mut self.rng).unwrap();
        let column = *self.columns.choose(&mut self.rng).unwrap();
        let mut address = make_address(bank, row, column);
        match self.rng.random_range(0..200) {
            0..40 if single_bank => return self.builder.enter_ab_mode(),
            0 if !single_bank => return self.builder.exit_ab_mode(),
            1 if !single_bank => return self.write_random_microkernel(),
            2..6 if !single_bank => return self.write_random_mode_word(),
            40..42 => {
                self.builder.close_all_banks();
                self.builder.push(Command::Refresh);
                return;
            }
            42..48 => address.row.0 |= 1 << target.rows.reserved_bit,
            48..60 => {
                let row = target.rows.registers.0
                    - self.rng.random_range(0..=target.count_register_rows() as u16);
                address = make_address(
                    bank,
                    row,
                    self.rng.random_range(0..target.geometry.columns as u8),
                );
                if target.find_register(address.row, address.column) == Some(Register::Mode) {
                    return;
                }
            }
            _ => {}
        }
        let is_host_operation = !self.has_sequencer() && self.builder.state.mode() == Mode::Pim;
        let command = match self.rng.random_ratio(if is_host_operation { 4 } else { 2 }, 5) {
            true if is_host_operation => Command::Write(address, self.generate_operation()),
            true => Command::Write(address, self.generate_data()),
            false => Command::Read(address),
        };
        self.builder.open_row(address.bank, address.row);
        if self.builder.state.clone().apply_command(&command).is_err() {
            return self.write_random_microkernel();
        }
        let effect = self.builder.push(command);
        self.record_coverage(address, effect);
    }

    fn record_coverage(&mut self, address: Address, effect: Effect) {
        let state = &self.builder.state;
        let variant_name = |label: &dyn std::fmt::Debug| {
            format!("{label:?}").split(['(', ' ']).next().unwrap().to_owned()
        };
        let mut cover = |label: String| self.coverage.insert(label);
        cover(format!("{} in {}", variant_name(&effect), state.mode()));
        match effect {
            Effect::WriteRegister(_) => self.last_crf_index = None,
            Effect::Load(_) | Effect::Store(_) => {
                cover(format!("{} wide={}", variant_name(&effect), self.word.wide));
                if state.mode() == Mode::Pim {
                    let masked = self.word.masked[address.bank.parity() as usize];
                    cover(if masked { "masked" } else { "Exit" }.into());
                }
            }
            Effect::Execute(crf_index) => {
                let Instruction::Lanes(lanes) = state.get_instruction(crf_index) else {
                    unreachable!()
                };
                let operation = lanes.operation;
                cover(format!("{operation} auto={} relu={}", lanes.auto, lanes.relu));
                for (position, operand) in lanes.used_operands().iter().enumerate() {
                    cover(format!("{operation} {position} {}", operand.kind));
                }
                if state.target().rows.is_reserved(address.row) {
                    cover("any row".into());
                }
                // The program counter increments by 1, so every instruction in `last..crf_index`
                // was executed.
                let last = self.last_crf_index.replace(crf_index).unwrap_or(crf_index);
                for executed_index in last..crf_index {
                    cover(variant_name(state.get_instruction(executed_index)));
                }
                if crf_index < last {
                    cover("Jump taken".into());
                }
                self.mid_kernel_indices.push(self.builder.commands.len());
            }
            _ => {}
        }
    }

    fn read_back_state(&mut self) {
        self.read_grfs();
        if self.has_sequencer() {
            self.read_non_grf_registers();
        }
        for address in self.list_addresses() {
            self.builder.read(address);
        }
    }

    fn read_non_grf_registers(&mut self) {
        use OperandKind::{AOut, GrfA, MOut, SrfA, SrfM};
        // A_OUT, M_OUT and the SRF are readable only by a MOV to GRF_A.
        self.builder.enter_ab_mode();
        let sources = [(AOut, 0), (MOut, 0), (SrfM, 0), (SrfM, 7), (SrfA, 0), (SrfA, 7)];
        let mut microkernel = Vec::new();
        for (register, (kind, index)) in sources.into_iter().enumerate() {
            let mut copy = make_lane_instruction(Operation::Mov, &[GrfA, kind]);
            if let Instruction::Lanes(copy) = &mut copy {
                (copy.operands[0].index, copy.operands[1].index) = (register as u8, index);
            }
            microkernel.push(copy);
        }
        self.builder.launch_microkernel(&microkernel);
        for _ in sources {
            self.builder.read(make_address(0, self.rows[0], 0));
        }
        self.read_grfs();
    }

    fn read_grfs(&mut self) {
        if self.builder.state.mode() != Mode::SingleBank {
            self.builder.exit_ab_mode();
        }
        for bank in
            (0..self.builder.bank_count()).step_by(self.builder.target().geometry.banks_per_unit)
        {
            for register in self.list_grfs() {
                self.builder.read(self.builder.get_register_address(bank, register));
            }
        }
    }
}
