//! Expected cycles of the `ahead` controller on fixed streams.

use std::assert_matches;

use fimdram_arch::controller::{Controller, CostCategory};
use fimdram_arch::isa::{Instruction, pack_words};
use fimdram_arch::{
    Bank, Burst, Channel, Command, CommandKind, Cycle, Fault, Mode, ModeWord, Target, TimedCommand,
    Transaction,
};
use fimdram_trace::check::{Rule, TraceChecker};

use crate::{ENTRY_ROW, EXIT_ROW, REGISTER_ROW, build_address, is_access, sort_by_cycle};

/// A controller and the commands that it has issued.
struct Testbench {
    target: Target,
    controller: Controller,
    scheduled: Vec<TimedCommand>,
}

impl Testbench {
    fn new(target: Target) -> Testbench {
        Testbench { controller: Controller::new(&target), target, scheduled: Vec::new() }
    }

    /// Pushes `transaction` and returns the cycle of its RD or WR.
    fn push_access(&mut self, transaction: Transaction) -> u64 {
        let (settled, first) = (self.controller.get_min_issue_cycle(), self.scheduled.len());
        self.controller.push_transaction(&transaction, &mut self.scheduled).unwrap();
        let issued = &self.scheduled[first..];
        assert!(issued.iter().all(|timed| timed.cycle >= settled));
        let access = issued.iter().find(|timed| is_access(timed));
        access.unwrap().cycle.0
    }

    fn read_burst(&mut self, bank: u8, row: u16, column: u8) -> u64 {
        self.push_access(Transaction::Read(build_address(bank, row, column)))
    }

    fn write_burst(&mut self, bank: u8, row: u16, column: u8) -> u64 {
        self.push_access(Transaction::Write(build_address(bank, row, column), Burst::ZERO))
    }

    fn push_fence(&mut self) {
        self.controller.push_transaction(&Transaction::Fence, &mut self.scheduled).unwrap();
    }

    /// Returns the categories with a non-zero cycle count.
    fn list_costs(&self) -> Vec<(CostCategory, u64)> {
        self.controller.get_breakdown().iter().filter(|&(_, cycles)| cycles > 0).collect()
    }

    fn write_mode_row(&mut self, row: u16, banks: &[u8]) {
        for &bank in banks {
            self.write_burst(bank, row, 31);
        }
    }

    /// Enters PIM mode through bank 0, with a microkernel of NOPs. Returns the cycle of the mode
    /// word.
    fn start_nop_kernel(&mut self, triggers: u32) -> u64 {
        let words = [Instruction::Nop { extra: triggers - 1 }, Instruction::Exit];
        self.push_access(Transaction::Write(
            build_address(0, REGISTER_ROW, 4),
            pack_words(&words.map(|i| i.encode())),
        ));
        let pim = ModeWord { pim: true, ..ModeWord::default() };
        self.push_access(Transaction::Write(build_address(0, REGISTER_ROW, 0), pim.encode()))
    }

    fn build_trace(&self) -> Vec<TimedCommand> {
        sort_by_cycle(&self.scheduled)
    }

    fn list_cycles(&self, kind: CommandKind) -> Vec<u64> {
        let of_kind = self.build_trace().into_iter().filter(|timed| timed.command.kind() == kind);
        of_kind.map(|timed| timed.cycle.0).collect()
    }

    fn assert_no_violations(&self) {
        let mut checker =
            TraceChecker::new(&self.target, Channel(0)).with_allowed_rules(&[Rule::UnwrittenRead]);
        (1..).zip(self.build_trace()).for_each(|(line, timed)| checker.check_command(line, &timed));
        checker.finish();
        assert_eq!(checker.take_violations(), []);
    }
}

