//! The bank and mode state machines.

use fimdram_arch::link::StopReason;
use fimdram_arch::{Bank, Fault, Target};

use super::request::{Request, RequestKind, encode_stop};
use super::settings::Settings;

use crate::prelude::*;

/// Maximum bank count: the 16-bit open rows of all banks are saved as one burst.
pub const MAX_BANKS: usize = 16;

/// All zero at power-on. Each mask has one bit per bank.
#[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct)]
struct BankState {
    open_mask: Bits<16>,
    data_open_mask: Bits<16>,
    /// The banks that have received their command of the AB-mode entry and exit sequences.
    enter_mask: Bits<16>,
    exit_mask: Bits<2>,
    /// The mode is AB or PIM.
    all_bank: Bit,
    pim: Bit,
}

/// Validates a request: `row` is valid one cycle after `request`, and `stop_code` two cycles after.
#[derive(LogicBlock, Default)]
pub struct BankTracker {
    pub clock: Signal<In, Clock>,
    pub settings: Signal<In, Settings>,
    pub request: Signal<In, Request>,
    /// The open row of the request's bank.
    pub row: Signal<Out, Bits<16>>,
    /// The fault code of an illegal request, or zero.
    pub stop_code: Signal<Out, Bits<4>>,
    /// Strobe: apply `request` if it is an ACT or a PRE.
    pub commit: Signal<In, Bit>,
    /// Strobe: set `pim` to `new_pim`.
    pub set_mode: Signal<In, Bit>,
    pub new_pim: Signal<In, Bit>,
    pub all_bank: Signal<Out, Bit>,
    pub pim: Signal<Out, Bit>,

    pub saved_rows: Signal<Out, BurstBits>,
    pub saved_state: Signal<Out, Bits<52>>,
    pub restore_rows: Signal<In, Bit>,
    pub restore_state: Signal<In, Bit>,
    pub restore_data: Signal<In, BurstBits>,

    max_bank: Param<Bits<5>>,
    max_row: Param<Bits<16>>,
    max_column: Param<Bits<5>>,
    enter_bank_mask: Param<Bits<16>>,
    exit_bank_mask: Param<Bits<2>>,
    invalid_address_code: Param<Bits<4>>,
    bank_open_code: Param<Bits<4>>,
    bank_closed_code: Param<Bits<4>>,
    wrong_row_code: Param<Bits<4>>,
    refresh_while_open_code: Param<Bits<4>>,
    entry_while_open_code: Param<Bits<4>>,

    state: DFF<BankState>,
    open_rows: DFF<BurstBits>,
    open_row: DFF<Bits<16>>,
    bank_one_hot: DFF<Bits<16>>,
    stop_code_reg: DFF<Bits<4>>,

    request_row: Signal<Local, Bits<16>>,
    row_offset: Signal<Local, Bits<8>>,
    has_column: Signal<Local, Bit>,
    is_open: Signal<Local, Bit>,
    is_enter_row: Signal<Local, Bit>,
    next_enter_mask: Signal<Local, Bits<16>>,
    next_exit_mask: Signal<Local, Bits<2>>,
    row_entry: Signal<Local, Bits<16>>,
    next_open_rows: Signal<Local, BurstBits>,
}

fn build_bank_mask<const N: usize>(banks: &[Bank]) -> Param<Bits<N>> {
    Param::from_int(banks.iter().fold(0u32, |mask, bank| mask | 1 << bank.0))
}

impl BankTracker {
    pub fn new(target: &Target) -> Self {
        let code = |fault| encode_stop(StopReason::Illegal(fault));
        Self {
            max_bank: Param::from_int(target.geometry.bank_count() - 1),
            max_row: Param::from_int(target.geometry.rows - 1),
            max_column: Param::from_int(target.geometry.columns - 1),
            enter_bank_mask: build_bank_mask(&target.modes.enter_banks),
            exit_bank_mask: build_bank_mask(&target.modes.leave_banks),
            invalid_address_code: code(Fault::AddressOutOfRange),
            bank_open_code: code(Fault::BankOpen),
            bank_closed_code: code(Fault::BankClosed),
            wrong_row_code: code(Fault::WrongRow),
            refresh_while_open_code: code(Fault::RefreshWhileOpen),
            entry_while_open_code: code(Fault::EntryWhileOpen),
            ..Self::default()
        }
    }
}

