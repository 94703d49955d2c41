//! A pin-level SDRAM model that reports protocol and timing violations.
//!
//! It shares only [`SdramSpec`] with the controller. Times are in picoseconds. It also rejects
//! legal features that it does not model: auto-precharge, data masks and interrupted bursts.

use std::collections::VecDeque;

use super::spec::{ADDRESS_PINS, BANK_PINS, SdramSpec};

const BANK_COUNT: usize = 1 << BANK_PINS;
const BURST_LENGTH: usize = 8;
const INIT_REFRESH_COUNT: u32 = 8;
const A10: u16 = 1 << 10;
/// tAC: the delay from the preceding clock edge until read data is valid.
const ACCESS_PS: u64 = 6_000;
/// tOH: the hold time of read data after its clock edge.
const HOLD_PS: u64 = 2_500;

/// The command encoded on RAS#, CAS# and WE#.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum SdramOperation {
    LoadMode,
    Refresh,
    Precharge,
    Active,
    Write,
    Read,
    Terminate,
    Nop,
}

impl SdramOperation {
    /// Decodes `levels`, in which bit 2 is RAS#, bit 1 CAS# and bit 0 WE#.
    pub fn decode(levels: u8) -> SdramOperation {
        use SdramOperation::*;
        [LoadMode, Refresh, Precharge, Active, Write, Read, Terminate, Nop][usize::from(levels & 7)]
    }
}

/// The chip's inputs at a rising edge of its clock.
#[derive(Clone, Copy, Debug)]
pub struct SdramInputs {
    /// The command; a NOP while CS# is high.
    pub operation: SdramOperation,
    /// Clock enable (CKE).
    pub clock_enable: bool,
    /// Either DQM is high.
    pub masked: bool,
    /// Bank address (BA).
    pub bank: usize,
    /// Row or column address (A).
    pub address: u16,
    /// The value that the controller drives on DQ, or `None` for high impedance.
    pub data: Option<u16>,
}

/// A protocol or timing violation.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("SDRAM: {operation:?} at {time_ps} ps violates the constraint `{rule}`")]
pub struct Violation {
    /// The time of the clock edge.
    pub time_ps: u64,
    /// The command at that edge.
    pub operation: SdramOperation,
    /// The name of the timing constraint, or the protocol requirement.
    pub rule: &'static str,
}

#[derive(Clone, Copy, Default)]
struct BankState {
    row: Option<u16>,
    last_activate: Option<u64>,
    last_precharge: Option<u64>,
    last_write: Option<u64>,
}

/// The SDRAM model. Uninitialised words read as pseudo-random values, as after power-on.
pub struct SdramChip {
    spec: SdramSpec,
    /// Each word XORed with its pseudo-random initial value.
    words: Vec<u16>,
    banks: [BankState; BANK_COUNT],
    first_edge: Option<u64>,
    last_edge: u64,
    refresh_count: u32,
    last_refresh: Option<u64>,
    cas_latency: Option<usize>,
    just_loaded_mode: bool,
    /// The active burst: whether it is a write, its bank, and the remaining word indices.
    burst: (bool, usize, VecDeque<usize>),
    /// The read pipeline: the words on DQ at the last clock edge and the following edges.
    read_pipeline: VecDeque<Option<u16>>,
}

