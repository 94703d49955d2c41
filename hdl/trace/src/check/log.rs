//! Counts violations, stores the first ones of each rule, and suppresses cascading violations.

use std::fmt;

use serde::{Serialize, Serializer};

use super::rule::{Rule, RuleCounts};
use fimdram_arch::address::Channel;
use fimdram_arch::mode::Mode;

/// The maximum number of stored violations per rule. Further ones are only counted.
pub const MAX_VIOLATIONS_PER_RULE: u64 = 100;

/// One violation of a rule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Violation {
    /// The line of the command. An end-of-file violation has the line of the channel's last
    /// command.
    pub line: u64,
    /// The channel of the command.
    pub channel: Channel,
    /// The violated rule.
    pub rule: Rule,
    /// The mode before the command. `None` from a timing checker, which does not track modes.
    #[serde(serialize_with = "serialize_mode")]
    pub mode: Option<Mode>,
    /// The program counter, in PIM mode.
    pub pc: Option<usize>,
    /// The description of the violation.
    pub message: String,
}

fn serialize_mode<S: Serializer>(mode: &Option<Mode>, serializer: S) -> Result<S::Ok, S::Error> {
    mode.map(|mode| mode.to_string()).serialize(serializer)
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}: {} (channel {}", self.line, self.rule, self.message, self.channel)?;
        if let Some(mode) = self.mode {
            write!(f, ", {mode} mode")?;
        }
        if let Some(pc) = self.pc {
            write!(f, ", pc {pc}")?;
        }
        f.write_str(")")
    }
}

/// The state on which the host and the device may disagree after a violation. Violations that
/// depend on that state are suppressed, because nearly every command would cause one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Suppression {
    /// The sequencer position is uncertain until the next mode word.
    Sequencer,
    /// The mode is uncertain until the next transition between SB and AB mode.
    Mode,
}

impl Suppression {
    fn from_violated_rule(rule: Rule) -> Option<Suppression> {
        use Rule::*;
        match rule {
            BankOutsideSb | RegisterWriteInSb | PartialModeChange | StrayModeChange | ExitInPim => {
                Some(Suppression::Mode)
            }
            TriggerParity | WriteTrigger | AutoCoverage | TriggerAfterEnd | CrfOverrun
            | JumpCycle | EndlessMicrokernel => Some(Suppression::Sequencer),
            _ => None,
        }
    }

    fn suppresses_rule(self, rule: Rule) -> bool {
        use Rule::*;
        match self {
            Suppression::Mode => !rule.is_timing(),
            Suppression::Sequencer => matches!(
                rule,
                TriggerParity
                    | WriteTrigger
                    | AutoCoverage
                    | TriggerAfterEnd
                    | UnfinishedMicrokernel
                    | UnwrittenRead
                    | MissingFence
            ),
        }
    }
}

/// The violations of one channel, and the location to attach to the next one.
#[derive(Clone, Debug)]
pub(super) struct ViolationLog {
    pub line: u64,
    pub mode: Option<Mode>,
    pub pc: Option<usize>,
    /// Violations of these rules are counted, but are not stored and suppress nothing.
    pub allowed: Vec<Rule>,
    pub counts: RuleCounts,
    pub violations: Vec<Violation>,
    channel: Channel,
    suppression: Option<Suppression>,
}

impl ViolationLog {
    pub fn new(channel: Channel) -> ViolationLog {
        ViolationLog {
            line: 0,
            mode: None,
            pc: None,
            allowed: Vec::new(),
            counts: RuleCounts::default(),
            violations: Vec::new(),
            channel,
            suppression: None,
        }
    }

    /// Records that the current command violates `rule`. `message` is called only if the violation
    /// is stored.
    #[cold]
    pub fn report_violation(&mut self, rule: Rule, message: impl FnOnce() -> String) {
        if self.suppression.is_some_and(|suppression| suppression.suppresses_rule(rule)) {
            return;
        }
        let count = self.counts.add_count(rule, 1);
        if self.allowed.contains(&rule) {
            return;
        }
        self.suppression = self.suppression.max(Suppression::from_violated_rule(rule));
        if count <= MAX_VIOLATIONS_PER_RULE {
            let ViolationLog { line, channel, mode, pc, .. } = *self;
            self.violations.push(Violation { line, channel, rule, mode, pc, message: message() });
        }
    }

    pub fn is_suppressing(&self, suppression: Suppression) -> bool {
        self.suppression >= Some(suppression)
    }

    /// Clears `suppression` and any weaker one.
    pub fn clear_suppression(&mut self, suppression: Suppression) {
        self.suppression.take_if(|current| *current <= suppression);
    }
}

/// Defines the public accessors of a checker's `log` field.
macro_rules! log_methods {
    () => {
        /// Allows `rules`: their violations are counted, but are not stored and suppress no others.
        pub fn with_allowed_rules(mut self, rules: &[$crate::check::Rule]) -> Self {
            self.log.allowed.extend_from_slice(rules);
            self
        }

        /// Removes and returns the stored violations, in order. Across all calls, these are the
        /// first [`MAX_VIOLATIONS_PER_RULE`](crate::check::MAX_VIOLATIONS_PER_RULE) of each rule.
        pub fn take_violations(&mut self) -> Vec<$crate::check::Violation> {
            std::mem::take(&mut self.log.violations)
        }

        /// Returns the violation count of each rule, including allowed rules.
        pub fn counts(&self) -> &$crate::check::RuleCounts {
            &self.log.counts
        }
    };
}
pub(super) use log_methods;
