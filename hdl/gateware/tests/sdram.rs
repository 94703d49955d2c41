//! Tests the SDRAM controller against the chip model, and each check of the model. The board-level
//! tests run the generated Verilog against the same model.

use fimdram_gateware::sdram::chip::{SdramChip, SdramInputs, SdramOperation, Violation};
use fimdram_gateware::sdram::{SdramController, SdramSpec};
use rust_hdl_core::prelude::*;

const SPEC: SdramSpec = SdramSpec {
    column_bits: 10,
    power_up_us: 2,
    refresh_interval_ns: 7800,
    t_rcd_ns: 20,
    t_ras_ns: 44,
    t_rrd_ns: 15,
    t_wr_ns: 20,
    t_rp_ns: 20,
    t_rfc_ns: 70,
};
const NOP: SdramInputs = SdramInputs {
    operation: SdramOperation::Nop,
    clock_enable: true,
    masked: false,
    bank: 0,
    address: 0,
    data: None,
};

type Words = [u16; 16];

/// The controller, its I/O registers and the chip model.
struct SdramBench {
    controller: SdramController,
    chip: SdramChip,
    period_ps: u64,
    now_ps: u64,
    sampled: u16,
}

impl SdramBench {
    fn new(controller_spec: SdramSpec, clock_hz: u64) -> SdramBench {
        let mut controller = SdramController::new(&controller_spec, clock_hz);
        controller.connect_all();
        let period_ps = 1_000_000_000_000_u64.div_ceil(clock_hz);
        SdramBench { controller, chip: SdramChip::new(SPEC), period_ps, now_ps: 0, sampled: 0 }
    }

    fn step_cycle(&mut self) -> Result<(), Violation> {
        let controller = &mut self.controller;
        assert!(simulate(controller, 20));
        let pins = SdramInputs {
            operation: SdramOperation::decode(controller.command.val().to_u8()),
            clock_enable: true,
            masked: !controller.initialised.val(),
            bank: controller.bank.val().index(),
            address: controller.address.val().to_u16(),
            data: controller.output_enable.val().then(|| controller.write_word.val().to_u16()),
        };
        for clk in [true, false] {
            controller.clock.next = Clock { clk };
            assert!(simulate(controller, 20));
        }
        controller.read_word.next = self.sampled.to_bits();
        self.now_ps += self.period_ps;
        self.sampled = self.chip.sample_output(self.now_ps).unwrap_or(0);
        self.chip.clock_edge(self.now_ps, pins)
    }

    /// Writes `words` to address `burst`, or reads that address if `words` is `None`.
    fn access_burst(&mut self, burst: u32, words: Option<Words>) -> Result<Words, Violation> {
        let memory = &mut self.controller.memory;
        memory.valid.next = true;
        memory.write.next = words.is_some();
        memory.address.next = burst.to_bits();
        let mut data = Bits::<256>::default();
        for (index, word) in words.iter().flatten().enumerate() {
            data.set_bits::<16>(16 * index, word.to_bits());
        }
        memory.write_data.next = data;
        self.wait_until(|controller| controller.memory.ready.val())?;
        self.step_cycle()?;
        self.controller.memory.valid.next = false;
        if words.is_none() {
            self.wait_until(|controller| controller.memory.read_valid.val())?;
        }
        let data = self.controller.memory.read_data.val();
        Ok(std::array::from_fn(|index| data.get_bits::<16>(16 * index).to_u16()))
    }

    fn wait_until(
        &mut self,
        condition: impl Fn(&SdramController) -> bool,
    ) -> Result<(), Violation> {
        for _ in 0..1000 {
            if condition(&self.controller) {
                return Ok(());
            }
            self.step_cycle()?;
        }
        panic!("timeout: `condition` is still false after 1000 cycles");
    }

    /// Writes and reads back one burst per address bit, at varying phases of the refresh timer.
    fn run_memory_test(&mut self) -> Result<(), Violation> {
        let bursts = || (0..=21).map(|bit| (1_u32 << bit) >> 1).enumerate();
        let pattern = |seed: usize| -> Words {
            std::array::from_fn(|word| ((16 * seed + word + 1) as u16).wrapping_mul(40503))
        };
        for (seed, burst) in bursts() {
            self.access_burst(burst, Some(pattern(seed)))?;
        }
        for idle_cycles in 0..8 {
            for (seed, burst) in bursts() {
                assert_eq!(self.access_burst(burst, None)?, pattern(seed), "burst {burst:#x}");
            }
            (0..idle_cycles).try_for_each(|_| self.step_cycle())?;
        }
        (0..1000).try_for_each(|_| self.step_cycle())
    }
}

#[test]
fn controller_preserves_data_and_meets_timing() {
    for clock_hz in [25_000_000, 50_000_000, 66_000_000] {
        let mut bench = SdramBench::new(SPEC, clock_hz);
        bench.run_memory_test().unwrap();
        assert!(bench.chip.refresh_count() > 16);
    }
}

