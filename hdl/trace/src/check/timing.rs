//! The standard DRAM rules: timing constraints, command buses and bank state.

use super::Rule;
use super::bitmask::{format_bank_list, iter_set_bits};
use super::jedec::get_parameter_name;
use super::log::ViolationLog;
use super::refresh::RefreshChecker;
use fimdram_arch::address::{Bank, Channel, Cycle, Row};
use fimdram_arch::command::{Command, CommandKind, TimedCommand};
use fimdram_arch::target::{Geometry, Scope, Target};

/// The command classes are the `CommandKind` indices, followed by the per-bank refresh.
const BANK_REFRESH: usize = CommandKind::ALL.len();
const CLASS_COUNT: usize = BANK_REFRESH + 1;

fn get_kind(class: usize) -> CommandKind {
    CommandKind::ALL.get(class).copied().unwrap_or(CommandKind::Ref)
}

fn get_class_name(class: usize) -> &'static str {
    if class == BANK_REFRESH { "REFpb" } else { get_kind(class).name() }
}

/// The cycle and source line of an issued command.
#[derive(Clone, Copy, Debug)]
struct IssuedCommand {
    cycle: u64,
    line: u64,
}

/// The latest command of each class within a bank, a group or the channel.
type LatestCommands = [Option<IssuedCommand>; CLASS_COUNT];

/// The minimum delays after a command of class `from`, indexed by `scope as usize`.
#[derive(Clone, Copy, Debug)]
struct Constraint {
    from: usize,
    delays: [u32; Scope::ALL.len()],
}

#[derive(Clone, Copy, Debug, Default)]
struct BankState {
    open_row: Option<Row>,
    /// A row already reported as not open. If the ACT was wrong, later accesses to it are not
    /// reported again.
    reported_row: Option<Row>,
}

/// The DRAM state of one channel.
#[derive(Clone, Debug)]
pub(super) struct DramChecker {
    geometry: Geometry,
    /// The constraints on each class of command.
    constraints: [Vec<Constraint>; CLASS_COUNT],
    /// For each command kind, its bus index and its occupancy in cycles.
    bus_usage: [(usize, u64); CommandKind::ALL.len()],
    /// tFAW, tXS and tRFCpb.
    four_activate_window: u64,
    self_refresh_exit_delay: u64,
    bank_refresh_duration: u64,
    previous: Option<IssuedCommand>,
    previous_on_bus: [Option<(IssuedCommand, CommandKind)>; 2],
    latest_in_bank: Vec<LatestCommands>,
    latest_in_group: Vec<LatestCommands>,
    latest_in_channel: LatestCommands,
    /// The last four ACTs, oldest first.
    activates: [Option<IssuedCommand>; 4],
    self_refresh_entry: Option<IssuedCommand>,
    self_refresh_exit: Option<IssuedCommand>,
    banks: Vec<BankState>,
    refresh: RefreshChecker,
}

impl DramChecker {
    /// `default_slack` applies if the target has no `refresh_slack`.
    pub fn new(target: &Target, channel: Channel, default_slack: u32) -> DramChecker {
        use CommandKind::{Act, Ref};
        let Target { geometry, timing, .. } = target;
        let build_constraint = |from, to| {
            let delays = Scope::ALL.map(|scope| match (from, to) {
                (BANK_REFRESH, _) => timing.get_delay_from_bank_refresh(get_kind(to), scope),
                (_, BANK_REFRESH) => timing.get_delay_to_bank_refresh(get_kind(from), scope),
                _ => timing.get_min_delay(get_kind(from), get_kind(to), scope),
            });
            (delays != [0; _]).then_some(Constraint { from, delays })
        };
        let refresh_duration = timing.get_min_delay(Ref, Act, Scope::SameBank);
        DramChecker {
            geometry: *geometry,
            constraints: std::array::from_fn(|to| {
                (0..CLASS_COUNT).filter_map(|from| build_constraint(from, to)).collect()
            }),
            bus_usage: CommandKind::ALL
                .map(|kind| (timing.get_bus_index(kind), timing.get_command_cycles(kind).into())),
            four_activate_window: timing.four_activate_window.into(),
            self_refresh_exit_delay: timing.self_refresh_exit.unwrap_or(refresh_duration).into(),
            bank_refresh_duration: timing.get_delay_from_bank_refresh(Act, Scope::SameBank).into(),
            previous: None,
            previous_on_bus: [None; _],
            latest_in_bank: vec![LatestCommands::default(); geometry.bank_count()],
            latest_in_group: vec![LatestCommands::default(); geometry.groups],
            latest_in_channel: LatestCommands::default(),
            activates: [None; _],
            self_refresh_entry: None,
            self_refresh_exit: None,
            banks: vec![BankState::default(); geometry.bank_count()],
            refresh: RefreshChecker::new(target, channel, default_slack),
        }
    }

