//! Validates a run. Four checks connect the device's output bits to the source:
//!
//! 1. The streams obey the target's rules.
//! 2. Each launch's output equals, bit for bit, an FP16 evaluation of the declared computation.
//! 3. In f64 with conversions kept, the declared computation equals the source.
//! 4. The results are within the tolerance of the source's.

mod accuracy;
mod compare;
mod device_bodies;
mod equivalence;
mod findings;
mod fp16;
mod launch;
mod origin;
mod reference;
mod tensor_error;
mod terms;
mod validator;

pub use findings::{Check, DEFAULT_TOLERANCE, Finding, Validation, list_rule_findings};
pub use launch::evaluate_launch;
pub use reference::{Reference, check_reference_size, has_same_signature};
pub use validator::Validator;
