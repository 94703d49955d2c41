//! Tests that `Lockstep` reports the first command on which a device differs from the model.

mod common;

use std::assert_matches;

use fimdram_arch::{Address, Bank, Burst, Channel, Column, Command, Fault, Row, Target};
use fimdram_driver::{CommandResult, Device, DeviceError, Lockstep};

use common::FaultyDevice;

fn create_address(column: u8) -> Address {
    Address { column: Column(column), ..Address::default() }
}

/// Runs a command sequence in lockstep with a faulty device. The last command is illegal.
fn run_in_lockstep(inject_fault: fn(&mut Command)) -> DeviceError {
    let target = Target::aam();
    let device = Box::new(FaultyDevice::new(&target, inject_fault));
    let commands = [
        Command::Activate(Bank(0), Row(0)),
        Command::Write(create_address(1), Burst([1; 16])),
        Command::Read(create_address(0)),
        Command::Read(create_address(1)),
        Command::Refresh,
    ];
    Lockstep::new(device, &target).submit(Channel(3), &commands, &mut Vec::new()).unwrap_err()
}

#[test]
fn propagates_fault_reported_by_both_devices() {
    assert_matches!(run_in_lockstep(|_| ()), DeviceError::Illegal { position: 4, .. });
}

#[test]
fn reports_first_read_mismatch() {
    let error = run_in_lockstep(|command| {
        if let Command::Write(_, data) = command {
            *data = Burst([2; 16]);
        }
    });
    let expected = format!(
        "channel 3 differs from the model at its command 3, RD of bank 0 row 0 column 1: \
             the model returned {}, the device returned {}",
        "0100".repeat(16),
        "0200".repeat(16)
    );
    assert_eq!(error.to_string(), expected);
}

#[test]
fn reports_fault_on_only_one_device() {
    let get_results = |error| match error {
        DeviceError::Diverged(divergence) => {
            (divergence.position, divergence.model, divergence.device)
        }
        other => panic!("{other}"),
    };
    let rejected = CommandResult::Rejected(Fault::RefreshWhileOpen);
    let spurious_fault = run_in_lockstep(|command| {
        if let Command::Write(..) = command {
            *command = Command::Refresh;
        }
    });
    assert_eq!(get_results(spurious_fault), (1, CommandResult::Executed, rejected));
    let missed_fault = run_in_lockstep(|command| {
        if let Command::Refresh = command {
            *command = Command::Precharge(Bank(0));
        }
    });
    assert_eq!(get_results(missed_fault), (4, rejected, CommandResult::Executed));
}
