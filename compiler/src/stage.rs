//! The stages of the pipeline.

use strum::{EnumCount, EnumString, IntoStaticStr, VariantNames};

/// An intermediate representation of a program. It converts to and from its `--emit` name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount, EnumString, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "lowercase", parse_err_ty = String, parse_err_fn = describe_unknown_stage)]
pub enum Stage {
    /// The MLIR source.
    Source,
    /// Iteration spaces, index maps and bodies, partitioned between device and host.
    Fused,
    /// Tiled vector ops, as MLIR.
    Fimdram,
    /// Instructions on virtual registers and symbolic addresses.
    Selected,
    /// Instructions with physical registers and bank offsets.
    Placed,
    /// The encoded microkernels.
    Binary,
    /// The host's command streams.
    Commands,
}

fn describe_unknown_stage(name: &str) -> String {
    format!("expected one of the stages {}, found `{name}`", Stage::NAMES.join(", "))
}

impl Stage {
    /// The name of each stage, in pipeline order.
    pub const NAMES: [&str; Stage::COUNT] = *Stage::VARIANTS.first_chunk().unwrap();
}
