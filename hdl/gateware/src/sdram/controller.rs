//! An SDRAM controller for the core's memory port.
//!
//! It uses a closed-page policy: each access activates a row, transfers two bursts of eight words
//! and precharges. An open-page policy would save one cycle of 23 at 50 MHz.

use super::spec::{ADDRESS_PINS, BANK_PINS, DATA_PINS, SdramSpec};
use crate::ports::{BURST_BITS, MemoryResponder};
use crate::prelude::*;

const CAS_LATENCY: u64 = 2;
/// Mode register value: sequential bursts of eight words.
const MODE: u64 = CAS_LATENCY << 4 | 0b011;
/// A10 selects PRECHARGE ALL.
const ALL_BANKS: u64 = 1 << 10;
/// REFRESH commands during initialisation. Vendors require either two or eight.
const INIT_REFRESH_COUNT: u64 = 8;
/// I/O latency in cycles: one for the output register and one for the input registers.
const PIN_LATENCY: u64 = 2;
const WORDS_PER_ACCESS: u64 = (BURST_BITS / DATA_PINS) as u64;

#[derive(Copy, Clone, Debug, PartialEq, LogicState)]
enum SdramState {
    PowerUp,
    PrechargeAll,
    Refresh,
    LoadMode,
    Idle,
    Access,
}

/// Each discriminant is the command's encoding on RAS#, CAS# and WE#.
#[derive(Copy, Clone, Debug, PartialEq, LogicState)]
enum SdramCommand {
    LoadMode,
    Refresh,
    Precharge,
    Active,
    Write,
    Read,
    #[expect(dead_code, reason = "the variant only reserves its encoding")]
    Terminate,
    Nop,
}

type CycleCount = Bits<16>;

/// Initialises and refreshes the SDRAM, and serves the memory port.
///
/// Each output passes through one I/O register. The SDRAM is clocked and DQ is sampled on the
/// falling edge, and one further register drives `read_word`.
#[derive(LogicBlock, Default)]
pub struct SdramController {
    /// The design clock.
    pub clock: Signal<In, Clock>,
    /// The memory port from the core.
    pub memory: MemoryResponder,
    /// Bit 2 is RAS#, bit 1 CAS# and bit 0 WE#.
    pub command: Signal<Out, Bits<3>>,
    /// Bank address (BA).
    pub bank: Signal<Out, Bits<BANK_PINS>>,
    /// Row or column address (A).
    pub address: Signal<Out, Bits<ADDRESS_PINS>>,
    /// The word to drive on DQ.
    pub write_word: Signal<Out, Bits<DATA_PINS>>,
    /// Output enable for DQ.
    pub output_enable: Signal<Out, Bit>,
    /// The word sampled from DQ.
    pub read_word: Signal<In, Bits<DATA_PINS>>,
    /// Initialisation is complete. DQM must be high until then.
    pub initialised: Signal<Out, Bit>,

    state: DFF<SdramState>,
    /// Cycles since the last change of `state`.
    cycle: DFF<CycleCount>,
    refresh_timer: DFF<CycleCount>,
    init_refresh_count: DFF<Bits<4>>,
    mode_loaded: DFF<Bit>,
    is_write: DFF<Bit>,
    /// Fields from the LSB: column bits 4-8, bank, row, column bit 9.
    burst_address: DFF<Bits<21>>,
    /// Shift register: write words are shifted out of the low end, and read words into the high
    /// end.
    data_shift: DFF<BurstBits>,
    next_command: Signal<Local, SdramCommand>,
    column: Signal<Local, Bits<ADDRESS_PINS>>,

    power_up_end: Param<CycleCount>,
    precharge_end: Param<CycleCount>,
    refresh_end: Param<CycleCount>,
    refresh_threshold: Param<CycleCount>,
    first_burst_start: Param<CycleCount>,
    second_burst_start: Param<CycleCount>,
    write_end: Param<CycleCount>,
    precharge_start: Param<CycleCount>,
    read_end: Param<CycleCount>,
    access_end: Param<CycleCount>,
    mode: Param<Bits<ADDRESS_PINS>>,
    all_banks: Param<Bits<ADDRESS_PINS>>,
    last_init_refresh: Param<Bits<4>>,
}

impl SdramController {
    /// Creates a controller for the timing in `spec` at `clock_hz`.
    pub fn new(spec: &SdramSpec, clock_hz: u64) -> Self {
        let to_cycles = |ns: u8| (u64::from(ns) * clock_hz).div_ceil(1_000_000_000).max(1);
        let first_burst_start = to_cycles(spec.t_rcd_ns);
        let write_end = first_burst_start + WORDS_PER_ACCESS - 1;
        // Datasheets that specify tWR in cycles require two.
        let precharge_start =
            (write_end + to_cycles(spec.t_wr_ns).max(2)).max(to_cycles(spec.t_ras_ns));
        let read_end = first_burst_start + CAS_LATENCY + PIN_LATENCY + WORDS_PER_ACCESS;
        let access_end =
            read_end.max(precharge_start + to_cycles(spec.t_rp_ns)).max(to_cycles(spec.t_rrd_ns));
        let interval = u64::from(spec.refresh_interval_ns) * clock_hz / 1_000_000_000;
        SdramController {
            power_up_end: Param::from_int(
                (u64::from(spec.power_up_us) * clock_hz).div_ceil(1_000_000),
            ),
            precharge_end: Param::from_int(to_cycles(spec.t_rp_ns)),
            refresh_end: Param::from_int(to_cycles(spec.t_rfc_ns)),
            // Leaves time for an access in progress to complete before the refresh deadline.
            refresh_threshold: Param::from_int(interval.saturating_sub(access_end + 4)),
            first_burst_start: Param::from_int(first_burst_start),
            second_burst_start: Param::from_int(first_burst_start + WORDS_PER_ACCESS / 2),
            write_end: Param::from_int(write_end),
            precharge_start: Param::from_int(precharge_start),
            read_end: Param::from_int(read_end),
            access_end: Param::from_int(access_end),
            mode: Param::from_int(MODE),
            all_banks: Param::from_int(ALL_BANKS),
            last_init_refresh: Param::from_int(INIT_REFRESH_COUNT - 1),
            ..Default::default()
        }
    }
}

