//! Board parameters and their validation.

use std::ops::RangeInclusive;

use crate::CoreError;
use crate::sdram::SdramSpec;

/// UART baud rate: the FT231X's maximum.
pub const BAUD: u64 = 3_000_000;
/// Supported design frequencies. Below the range, the UART has too few cycles per bit. Above it,
/// SDRAM read data may miss its sampling edge.
const CLOCK_MHZ: RangeInclusive<u16> = 25..=66;

/// An error in generating the design for a board.
#[derive(Debug, thiserror::Error)]
pub enum BoardError {
    /// The design frequency is outside the range in which I/O timing is met.
    #[error("unsupported design clock: expected {min} to {max} MHz, found {0} MHz", min = CLOCK_MHZ.start(), max = CLOCK_MHZ.end())]
    Clock(u16),
    /// No PLL dividers produce the design frequency.
    #[error("no PLL dividers generate {clock_mhz} MHz from a {oscillator_mhz} MHz oscillator")]
    Pll {
        /// The PLL's input frequency.
        oscillator_mhz: u16,
        /// The requested output frequency.
        clock_mhz: u16,
    },
    /// The SDRAM controller does not support a parameter of the chip.
    #[error("unsupported SDRAM parameter `{parameter}`: expected {expected}, found {actual}")]
    Sdram {
        /// The name of the [`SdramSpec`] field.
        parameter: &'static str,
        /// The supported range.
        expected: &'static str,
        /// The specified value.
        actual: u16,
    },
    /// The core cannot be generated for the target.
    #[error(transparent)]
    Core(#[from] CoreError),
}

/// The board parameters from which the design is generated.
#[derive(Clone, Copy, Debug)]
pub struct BoardSpec {
    /// The frequency at the oscillator pin.
    pub oscillator_mhz: u16,
    /// The design clock frequency.
    pub clock_mhz: u16,
    /// The SDRAM geometry and timing.
    pub sdram: SdramSpec,
    /// The number of unused pins that need a pull-up.
    pub pulled_up: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct PllDividers {
    pub input: u16,
    pub feedback: u16,
    pub output: u16,
}

impl BoardSpec {
    /// Returns `clock_mhz` in Hz.
    pub fn clock_hz(&self) -> u64 {
        u64::from(self.clock_mhz) * 1_000_000
    }

    /// Checks that the design supports the clock frequency and the SDRAM parameters.
    pub fn validate(&self) -> Result<(), BoardError> {
        let sdram = &self.sdram;
        let reject =
            |parameter, expected, actual| Err(BoardError::Sdram { parameter, expected, actual });
        if !CLOCK_MHZ.contains(&self.clock_mhz) {
            Err(BoardError::Clock(self.clock_mhz))
        } else if !(9..=10).contains(&sdram.column_bits) {
            reject("column_bits", "9 or 10", sdram.column_bits.into())
        } else if sdram.power_up_us > 900 {
            reject("power_up_us", "at most 900", sdram.power_up_us)
        } else if sdram.refresh_interval_ns < 3900 {
            reject("refresh_interval_ns", "at least 3900", sdram.refresh_interval_ns)
        } else {
            self.compute_pll_dividers().map(drop)
        }
    }

    /// Returns the smallest dividers that run the PLL's phase detector at 10 MHz or more and its
    /// VCO near 600 MHz, the middle of its range.
    pub(super) fn compute_pll_dividers(&self) -> Result<PllDividers, BoardError> {
        let BoardSpec { oscillator_mhz, clock_mhz, .. } = *self;
        let input = (1..=oscillator_mhz.min(400) / 10)
            .find(|input| (clock_mhz * input).is_multiple_of(oscillator_mhz))
            .ok_or(BoardError::Pll { oscillator_mhz, clock_mhz })?;
        Ok(PllDividers {
            input,
            feedback: clock_mhz * input / oscillator_mhz,
            output: 600 / clock_mhz,
        })
    }
}
