//! Soundness of the checker's ordering rule: an accepted stream gives bit-identical results on the
//! model in every order that its fences allow.
//!
//! Streams are extended with random transactions, and get a fence only where the checker requires
//! one. Each fence group is therefore as large as the checker accepts.

use std::io::BufReader;

use fimdram_arch::Transaction::{self, Fence, Read, Write};
use fimdram_arch::isa::{
    Instruction, LaneInstruction, Operand, OperandKind, Operation, host, pack_words,
};
use fimdram_arch::target::{Control, Register};
use fimdram_arch::{Address, Bank, Burst, Channel, Column, ModeWord, Row, Target};
use fimdram_driver::{DeviceSpec, Observers, Session};
use fimdram_trace::check::{Rule, StreamChecker, check_file};
use fimdram_trace::text::Reader;
use rand::prelude::*;
use rand_xoshiro::Xoshiro256PlusPlus;

const SEED_COUNT: u64 = 400;
/// A small address range, so that transactions often conflict. The last row aliases the first.
const ROWS: [Row; 3] = [Row(0), Row(1), Row(0x2000)];
const COLUMN_COUNT: u8 = 16;
/// Rules whose violation has defined behaviour. Allowing them must not make the ordering rule
/// unsound.
const DEFINED_VIOLATIONS: [Rule; 7] = [
    Rule::OperandForm,
    Rule::ReservedOpcode,
    Rule::TriggerParity,
    Rule::WriteTrigger,
    Rule::AutoCoverage,
    Rule::UnfinishedMicrokernel,
    Rule::TriggerAfterEnd,
];

fn create_address(bank: u8, row: Row, column: Column) -> Address {
    Address { bank: Bank(bank), row, column }
}

fn list_addresses(target: &Target) -> impl Iterator<Item = Address> {
    let rows = (0..target.geometry.bank_count() as u8).flat_map(|bank| ROWS.map(|row| (bank, row)));
    rows.flat_map(|(bank, row)| {
        (0..COLUMN_COUNT).map(move |column| create_address(bank, row, Column(column)))
    })
}

fn write_register(target: &Target, bank: u8, register: Register, data: Burst) -> Transaction {
    Write(target.get_register_address(register, Bank(bank)), data)
}

fn list_grfs(target: &Target) -> impl Iterator<Item = Register> {
    (0..target.geometry.registers as u8)
        .flat_map(|index| [Register::GrfA(index), Register::GrfB(index)])
}

fn write_mode_row(target: &Target, banks: &[Bank], row: Row) -> Vec<Transaction> {
    banks
        .iter()
        .map(|bank| Write(create_address(bank.0, row, target.modes.column), Burst::ZERO))
        .collect()
}

fn enter_ab_mode(target: &Target) -> Vec<Transaction> {
    write_mode_row(target, &target.modes.enter_banks, target.rows.enter)
}

fn exit_ab_mode(target: &Target) -> Vec<Transaction> {
    write_mode_row(target, &target.modes.leave_banks, target.rows.leave)
}

struct StreamGenerator<'a> {
    target: &'a Target,
    allows_violations: bool,
    rng: Xoshiro256PlusPlus,
    checker: StreamChecker,
    stream: Vec<Transaction>,
    last_address: Address,
}

