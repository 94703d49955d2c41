//! The configuration registers, which the host writes at the start of a session.

use fimdram_arch::link::{Setting, SettingFlag};

use crate::channel::settings::Settings;
use crate::prelude::*;

/// `settings` is updated one cycle after a write.
#[derive(LogicBlock, Default)]
pub struct Configuration {
    pub clock: Signal<In, Clock>,
    /// Strobe: reset all settings to zero.
    pub clear: Signal<In, Bit>,
    /// Strobe: store `value` in setting `index`.
    pub write: Signal<In, Bit>,
    pub index: Signal<In, Bits<2>>,
    pub value: Signal<In, Bits<16>>,
    pub settings: Signal<Out, Settings>,

    reserved_mask_index: Param<Bits<2>>,
    enter_row_index: Param<Bits<2>>,
    exit_row_index: Param<Bits<2>>,
    flags_index: Param<Bits<2>>,
    grf_a_high_bit: Param<Bits<4>>,
    grf_b_high_bit: Param<Bits<4>>,
    full_grf_move_bit: Param<Bits<4>>,
    reset_value: Param<Settings>,

    settings_reg: DFF<Settings>,
}

impl Configuration {
    pub fn new() -> Self {
        Self {
            reserved_mask_index: Param::from_int(Setting::ReservedMask as u8),
            enter_row_index: Param::from_int(Setting::EnterRow as u8),
            exit_row_index: Param::from_int(Setting::ExitRow as u8),
            flags_index: Param::from_int(Setting::Flags as u8),
            grf_a_high_bit: Param::from_int(SettingFlag::GrfAHigh as u8),
            grf_b_high_bit: Param::from_int(SettingFlag::GrfBHigh as u8),
            full_grf_move_bit: Param::from_int(SettingFlag::WideBit as u8),
            ..Self::default()
        }
    }
}

impl Logic for Configuration {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, settings_reg);
        if self.clear.val() {
            self.settings_reg.d.next = self.reset_value.val();
        } else if self.write.val() {
            if self.index.val() == self.reserved_mask_index.val() {
                self.settings_reg.d.next.reserved_mask = self.value.val();
            } else if self.index.val() == self.enter_row_index.val() {
                self.settings_reg.d.next.enter_row = self.value.val();
            } else if self.index.val() == self.exit_row_index.val() {
                self.settings_reg.d.next.exit_row = self.value.val();
            } else if self.index.val() == self.flags_index.val() {
                self.settings_reg.d.next.grf_a_high =
                    self.value.val().get_bit(self.grf_a_high_bit.val().index());
                self.settings_reg.d.next.grf_b_high =
                    self.value.val().get_bit(self.grf_b_high_bit.val().index());
                self.settings_reg.d.next.has_full_grf_move =
                    self.value.val().get_bit(self.full_grf_move_bit.val().index());
            }
        }
        self.settings.next = self.settings_reg.q.val();
    }
}
