//! Self-tests of a board's memory, arithmetic and throughput. They run on channel 0 of any device.

use std::sync::Mutex;
use std::time::Duration;

use fimdram_arch::Transaction::{self, Fence, Read, Write};
use fimdram_arch::isa::{
    Instruction, LaneInstruction, Operand, OperandKind, Operation, host, pack_words,
};
use fimdram_arch::target::{Control, ControllerKind, Register};
use fimdram_arch::{Address, Bank, Burst, Column, LANES, ModeWord, Row, Target};

use crate::{DriverError, ModelDevice, Observers, Session};

/// FP16 edge cases: zeros, the limits of the subnormal and normal ranges, ties, infinities and
/// NaNs.
const SPECIAL_VALUES: [u16; LANES] = [
    0x0000, 0x8000, 0x0001, 0x83FF, 0x0400, 0x1000, 0x3800, 0x3C00, 0xBC00, 0x3C01, 0x7BFF, 0xFBFF,
    0x7C00, 0xFC00, 0x7C01, 0xFE00,
];
const OPERATIONS: [Operation; 3] = [Operation::Add, Operation::Mul, Operation::Mac];
const FIRST_RESULT_ROW: usize = 2;

/// The result of one self-test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SelfTestResult {
    /// The number of bursts read and compared.
    pub compared_count: usize,
    /// The bursts that differed.
    pub mismatches: Vec<BurstMismatch>,
}

/// A burst whose read data differs from the expected data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BurstMismatch {
    /// The address that was read.
    pub address: Address,
    /// The expected data.
    pub expected: Burst,
    /// The data that the device returned.
    pub actual: Burst,
}

/// Payload throughput in each direction, in bytes per second.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Throughput {
    /// Host to device.
    pub write: f64,
    /// Device to host.
    pub read: f64,
}

/// Runs a walking-ones and walking-zeros test of the data lines in row 0. Then writes two unique
/// bursts to each further row below `row_count`, to detect aliasing from an open or shorted address
/// line.
pub fn test_memory(session: &mut Session, row_count: usize) -> Result<SelfTestResult, DriverError> {
    let target = session.target().clone();
    let walking_patterns = list_row_addresses(&target, 0).enumerate().map(|(index, address)| {
        let lane = |lane: usize| (1_u16 << ((index / 2 + lane) % 16)) ^ [0, !0][(index + lane) % 2];
        (address, Burst(std::array::from_fn(lane)))
    });
    let row_size = list_row_addresses(&target, 0).count();
    let address_patterns = (1..row_count).flat_map(|row| {
        let addresses =
            [0, 1 + row % (row_size - 1)].map(|index| list_row_addresses(&target, row).nth(index));
        addresses.into_iter().flatten().map(|address| (address, hash_address(address)))
    });
    let contents: Vec<(Address, Burst)> = walking_patterns.chain(address_patterns).collect();
    send_and_read(session, &build_writes(&contents))?;
    read_and_compare(session, &contents)
}

/// Runs ADD, MUL and MAC in every unit on all pairs of special values and equally many random
/// pairs, and compares the results with the software model's.
pub fn test_arithmetic(session: &mut Session) -> Result<SelfTestResult, DriverError> {
    let target = session.target().clone();
    let (geometry, columns) = (target.geometry, target.geometry.columns);
    // The left operands are in row 0, and the right ones in row 1.
    let operands =
        list_row_addresses(&target, 0).chain(list_row_addresses(&target, 1)).map(|address| {
            let index = geometry.get_unit_index(address.bank) * columns + address.column.index();
            match (index / LANES % 2, address.row) {
                (0, Row(0)) => (address, Burst([SPECIAL_VALUES[index % LANES]; LANES])),
                (0, _) => (address, Burst(SPECIAL_VALUES)),
                _ => (address, hash_address(address)),
            }
        });
    let is_in_first_bank = |address: &Address| geometry.get_bank_in_unit(address.bank) == 0;
    let operands = Vec::from_iter(operands.filter(|(address, _)| is_in_first_bank(address)));
    let stream = [build_writes(&operands), build_arithmetic_kernel(&target)].concat();
    let results =
        (0..OPERATIONS.len()).flat_map(|row| list_row_addresses(&target, FIRST_RESULT_ROW + row));
    let results: Vec<Address> = results.filter(is_in_first_bank).collect();

    let mut model =
        Session::new(&target, Box::new(ModelDevice::new(&target)), Observers::default());
    send_and_read(&mut model, &stream)?;
    let expected = send_and_read(&mut model, &Vec::from_iter(results.iter().copied().map(Read)))?;
    send_and_read(session, &stream)?;
    read_and_compare(session, &Vec::from_iter(results.into_iter().zip(expected)))
}

/// Writes pseudo-random data to `row_count` rows and reads it back, timing both with `clock`.
pub fn measure_throughput(
    session: &mut Session,
    row_count: usize,
    clock: impl Fn() -> Duration,
) -> Result<(SelfTestResult, Throughput), DriverError> {
    let target = session.target().clone();
    let addresses = (0..row_count).flat_map(|row| list_row_addresses(&target, row));
    let contents: Vec<(Address, Burst)> =
        addresses.map(|address| (address, hash_address(address))).collect();
    let start = clock();
    send_and_read(session, &build_writes(&contents))?;
    let write_end = clock();
    let result = read_and_compare(session, &contents)?;
    let compute_rate = |time: Duration| (contents.len() * Burst::BYTES) as f64 / time.as_secs_f64();
    Ok((
        result,
        Throughput {
            write: compute_rate(write_end - start),
            read: compute_rate(clock() - write_end),
        },
    ))
}

