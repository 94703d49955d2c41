//! Channel modes and the mode register, which enables and disables PIM.

use strum::Display;

use crate::command::Burst;
use crate::target::{Control, Target};

/// The mode of a channel, which determines the semantics of RD and WR.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Display)]
pub enum Mode {
    /// Ordinary DRAM.
    #[default]
    #[strum(to_string = "SB")]
    SingleBank,
    /// Commands to banks 0 and 1 are broadcast to all even and all odd banks.
    #[strum(to_string = "AB")]
    AllBank,
    /// Like `AllBank`, and RD and WR also trigger the microkernel.
    #[strum(to_string = "PIM")]
    Pim,
}

/// The fields of the mode register. Each write sets all of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ModeWord {
    /// If set, enters PIM mode and resets the sequencer. If clear, selects AB mode.
    pub pim: bool,
    /// All-bank moves select the GRF file by column instead of by direction and bank.
    pub wide: bool,
    /// Disables triggers through the even (index 0) and odd (index 1) banks.
    pub masked: [bool; 2],
    /// Accesses to reserved rows are also triggers.
    pub any_row: bool,
    /// Clears GRF_A (index 0) and GRF_B (index 1) on this write.
    pub clear: [bool; 2],
}

impl ModeWord {
    /// The byte whose bit 0 is `pim`.
    pub const PIM_BYTE: usize = 0;
    /// The byte whose bit 0 is `wide`.
    pub const WIDE_BYTE: usize = 10;
    /// The byte whose bits 0 and 1 are `masked` and whose bit 2 is `any_row`.
    pub const TRIGGER_BYTE: usize = 16;
    /// The bytes that clear GRF_A and GRF_B when they are not zero.
    pub const CLEAR_BYTES: [usize; 2] = [20, 21];

    /// Decodes the fields from the `data` of a WR.
    pub fn decode(data: Burst) -> ModeWord {
        let bytes = data.to_bytes();
        let bit = |byte: usize, bit: u8| bytes[byte] >> bit & 1 == 1;
        ModeWord {
            pim: bit(Self::PIM_BYTE, 0),
            wide: bit(Self::WIDE_BYTE, 0),
            masked: [bit(Self::TRIGGER_BYTE, 0), bit(Self::TRIGGER_BYTE, 1)],
            any_row: bit(Self::TRIGGER_BYTE, 2),
            clear: Self::CLEAR_BYTES.map(|byte| bytes[byte] != 0),
        }
    }

    /// Returns the power-on value of the mode register for `target`.
    pub fn get_power_on_value(target: &Target) -> ModeWord {
        ModeWord { wide: target.modes.wide_bit, ..ModeWord::default() }
    }

    /// Clears the fields that `target` does not implement. Only a sequencer has trigger masks.
    pub fn restrict_to(self, target: &Target) -> ModeWord {
        let word = ModeWord { wide: self.wide && target.modes.wide_bit, ..self };
        match target.control {
            Control::Sequencer => word,
            Control::Host => ModeWord { masked: [false; 2], any_row: false, ..word },
        }
    }

    /// Encodes the fields as the data of a WR.
    pub fn encode(self) -> Burst {
        let mut bytes = [0; Burst::BYTES];
        bytes[Self::PIM_BYTE] = self.pim.into();
        bytes[Self::WIDE_BYTE] = self.wide.into();
        bytes[Self::TRIGGER_BYTE] =
            u8::from(self.masked[0]) | u8::from(self.masked[1]) << 1 | u8::from(self.any_row) << 2;
        for (byte, clear) in Self::CLEAR_BYTES.into_iter().zip(self.clear) {
            bytes[byte] = clear.into();
        }
        Burst::from_bytes(bytes)
    }
}
