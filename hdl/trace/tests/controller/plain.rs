//! The scheduling policy of the plain controller, one rule per test.

use fimdram_arch::Transaction::Fence;
use fimdram_arch::controller::{Controller, CostCategory};
use fimdram_arch::state::ChannelState;
use fimdram_arch::target::{CommandBus, PerBankRefresh};
use fimdram_arch::{Burst, Command, CommandKind, Cycle, Fault, Mode, Target, Transaction};

use crate::{
    ENTRY_ROW, EXIT_ROW, PARKING_ROW, build_address, create_plain_target, schedule_stream,
};

fn build_read(bank: u8, row: u16, column: u8) -> Transaction {
    Transaction::Read(build_address(bank, row, column))
}

fn build_write(bank: u8, row: u16, column: u8) -> Transaction {
    Transaction::Write(build_address(bank, row, column), Burst::ZERO)
}

/// Formats the scheduled commands as comma-separated `cycle KIND bank.row.column`.
fn format_schedule(target: &Target, stream: &[Transaction]) -> String {
    let commands = schedule_stream(target, stream).into_iter().map(|timed| {
        let address = match timed.command {
            Command::Activate(bank, row) => format!(" {bank}.{row}"),
            Command::Precharge(bank) | Command::RefreshBank(bank) => format!(" {bank}"),
            Command::Read(address) | Command::Write(address, _) => {
                format!(" {}.{}.{}", address.bank, address.row, address.column)
            }
            Command::Refresh => String::new(),
        };
        format!("{} {}{address}", timed.cycle, timed.command.kind())
    });
    commands.collect::<Vec<_>>().join(", ")
}

fn list_cycles(target: &Target, stream: &[Transaction], kind: CommandKind) -> Vec<u64> {
    let commands = schedule_stream(target, stream).into_iter();
    commands.filter(|timed| timed.command.kind() == kind).map(|timed| timed.cycle.0).collect()
}

#[test]
fn prioritises_row_hits_and_closes_idle_rows() {
    assert_eq!(
        format_schedule(
            &create_plain_target(),
            &[build_read(0, 1, 0), build_read(0, 2, 0), build_read(0, 1, 1)]
        ),
        "2 ACT 0.1, 16 RD 0.1.0, 20 RD 0.1.1, 35 PRE 0, 49 ACT 0.2, 63 RD 0.2.0, 82 PRE 0"
    );
}

#[test]
fn preserves_write_after_read_order() {
    let target = create_plain_target();
    // tRCDWR is shorter than tRCDRD, so the WR is ready first.
    let schedule = format_schedule(&target, &[build_read(0, 0, 0), build_write(0, 0, 1)]);
    assert!(schedule.contains("12 WR 0.0.1, 31 RD 0.0.0"), "{schedule}");
    let schedule = format_schedule(&target, &[build_read(0, 0, 0), build_write(0, 0, 0)]);
    assert!(schedule.contains("16 RD 0.0.0, 31 WR 0.0.0"), "{schedule}");
}

#[test]
fn activates_across_fence_with_one_pending_transaction() {
    let stream = [
        build_read(0, 0, 0),
        build_read(0, 0, 1),
        build_read(0, 0, 2),
        Fence,
        build_read(4, 0, 0),
        build_read(4, 0, 1),
    ];
    let schedule = format_schedule(&create_plain_target(), &stream);
    assert!(schedule.contains("20 RD 0.0.1, 21 ACT 4.0, 24 RD 0.0.2, 35 RD 4.0.0"), "{schedule}");
}

#[test]
fn defers_last_transaction_before_fence() {
    let (target, stream) =
        (create_plain_target(), [build_read(0, 0, 0), build_read(4, 0, 0), Fence]);
    assert_eq!(list_cycles(&target, &stream[..2], CommandKind::Act), [2, 6]);
    assert_eq!(list_cycles(&target, &stream, CommandKind::Act), [2, 17]);
}

#[test]
fn limits_scheduling_to_queue_depth() {
    let stream: Vec<_> =
        (0..10).map(|column| build_read(0, 0, column)).chain([build_read(4, 0, 0)]).collect();
    let mut target = create_plain_target();
    // One transaction is admitted per cycle, from cycle 2.
    assert_eq!(list_cycles(&target, &stream, CommandKind::Act), [2, 12]);
    // The 11th transaction reuses the queue entry of the 7th, whose RD is in cycle 40.
    target.timing.queue_depth = 4;
    assert_eq!(list_cycles(&target, &stream, CommandKind::Act), [2, 41]);
}