/// Builds a stream that applies each of `OPERATIONS` to rows 0 and 1 of each unit's first bank, and
/// stores the results from `FIRST_RESULT_ROW` on. It uses only `GRF_A[0]` and `GRF_B[0]`, so it
/// runs on any geometry.
fn build_arithmetic_kernel(target: &Target) -> Vec<Transaction> {
    use OperandKind::{EvenBank, GrfA, GrfB};
    let encode_instruction = |operation, kinds: [OperandKind; 3]| {
        let mut operands = [Operand::default(); 4];
        operands[..3].copy_from_slice(&kinds.map(|kind| Operand { kind, index: 0 }));
        let lanes = LaneInstruction { operation, operands, auto: false, relu: false };
        target.encode_instruction(&Instruction::Lanes(lanes))
    };
    let write_register =
        |register, data| Write(target.get_register_address(register, Bank(0)), data);
    let write_mode_word =
        |pim| write_register(Register::Mode, ModeWord { pim, ..ModeWord::default() }.encode());
    let write_mode_row = |banks: &[Bank], row| {
        let create_address = |&bank| Address { bank, row, column: target.modes.column };
        Vec::from_iter(banks.iter().map(|bank| Write(create_address(bank), Burst::ZERO)))
    };
    let parking =
        list_row_addresses(target, target.rows.park.index()).step_by(target.geometry.columns);
    let is_plain = target.controller == ControllerKind::Plain;
    let parking = Vec::from_iter(parking.filter(|_| is_plain).map(Read));

    let mut transactions = Vec::new();
    for (operation, result_row) in OPERATIONS.into_iter().zip(FIRST_RESULT_ROW..) {
        let words = [
            encode_instruction(Operation::Mov, [GrfA, EvenBank, EvenBank]),
            encode_instruction(operation, [GrfB, GrfA, EvenBank]),
            // The device executes this store on every target, although some targets forbid it in
            // programs.
            encode_instruction(Operation::Mov, [EvenBank, GrfB, GrfB]),
        ];
        if target.control == Control::Sequencer {
            let code = [&words[..], &[target.encode_instruction(&Instruction::Exit)]].concat();
            transactions.push(write_register(Register::Crf(0), pack_words(&code)));
        }
        for column in (0..target.geometry.columns as u8).map(Column) {
            transactions.push(write_mode_word(true));
            transactions.extend(words.into_iter().zip([0, 1, result_row]).map(|(word, row)| {
                let address = Address { bank: Bank(0), row: Row(row as u16), column };
                match target.control {
                    Control::Sequencer => Read(address),
                    Control::Host => Write(address, host::pack_operation(word, 0, 0)),
                }
            }));
        }
    }
    let groups = [parking.clone(), write_mode_row(&target.modes.enter_banks, target.rows.enter)]
        .into_iter()
        .chain(
            transactions
                .into_iter()
                .chain([write_mode_word(false)])
                .map(|transaction| vec![transaction]),
        )
        .chain([write_mode_row(&target.modes.leave_banks, target.rows.leave), parking]);
    groups.flat_map(|group| [Fence].into_iter().chain(group)).chain([Fence]).collect()
}

/// Lists every burst address of `row`, in all banks.
fn list_row_addresses(target: &Target, row: usize) -> impl Iterator<Item = Address> + use<> {
    let (row, columns) = (Row(row as u16), target.geometry.columns);
    (0..target.geometry.bank_count() * columns).map(move |index| Address {
        bank: Bank((index / columns) as u8),
        row,
        column: Column((index % columns) as u8),
    })
}

fn hash_address(address: Address) -> Burst {
    use sha2::{Digest, Sha256};
    let [low, high] = address.row.0.to_le_bytes();
    Burst::from_bytes(Sha256::digest([address.bank.0, address.column.0, low, high]).into())
}

fn build_writes(contents: &[(Address, Burst)]) -> Vec<Transaction> {
    contents.iter().map(|&(address, data)| Write(address, data)).collect()
}

fn read_and_compare(
    session: &mut Session,
    contents: &[(Address, Burst)],
) -> Result<SelfTestResult, DriverError> {
    let reads = send_and_read(
        session,
        &Vec::from_iter(contents.iter().map(|&(address, _)| Read(address))),
    )?;
    let pairs = contents.iter().zip(reads).map(|(&(address, expected), actual)| BurstMismatch {
        address,
        expected,
        actual,
    });
    Ok(SelfTestResult {
        compared_count: contents.len(),
        mismatches: pairs.filter(|pair| pair.actual != pair.expected).collect(),
    })
}

fn send_and_read(session: &mut Session, stream: &[Transaction]) -> Result<Vec<Burst>, DriverError> {
    let reads = Mutex::new(Vec::new());
    session.run(1, |port| {
        port.send(stream)?;
        port.flush()?;
        reads.lock().expect("the mutex is not poisoned").extend(port.drain_reads());
        Ok(())
    })?;
    Ok(reads.into_inner().expect("the mutex is not poisoned"))
}
