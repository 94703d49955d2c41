//! Rejects requests that are correct only with the `ahead` controller.

use fimdram_arch::target::ControllerKind;
use fimdram_arch::{Channel, Target};
use fimdram_trace::check::{Rule, StreamChecker, Violation};
use fimdram_trace::text::Record;

/// Checks that each channel of a file parks its banks around mode changes.
pub struct ParkingChecker {
    checkers: Vec<StreamChecker>,
}

impl ParkingChecker {
    pub fn new(target: &Target) -> ParkingChecker {
        let target = Target { controller: ControllerKind::Plain, ..target.clone() };
        // Violations of allowed rules do not suppress later violations.
        let other_rules = Vec::from_iter(
            Rule::list_for_target(&target).filter(|&rule| rule != Rule::MissingPark),
        );
        let checkers = (0..target.geometry.channels as u16).map(|channel| {
            StreamChecker::new(&target, Channel(channel)).with_allowed_rules(&other_rules)
        });
        ParkingChecker { checkers: checkers.collect() }
    }

    pub fn check_record(&mut self, record: &Record) -> Result<(), Violation> {
        let checker = &mut self.checkers[record.channel.index()];
        for transaction in record.payload.to_transactions() {
            checker.check_transaction(record.line, &transaction);
        }
        reject_violation(checker)
    }

    pub fn check_end_of_file(mut self) -> Result<(), Violation> {
        self.checkers.iter_mut().try_for_each(|checker| {
            checker.finish();
            reject_violation(checker)
        })
    }
}

fn reject_violation(checker: &mut StreamChecker) -> Result<(), Violation> {
    checker.take_violations().into_iter().next().map_or(Ok(()), Err)
}
