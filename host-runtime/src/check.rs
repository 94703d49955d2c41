//! Checks a program's streams against its target's rules, without a device or inputs.

use fimdram_arch::Channel;
use fimdram_compiler::Program;
use fimdram_compiler::program::Bindings;
use fimdram_driver::FenceFilter;
use fimdram_trace::check::{CheckReport, FileChecker, Rule};
use fimdram_trace::text::{Payload, count_header_lines};

/// Reports the rule violations of `program`. Violations of `allowed` rules are only counted. Line
/// numbers refer to the stream file that a run of the program writes.
pub fn check_program(program: &Program, allowed: &[Rule]) -> CheckReport {
    // No rule depends on a tensor's values.
    let zeros =
        vec![0; program.graph.nodes.iter().map(|node| node.count_elements()).max().unwrap_or(0)];
    let tensors = vec![&zeros[..]; program.graph.nodes.len()];
    let (target, bases) = (&program.target, program.get_default_bases());

    let mut checker = FileChecker::new(target, allowed);
    let mut line = count_header_lines(target);
    let mut filters = vec![FenceFilter::default(); target.geometry.channels];
    for action in program.steps.iter().map(|step| &step.action) {
        let Some(stream) = action.get_stream() else { continue };
        let bindings = Bindings {
            target,
            bases: &bases,
            microkernel: action.get_microkernel(),
            tensors: &tensors,
        };
        for channel in (0..stream.count_channels() as u16).map(Channel) {
            let Ok(()) = stream.expand_transactions::<!>(channel, &bindings, |transaction| {
                for &transaction in filters[channel.index()].filter_transaction(&transaction) {
                    line += 1;
                    checker.check_payload(line, channel, &Payload::Transaction(transaction));
                }
                Ok(())
            });
        }
    }
    checker.finish()
}