impl StreamGenerator<'_> {
    /// Appends `transactions` and returns true if the checker accepts them. If `is_final` is set,
    /// the checker must also accept the end of the stream.
    fn try_append(&mut self, transactions: &[Transaction], is_final: bool) -> bool {
        let mut checker = self.checker.clone();
        transactions.iter().for_each(|transaction| checker.check_transaction(0, transaction));
        if is_final {
            checker.finish();
        }
        let accepted = checker.take_violations().is_empty();
        if accepted {
            self.checker = checker;
            self.stream.extend(transactions);
        }
        accepted
    }

    fn append_transaction(&mut self, transaction: Transaction) {
        if !self.try_append(&[transaction], false) {
            self.try_append(&[Fence, transaction], false);
        }
    }

    /// Generates lanes with magnitudes from 0.25 to 2, so that sums are rounded and remain finite.
    fn generate_data(&mut self) -> Burst {
        let mut lane = || self.rng.random_range(0x3400..0x4000) | self.rng.random::<u16>() & 0x8000;
        Burst(std::array::from_fn(|_| lane()))
    }

    fn generate_instruction(&mut self, slot: u32) -> Instruction {
        let rng = &mut self.rng;
        let has_sequencer = self.target.control == Control::Sequencer;
        match rng.random_range(if has_sequencer { 0 } else { 3 }..12) {
            0 | 1 => Instruction::Nop { extra: rng.random_range(0..4) },
            2 if slot > 0 => Instruction::Jump { count: 1, offset: rng.random_range(2..slot + 2) },
            3 if self.allows_violations => Instruction::Reserved { opcode: 5 },
            _ => loop {
                let operation = *Operation::ALL.choose(rng).unwrap();
                let operands = std::array::from_fn(|_| Operand {
                    kind: *OperandKind::ALL.choose(rng).unwrap(),
                    index: rng.random_range(0..2),
                });
                let lanes = LaneInstruction {
                    operation,
                    operands,
                    auto: has_sequencer && rng.random(),
                    relu: false,
                };
                if self.target.check_operands(&lanes).is_ok()
                    || self.allows_violations && has_sequencer && rng.random_bool(0.05)
                {
                    break Instruction::Lanes(lanes);
                }
            },
        }
    }

    fn generate_microkernel(&mut self) -> Burst {
        let length = self.rng.random_range(1..5);
        let mut words: Vec<_> =
            (0..length).map(|slot| self.generate_instruction(slot).encode()).collect();
        words.resize(8, Instruction::Exit.encode());
        pack_words(&words)
    }

    /// Generates the data of a WR to a data row. On a host-driven target it encodes an instruction.
    fn generate_write_data(&mut self) -> Burst {
        let Burst([multiplier, addend, ..]) = self.generate_data();
        match self.target.control {
            Control::Sequencer => self.generate_data(),
            Control::Host => host::pack_operation(
                self.target.encode_instruction(&self.generate_instruction(0)),
                multiplier,
                addend,
            ),
        }
    }

    fn generate_mode_word(&mut self) -> ModeWord {
        let [even, odd, any_row, clear_a, clear_b] = [(); 5].map(|()| self.rng.random_bool(0.15));
        let (pim, wide) = (self.rng.random_bool(0.7), self.rng.random());
        ModeWord { pim, wide, masked: [even, odd], any_row, clear: [clear_a, clear_b] }
    }

    /// Generates transactions that are legal in some mode, and appends those that the checker
    /// accepts in the current mode.
    fn append_random_step(&mut self) {
        let target = self.target;
        let (bank, index) = (
            self.rng.random_range(0..target.geometry.banks_per_unit as u8),
            self.rng.random_range(0..3),
        );
        let has_sequencer = target.control == Control::Sequencer;
        let transactions = match self.rng.random_range(0..40) {
            0..4 => enter_ab_mode(target),
            4 => exit_ab_mode(target),
            5 => vec![*enter_ab_mode(target).choose(&mut self.rng).unwrap()],
            6 if has_sequencer => {
                vec![write_register(target, bank, Register::Crf(0), self.generate_microkernel())]
            }
            7..11 => vec![write_register(
                target,
                bank,
                Register::Mode,
                self.generate_mode_word().encode(),
            )],
            11..13 if has_sequencer => {
                vec![write_register(target, bank, Register::Srf, self.generate_data())]
            }
            13..15 => {
                vec![write_register(target, bank, Register::GrfA(index), self.generate_data())]
            }
            15..17 => {
                vec![write_register(target, bank, Register::GrfB(index), self.generate_data())]
            }
            17 => {
                vec![Read(target.get_register_address(Register::GrfB(index), Bank(bank)))]
            }
            choice => {
                if self.rng.random_bool(0.75) {
                    let columns = *[2, COLUMN_COUNT].choose(&mut self.rng).unwrap();
                    let column = Column(self.rng.random_range(0..columns));
                    self.last_address =
                        create_address(bank, *ROWS.choose(&mut self.rng).unwrap(), column);
                }
                let is_write = choice < if has_sequencer { 25 } else { 36 };
                vec![if is_write {
                    Write(self.last_address, self.generate_write_data())
                } else {
                    Read(self.last_address)
                }]
            }
        };
        transactions.into_iter().for_each(|transaction| self.append_transaction(transaction));
    }
}

/// A stream that the checker accepts.
struct OrderCase {
    /// Initialises the banks and the registers.
    setup: Vec<Transaction>,
    body: Vec<Transaction>,
}

