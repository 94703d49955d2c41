//! Tests that the board self-test passes on a correct device and detects injected faults.

mod common;

use fimdram_arch::{Command, Row, Target};
use fimdram_driver::usb::self_test;
use fimdram_driver::{Observers, Session};

use common::FaultyDevice;

/// Returns whether the memory test and the arithmetic test pass with `inject_fault` applied.
fn run_self_tests(inject_fault: fn(&mut Command)) -> [bool; 2] {
    run_self_tests_on_target(&Target::aam(), inject_fault)
}

fn run_self_tests_on_target(target: &Target, inject_fault: fn(&mut Command)) -> [bool; 2] {
    let device = Box::new(FaultyDevice::new(target, inject_fault));
    let mut session = Session::new(target, device, Observers::default());
    let results =
        [self_test::test_memory(&mut session, 2000), self_test::test_arithmetic(&mut session)];
    results.map(|result| result.unwrap().mismatches.is_empty())
}

#[test]
fn passes_on_correct_device() {
    assert_eq!(run_self_tests(|_| ()), [true, true]);
}

#[test]
fn detects_stuck_data_line() {
    let force_data_bit = |command: &mut Command| match command {
        Command::Write(address, data) if address.row == Row(0) => data.0[5] |= 1 << 9,
        _ => {}
    };
    assert!(!run_self_tests(force_data_bit)[0]);
}

#[test]
fn detects_open_address_line() {
    let clear_row_bit = |command: &mut Command| {
        let row = match command {
            Command::Activate(_, row) => row,
            Command::Read(address) | Command::Write(address, _) => &mut address.row,
            _ => return,
        };
        if row.0 < 0x1000 {
            row.0 &= !0x400;
        }
    };
    assert_eq!(run_self_tests(clear_row_bit), [false, true]);
}

#[test]
fn detects_mul_replaced_by_add() {
    let replace_mul_with_add = |command: &mut Command| match command {
        // The opcode is in the upper half of the microkernel's second word.
        Command::Write(address, data) if address.row == Row(0x3FFF) && data.0[3] >> 12 == 2 => {
            data.0[3] -= 0x1000;
        }
        _ => {}
    };
    assert_eq!(run_self_tests(replace_mul_with_add), [true, false]);
}

#[test]
fn detects_mul_replaced_by_add_on_host_driven_target() {
    let replace_mul_with_add = |command: &mut Command| match command {
        Command::Write(_, data) if data.0[0] & 0xFF == 2 && data.0[4..] == [0; 12] => {
            data.0[0] -= 1
        }
        _ => {}
    };
    let hd = Target::from_built_in("hd").unwrap();
    assert_eq!(
        [
            run_self_tests_on_target(&hd, |_| ()),
            run_self_tests_on_target(&hd, replace_mul_with_add)
        ],
        [[true, true], [true, false]]
    );
}