#[test]
fn postpones_refresh_until_deadline() {
    let target = create_plain_target();
    let create_writes =
        |count| Vec::from_iter((0..count).map(|n: u32| build_write(0, 0, n as u8 % 32)));
    // Each WR restarts tWR, so the bank closes only after the last, which is in cycle 4808.
    assert_eq!(list_cycles(&target, &create_writes(1200), CommandKind::Pre), [4808 + 26]);
    let refreshes = list_cycles(&target, &create_writes(3600), CommandKind::Ref);
    assert!((7700..7800).contains(&refreshes[0]), "{refreshes:?}");
    assert!((11_600..11_700).contains(&refreshes[1]), "{refreshes:?}");
}

#[test]
fn trp_before_refresh_preserves_command_order() {
    let stream: Vec<_> =
        (0..3500).flat_map(|n: u16| [build_read(0, n / 32, n as u8 % 32), Fence]).collect();
    let mut target = create_plain_target();
    let with_trp = schedule_stream(&target, &stream);
    target.timing.gaps.retain(|constraint| {
        (constraint.from, constraint.to) != (CommandKind::Pre, CommandKind::Ref)
    });
    let without_trp = schedule_stream(&target, &stream);
    assert!(with_trp.iter().filter(|timed| timed.command == Command::Refresh).count() > 2);
    assert!(
        with_trp
            .iter()
            .map(|timed| timed.command)
            .eq(without_trp.iter().map(|timed| timed.command))
    );
}

#[test]
fn charges_configured_fence_cycles() {
    let mut target = create_plain_target();
    target.timing.fence = 25;
    let stream = [build_write(0, 0, 0), Fence, build_write(0, 0, 1), Fence];
    assert_eq!(list_cycles(&target, &stream, CommandKind::Wr), [12, 12 + 4 + 25]);
    let mut controller = Controller::new(&target);
    stream
        .iter()
        .for_each(|transaction| controller.push_transaction(transaction, &mut ()).unwrap());
    assert_eq!(
        (controller.get_end_cycle(), controller.get_breakdown()[CostCategory::Fence]),
        (Cycle(41 + 10 + 25), 50)
    );
}

#[test]
fn mode_transition_requires_parking() {
    let target = create_plain_target();
    let run_groups = |groups: &[Vec<Transaction>]| {
        let mut state = ChannelState::new(&target);
        let commands = schedule_stream(&target, &groups.join(&Fence));
        let mut modes =
            commands.iter().map(|timed| state.apply_command(&timed.command).map(|_| state.mode()));
        modes.try_fold(vec![Mode::SingleBank], |mut seen, mode| {
            seen.extend(Some(mode?).filter(|mode| seen.last() != Some(mode)));
            Ok::<_, Fault>(seen)
        })
    };
    let load = vec![build_write(5, 0, 0)];
    let park: Vec<_> = (0..16).map(|bank| build_read(bank, PARKING_ROW, 0)).collect();
    let enter = [0, 1, 8, 9].map(|bank| build_write(bank, ENTRY_ROW, 31)).to_vec();
    let leave = [0, 1].map(|bank| build_write(bank, EXIT_ROW, 31)).to_vec();
    assert_eq!(
        run_groups(&[load.clone(), park.clone(), enter.clone(), leave, park]),
        Ok(vec![Mode::SingleBank, Mode::AllBank, Mode::SingleBank])
    );
    assert_eq!(run_groups(&[load, enter]), Err(Fault::EntryWhileOpen));
}

#[test]
fn delays_fifth_activate_by_tfaw() {
    let mut target = create_plain_target();
    target.timing.four_activate_window = 31;
    let stream = [0, 4, 8, 12, 1].map(|bank| build_read(bank, 0, 0));
    assert_eq!(list_cycles(&target, &stream, CommandKind::Act), [2, 6, 10, 14, 33]);
}

#[test]
fn split_buses_issue_row_and_column_commands_together() {
    let mut target = create_plain_target();
    let stream = [0, 4, 8].map(|bank| build_write(bank, 0, 0));
    let mut gaps = target.timing.gaps.iter_mut();
    let trcdwr = gaps
        .find(|constraint| (constraint.from, constraint.to) == (CommandKind::Act, CommandKind::Wr));
    trcdwr.unwrap().same_bank = 8;
    assert_eq!(list_cycles(&target, &stream, CommandKind::Act), [2, 6, 11]);
    target.timing.command_bus = CommandBus::Split;
    assert!(format_schedule(&target, &stream).contains("10 WR 0.0.0, 10 ACT 8.0"));
}

#[test]
fn accesses_other_banks_during_per_bank_refresh() {
    let mut target = create_plain_target();
    target.timing.per_bank_refresh = Some(PerBankRefresh { same_bank: 160, other_bank: 8 });
    let stream: Vec<_> = (0..140).map(|n| build_read(15, 0, n % 32)).collect();
    let schedule = format_schedule(&target, &stream);
    assert!(schedule.contains("244 RD 15.0.25, 245 REF 0, 248 RD 15.0.26"), "{schedule}");
    assert!(schedule.contains("484 RD 15.0.21, 488 REF 1, 489 RD 15.0.22"), "{schedule}");
}