/// Generates the test case for `seed`. Returns `None` if its microkernel does not terminate.
fn generate_case(target: &Target, seed: u64, allowed: &[Rule]) -> Option<OrderCase> {
    let mut generator = StreamGenerator {
        target,
        allows_violations: !allowed.is_empty(),
        rng: Xoshiro256PlusPlus::seed_from_u64(seed),
        checker: StreamChecker::new(target, Channel(0)).with_allowed_rules(allowed),
        stream: Vec::new(),
        last_address: Address::default(),
    };
    let mut setup: Vec<_> =
        list_addresses(target).map(|address| Write(address, generator.generate_data())).collect();
    setup.extend([vec![Fence], enter_ab_mode(target), vec![Fence]].concat());
    setup.extend(
        list_grfs(target)
            .map(|register| write_register(target, 0, register, generator.generate_data())),
    );
    if target.control == Control::Sequencer {
        setup.push(write_register(target, 0, Register::Srf, generator.generate_data()));
        setup.push(write_register(target, 0, Register::Crf(0), generator.generate_microkernel()));
    }
    setup.push(Fence);
    assert!(generator.try_append(&setup, false));

    // Keep the body short, because a later write can mask an order-dependent result.
    (0..generator.rng.random_range(5..60)).for_each(|_| generator.append_random_step());
    let pim_off = write_register(target, 0, Register::Mode, ModeWord::default().encode());
    let ending = [vec![Fence, pim_off, Fence], exit_ab_mode(target)].concat();
    for _ in 0..500 {
        if generator.try_append(&[], true) || generator.try_append(&ending, true) {
            return Some(OrderCase { body: generator.stream.split_off(setup.len()), setup });
        }
        generator.append_random_step();
    }
    None
}

/// Builds a stream that reads the banks and the GRFs, and then the SRF via GRF_A.
fn build_state_dump(target: &Target) -> Vec<Transaction> {
    let registers: Vec<_> = list_grfs(target)
        .map(|register| Read(target.get_register_address(register, Bank(0))))
        .collect();
    if target.control == Control::Host {
        return [Fence]
            .into_iter()
            .chain(list_addresses(target).map(Read))
            .chain(registers)
            .collect();
    }
    let sums: Vec<_> = (0..8)
        .map(|index| {
            use OperandKind::{GrfA, SrfA};
            let operands = [GrfA, GrfA, SrfA, SrfA].map(|kind| Operand { kind, index });
            let add =
                LaneInstruction { operation: Operation::Add, operands, auto: false, relu: false };
            Instruction::Lanes(add).encode()
        })
        .collect();
    let mode = |pim| {
        write_register(target, 0, Register::Mode, ModeWord { pim, ..ModeWord::default() }.encode())
    };
    let exit = pack_words(&[Instruction::Exit.encode()]);
    let kernel = [(0, pack_words(&sums)), (1, exit)]
        .map(|(index, words)| write_register(target, 0, Register::Crf(index), words));
    let groups = [
        list_addresses(target).map(Read).chain(registers.clone()).collect(),
        enter_ab_mode(target),
        [&kernel[..], &[mode(true)]].concat(),
        vec![Read(Address::default()); 8],
        vec![mode(false)],
        exit_ab_mode(target),
        registers,
    ];
    groups.into_iter().flat_map(|group| std::iter::once(Fence).chain(group)).collect()
}

/// Sends the body in `order`. Returns the read data of each transaction, followed by the final
/// state, or `None` if the model rejects a command.
fn run_in_order(
    target: &Target,
    case: &OrderCase,
    order: &[usize],
    observers: Observers,
) -> Option<Vec<Vec<Burst>>> {
    let mut session = Session::new(target, DeviceSpec::Model.open(target).unwrap(), observers);
    let read_data = std::sync::Mutex::new(vec![Vec::new(); order.len() + 1]);
    let result = session.run(1, |port| {
        let mut read_data = read_data.lock().unwrap();
        port.send(&case.setup)?;
        let state_dump = build_state_dump(target);
        let chunks = order.iter().map(|&index| (index, &case.body[index..=index]));
        for (index, chunk) in chunks.chain([(order.len(), &state_dump[..])]) {
            port.send(chunk)?;
            port.flush()?;
            read_data[index].extend(port.drain_reads());
        }
        Ok(())
    });
    session.finish().unwrap();
    result.ok().map(|()| read_data.into_inner().unwrap())
}

