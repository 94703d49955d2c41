//! Tests of the core in RustHDL's simulator. They need no external tool.

use std::assert_matches;
use std::collections::{HashMap, VecDeque};

use fimdram_arch::isa::{
    Instruction, LaneInstruction, Operand, OperandKind, Operation, pack_words,
};
use fimdram_arch::link::{Deframer, Frame, Packer, Reply, StopReason, compute_target_hash};
use fimdram_arch::target::Register;
use fimdram_arch::{Address, Bank, Burst, Channel, Column, Command, ModeWord, Row, Target};
use fimdram_gateware::ports::BURST_BITS;
use fimdram_gateware::{Core, CoreError, Design, LimitExceeded};
use rust_hdl_core::prelude::*;

const MEMORY_BYTES: u64 = 1 << 20;

struct CoreBench {
    core: Core,
    memory: HashMap<u32, Bits<BURST_BITS>>,
    deframer: Deframer,
}

impl CoreBench {
    fn set_clock(&mut self, level: bool) {
        self.core.clock.next = Clock::from(level);
        assert!(
            simulate(&mut self.core, 100),
            "combinational logic did not converge in 100 iterations"
        );
    }

    fn exchange_frame(&mut self, frame: Frame) -> Frame {
        let mut encoded = Vec::new();
        frame.encode(&mut encoded);
        let mut encoded = VecDeque::from(encoded);
        self.core.tx.ready.next = true;
        self.core.memory.ready.next = true;
        let mut read = None;
        for _ in 0..20_000 {
            let Core { rx, tx, memory, .. } = &mut self.core;
            rx.valid.next = !encoded.is_empty();
            rx.data.next = encoded.pop_front().unwrap_or(0).to_bits();
            memory.read_valid.next = read.is_some();
            memory.read_data.next = read.take().unwrap_or_default();
            let address = memory.address.val().to_u32();
            if memory.valid.val() && memory.write.val() {
                self.memory.insert(address, memory.write_data.val());
            } else if memory.valid.val() {
                read = Some(*self.memory.get(&address).expect("read of an uninitialised address"));
            }
            let sent = tx.valid.val().then(|| tx.data.val().to_u8());
            self.set_clock(false);
            self.set_clock(true);
            if let Some(response) = sent.and_then(|byte| self.deframer.push_byte(byte)) {
                return response;
            }
        }
        panic!("timeout: no response frame after 20000 cycles");
    }
}

/// Returns commands that compute `odd bank = even bank * SRF_M[0] + SRF_A[0]`, with `inputs` in the
/// last unit and `scalars` in the SRF.
fn build_mad_kernel(target: &Target, inputs: Burst, scalars: Burst) -> Vec<Command> {
    use OperandKind::{EvenBank, OddBank, SrfA, SrfM};
    let address_of_row = |bank, row| Address { bank: Bank(bank), row, column: Column(0) };
    let open_access_close = |address: Address, access| {
        [Command::Activate(address.bank, address.row), access, Command::Precharge(address.bank)]
    };
    let read = |address| open_access_close(address, Command::Read(address));
    let write = |address, data| open_access_close(address, Command::Write(address, data));
    let write_register =
        |register, data| write(target.get_register_address(register, Bank(0)), data);
    let write_mode_row = |banks: &[Bank], row| -> Vec<Command> {
        banks.iter().flat_map(|bank| write(address_of_row(bank.0, row), Burst::ZERO)).collect()
    };
    let mad = Instruction::Lanes(LaneInstruction {
        operation: Operation::Mad,
        operands: [OddBank, EvenBank, SrfM, SrfA].map(|kind| Operand { kind, index: 0 }),
        auto: false,
        relu: false,
    });
    [
        &write(address_of_row(14, Row(5)), inputs)[..],
        &write_mode_row(&target.modes.enter_banks, target.rows.enter),
        &write_register(Register::Srf, scalars),
        &write_register(Register::Crf(0), pack_words(&[mad.encode(), Instruction::Exit.encode()])),
        &write_register(Register::Mode, ModeWord { pim: true, ..ModeWord::default() }.encode()),
        &read(address_of_row(0, Row(5))),
        &write_register(Register::Mode, ModeWord::default().encode()),
        &write_mode_row(&target.modes.leave_banks, target.rows.leave),
        &read(address_of_row(15, Row(5))),
    ]
    .concat()
}

