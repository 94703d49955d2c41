//! The memory controllers: expected cycles on fixed streams, and checker results on random streams.

mod ahead;
mod plain;
mod properties;
mod recordings;

use fimdram_arch::controller::{Controller, CycleOrder};
use fimdram_arch::target::ControllerKind;
use fimdram_arch::{Address, Bank, Column, Command, Cycle, Row, Target, TimedCommand, Transaction};

const PARKING_ROW: u16 = 0x1000;
const ENTRY_ROW: u16 = 0x17FF;
const EXIT_ROW: u16 = 0x1FFF;
const REGISTER_ROW: u16 = 0x3FFF;

fn build_address(bank: u8, row: u16, column: u8) -> Address {
    Address { bank: Bank(bank), row: Row(row), column: Column(column) }
}

fn is_access(timed: &TimedCommand) -> bool {
    matches!(timed.command, Command::Read(_) | Command::Write(..))
}

/// Returns `aam` with the plain controller.
fn create_plain_target() -> Target {
    Target { controller: ControllerKind::Plain, ..Target::aam() }
}

/// Returns all commands, in cycle order, for a `stream` that is queued in cycle 0.
fn schedule_stream(target: &Target, stream: &[Transaction]) -> Vec<TimedCommand> {
    let (mut controller, mut commands) = (Controller::new(target), Vec::new());
    stream
        .iter()
        .for_each(|transaction| controller.push_transaction(transaction, &mut commands).unwrap());
    controller.finish(&mut commands);
    sort_by_cycle(&commands)
}

fn sort_by_cycle(commands: &[TimedCommand]) -> Vec<TimedCommand> {
    let mut order = CycleOrder::default();
    commands.iter().for_each(|&timed| order.push(timed, ()));
    order.drain_before(Cycle(u64::MAX)).map(|(timed, ())| timed).collect()
}
