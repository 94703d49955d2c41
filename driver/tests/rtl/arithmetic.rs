//! Compares the Verilog adder and multiplier, the model and an exact oracle.
//!
//! Each sampled left operand is paired with all 65536 right operands. `FIMDRAM_ALL_PAIRS=1` selects
//! every left operand.

use std::io::{Read, Write};
use std::process::{Command, Stdio};

use fimdram_arch::isa::{Instruction, OperandKind, Operation};
use fimdram_arch::target::Register;
use fimdram_arch::{Burst, LANES, Target};
use fimdram_driver::rtl::verilator::Simulator;
use fimdram_gateware::Design;
use fimdram_gateware::fp16::{Adder, Multiplier, STAGES};
use fimdram_model::ChannelModel;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use crate::builder::{CommandBuilder, make_address, make_lane_instruction};
use crate::{Rng, oracle};

const OPERAND_COUNT: usize = 1 << 16;

fn select_left_operands() -> Vec<u16> {
    if std::env::var_os("FIMDRAM_ALL_PAIRS").is_some() {
        return (0..=u16::MAX).collect();
    }
    // Zeros, infinities, quiet and signalling NaNs, and the bounds and midpoint of every binade.
    let edges = (0..64).flat_map(|top| [0, 1, 0x200, 0x3FF].map(|fraction| top << 10 | fraction));
    let mut rng = Rng::seed_from_u64(1);
    edges.chain((0..256).map(|_| rng.random::<u16>())).collect()
}

/// Runs a complete channel model, so that its SIMD code path is also tested.
struct ModelSweep {
    builder: CommandBuilder,
    model: ChannelModel,
    operation: Operation,
}

impl ModelSweep {
    /// Returns the unit, row and column of each burst of right operands.
    fn list_operand_addresses() -> impl Iterator<Item = (u8, u16, u8)> {
        (0..OPERAND_COUNT / LANES).map(|n| ((n / 512) as u8, (n / 32 % 16) as u16, (n % 32) as u8))
    }

    fn new(operation: Operation) -> ModelSweep {
        let mut builder = CommandBuilder::new(&Target::aam());
        for (burst, (unit, row, column)) in Self::list_operand_addresses().enumerate() {
            let rights = Burst(std::array::from_fn(|lane| (burst * LANES + lane) as u16));
            builder.write(make_address(2 * unit, row, column), rights);
        }
        ModelSweep { model: ChannelModel::new(builder.target()), builder, operation }
    }

    fn compute_results(&mut self, left: u16) -> Vec<u16> {
        use OperandKind::{EvenBank, OddBank, SrfM};
        let builder = &mut self.builder;
        builder.enter_ab_mode();
        builder.write_register(Register::Srf, Burst([left; LANES]));
        let jump = Instruction::Jump { count: 512, offset: 2 };
        builder.launch_microkernel(&[
            make_lane_instruction(self.operation, &[OddBank, SrfM, EvenBank]),
            jump,
        ]);
        for (_, row, column) in Self::list_operand_addresses().take(512) {
            builder.read(make_address(0, row, column));
        }
        builder.exit_ab_mode();
        for (unit, row, column) in Self::list_operand_addresses() {
            builder.read(make_address(2 * unit + 1, row, column));
        }
        let mut reads = Vec::new();
        self.model.run_commands(&std::mem::take(&mut builder.commands), &mut reads).unwrap();
        reads.iter().flat_map(|burst| burst.0).collect()
    }
}

fn compare_implementations(
    design: Result<Design, !>,
    operation: Operation,
    portable: impl Fn(u16, u16) -> u16 + Sync,
    oracle: impl Fn(u16, u16) -> u16 + Sync,
) {
    let simulator = Simulator {
        verilog: &design.unwrap().verilog,
        harness: include_str!("sweep.cpp"),
        options: &["-CFLAGS", &format!("-DSTAGES={STAGES}")],
    };
    let program = simulator.build(|| ()).unwrap();
    let lefts = select_left_operands();
    lefts.par_chunks(256).for_each(|lefts| {
        let mut model = ModelSweep::new(operation);
        let mut process =
            Command::new(&program).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut bytes = vec![0; 2 * OPERAND_COUNT];
        for &left in lefts {
            process.stdin.as_mut().unwrap().write_all(&left.to_ne_bytes()).unwrap();
            let vector = model.compute_results(left);
            process.stdout.as_mut().unwrap().read_exact(&mut bytes).unwrap();
            for (right, verilog) in (0..=u16::MAX).zip(bytes.as_chunks().0) {
                let actual = [
                    u16::from_ne_bytes(*verilog),
                    vector[usize::from(right)],
                    portable(left, right),
                ];
                let expected = oracle(left, right);
                assert!(
                    actual == [expected; 3],
                    "{operation} {left:04x} {right:04x}: expected {expected:04x}, but the Verilog, the \
                     model and its portable path returned {actual:04x?}"
                );
            }
        }
        assert!(process.wait().unwrap().success());
    });
    println!("{operation}: {} pairs agree", lefts.len() * OPERAND_COUNT);
}

#[test]
#[ignore = "needs Verilator"]
fn adder_matches_oracle() {
    let design = Design::generate(|_| Ok(Adder::default()));
    compare_implementations(design, Operation::Add, fimdram_model::add_fp16, oracle::add_fp16);
}

#[test]
#[ignore = "needs Verilator"]
fn multiplier_matches_oracle() {
    let design = Design::generate(|_| Ok(Multiplier::default()));
    compare_implementations(
        design,
        Operation::Mul,
        fimdram_model::multiply_fp16,
        oracle::multiply_fp16,
    );
}