#[test]
fn runs_kernel_in_rusthdl_simulator() {
    let mut core = Core::new(&Target::hbm_pim(), MEMORY_BYTES, 77).unwrap();
    core.connect_all();
    let mut bench = CoreBench { core, memory: HashMap::new(), deframer: Deframer::default() };
    // The truncated ops are a configuration write and an ACT, each without its second operand byte.
    run_session(&mut bench, Target::hbm_pim(), vec![0xE8, 0]);
    run_session(&mut bench, Target::aam(), vec![0, 0]);
}

fn run_session(bench: &mut CoreBench, target: Target, truncated_op: Vec<u8>) {
    let Frame::Status(status) = bench.exchange_frame(Frame::Hello { session: 9 }) else {
        panic!("expected a status frame in response to a hello")
    };
    let identity = status.identity;
    assert_eq!((status.session, identity.design_hash, identity.rows), (9, 77, 63));
    assert_eq!(identity.target_hash, compute_target_hash(&target));

    // 2x - 1 for x = 1.5, 0.5, -3, the minimum subnormal, the maximum finite value, -inf, a NaN and
    // 1025.
    let inputs = [0x3E00, 0x3800, 0xC200, 0x0001, 0x7BFF, 0xFC00, 0x7C01, 0x6401];
    let expected = [0x4000, 0x0000, 0xC700, 0xBC00, 0x7C00, 0xFC00, 0x7E01, 0x6800];
    let repeat_lanes = |lanes: [u16; 8]| Burst(std::array::from_fn(|lane| lanes[lane % 8]));
    let scalars = Burst(std::array::from_fn(|lane| [0x4000, 0xBC00][lane / 8]));
    let commands = build_mad_kernel(&target, repeat_lanes(inputs), scalars);
    let mut packer = Packer::new(&target);
    packer.push_commands(Channel(0), &commands);
    packer.finish_frame();
    let reply =
        bench.exchange_frame(Frame::Commands { sequence: 0, ops: packer.pop_frame().unwrap().ops });
    let (commands, reads) = (commands.len() as u16, vec![repeat_lanes(expected)]);
    assert_eq!(reply, Frame::Reply(Reply { sequence: 0, stop: None, commands, reads }));

    let reply = bench.exchange_frame(Frame::Commands { sequence: 1, ops: truncated_op });
    assert_matches!(
        reply,
        Frame::Reply(Reply { stop: Some(StopReason::Malformed), commands: 0, .. })
    );
}

#[test]
fn generates_deterministic_verilog_with_embedded_hash() {
    let generate = |bytes| Design::generate(|hash| Core::new(&Target::aam(), bytes, hash)).unwrap();
    let design = generate(MEMORY_BYTES);
    assert!(design == generate(MEMORY_BYTES));
    assert!(
        Ok(&design)
            == Design::generate(|hash| Core::new(&Target::hbm_pim(), MEMORY_BYTES, hash)).as_ref()
    );
    assert_eq!(design.verilog.matches(&format!("{:016x}", design.hash)).count(), 1);
    assert_ne!(design.hash, generate(2 * MEMORY_BYTES).hash);
}

/// Verilator and yosys interpret `signal[a+:b][c+:d]` differently.
#[test]
fn generates_no_nested_slices() {
    for target in [Target::hbm_pim(), Target::from_built_in("hd").unwrap()] {
        let design = Design::generate(|hash| Core::new(&target, MEMORY_BYTES, hash)).unwrap();
        assert_eq!(design.verilog.lines().find(|line| line.contains("][")), None);
    }
}

#[test]
fn rejects_small_memory_and_oversized_target() {
    let mut target = Target::aam();
    for bytes in [0, 32 << 10] {
        assert_eq!(Core::new(&target, bytes, 0).err(), Some(CoreError::InsufficientMemory(bytes)));
    }
    target.geometry.groups = 8;
    let error = Core::new(&target, MEMORY_BYTES, 0).err().unwrap();
    assert_matches!(error, CoreError::LimitExceeded(LimitExceeded { actual: 32, max: 16, .. }));
}
