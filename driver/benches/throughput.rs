//! Benchmarks the controller, the model and replay: `cargo bench -p fimdram-driver`.

use std::hint::black_box;
use std::time::{Duration, Instant};

use fimdram_arch::controller::Controller;
use fimdram_arch::isa::{
    Instruction, LaneInstruction, Operand, OperandKind, Operation, pack_words,
};
use fimdram_arch::target::Register;
use fimdram_arch::{
    Address, Bank, Burst, Channel, Column, ModeWord, Parity, Row, Target, Transaction,
};
use fimdram_driver::{DriverError, ModelDevice, Observers, Session, replay};
use fimdram_trace::text::{self, Reader};

/// With 64 channels, this many rows store a 4096x1024 matrix.
const ROW_COUNT: u16 = 8;
const ROUND_COUNT: usize = 25;

fn create_address(bank: u8, row: Row, column: u8) -> Address {
    Address { bank: Bank(bank), row, column: Column(column) }
}

fn build_load_stream() -> Vec<Transaction> {
    let mut stream = Vec::new();
    for row in (0..ROW_COUNT).map(Row) {
        for column in 0..32 {
            let banks = (0..16).map(|index| index % 4 * 4 + index / 4);
            let data = Burst([0x2C00 + u16::from(column); 16]);
            stream.extend(
                banks.map(|bank| Transaction::Write(create_address(bank, row, column), data)),
            );
        }
    }
    stream.push(Transaction::Fence);
    stream
}

/// Builds a kernel with one MAC per burst of all rows, alternating between even and odd banks.
fn build_kernel_stream(target: &Target) -> Vec<Transaction> {
    let mac = |parity| {
        let kinds = [OperandKind::GrfB, OperandKind::from_bank_parity(parity), OperandKind::SrfM];
        let [dst, src0, src1] = kinds.map(|kind| Operand { kind, index: 0 });
        let operands = [dst, src0, src1, Operand::default()];
        Instruction::Lanes(LaneInstruction {
            operation: Operation::Mac,
            operands,
            auto: true,
            relu: false,
        })
    };
    let jump = Instruction::Jump { count: u32::from(ROW_COUNT) * 4 - 1, offset: 3 };
    let words = [mac(Parity::Even), mac(Parity::Odd), jump, Instruction::Exit].map(|i| i.encode());
    let write = |register, data| {
        let address = target.get_register_address(register, Bank(0));
        [Transaction::Fence, Transaction::Write(address, data), Transaction::Fence]
    };
    let write_mode_row =
        |row| move |bank: &Bank| Transaction::Write(create_address(bank.0, row, 31), Burst::ZERO);
    let mut stream: Vec<_> =
        target.modes.enter_banks.iter().map(write_mode_row(target.rows.enter)).collect();
    stream.extend(write(Register::Crf(0), pack_words(&words)));
    stream.extend(write(Register::Srf, Burst([0x3000; 16])));
    stream.extend(write(Register::Mode, ModeWord { pim: true, ..ModeWord::default() }.encode()));
    for group in 0..ROW_COUNT * 8 {
        let (bank, row, first) = (group as u8 % 2, Row(group / 8), group as u8 / 2 % 4 * 8);
        stream.extend(
            (first..first + 8).map(|column| Transaction::Read(create_address(bank, row, column))),
        );
        stream.push(Transaction::Fence);
    }
    stream.extend(write(Register::Mode, ModeWord::default().encode()));
    stream.extend(target.modes.leave_banks.iter().map(write_mode_row(target.rows.leave)));
    stream.push(Transaction::Fence);
    stream
}

fn measure_time<T>(work: impl FnOnce() -> Result<T, DriverError>) -> Result<Duration, DriverError> {
    let start = Instant::now();
    black_box(work()?);
    Ok(start.elapsed())
}

fn run_benchmark(
    name: &str,
    item_count: usize,
    mut run_round: impl FnMut() -> Result<Duration, DriverError>,
) -> Result<(), DriverError> {
    let min_time = (0..ROUND_COUNT)
        .try_fold(Duration::MAX, |min_time, _| run_round().map(|time| time.min(min_time)))?;
    let (total_ms, ns_per_item) =
        (min_time.as_secs_f64() * 1e3, min_time.as_secs_f64() * 1e9 / item_count as f64);
    println!("{name:<28}{item_count:>8} items {total_ms:>7.2} ms {ns_per_item:>6.1} ns each");
    Ok(())
}

fn main() -> Result<(), DriverError> {
    let target = Target::aam();
    let channel_count = target.geometry.channels;
    let (load, kernel) = (build_load_stream(), build_kernel_stream(&target));
    println!("best of {ROUND_COUNT} rounds, {} threads", rayon::current_num_threads());

    let mut commands = Vec::new();
    for (name, stream) in [("controller, writes", &load), ("controller, triggers", &kernel)] {
        let mut controller = Controller::new(&target);
        run_benchmark(name, channel_count * stream.len(), || {
            measure_time(|| {
                for _ in 0..channel_count {
                    commands.clear();
                    for transaction in stream {
                        controller
                            .push_transaction(transaction, &mut commands)
                            .expect("the address is in range");
                    }
                }
                Ok(controller.get_end_cycle())
            })
        })?;
    }

    for (check, suffix) in [(false, ""), (true, ", checked")] {
        let open_session = || {
            let observers = Observers { check, ..Observers::default() };
            Session::new(&target, Box::new(ModelDevice::new(&target)), observers)
        };
        run_benchmark(&format!("session, writes{suffix}"), channel_count * load.len(), || {
            let mut session = open_session();
            measure_time(|| session.run(channel_count, |port| port.send(&load)))
        })?;
        let mut session = open_session();
        session.run(channel_count, |port| port.send(&load))?;
        run_benchmark(&format!("session, triggers{suffix}"), channel_count * kernel.len(), || {
            measure_time(|| session.run(channel_count, |port| port.send(&kernel)))
        })?;
        assert_eq!(session.finish()?.violations, []);
    }

    let mut stream = Vec::new();
    for transaction in load.iter().chain(&kernel) {
        for channel in (0..channel_count as u16).map(Channel) {
            text::write_transaction(&mut stream, &target.geometry, channel, transaction, None);
        }
    }
    let replay_text = |text: &[u8], trace: Option<&mut dyn std::io::Write>| {
        replay(&mut Reader::new(text)?, &target, &mut ModelDevice::new(&target), trace)
    };
    let mut trace = Vec::new();
    replay_text(&stream, Some(&mut trace))?;
    for (name, text) in [("replay, stream", &stream), ("replay, trace", &trace)] {
        run_benchmark(name, replay_text(text, None)?.line_count as usize, || {
            measure_time(|| replay_text(text, None))
        })?;
    }
    Ok(())
}
