//! Tests the link protocol over transports that stall, fragment, drop, duplicate and corrupt bytes.

use std::assert_matches;
use std::collections::VecDeque;
use std::time::Duration;

use fimdram_arch::isa::{Instruction, OperandKind, Operation};
use fimdram_arch::link::{Frame, Packer};
use fimdram_arch::{Burst, Channel, Target};
use fimdram_driver::link::{Connection, LinkDevice, LinkError, Transport, TransportError};
use fimdram_driver::rtl::Simulation;
use fimdram_driver::{DeviceError, ModelDevice};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use crate::builder::{CommandBuilder, make_address, make_lane_instruction};
use crate::{Batches, Rng, build_simulator, run_batches};

/// Builds a kernel that accumulates `burst_count` bursts, so that a duplicated or dropped trigger
/// changes the result.
fn build_accumulate_kernel(rng: &mut Rng, burst_count: u8) -> Batches {
    use OperandKind::{EvenBank, OddBank};
    let mut builder = CommandBuilder::new(&Target::aam());
    let addresses = (0..burst_count).map(|n| (n % 8 * 2, n / 8));
    for (bank, column) in addresses.clone() {
        let data = Burst(std::array::from_fn(|_| rng.random::<u16>() & 0x87FF | 0x3800));
        builder.write(make_address(bank, 0, column), data);
    }
    builder.enter_ab_mode();
    let accumulate = make_lane_instruction(Operation::Add, &[OddBank, OddBank, EvenBank]);
    builder.launch_microkernel(&[accumulate, Instruction::Jump { count: 99, offset: 2 }]);
    for column in 0..burst_count / 8 {
        builder.read(make_address(0, 0, column));
        builder.read(make_address(0, 0, column));
    }
    builder.exit_ab_mode();
    for (bank, column) in addresses {
        builder.read(make_address(bank + 1, 0, column));
    }
    vec![(Channel(0), builder.commands)]
}

fn run_on_model(batches: &Batches) -> Vec<Burst> {
    run_batches(&mut ModelDevice::new(&Target::aam()), batches).unwrap()
}

struct FaultyTransport {
    simulation: Simulation,
    rng: Rng,
    /// For each direction, the mean number of bytes per dropped, duplicated or corrupted byte.
    error_interval: [u32; 2],
    rx_queue: VecDeque<u8>,
}

impl FaultyTransport {
    fn inject_errors(&mut self, direction: usize, bytes: &[u8]) -> Vec<u8> {
        let mut corrupted = Vec::new();
        for &byte in bytes {
            match self.rng.random_range(0..3 * self.error_interval[direction]) {
                0 => {}
                1 => corrupted.extend([byte, byte]),
                2 => corrupted.push(self.rng.random()),
                _ => corrupted.push(byte),
            }
        }
        corrupted
    }
}

impl Transport for FaultyTransport {
    fn send(&mut self, bytes: &[u8]) -> Result<(), TransportError> {
        let corrupted = self.inject_errors(0, bytes);
        self.simulation.send(&corrupted)
    }

    fn receive(&mut self, bytes: &mut Vec<u8>, timeout: Duration) -> Result<(), TransportError> {
        // A stall exceeds the host's timeout, and the device runs for only `stall_runtime` during
        // it.
        let stalls = self.rng.random_ratio(1, 20);
        if stalls || self.rx_queue.is_empty() {
            let stall_runtime = Duration::from_micros(self.rng.random_range(0..100));
            let mut received = Vec::new();
            self.simulation.receive(&mut received, if stalls { stall_runtime } else { timeout })?;
            let corrupted = self.inject_errors(1, &received);
            self.rx_queue.extend(corrupted);
        }
        if !stalls {
            let packet = self.rng.random_range(1..600).min(self.rx_queue.len());
            bytes.extend(self.rx_queue.drain(..packet));
        }
        Ok(())
    }
}

fn unwrap_link_error(error: DeviceError) -> LinkError {
    match error {
        DeviceError::Link(cause) | DeviceError::Unavailable(cause) => *cause.downcast().unwrap(),
        other => panic!("expected a link error, found: {other}"),
    }
}

#[test]
#[ignore = "needs Verilator"]
fn corrupted_runs_match_model_or_return_link_error() {
    let target = Target::aam();
    let rtl = build_simulator(&target);
    let results = (1..=1000).into_par_iter().map(|seed| {
        let mut rng = Rng::seed_from_u64(seed.into());
        // Every tenth run has more frames than credits.
        let batches = build_accumulate_kernel(&mut rng, if seed % 10 == 0 { 248 } else { 48 });
        let error_intervals =
            [8, 300, 1000, 1000, 2000, 2000, 3000, 3000, 5000, 10_000, 20_000, 1_000_000];
        let error_interval = [(); 2].map(|()| *error_intervals.choose(&mut rng).unwrap());
        let simulation = rtl.start_with_stalls(seed).unwrap();
        let transport =
            FaultyTransport { simulation, rng, error_interval, rx_queue: VecDeque::new() };
        let result = LinkDevice::open(transport, &target).and_then(|mut device| {
            assert!(run_batches(&mut device, &batches)? == run_on_model(&batches), "seed {seed}");
            Ok(device.connection().traffic().polls)
        });
        result.map_err(unwrap_link_error).inspect_err(|error| {
            let high_error_rate =
                error_interval.iter().any(|&error_interval| error_interval < 1000);
            let timed_out = matches!(error, LinkError::NoAnswer | LinkError::NoProgress);
            assert!(high_error_rate && timed_out, "seed {seed}: {error}");
        })
    });
    let results: Vec<_> = results.collect();
    let recovered_count = results.iter().filter(|result| matches!(result, Ok(1..))).count();
    let failed_count = results.iter().filter(|result| result.is_err()).count();
    println!(
        "{} correct, {recovered_count} of them after retransmission; {failed_count} link errors",
        1000 - failed_count
    );
    assert!(recovered_count > 500 && failed_count > 50);
}