impl Logic for SdramController {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, state, cycle, refresh_timer, init_refresh_count, mode_loaded);
        dff_setup!(self, clock, is_write, burst_address, data_shift);
        self.cycle.d.next = self.cycle.q.val() + 1;
        self.refresh_timer.d.next = self.refresh_timer.q.val() + 1;
        self.column.next = (bit_cast::<13, 5>(self.burst_address.q.val().get_bits::<5>(0)) << 4)
            | (bit_cast::<13, 1>(self.burst_address.q.val().get_bits::<1>(20)) << 9);

        self.next_command.next = SdramCommand::Nop;
        self.bank.next = self.burst_address.q.val().get_bits::<2>(5);
        self.address.next = self.all_banks.val();
        self.write_word.next = self.data_shift.q.val().get_bits::<16>(0);
        self.output_enable.next = false;
        self.initialised.next = self.mode_loaded.q.val();
        self.memory.ready.next = false;
        self.memory.read_valid.next = false;
        self.memory.read_data.next = self.data_shift.q.val();

        match self.state.q.val() {
            SdramState::PowerUp => {
                if self.cycle.q.val() == self.power_up_end.val() {
                    self.cycle.d.next = 0.into();
                    self.state.d.next = SdramState::PrechargeAll;
                }
            }
            SdramState::PrechargeAll => {
                if self.cycle.q.val() == 0 {
                    self.next_command.next = SdramCommand::Precharge;
                }
                if self.cycle.q.val() == self.precharge_end.val() {
                    self.cycle.d.next = 0.into();
                    self.state.d.next = SdramState::Refresh;
                }
            }
            SdramState::Refresh => {
                if self.cycle.q.val() == 0 {
                    self.next_command.next = SdramCommand::Refresh;
                    self.refresh_timer.d.next = 0.into();
                }
                if self.cycle.q.val() == self.refresh_end.val() {
                    self.cycle.d.next = 0.into();
                    if self.mode_loaded.q.val() {
                        self.state.d.next = SdramState::Idle;
                    } else if self.init_refresh_count.q.val() == self.last_init_refresh.val() {
                        self.state.d.next = SdramState::LoadMode;
                    } else {
                        self.init_refresh_count.d.next = self.init_refresh_count.q.val() + 1;
                    }
                }
            }
            SdramState::LoadMode => {
                // `burst_address` is still zero, so BA is zero as required. The cycle in `Idle`
                // satisfies tMRD.
                self.next_command.next = SdramCommand::LoadMode;
                self.address.next = self.mode.val();
                self.mode_loaded.d.next = true;
                self.state.d.next = SdramState::Idle;
            }
            SdramState::Idle => {
                self.cycle.d.next = 0.into();
                self.is_write.d.next = self.memory.write.val();
                self.burst_address.d.next = self.memory.address.val().get_bits::<21>(0);
                self.data_shift.d.next = self.memory.write_data.val();
                if self.refresh_timer.q.val() >= self.refresh_threshold.val() {
                    self.state.d.next = SdramState::Refresh;
                } else {
                    self.memory.ready.next = true;
                    if self.memory.valid.val() {
                        self.state.d.next = SdramState::Access;
                    }
                }
            }
            SdramState::Access => {
                if self.cycle.q.val() == 0 {
                    self.next_command.next = SdramCommand::Active;
                    self.address.next = self.burst_address.q.val().get_bits::<13>(7);
                }
                if (self.cycle.q.val() == self.first_burst_start.val())
                    | (self.cycle.q.val() == self.second_burst_start.val())
                {
                    self.next_command.next = SdramCommand::Read;
                    if self.is_write.q.val() {
                        self.next_command.next = SdramCommand::Write;
                    }
                    self.address.next = self.column.val();
                    if self.cycle.q.val() == self.second_burst_start.val() {
                        self.address.next = self.column.val() | 8;
                    }
                }
                if self.cycle.q.val() >= self.first_burst_start.val() {
                    self.data_shift.d.next = (self.data_shift.q.val() >> 16)
                        | (bit_cast::<256, 16>(self.read_word.val()) << 240);
                    self.output_enable.next =
                        self.is_write.q.val() & (self.cycle.q.val() <= self.write_end.val());
                }
                if self.cycle.q.val() == self.precharge_start.val() {
                    self.next_command.next = SdramCommand::Precharge;
                }
                if self.cycle.q.val() == self.read_end.val() {
                    self.memory.read_valid.next = !self.is_write.q.val();
                }
                if self.cycle.q.val() == self.access_end.val() {
                    self.state.d.next = SdramState::Idle;
                }
            }
            _ => self.state.d.next = SdramState::PowerUp,
        }
        self.command.next = self.next_command.val().into();
    }
}