    /// Returns the line of a per-bank refresh that is still in progress at the latest command.
    pub fn find_bank_refresh(&self) -> Option<u64> {
        let (refresh, now) = (self.latest_in_channel[BANK_REFRESH]?, self.previous?);
        (now.cycle < refresh.cycle + self.bank_refresh_duration).then_some(refresh.line)
    }

    pub fn get_open_row(&self, bank: Bank) -> Option<Row> {
        self.banks[bank.index()].open_row
    }

    /// Returns the bit mask of the banks whose open row satisfies `condition`.
    pub fn find_open_banks(&self, condition: impl Fn(Row) -> bool) -> u32 {
        let bit = |(bank, state): (usize, &BankState)| {
            u32::from(state.open_row.is_some_and(&condition)) << bank
        };
        self.banks.iter().enumerate().map(bit).sum()
    }

    #[inline]
    pub fn check_command(&mut self, timed: &TimedCommand, log: &mut ViolationLog) {
        let (kind, bank) = (timed.command.kind(), timed.command.bank());
        let class = match timed.command {
            Command::RefreshBank(_) => BANK_REFRESH,
            _ => kind as usize,
        };
        let now = self.start_command(timed.cycle, kind, log);
        self.check_min_delays(now, class, bank, log);
        self.record_command(now, class, bank);
        self.check_bank_state(&timed.command, log);
        match kind {
            CommandKind::Act => self.check_activate_window(now, log),
            CommandKind::Ref => self.refresh.check_refresh(now.cycle, bank, log),
            _ => {}
        }
    }

    /// Checks an all-bank PRE.
    pub fn precharge_all(&mut self, cycle: Cycle, log: &mut ViolationLog) {
        let now = self.start_command(cycle, CommandKind::Pre, log);
        let open = self.find_open_banks(|_| true);
        let banks = || iter_set_bits(open).map(|bank| Some(Bank(bank as u8)));
        banks().for_each(|bank| self.check_min_delays(now, CommandKind::Pre as usize, bank, log));
        banks().for_each(|bank| self.record_command(now, CommandKind::Pre as usize, bank));
        self.banks.fill(BankState::default());
    }

    /// Closes `bank` at the earliest cycle that its own constraints allow, without a command.
    /// Returns that cycle.
    pub fn auto_precharge(&mut self, bank: Bank, line: u64) -> Cycle {
        let (latest, class) = (&self.latest_in_bank[bank.index()], CommandKind::Pre as usize);
        let get_first_cycle = |constraint: &Constraint| {
            let delay = constraint.delays[Scope::SameBank as usize];
            Some(latest[constraint.from]?.cycle + u64::from(delay))
        };
        let now = self.previous.map_or(0, |command| command.cycle);
        let cycle = self.constraints[class].iter().filter_map(get_first_cycle).fold(now, u64::max);
        self.record_command(IssuedCommand { cycle, line }, class, Some(bank));
        self.banks[bank.index()] = BankState::default();
        Cycle(cycle)
    }

    /// A self-refresh entry has the preconditions of an all-bank REF.
    pub fn enter_self_refresh(&mut self, cycle: Cycle, log: &mut ViolationLog) {
        let now = self.start_command(cycle, CommandKind::Ref, log);
        self.check_min_delays(now, CommandKind::Ref as usize, None, log);
        self.require_closed("self-refresh entry", u32::MAX, log);
        self.self_refresh_entry = Some(now);
    }

    pub fn exit_self_refresh(&mut self, cycle: Cycle, log: &mut ViolationLog) {
        match self.self_refresh_entry.take() {
            Some(_) => self.refresh.exit_self_refresh(cycle.0),
            None => log.report_violation(Rule::SelfRefresh, || {
                format!("the self-refresh exit in cycle {cycle} has no preceding entry")
            }),
        }
        self.self_refresh_exit = Some(self.start_command(cycle, CommandKind::Ref, log));
    }