impl Logic for BankTracker {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, state, open_rows, open_row, bank_one_hot, stop_code_reg);

        self.request_row.next = self.request.val().argument;
        self.row_offset.next = bit_cast::<8, 5>(self.request.val().bank) << 4;
        self.open_row.d.next = self.open_rows.q.val().get_bits::<16>(self.row_offset.val().index());
        self.bank_one_hot.d.next = bits::<16>(1) << self.request.val().bank;

        self.has_column.next = self.request.val().kind == RequestKind::Read
            || self.request.val().kind == RequestKind::Write;
        self.is_open.next = (self.state.q.val().open_mask & self.bank_one_hot.q.val()).any();
        self.is_enter_row.next =
            !self.state.q.val().all_bank && self.request_row.val() == self.settings.val().enter_row;
        self.next_enter_mask.next = self.state.q.val().enter_mask
            | (self.bank_one_hot.q.val() & self.enter_bank_mask.val());
        self.next_exit_mask.next = self.state.q.val().exit_mask
            | (self.bank_one_hot.q.val().get_bits::<2>(0) & self.exit_bank_mask.val());

        self.stop_code_reg.d.next = 0.into();
        if self.request.val().kind == RequestKind::Refresh {
            if self.state.q.val().open_mask.any() {
                self.stop_code_reg.d.next = self.refresh_while_open_code.val();
            }
        } else if self.request.val().kind == RequestKind::InvalidAddress
            || self.request.val().bank > self.max_bank.val()
            || (self.request.val().has_row && (self.request_row.val() & !self.max_row.val()).any())
            || (self.has_column.val() && self.request.val().column > self.max_column.val())
        {
            self.stop_code_reg.d.next = self.invalid_address_code.val();
        } else if self.request.val().kind == RequestKind::Activate {
            if self.is_open.val() {
                self.stop_code_reg.d.next = self.bank_open_code.val();
            } else if self.is_enter_row.val()
                && self.next_enter_mask.val() == self.enter_bank_mask.val()
                && self.state.q.val().data_open_mask.any()
            {
                self.stop_code_reg.d.next = self.entry_while_open_code.val();
            }
        } else if !self.is_open.val() {
            self.stop_code_reg.d.next = self.bank_closed_code.val();
        } else if self.request.val().has_row && self.request_row.val() != self.open_row.q.val() {
            self.stop_code_reg.d.next = self.wrong_row_code.val();
        }

        self.row_entry.next = 0.into();
        self.next_open_rows.next = 0.into();
        if self.commit.val() && self.request.val().kind == RequestKind::Activate {
            for i in 0..MAX_BANKS {
                self.row_entry.next = self.open_rows.q.val().get_bits::<16>(240 - 16 * i);
                if self.bank_one_hot.q.val().get_bit(15 - i) {
                    self.row_entry.next = self.request_row.val();
                }
                self.next_open_rows.next =
                    (self.next_open_rows.val() << 16) | bit_cast::<256, 16>(self.row_entry.val());
            }
            self.open_rows.d.next = self.next_open_rows.val();
            self.state.d.next.open_mask = self.state.q.val().open_mask | self.bank_one_hot.q.val();
            if (self.request_row.val() & self.settings.val().reserved_mask) == 0 {
                self.state.d.next.data_open_mask =
                    self.state.q.val().data_open_mask | self.bank_one_hot.q.val();
            }
            if self.is_enter_row.val() {
                self.state.d.next.enter_mask = self.next_enter_mask.val();
                if self.next_enter_mask.val() == self.enter_bank_mask.val() {
                    self.state.d.next.enter_mask = 0.into();
                    self.state.d.next.all_bank = true;
                }
            }
        }
        if self.commit.val() && self.request.val().kind == RequestKind::Precharge {
            self.state.d.next.open_mask = self.state.q.val().open_mask & !self.bank_one_hot.q.val();
            self.state.d.next.data_open_mask =
                self.state.q.val().data_open_mask & !self.bank_one_hot.q.val();
            if self.state.q.val().all_bank
                && !self.state.q.val().pim
                && self.open_row.q.val() == self.settings.val().exit_row
            {
                self.state.d.next.exit_mask = self.next_exit_mask.val();
                if self.next_exit_mask.val() == self.exit_bank_mask.val() {
                    self.state.d.next.exit_mask = 0.into();
                    self.state.d.next.all_bank = false;
                }
            }
        }
        if self.set_mode.val() {
            self.state.d.next.pim = self.new_pim.val();
        }

        if self.restore_rows.val() {
            self.open_rows.d.next = self.restore_data.val();
        }
        if self.restore_state.val() {
            self.state.d.next.open_mask = self.restore_data.val().get_bits::<16>(0);
            self.state.d.next.data_open_mask = self.restore_data.val().get_bits::<16>(16);
            self.state.d.next.enter_mask = self.restore_data.val().get_bits::<16>(32);
            self.state.d.next.exit_mask = self.restore_data.val().get_bits::<2>(48);
            self.state.d.next.all_bank = self.restore_data.val().get_bit(50);
            self.state.d.next.pim = self.restore_data.val().get_bit(51);
        }
        self.saved_rows.next = self.open_rows.q.val();
        self.saved_state.next = self.state.q.val().into();

        self.row.next = self.open_row.q.val();
        self.stop_code.next = self.stop_code_reg.q.val();
        self.all_bank.next = self.state.q.val().all_bank;
        self.pim.next = self.state.q.val().pim;
    }
}
