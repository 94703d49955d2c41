//! Legality errors, and their attribution to a policy.

use fimdram_ir::error::{CompileError, ErrorKind, Location};
use strum::{Display, IntoStaticStr};

/// A class of invariants that the verifiers check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Rule {
    /// Each operation of the source is computed exactly once.
    Work,
    /// Each value is stored in the memory space of its type, and fits in that space.
    Spaces,
    /// The target supports each instruction with its operands.
    Operands,
    /// Each register exists and is not overwritten while its value is live.
    Registers,
    /// A register index that is derived from an address selects the intended register.
    AddressIndex,
    /// The target has enough channels, registers, CRF words and rows.
    Capacity,
    /// The stream has the number of commands of each kind that the selected code requires.
    Counts,
}

/// A violation of a [`Rule`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LegalityError {
    /// The violated rule.
    pub rule: Rule,
    /// The expected and actual values, in lower case and without a full stop.
    pub message: String,
}

pub(crate) type VerifyResult = Result<(), LegalityError>;

impl Rule {
    /// Creates an error for a violation of this rule.
    pub fn create_error(self, message: impl Into<String>) -> LegalityError {
        LegalityError { rule: self, message: message.into() }
    }

    /// Returns an error with `message` unless `condition` is true.
    pub(crate) fn require(self, condition: bool, message: impl FnOnce() -> String) -> VerifyResult {
        condition.ok_or_else(|| self.create_error(message()))
    }
}

impl LegalityError {
    /// Attributes the error to the pass or policy `name` of `kind`, which produced `stage` for the
    /// source op at `location`.
    pub fn to_compile_error(
        &self,
        kind: &str,
        name: &str,
        stage: &str,
        location: Location,
    ) -> CompileError {
        let (LegalityError { rule, message }, line) = (self, location.line);
        let message = format!(
            "the {kind} policy `{name}` violates rule `{rule}` at stage `{stage}`, for the op on \
             line {line}: {message}"
        );
        ErrorKind::Contract.at(location, message)
    }
}

/// The decision that a policy makes, in pipeline order. It displays as its recipe table's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum PolicyKind {
    /// Loop tiling.
    Tiling,
    /// Instruction selection.
    Selection,
    /// Register allocation.
    Registers,
    /// Bank assignment.
    Placement,
    /// Column assignment of inputs.
    Transactions,
    /// Result addressing and the row limit.
    Addressing,
    /// Instruction encoding.
    Encoding,
    /// Command generation.
    Commands,
}

impl PolicyKind {
    pub(crate) fn get_stage_name(self) -> &'static str {
        match self {
            Self::Tiling => "fimdram",
            Self::Selection => "selected",
            Self::Registers | Self::Placement | Self::Transactions | Self::Addressing => "placed",
            Self::Encoding => "binary",
            Self::Commands => "commands",
        }
    }

    /// Wraps an `error` that only eliminates the current tiling candidate.
    pub(crate) fn reject_candidate(self, error: LegalityError) -> Diagnostic {
        Diagnostic { kind: self, error, is_fatal: false, is_from_stage_file: false }
    }

    /// Attributes a verifier's `result` to this policy. Violations of correctness rules are fatal.
    pub(crate) fn attribute_result(self, result: VerifyResult) -> Result<(), Diagnostic> {
        result.map_err(|error| {
            let is_fatal = matches!(error.rule, Rule::Work | Rule::Spaces | Rule::Registers);
            Diagnostic { is_fatal, ..self.reject_candidate(error) }
        })
    }
}

/// A legality error, with the policy that caused it.
#[derive(Clone, Debug)]
pub(crate) struct Diagnostic {
    pub kind: PolicyKind,
    pub error: LegalityError,
    /// Whether the policy's output is incorrect, as opposed to unsupported by the target. The
    /// search aborts, because another candidate would mask the bug.
    pub is_fatal: bool,
    /// Whether a stage file overrode the policy.
    pub is_from_stage_file: bool,
}