fn hash_index(index: usize) -> u16 {
    ((index as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 48) as u16
}

fn check_rule(condition: bool, rule: &'static str) -> Result<(), &'static str> {
    condition.ok_or(rule)
}

impl SdramChip {
    /// Creates a chip in its power-on state.
    pub fn new(spec: SdramSpec) -> SdramChip {
        SdramChip {
            spec,
            words: vec![0; spec.count_words()],
            banks: Default::default(),
            first_edge: None,
            last_edge: 0,
            refresh_count: 0,
            last_refresh: None,
            cas_latency: None,
            just_loaded_mode: false,
            burst: Default::default(),
            read_pipeline: VecDeque::from([None; 4]),
        }
    }

    /// Returns the number of REFRESH commands received.
    pub fn refresh_count(&self) -> u32 {
        self.refresh_count
    }

    /// Returns the value on DQ at `time_ps`, which is after the last edge. It is pseudo-random
    /// between tOH and tAC.
    pub fn sample_output(&self, time_ps: u64) -> Option<u16> {
        match time_ps.saturating_sub(self.last_edge) {
            ..HOLD_PS => self.read_pipeline[0],
            HOLD_PS..ACCESS_PS => self.read_pipeline[0]
                .or(self.read_pipeline[1])
                .map(|_| hash_index(time_ps as usize)),
            _ => self.read_pipeline[1],
        }
    }

    /// Simulates a rising clock edge at `time_ps` with the inputs `pins`.
    pub fn clock_edge(&mut self, time_ps: u64, pins: SdramInputs) -> Result<(), Violation> {
        self.last_edge = time_ps;
        self.read_pipeline.pop_front();
        self.read_pipeline.push_back(None);
        self.execute_command(time_ps, pins)
            .and_then(|()| self.transfer_word(time_ps, pins))
            .map_err(|rule| Violation { time_ps, operation: pins.operation, rule })
    }

    fn execute_command(&mut self, now: u64, pins: SdramInputs) -> Result<(), &'static str> {
        let spec = self.spec;
        let check_delay = |event: Option<u64>, min_delay_ns: u8, rule| {
            check_rule(
                event.is_none_or(|event_time| now - event_time >= u64::from(min_delay_ns) * 1000),
                rule,
            )
        };
        let uptime = now - *self.first_edge.get_or_insert(now);
        let interval = u64::from(spec.refresh_interval_ns) * 1000;
        check_rule(
            self.last_refresh.is_none_or(|event_time| now - event_time <= interval),
            "tREFI",
        )?;
        let just_loaded_mode = std::mem::take(&mut self.just_loaded_mode);
        let in_power_up = uptime < u64::from(spec.power_up_us) * 1_000_000;
        check_rule(pins.clock_enable || in_power_up, "CKE is high")?;
        if pins.operation == SdramOperation::Nop {
            return Ok(());
        }
        check_rule(!in_power_up, "power-up delay")?;
        check_rule(!just_loaded_mode, "tMRD")?;
        check_rule(self.burst.2.is_empty(), "bursts are not interrupted")?;
        check_delay(self.last_refresh, spec.t_rfc_ns, "tRFC")?;
        let check_all_idle = |banks: &[BankState]| {
            banks.iter().try_for_each(|bank| {
                check_rule(
                    bank.last_precharge.is_some(),
                    "PRECHARGE ALL precedes REFRESH and LOAD MODE",
                )?;
                check_rule(bank.row.is_none(), "all banks are closed")?;
                check_delay(bank.last_precharge, spec.t_rp_ns, "tRP")
            })
        };
        let bank = self.banks[pins.bank];
        match pins.operation {
            SdramOperation::Precharge => {
                let all = pins.address & A10 != 0;
                for bank in
                    &mut self.banks[if all { 0..BANK_COUNT } else { pins.bank..pins.bank + 1 }]
                {
                    check_delay(bank.last_activate, spec.t_ras_ns, "tRAS")?;
                    check_delay(bank.last_write, spec.t_wr_ns, "tWR")?;
                    (bank.row, bank.last_precharge) = (None, Some(now));
                }
            }
            SdramOperation::Refresh => {
                check_all_idle(&self.banks)?;
                self.refresh_count += 1;
                self.last_refresh = Some(now);
            }
            SdramOperation::LoadMode => {
                check_all_idle(&self.banks)?;
                check_rule(
                    self.refresh_count >= INIT_REFRESH_COUNT,
                    "8 REFRESH commands precede LOAD MODE",
                )?;
                let is_supported = pins.bank == 0 && matches!(pins.address, 0x23 | 0x33);
                check_rule(is_supported, "the mode is sequential bursts of 8, CAS latency 2 or 3")?;
                self.cas_latency = Some(usize::from(pins.address >> 4));
                self.just_loaded_mode = true;
            }
            SdramOperation::Active => {
                check_rule(self.cas_latency.is_some(), "LOAD MODE precedes ACTIVE")?;
                check_rule(bank.row.is_none(), "the bank is closed")?;
                check_delay(bank.last_precharge, spec.t_rp_ns, "tRP")?;
                self.banks.iter().try_for_each(|other| {
                    check_delay(other.last_activate, spec.t_rrd_ns, "tRRD")
                })?;
                self.banks[pins.bank].row = Some(pins.address);
                self.banks[pins.bank].last_activate = Some(now);
            }
            SdramOperation::Read | SdramOperation::Write => {
                let row = bank.row.ok_or("the bank is open")?;
                check_delay(bank.last_activate, spec.t_rcd_ns, "tRCD")?;
                check_rule(pins.address & A10 == 0, "no auto-precharge")?;
                let column = usize::from(pins.address) & ((1 << spec.column_bits) - 1);
                let first =
                    (pins.bank << ADDRESS_PINS | usize::from(row)) << spec.column_bits | column;
                // A burst wraps within its aligned block of eight columns.
                let block = first - first % BURST_LENGTH;
                let words = (0..BURST_LENGTH).map(|word| block + (first + word) % BURST_LENGTH);
                self.burst = (pins.operation == SdramOperation::Write, pins.bank, words.collect());
            }
            SdramOperation::Terminate | SdramOperation::Nop => {
                return Err("bursts are not interrupted");
            }
        }
        Ok(())
    }

    fn transfer_word(&mut self, now: u64, pins: SdramInputs) -> Result<(), &'static str> {
        let chip_drives = self.read_pipeline.iter().take(2).any(Option::is_some);
        check_rule(!(chip_drives && pins.data.is_some()), "one driver on DQ")?;
        let (is_write, bank, words) = &mut self.burst;
        let (Some(index), Some(latency)) = (words.pop_front(), self.cas_latency) else {
            return Ok(());
        };
        check_rule(!pins.masked, "DQM is low in a burst")?;
        if *is_write {
            self.words[index] = pins.data.ok_or("DQ is driven in a write")? ^ hash_index(index);
            self.banks[*bank].last_write = Some(now);
        } else {
            self.read_pipeline[latency] = Some(self.words[index] ^ hash_index(index));
        }
        Ok(())
    }
}
