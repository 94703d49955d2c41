//! The built-in targets, parameterised by channel count.

use fimdram::Target;

fn create_target(name: &str, channel_count: usize) -> Target {
    let target = Target::from_built_in(name).expect("`name` is a built-in target");
    target.with_channels(channel_count).expect("`channel_count` is valid for the target")
}

/// Creates the default target, `hbm-pim`, with `channel_count` channels.
pub fn create_hbm_pim_target(channel_count: usize) -> Target {
    create_target("hbm-pim", channel_count)
}

/// Creates the `aam` target with `channel_count` channels.
pub fn create_aam_target(channel_count: usize) -> Target {
    create_target("aam", channel_count)
}

/// Creates the `aam-strict` target with `channel_count` channels.
pub fn create_strict_target(channel_count: usize) -> Target {
    create_target("aam-strict", channel_count)
}

/// Creates the host-driven `hd` target with `channel_count` channels.
pub fn create_hd_target(channel_count: usize) -> Target {
    create_target("hd", channel_count)
}