    /// Checks the address-independent rules: cycle order, bus occupancy, self-refresh and tREFI.
    #[inline]
    fn start_command(
        &mut self,
        cycle: Cycle,
        kind: CommandKind,
        log: &mut ViolationLog,
    ) -> IssuedCommand {
        let now = IssuedCommand { cycle: cycle.0, line: log.line };
        if let Some(IssuedCommand { cycle, line }) = self.previous.replace(now)
            && now.cycle < cycle
        {
            log.report_violation(Rule::CycleOrder, || {
                format!("cycle {} comes after cycle {cycle} on line {line}", now.cycle)
            });
            // Either cycle may be incorrect, so discard the history instead of measuring delays
            // across them.
            self.latest_in_bank.fill(LatestCommands::default());
            self.latest_in_group.fill(LatestCommands::default());
            self.latest_in_channel = LatestCommands::default();
            (self.previous_on_bus, self.activates) = ([None; _], [None; _]);
            self.self_refresh_exit = None;
        }
        self.check_bus(now, kind, log);
        if self.self_refresh_entry.is_some() || self.self_refresh_exit.is_some() {
            self.check_self_refresh(now, kind, log);
        }
        self.refresh.check_deadline(now.cycle, log);
        now
    }

    #[inline]
    fn check_bus(&mut self, now: IssuedCommand, kind: CommandKind, log: &mut ViolationLog) {
        let (bus, _) = self.bus_usage[kind as usize];
        if let Some((earlier, earlier_kind)) = self.previous_on_bus[bus].replace((now, kind))
            && now.cycle < earlier.cycle + self.bus_usage[earlier_kind as usize].1
        {
            log.report_violation(Rule::OnePerCycle, || {
                let is_column = |kind| matches!(kind, CommandKind::Rd | CommandKind::Wr);
                let hint = match is_column(kind) == is_column(earlier_kind) {
                    true => "",
                    false => "; `timing.command_bus = \"split\"` gives RD and WR their own bus",
                };
                format!("the bus is occupied in cycle {} by line {}{hint}", now.cycle, earlier.line)
            });
        }
    }

    #[cold]
    fn check_self_refresh(
        &mut self,
        now: IssuedCommand,
        kind: CommandKind,
        log: &mut ViolationLog,
    ) {
        if let Some(IssuedCommand { line, .. }) = self.self_refresh_entry.take() {
            self.refresh.exit_self_refresh(now.cycle);
            log.report_violation(Rule::SelfRefresh, || {
                format!("{kind} is issued during the self-refresh that began on line {line}")
            });
        }
        let min_delay = self.self_refresh_exit_delay;
        self.self_refresh_exit.take_if(|exit| now.cycle - exit.cycle >= min_delay);
        if let Some(IssuedCommand { cycle, line }) = self.self_refresh_exit {
            log.report_violation(Rule::SelfRefresh, || {
                format!(
                    "{kind} follows the self-refresh exit on line {line} after {} cycles, but tXS \
                     requires {min_delay}",
                    now.cycle - cycle
                )
            });
        }
    }

    #[inline]
    fn check_activate_window(&mut self, now: IssuedCommand, log: &mut ViolationLog) {
        let ([oldest, second, third, fourth], t_faw) = (self.activates, self.four_activate_window);
        self.activates = [second, third, fourth, Some(now)];
        if let Some(IssuedCommand { cycle, line }) =
            oldest.filter(|issued| now.cycle - issued.cycle < t_faw)
        {
            log.report_violation(Rule::FourActivateWindow, || {
                format!(
                    "five ACTs, starting on line {line}, span {} cycles, but tFAW requires {t_faw}",
                    now.cycle - cycle
                )
            });
        }
    }