#[test]
fn issues_accesses_at_earliest_legal_cycle() {
    let mut bench = Testbench::new(Target::aam());
    assert_eq!(bench.write_burst(0, 0, 0), 10);
    assert_eq!(bench.write_burst(4, 0, 0), 14); // its ACT is tRRD_S after the first
    assert_eq!(bench.write_burst(0, 0, 1), 16);
    assert_eq!(bench.write_burst(0, 0, 2), 20);
    assert_eq!(bench.controller.get_end_cycle(), Cycle(30));
    assert_eq!(bench.read_burst(4, 0, 0), 39);
    assert_eq!(bench.read_burst(0, 1, 0), 20 + 26 + 14 + 14);
    assert_eq!(bench.controller.get_end_cycle(), Cycle(74 + 23));
    bench.assert_no_violations();
}

#[test]
fn overlaps_row_changes_with_other_bank_triggers() {
    let mut bench = Testbench::new(Target::aam());
    bench.write_mode_row(ENTRY_ROW, &[0, 1, 8, 9]);
    bench.start_nop_kernel(800);
    let cycles: Vec<u64> =
        (0..800u16).map(|n| bench.read_burst(1 - (n / 8 % 2) as u8, n / 8, n as u8 % 8)).collect();
    assert!(cycles.windows(2).all(|pair| pair[1] - pair[0] == 4), "{cycles:?}");
}

#[test]
fn short_kernel_has_expected_mode_change_cycles() {
    let mut bench = Testbench::new(Target::aam());
    bench.write_mode_row(ENTRY_ROW, &[0, 1, 8, 9]);
    let entered = bench.start_nop_kernel(48);
    for n in 0..32 {
        bench.read_burst(1 - n / 16, 0, n % 16);
    }
    for column in 0..16 {
        bench.write_burst(1, 1, column);
    }
    bench.write_burst(0, REGISTER_ROW, 0);
    bench.write_mode_row(EXIT_ROW, &[1, 0]);
    assert_eq!((entered, bench.controller.get_end_cycle()), (64, Cycle(374)));
    assert_eq!(bench.controller.mode(), Mode::SingleBank);
    assert_eq!(bench.build_trace().last().unwrap().command, Command::Precharge(Bank(0)));
    bench.assert_no_violations();
}

#[test]
fn keeps_row_commands_after_mode_change() {
    let mut bench = Testbench::new(Target::aam());
    bench.write_mode_row(ENTRY_ROW, &[1, 0, 8, 9]);
    let entered = bench.start_nop_kernel(1);
    bench.read_burst(1, 0, 0);
    // The timing constraints alone would allow the PRE of bank 1 long before the mode word.
    let closed = bench.build_trace().into_iter().find(|t| t.command == Command::Precharge(Bank(1)));
    assert_eq!(closed.unwrap().cycle.0, entered + 1);
}

#[test]
fn repeats_mode_transitions_in_any_bank_order() {
    let mut bench = Testbench::new(Target::aam());
    for (entry, exit) in [([9, 8, 1, 0], [0, 1]), ([0, 8, 1, 9], [1, 0]), ([1, 9, 0, 8], [0, 1])] {
        for bank in 0..16 {
            bench.write_burst(bank, 7, 0);
        }
        bench.write_mode_row(ENTRY_ROW, &entry);
        assert_eq!(bench.controller.mode(), Mode::AllBank);
        bench.write_mode_row(EXIT_ROW, &exit);
        assert_eq!(bench.controller.mode(), Mode::SingleBank);
    }
    bench.assert_no_violations();
}

#[test]
fn schedules_refresh_at_any_kernel_offset() {
    for start in 3550..3950 {
        let mut bench = Testbench::new(Target::aam());
        bench.controller.wait_until(Cycle(start), &mut bench.scheduled);
        for _ in 0..2 {
            bench.write_burst(5, 0, 0);
            bench.write_mode_row(ENTRY_ROW, &[0, 8, 1, 9]);
            bench.start_nop_kernel(1);
            bench.read_burst(1, 0, 0);
            bench.write_burst(0, REGISTER_ROW, 0);
            bench.write_mode_row(EXIT_ROW, &[1, 0]);
        }
        bench.assert_no_violations();
        // In the worst case a WR is issued in cycle 3899, followed by a PRE and the REF.
        let refreshes = bench.list_cycles(CommandKind::Ref);
        assert_matches!(refreshes[..], [3900..=3939], "{start}: {refreshes:?}");
    }
}

