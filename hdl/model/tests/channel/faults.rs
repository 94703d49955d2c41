//! Illegal commands, which a channel must reject.

use fimdram_arch::Command::{Activate, Precharge, Read, Refresh, Write};
use fimdram_arch::{Bank, Burst, Fault, Row, Target};
use fimdram_model::{ChannelModel, CommandError};

use crate::host::*;

#[test]
fn rejects_bank_state_violations_with_command_position() {
    let cases = [
        (Activate(Bank(3), Row(6)), Fault::BankOpen),
        (Precharge(Bank(2)), Fault::BankClosed),
        (Read(create_address(2, 5, 0)), Fault::BankClosed),
        (Write(create_address(3, 6, 0), Burst::ZERO), Fault::WrongRow),
        (Refresh, Fault::RefreshWhileOpen),
        (Activate(Bank(16), Row(0)), Fault::AddressOutOfRange),
        (Activate(Bank(0), Row(0x4000)), Fault::AddressOutOfRange),
        (Precharge(Bank(255)), Fault::AddressOutOfRange),
        (Read(create_address(255, 5, 0)), Fault::AddressOutOfRange),
        (Read(create_address(3, 5, 32)), Fault::AddressOutOfRange),
    ];
    for (command, fault) in cases {
        let (mut model, mut reads) = (ChannelModel::new(&Target::aam()), Vec::new());
        let read = Read(create_address(3, 5, 0));
        model.run_commands(&[Activate(Bank(3), Row(5))], &mut reads).unwrap();
        let result = model.run_commands(&[read, command, read], &mut reads);
        assert_eq!((result, reads.len()), (Err(CommandError { position: 2, fault }), 1));
    }
}

#[test]
fn rejects_ab_mode_entry_only_with_open_data_row() {
    for (row, expected) in [(PARK_ROW, Ok(None)), (0x2000, Err(Fault::EntryWhileOpen))] {
        let mut host = TestHost::new();
        host.issue_command(Activate(Bank(5), Row(row))).unwrap();
        for bank in [0, 1, 8] {
            host.read_burst(bank, ENTRY_ROW, 0);
        }
        assert_eq!(host.issue_command(Activate(Bank(9), Row(ENTRY_ROW))), expected);
    }
}

#[test]
fn rejects_upper_bank_access_outside_sb_mode() {
    let mut host = TestHost::new();
    host.enter_ab_mode();
    assert_eq!(host.issue_access(create_address(2, 0, 0), None), Err(Fault::UpperBank));
    assert_eq!(
        host.issue_access(create_address(3, REGISTER_ROW, 1), Some(Burst::ZERO)),
        Err(Fault::UpperBank)
    );
    host.set_mode(PIM);
    assert_eq!(host.issue_access(create_address(15, 0, 0), None), Err(Fault::UpperBank));
}
