//! The result of validation.

use serde::Serialize;

/// The default maximum error, as a fraction of the largest expected value.
pub const DEFAULT_TOLERANCE: f64 = 0.02;
/// The maximum number of rule violations that get a finding each.
const MAX_LISTED_VIOLATIONS: usize = 5;

/// One of the four validation checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Check {
    /// The streams obey the target's rules.
    Rules,
    /// Each launch's output equals the FP16 evaluation of the declared computation.
    Bits,
    /// The declared computation is equivalent to the source.
    Equivalence,
    /// The results are within the tolerance of the source's.
    Accuracy,
}

/// One validation failure.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    /// The check that failed.
    pub check: Check,
    /// The location and the description of the failure.
    pub message: String,
}

/// The result of validating a run.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Validation {
    /// The failures; empty if the run is valid.
    pub findings: Vec<Finding>,
    /// The maximum error in any result, as a fraction of that result's largest expected value.
    pub error: f64,
    /// The maximum error that was allowed.
    pub tolerance: f64,
    /// The indices of the results that exceed the tolerance only through cancellation in a sum.
    pub cancelling_sums: Vec<usize>,
}

impl Validation {
    /// Creates the result for a run whose outputs cannot be compared with the source's.
    pub(crate) fn from_findings(findings: Vec<Finding>, tolerance: f64) -> Validation {
        Validation { findings, error: f64::INFINITY, tolerance, cancelling_sums: Vec::new() }
    }

    /// Returns whether all four checks passed.
    pub fn is_valid(&self) -> bool {
        self.findings.is_empty()
    }

    /// Returns whether `check` has a finding.
    pub fn has_failed(&self, check: Check) -> bool {
        self.findings.iter().any(|finding| finding.check == check)
    }
}

/// Returns findings for the first few `messages`, and one that counts the remainder of
/// `violation_count`.
pub fn list_rule_findings(
    messages: impl Iterator<Item = String>,
    violation_count: u64,
) -> Vec<Finding> {
    let unlisted_count = violation_count.saturating_sub(MAX_LISTED_VIOLATIONS as u64);
    let remainder =
        (unlisted_count > 0).then(|| format!("and {unlisted_count} more rule violations"));
    let messages = messages.take(MAX_LISTED_VIOLATIONS).chain(remainder);
    messages.map(|message| Finding { check: Check::Rules, message }).collect()
}