    /// Checks the minimum delays before a command of class `to`. A wider scope never has a longer
    /// delay, so its latest command may be used even if that command is in a narrower scope.
    #[inline]
    fn check_min_delays(
        &self,
        now: IssuedCommand,
        to: usize,
        bank: Option<Bank>,
        log: &mut ViolationLog,
    ) {
        let scopes = match bank {
            Some(bank) => {
                let group = self.geometry.get_group_index(bank);
                [
                    &self.latest_in_bank[bank.index()],
                    &self.latest_in_group[group],
                    &self.latest_in_channel,
                ]
            }
            None => [&self.latest_in_channel; _],
        };
        for &Constraint { from, delays } in &self.constraints[to] {
            let violation = Scope::ALL.into_iter().find_map(|scope| {
                let (earlier, min_delay) = (scopes[scope as usize][from]?, delays[scope as usize]);
                let delay = now.cycle.saturating_sub(earlier.cycle);
                (delay < min_delay.into()).then_some((scope, earlier.line, delay, min_delay))
            });
            let Some((scope, line, delay, min_delay)) = violation else { continue };
            log.report_violation(Rule::CommandDelay(get_kind(from), get_kind(to)), || {
                let parameter = match (from, scope) {
                    (BANK_REFRESH, Scope::SameBank) => "tRFCpb",
                    (BANK_REFRESH, _) => "tRREFD",
                    _ => get_parameter_name(get_kind(from), get_kind(to), scope)
                        .unwrap_or("the target"),
                };
                let banks = match scope {
                    _ if bank.is_none() || from == CommandKind::Ref as usize => "",
                    Scope::SameBank => " in one bank",
                    Scope::SameGroup => " in one group",
                    Scope::OtherGroup => " across groups",
                };
                format!(
                    "{} follows the {} on line {line} after {delay} cycle{}, but {parameter} \
                     requires {min_delay}{banks}",
                    get_class_name(to),
                    get_class_name(from),
                    if delay == 1 { "" } else { "s" }
                )
            });
        }
    }

    #[inline]
    fn record_command(&mut self, now: IssuedCommand, class: usize, bank: Option<Bank>) {
        // Only an auto-precharge can have a future cycle.
        let record = |latest: &mut LatestCommands| {
            let latest = &mut latest[class];
            if class != CommandKind::Pre as usize
                || latest.is_none_or(|issued| issued.cycle <= now.cycle)
            {
                *latest = Some(now);
            }
        };
        record(&mut self.latest_in_channel);
        match bank {
            Some(bank) => {
                record(&mut self.latest_in_bank[bank.index()]);
                record(&mut self.latest_in_group[self.geometry.get_group_index(bank)]);
            }
            None => {
                self.latest_in_bank.iter_mut().chain(&mut self.latest_in_group).for_each(record)
            }
        }
    }

    /// Checks and updates the open rows. After a violation, the state is set to what `command`
    /// required.
    #[inline]
    fn check_bank_state(&mut self, command: &Command, log: &mut ViolationLog) {
        match *command {
            Command::Activate(bank, row) => {
                if let Some(open) = self.get_open_row(bank) {
                    log.report_violation(Rule::BankState, || {
                        format!("ACT of bank {bank}, in which row {open} is still open")
                    });
                }
                self.banks[bank.index()] = BankState { open_row: Some(row), reported_row: None };
            }
            Command::Precharge(bank) => {
                if std::mem::take(&mut self.banks[bank.index()]).open_row.is_none() {
                    log.report_violation(Rule::BankState, || {
                        format!("PRE of bank {bank}, which is closed")
                    });
                }
            }
            Command::Read(address) | Command::Write(address, _) => {
                let state = &mut self.banks[address.bank.index()];
                let row = Some(address.row);
                if state.open_row != row && state.reported_row != row {
                    log.report_violation(Rule::BankState, || match state.open_row {
                        Some(open) => {
                            format!("{} of {address}, but row {open} is open", command.kind())
                        }
                        None => format!("{} of {address}, but the bank is closed", command.kind()),
                    });
                    *state = BankState { open_row: state.open_row.or(row), reported_row: row };
                }
            }
            Command::Refresh => self.require_closed("REF", u32::MAX, log),
            Command::RefreshBank(bank) => self.require_closed("REFpb", 1 << bank.0, log),
        }
    }

    fn require_closed(&mut self, command_name: &str, banks: u32, log: &mut ViolationLog) {
        let open = self.find_open_banks(|_| true) & banks;
        if open != 0 {
            log.report_violation(Rule::BankState, || {
                format!("{command_name} with {} open", format_bank_list(open))
            });
        }
        iter_set_bits(open).for_each(|bank| self.banks[bank] = BankState::default());
    }
}