#[test]
#[ignore = "needs Verilator"]
fn new_session_resets_interrupted_session() {
    let target = Target::aam();
    let mut simulation = build_simulator(&target).start_with_stalls(1).unwrap();
    let mut rng = Rng::seed_from_u64(1);
    for _ in 0..40 {
        let mut packer = Packer::new(&target);
        packer.push_commands(Channel(0), &build_accumulate_kernel(&mut rng, 96)[0].1);
        packer.finish_frame();
        let mut encoded = Vec::new();
        for (frame, sequence) in std::iter::from_fn(|| packer.pop_frame()).zip(0..) {
            Frame::Commands { sequence, ops: frame.ops }.encode(&mut encoded);
        }
        encoded.truncate(rng.random_range(0..encoded.len() + 1000));
        encoded.extend((0..rng.random_range(0..50)).map(|_| rng.random::<u8>()));
        simulation = Connection::open(simulation).unwrap().into_transport();
        simulation.send(&encoded).unwrap();
        let stall_runtime = Duration::from_micros(rng.random_range(0..300));
        simulation.receive(&mut Vec::new(), stall_runtime).unwrap();

        let batches = build_accumulate_kernel(&mut rng, 16);
        let mut device = LinkDevice::open(simulation, &target).unwrap();
        assert_eq!(run_batches(&mut device, &batches).unwrap(), run_on_model(&batches));
        assert_eq!(device.connection().traffic().polls, 0);
        simulation = device.into_transport();
    }
}

#[test]
#[ignore = "needs Verilator"]
fn sequence_numbers_wrap_with_byte_errors() {
    let target = Target::aam();
    let mut rng = Rng::seed_from_u64(2);
    let commands = build_accumulate_kernel(&mut rng, 248).remove(0).1;
    let simulation = build_simulator(&target).start_simulation().unwrap();
    let transport =
        FaultyTransport { simulation, rng, error_interval: [5000; 2], rx_queue: VecDeque::new() };
    let mut device = LinkDevice::open(transport, &target).unwrap();
    let batches = (0..40).map(|channel| (Channel(channel), commands.clone())).collect();
    assert!(run_batches(&mut device, &batches).unwrap() == run_on_model(&batches));
    assert!(device.connection().traffic().bytes_sent > 256 * 1024);
}

/// Simulates a power cycle by switching to the second simulation at the third `send`.
struct PowerCycleTransport(Vec<Simulation>, usize);

impl Transport for PowerCycleTransport {
    fn send(&mut self, bytes: &[u8]) -> Result<(), TransportError> {
        self.1 += 1;
        self.0[usize::from(self.1 >= 3)].send(bytes)
    }

    fn receive(&mut self, bytes: &mut Vec<u8>, timeout: Duration) -> Result<(), TransportError> {
        self.0[usize::from(self.1 >= 3)].receive(bytes, timeout)
    }
}

#[test]
#[ignore = "needs Verilator"]
fn reports_reset_after_power_cycle() {
    let target = Target::aam();
    let rtl = build_simulator(&target);
    let transport = PowerCycleTransport(
        vec![rtl.start_simulation().unwrap(), rtl.start_simulation().unwrap()],
        0,
    );
    let mut device = LinkDevice::open(transport, &target).unwrap();
    let error = run_batches(&mut device, &build_accumulate_kernel(&mut Rng::seed_from_u64(1), 48))
        .unwrap_err();
    assert_matches!(unwrap_link_error(error), LinkError::Reset { .. });
}

#[test]
#[ignore = "needs Verilator"]
fn identity_reports_design_and_target_hashes() {
    let mut target = Target::aam();
    let rtl = build_simulator(&target);
    let connection = Connection::open(rtl.start_simulation().unwrap()).unwrap();
    assert_eq!(connection.identity().design_hash, rtl.design_hash());
    target.geometry.crf_words = 24;
    assert_matches!(
        LinkDevice::new(connection, &target).err(),
        Some(LinkError::WrongTarget { .. })
    );
}

/// A transport that is not connected to the gateware: every `receive` returns these bytes.
struct ConstantTransport(Vec<u8>);

impl Transport for ConstantTransport {
    fn send(&mut self, _: &[u8]) -> Result<(), TransportError> {
        Ok(())
    }

    fn receive(&mut self, bytes: &mut Vec<u8>, _: Duration) -> Result<(), TransportError> {
        bytes.extend(&self.0);
        Ok(())
    }
}

#[test]
fn reports_timeout_and_version_mismatch() {
    let error = |bytes: &[u8]| Connection::open(ConstantTransport(bytes.to_vec())).err().unwrap();
    assert_matches!(error(b""), LinkError::NoAnswer);
    assert_matches!(error(b"login: "), LinkError::NoAnswer);
    let mut newer_version_frame = Vec::new();
    Frame::OtherVersion(9).encode(&mut newer_version_frame);
    assert_matches!(error(&newer_version_frame), LinkError::Version(9));
}
