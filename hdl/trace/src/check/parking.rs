//! The parking rule for a PIM-unaware controller: before each AB-mode entry and after each exit,
//! the stream must access the parking row in every bank, between fences.

use super::Rule;
use super::bitmask::format_bank_list;
use super::log::ViolationLog;
use fimdram_arch::address::Address;
use fimdram_arch::mode::Mode;
use fimdram_arch::target::{ReservedRows, Target};

#[derive(Clone, Debug)]
pub(super) struct ParkingChecker {
    rows: ReservedRows,
    all_banks: u32,
    /// The bit mask of the banks in which a row other than the parking row may be open.
    unparked_banks: u32,
    /// The channel has been outside SB mode since its last non-parking access in SB mode.
    has_exited: bool,
    /// Since the last fence, the line of a non-parking access (index 0) and of a parking access
    /// (index 1).
    lines: [Option<u64>; 2],
}

impl ParkingChecker {
    pub fn new(target: &Target) -> ParkingChecker {
        let all_banks = u32::MAX >> (u32::BITS as usize - target.geometry.bank_count());
        let (rows, lines) = (target.rows, [None; 2]);
        ParkingChecker { rows, all_banks, unparked_banks: all_banks, has_exited: false, lines }
    }

    #[inline]
    pub fn apply_fence(&mut self) {
        self.lines = [None; 2];
    }

    /// Checks an RD or WR that arrives in `mode`.
    #[inline]
    pub fn check_access(&mut self, address: Address, mode: Mode, log: &mut ViolationLog) {
        if mode != Mode::SingleBank {
            (self.unparked_banks, self.has_exited) = (self.all_banks, true);
            return;
        }
        let is_parking = address.row == self.rows.park;
        if is_parking {
            self.unparked_banks &= !(1 << address.bank.0);
        } else {
            self.check_after_exit(log);
            if address.row == self.rows.enter {
                return self.check_all_parked("before the entry to AB mode", log);
            }
            self.unparked_banks |= 1 << address.bank.0;
        }
        // The order check covers the fences between parking and the mode transitions themselves.
        if self.lines[usize::from(is_parking)].replace(log.line).is_none()
            && let Some(line) = self.lines[usize::from(!is_parking)]
        {
            log.report_violation(Rule::MissingFence, || {
                format!(
                    "a parking access and a non-parking access (this command and line {line}) \
                     have no fence between"
                )
            });
        }
    }

    /// Checks that all banks were parked after the last exit, if any.
    #[inline]
    pub fn check_after_exit(&mut self, log: &mut ViolationLog) {
        if std::mem::take(&mut self.has_exited) {
            self.check_all_parked("after the exit from AB mode", log);
        }
    }

    fn check_all_parked(&mut self, context: &str, log: &mut ViolationLog) {
        let (unparked_banks, row) = (std::mem::take(&mut self.unparked_banks), self.rows.park);
        if unparked_banks != 0 {
            log.report_violation(Rule::MissingPark, || {
                format!(
                    "a plain controller needs an RD of row {row} in {} {context}",
                    format_bank_list(unparked_banks)
                )
            });
        }
    }
}
