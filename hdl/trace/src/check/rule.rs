//! The protocol rules, and the names that `--allow` accepts.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};
use strum::{EnumCount, EnumIter, IntoEnumIterator, IntoStaticStr};

use fimdram_arch::command::CommandKind;
use fimdram_arch::target::Target;

const KIND_COUNT: usize = CommandKind::ALL.len();

/// A protocol rule that a stream or trace can violate. Rule names are stable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumCount, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Rule {
    /// The minimum delay between two command kinds, such as tRCD or tRP. Named like `pre-to-ref`.
    // The derived count, iterator and names exclude this variant.
    #[strum(disabled)]
    CommandDelay(CommandKind, CommandKind),
    /// A command's cycle is before that of the channel's previous command.
    CycleOrder,
    /// Two commands of a channel use one bus in the same cycle.
    OnePerCycle,
    /// Two pseudo-channels use the bus that they share in the same cycle.
    SharedBus,
    /// Five ACTs fall within tFAW.
    FourActivateWindow,
    /// A command requires a closed bank and it is open, or requires an open row that is not open.
    BankState,
    /// A REF is issued before it is due.
    RefreshEarly,
    /// A refresh has not been issued when the next one is due.
    RefreshLate,
    /// A bank receives a second per-bank refresh before every other bank has received one.
    RefreshOrder,
    /// A command is issued during self-refresh or within tXS of its exit, or an exit has no entry.
    SelfRefresh,
    /// A per-bank refresh is in progress outside SB mode.
    BankRefreshOutsideSb,
    /// A data row is open when AB mode is entered.
    OpenRowAtEntry,
    /// A bank that does not belong to unit 0 is addressed outside SB mode.
    BankOutsideSb,
    /// A register is written in SB mode, which drops the write.
    RegisterWriteInSb,
    /// An AB-mode entry or exit addresses only some of its required banks.
    PartialModeChange,
    /// A stream accesses the entry row outside SB mode, or the exit row in SB mode.
    StrayModeChange,
    /// The AB-mode exit sequence is issued in PIM mode, which ignores it.
    ExitInPim,
    /// With the plain controller, a stream does not park before an entry or after an exit.
    MissingPark,
    /// The channel ends outside SB mode.
    EndOutsideSb,
    /// An instruction has operands that the target does not allow.
    OperandForm,
    /// An instruction has a reserved opcode.
    ReservedOpcode,
    /// A bank operand is triggered through a bank of the other parity.
    TriggerParity,
    /// A WR triggers an instruction other than NOP.
    WriteTrigger,
    /// The triggers of an auto instruction repeat a register.
    AutoCoverage,
    /// PIM mode is exited, or the sequencer is reset, before the microkernel has ended.
    UnfinishedMicrokernel,
    /// A data row is accessed in PIM mode after the microkernel has ended.
    TriggerAfterEnd,
    /// The program counter is outside the CRF.
    CrfOverrun,
    /// The sequencer executes a cycle of JUMPs with no other instruction.
    JumpCycle,
    /// The microkernel has nested loops, and so never ends.
    EndlessMicrokernel,
    /// A register is read before its result delay has elapsed.
    ResultNotReady,
    /// A location is read that was never written.
    UnwrittenRead,
    /// The result may depend on the order of two transactions that no fence separates.
    MissingFence,
}

impl Rule {
    const COUNT: usize = KIND_COUNT * KIND_COUNT + <Rule as EnumCount>::COUNT;

    /// Iterates over the rules that apply to `target`.
    pub fn list_for_target(target: &Target) -> impl Iterator<Item = Rule> {
        let delay_rules = target
            .timing
            .gaps
            .iter()
            .map(|constraint| Rule::CommandDelay(constraint.from, constraint.to));
        delay_rules.chain(Rule::iter())
    }

    /// Returns whether [`TimingChecker`](super::TimingChecker) checks the rule.
    pub fn is_timing(self) -> bool {
        use Rule::*;
        matches!(self, CommandDelay(..) | CycleOrder | OnePerCycle | FourActivateWindow | BankState)
            || matches!(self, RefreshEarly | RefreshLate | RefreshOrder | SelfRefresh)
    }

    /// Iterates over the rules of all targets, in the order of [`Rule::to_index`].
    fn list_all() -> impl Iterator<Item = Rule> {
        let delay_rules =
            CommandKind::ALL.map(|from| CommandKind::ALL.map(|to| Rule::CommandDelay(from, to)));
        delay_rules.into_iter().flatten().chain(Rule::iter())
    }

    fn to_index(self) -> usize {
        match self {
            Rule::CommandDelay(from, to) => from as usize * KIND_COUNT + to as usize,
            _ => KIND_COUNT * KIND_COUNT + Rule::iter().take_while(|rule| *rule != self).count(),
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Rule::CommandDelay(from, to) => f.pad(&format!("{from}-to-{to}").to_lowercase()),
            _ => f.pad(self.into()),
        }
    }
}

impl Serialize for Rule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// An unknown rule name. [`Rule::list_for_target`] lists the valid rules.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no rule named `{0}`")]
pub struct UnknownRule(pub String);

impl FromStr for Rule {
    type Err = UnknownRule;

    fn from_str(name: &str) -> Result<Rule, UnknownRule> {
        Rule::list_all()
            .find(|rule| rule.to_string() == name)
            .ok_or_else(|| UnknownRule(name.into()))
    }
}

/// The violation count of each rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RuleCounts([u64; Rule::COUNT]);

impl Default for RuleCounts {
    fn default() -> Self {
        RuleCounts([0; Rule::COUNT])
    }
}

impl RuleCounts {
    /// Returns the violation count of `rule`.
    pub fn get(&self, rule: Rule) -> u64 {
        self.0[rule.to_index()]
    }

    /// Iterates over the rules with a non-zero count.
    pub fn iter(&self) -> impl Iterator<Item = (Rule, u64)> {
        Rule::list_all().zip(self.0).filter(|&(_, count)| count > 0)
    }

    /// Returns the sum over all rules.
    pub fn sum_counts(&self) -> u64 {
        self.0.iter().sum()
    }

    /// Adds `count` violations of `rule`, and returns its new total.
    pub fn add_count(&mut self, rule: Rule, count: u64) -> u64 {
        let total = &mut self.0[rule.to_index()];
        *total += count;
        *total
    }
}