#[test]
fn model_detects_controller_with_wrong_timing() {
    let cases = [
        (SdramSpec { power_up_us: 1, ..SPEC }, "power-up delay"),
        (SdramSpec { refresh_interval_ns: 8400, ..SPEC }, "tREFI"),
        (SdramSpec { t_rcd_ns: 10, ..SPEC }, "tRCD"),
        (SdramSpec { t_rfc_ns: 40, ..SPEC }, "tRFC"),
    ];
    for (controller_spec, rule) in cases {
        assert_eq!(
            SdramBench::new(controller_spec, 66_000_000).run_memory_test().unwrap_err().rule,
            rule
        );
    }
}

/// The delay in ns since the previous command, the operation, the bank and the address.
type TimedCommand = (u64, SdramOperation, usize, u16);

/// Returns the first rule that `commands` violate at a clock period of 1 ns. DQ is driven from the
/// first `drive_from` command onwards.
fn find_violation(commands: &[TimedCommand], drive_from: SdramOperation) -> Option<&'static str> {
    let mut chip = SdramChip::new(SPEC);
    let (mut now, mut data) = (0, None);
    chip.clock_edge(now, NOP).unwrap();
    for &(delay_ns, operation, bank, address) in commands {
        for remaining_ns in (0..delay_ns).rev() {
            now += 1000;
            data = data.or((remaining_ns == 0 && operation == drive_from).then_some(0));
            let pins = if remaining_ns == 0 {
                SdramInputs { operation, bank, address, ..NOP }
            } else {
                NOP
            };
            if let Err(violation) = chip.clock_edge(now, SdramInputs { data, ..pins }) {
                return Some(violation.rule);
            }
        }
    }
    None
}

fn build_init_sequence() -> Vec<TimedCommand> {
    let mut commands =
        vec![(2000, SdramOperation::Precharge, 0, 1 << 10), (20, SdramOperation::Refresh, 0, 0)];
    commands.extend([(70, SdramOperation::Refresh, 0, 0); 7]);
    commands.push((70, SdramOperation::LoadMode, 0, 0x23));
    commands
}

#[test]
fn model_enforces_exact_minimum_delays() {
    use SdramOperation::*;
    let activate = (2, Active, 0, 0);
    let cases: [(&str, &[TimedCommand]); 8] = [
        ("tMRD", &[activate]),
        ("tRCD", &[activate, (20, Read, 0, 0)]),
        ("tRRD", &[activate, (15, Active, 1, 0)]),
        ("tRAS", &[activate, (44, Precharge, 0, 0)]),
        ("tWR", &[activate, (40, Write, 0, 0), (27, Precharge, 0, 0)]),
        ("tRP", &[activate, (44, Precharge, 0, 0), (20, Active, 0, 0)]),
        ("tRFC", &[(2, Refresh, 0, 0), (70, Active, 0, 0)]),
        ("bursts are not interrupted", &[activate, (20, Read, 0, 0), (8, Read, 0, 8)]),
    ];
    for (rule, commands) in cases {
        let mut commands = [&build_init_sequence(), commands].concat();
        assert_eq!(find_violation(&commands, Write), None, "{rule}");
        commands.last_mut().unwrap().0 -= 1;
        assert_eq!(find_violation(&commands, Write), Some(rule));
    }
}

#[test]
fn model_rejects_illegal_command_sequences() {
    use SdramOperation::*;
    let activate = (70, Active, 0, 0);
    let cases: [(&str, usize, &[TimedCommand]); 10] = [
        ("PRECHARGE ALL precedes REFRESH and LOAD MODE", 0, &[(2000, Refresh, 0, 0)]),
        ("8 REFRESH commands precede LOAD MODE", 8, &[(70, LoadMode, 0, 0x23)]),
        ("LOAD MODE precedes ACTIVE", 9, &[activate]),
        ("the bank is open", 10, &[activate, (70, Read, 1, 0)]),
        ("the bank is closed", 10, &[activate, activate]),
        ("all banks are closed", 10, &[activate, (70, Refresh, 0, 0)]),
        ("tREFI", 10, &[(7731, Refresh, 0, 0)]),
        ("no auto-precharge", 10, &[activate, (70, Read, 0, 1 << 10)]),
        ("DQ is driven in a write", 10, &[activate, (70, Write, 0, 0)]),
        ("one driver on DQ", 10, &[activate, (70, Read, 0, 0), (8, Nop, 0, 0)]),
    ];
    for (rule, init_command_count, commands) in cases {
        let commands = [&build_init_sequence()[..init_command_count], commands].concat();
        assert_eq!(find_violation(&commands, Nop), Some(rule));
    }
}
