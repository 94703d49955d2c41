//! The target fields that the host configures over the link, so that one bitstream supports several
//! targets. All other fields are fixed when the gateware is generated, and identified by a hash.

use crate::isa::{OperandKind, Operation};
use crate::target::{AddressBits, Target};

/// The index of a 16-bit setting. A `Hello` clears all settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    /// A mask of the reserved row bit.
    ReservedMask = 0,
    /// The row whose ACT enters AB mode.
    EnterRow = 1,
    /// The row whose PRE exits AB mode.
    ExitRow = 2,
    /// One bit for each [`SettingFlag`].
    Flags = 3,
}

/// The index of a bit of [`Setting::Flags`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SettingFlag {
    /// An auto MAC indexes GRF_A by the high address bits.
    GrfAHigh = 0,
    /// An auto MAC indexes GRF_B by the high address bits.
    GrfBHigh = 1,
    /// The mode word has a `wide` bit.
    WideBit = 2,
}

/// Returns the value of each setting for `target`.
pub(super) fn encode_settings(target: &Target) -> [(Setting, u16); 4] {
    let is_high = |file| target.get_auto_index_bits(Operation::Mac, file) == AddressBits::High;
    let flags = [
        (SettingFlag::GrfAHigh, is_high(OperandKind::GrfA)),
        (SettingFlag::GrfBHigh, is_high(OperandKind::GrfB)),
        (SettingFlag::WideBit, target.modes.wide_bit),
    ];
    [
        (Setting::ReservedMask, 1 << target.rows.reserved_bit),
        (Setting::EnterRow, target.rows.enter.0),
        (Setting::ExitRow, target.rows.leave.0),
        (Setting::Flags, flags.iter().map(|&(bit, is_set)| u16::from(is_set) << bit as u8).sum()),
    ]
}

/// Hashes the fields of `target` that are constants of the gateware. It excludes the
/// [`Setting`]s, the name, the channel count, bank groups, operand rules and
/// timing.
pub fn compute_target_hash(target: &Target) -> u32 {
    let Target { control, geometry, rows, modes, register_columns: columns, .. } = target;
    let mask = |banks: &[crate::Bank]| banks.iter().fold(0, |mask, bank| mask | 1 << bank.0);
    let fields = [
        geometry.bank_count(),
        geometry.rows,
        geometry.columns,
        geometry.crf_words,
        rows.registers.index(),
        mask(&modes.enter_banks),
        mask(&modes.leave_banks),
        columns.mode.index(),
        columns.srf.unwrap_or_default().index(),
        columns.crf.unwrap_or_default().index(),
        columns.grf_a.index(),
        columns.grf_b.index(),
        *control as usize,
        geometry.registers,
        geometry.banks_per_unit,
        Operation::ALL
            .into_iter()
            .filter(|&operation| operation.is_extension() && target.supports_operation(operation))
            .map(|operation| 1 << operation as usize)
            .sum(),
    ];
    crc32fast::hash(fields.map(|field| (field as u32).to_le_bytes()).as_flattened())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn target_hash_covers_only_gateware_constants() {
        let aam = compute_target_hash(&Target::aam());
        let mut target = Target::aam().with_channels(2).unwrap();
        target.name = "slower".into();
        target.timing.refresh_interval += 1;
        target.operands.0.clear();
        assert_eq!(compute_target_hash(&target), aam);
        assert_eq!(compute_target_hash(&Target::hbm_pim()), aam);
        target.geometry.crf_words = 16;
        assert_ne!(compute_target_hash(&target), aam);
    }
}