fn get_program_order(case: &OrderCase) -> Vec<usize> {
    (0..case.body.len()).collect()
}

/// Returns a random permutation that preserves the fences and the order of accesses to the same
/// address.
fn generate_legal_order(body: &[Transaction], rng: &mut impl Rng) -> Vec<usize> {
    let address = |index: usize| match body[index] {
        Read(address) | Write(address, _) => Some(address),
        Fence => None,
    };
    let mut order: Vec<usize> = (0..body.len()).collect();
    for group in order.split_mut(|&index| body[index] == Fence) {
        let mut remaining = group.to_vec();
        group.shuffle(rng);
        for index in group {
            let first = remaining.iter().position(|&other| address(other) == address(*index));
            *index = remaining.remove(first.unwrap());
        }
    }
    order
}

fn generate_cases(target: &Target, seed_count: u64, allowed: &[Rule]) -> Vec<(u64, OrderCase)> {
    let cases: Vec<_> = (0..seed_count)
        .filter_map(|seed| Some((seed, generate_case(target, seed, allowed)?)))
        .collect();
    assert!(
        cases.len() as u64 > seed_count * 3 / 4,
        "only {} of {seed_count} streams terminated",
        cases.len()
    );
    cases
}

fn assert_sound(target: Target, seed_count: u64, allowed: &[Rule]) {
    for (seed, case) in generate_cases(&target, seed_count, allowed) {
        let expected =
            run_in_order(&target, &case, &get_program_order(&case), Observers::default());
        assert!(expected.is_some(), "seed {seed}: the model rejects the stream");
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        for _ in 0..4 {
            let order = generate_legal_order(&case.body, &mut rng);
            let actual = run_in_order(&target, &case, &order, Observers::default());
            assert!(actual == expected, "seed {seed}: order {order:?} changes {:#?}", case.body);
        }
    }
}

#[test]
fn accepted_stream_is_order_independent() {
    assert_sound(Target::aam(), SEED_COUNT, &[]);
}

#[test]
fn accepted_stream_is_order_independent_with_allowed_violations() {
    assert_sound(Target::aam(), SEED_COUNT, &DEFINED_VIOLATIONS);
}

#[test]
fn accepted_stream_is_order_independent_on_other_targets() {
    let targets = [
        "extends = 'hd'",
        "extends = 'hd'\ngeometry = { banks_per_unit = 4, registers = 16 }",
        "extends = 'aam'\ngeometry = { banks_per_unit = 4, registers = 4 }",
        "extends = 'aam'\ngeometry = { banks_per_unit = 1, columns = 16 }",
    ];
    for text in targets {
        assert_sound(Target::from_toml(text).unwrap(), SEED_COUNT / 4, &[]);
    }
}

#[test]
fn reordering_changes_most_unfenced_streams() {
    let target = Target::aam();
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut cases = generate_cases(&target, 40, &[]);
    let total = cases.len();
    cases.retain_mut(|(_, case)| {
        // Keep the fences of the exit to SB mode, so that any difference is in the data.
        let ending = case.body.split_off(case.body.len().saturating_sub(5));
        case.body.retain(|transaction| *transaction != Fence);
        case.body.extend(ending);
        let [written, other] =
            [get_program_order(case), generate_legal_order(&case.body, &mut rng)];
        run_in_order(&target, case, &written, Observers::default())
            != run_in_order(&target, case, &other, Observers::default())
    });
    assert!(cases.len() > total / 2, "only {} of {total} results changed", cases.len());
}

#[test]
fn checker_accepts_trace_of_accepted_stream() {
    let target = Target::aam();
    for (seed, case) in generate_cases(&target, SEED_COUNT / 4, &[]) {
        let file = tempfile::NamedTempFile::new().unwrap();
        let trace = Some(Box::new(file.reopen().unwrap()) as _);
        run_in_order(
            &target,
            &case,
            &get_program_order(&case),
            Observers { trace, ..Observers::default() },
        );
        let mut reader = Reader::new(BufReader::new(file)).unwrap();
        let report = check_file(&mut reader, &target, &[]).unwrap();
        assert!(report.line_count > case.setup.len() as u64);
        assert_eq!(report.violations, [], "seed {seed}");
    }
}
