//! FP16 arithmetic on all lanes of all units.

#[cfg(target_arch = "x86_64")]
pub mod f16c;
pub mod op;
pub mod portable;
pub mod scalar;