#[test]
fn refreshes_idle_channel_every_trefi() {
    let mut bench = Testbench::new(Target::aam());
    bench.write_burst(3, 0, 0);
    bench.controller.wait_until(Cycle(12_000), &mut bench.scheduled);
    assert_eq!(bench.list_cycles(CommandKind::Ref), [3900, 7800, 11_700]);
    assert_eq!(bench.read_burst(3, 0, 0), 11_700 + 350 + 14);
}

#[test]
fn rejects_out_of_range_address() {
    let mut bench = Testbench::new(Target::aam());
    for address in [
        build_address(16, 0, 0),
        build_address(255, 0, 0),
        build_address(0, 0x4000, 0),
        build_address(0, 0, 32),
    ] {
        let pushed =
            bench.controller.push_transaction(&Transaction::Read(address), &mut bench.scheduled);
        assert_eq!(pushed, Err(Fault::AddressOutOfRange));
    }
    assert_eq!(bench.scheduled, []);
}

#[test]
fn attributes_cycles_to_categories() {
    let mut bench = Testbench::new(Target::aam());
    assert_eq!(
        [bench.write_burst(0, 0, 0), bench.write_burst(0, 0, 1), bench.read_burst(0, 0, 0)],
        [10, 14, 33]
    );
    assert_eq!(bench.read_burst(0, 1, 0), 14 + 26 + 14 + 14);
    let expected = [
        (CostCategory::OperandUpload, 2 * 4),
        (CostCategory::Turnaround, 19 - 4),
        (CostCategory::RowChange, 10 + (68 - 33 - 4)),
        (CostCategory::ReadBack, 4 + 23),
    ];
    assert_eq!(bench.list_costs(), expected);

    bench.controller.wait_until(Cycle(3896), &mut bench.scheduled);
    assert_eq!(
        [bench.read_burst(0, 1, 0), bench.read_burst(0, 1, 1)],
        [3896, 3899 + 14 + 350 + 14]
    );
    assert_eq!(
        bench.list_costs(),
        [(CostCategory::Refresh, 377), (CostCategory::ReadBack, 4 + 23)]
    );
}

#[test]
fn distinguishes_useful_and_idle_triggers() {
    let mut bench = Testbench::new(Target::aam());
    bench.write_mode_row(ENTRY_ROW, &[0, 1, 8, 9]);
    bench.start_nop_kernel(8 + 3);
    (0..8).for_each(|column| _ = bench.write_burst(1, 0, column));
    (0..3).for_each(|column| _ = bench.read_burst(1, 0, column));
    bench.write_burst(0, REGISTER_ROW, 0);
    bench.write_mode_row(EXIT_ROW, &[1, 0]);
    let modes = bench.controller.get_end_cycle().0 - 32 - 15 - 12;
    let expected = [
        (CostCategory::Useful, 32),
        (CostCategory::Turnaround, 15),
        (CostCategory::ModeChange, modes),
        (CostCategory::IdleTrigger, 12),
    ];
    assert_eq!(bench.list_costs(), expected);
}

#[test]
fn charges_configured_fence_cycles() {
    let mut target = Target::aam();
    target.timing.fence = 25;
    let mut bench = Testbench::new(target);
    assert_eq!(bench.write_burst(0, 0, 0), 10);
    bench.push_fence();
    assert_eq!(bench.write_burst(0, 0, 1), 10 + 4 + 25);
    bench.push_fence();
    // The ACT overlaps the fence delay.
    assert_eq!(bench.read_burst(4, 0, 0), 39 + 19 + 25);
    assert_eq!(bench.controller.get_breakdown()[CostCategory::Fence], 2 * 25);
    bench.assert_no_violations();
}
