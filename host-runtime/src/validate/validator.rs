//! Runs the four checks and collects their findings.

use fimdram_compiler::Program;
use fimdram_compiler::graph::{TensorId, Values};
use fimdram_driver::Report;
use half::f16;

use super::device_bodies::check_device_bodies;
use super::findings::{Check, Finding, Validation, list_rule_findings};
use super::launch::check_output_bits;
use super::origin::{describe_origin, measure_node_errors};
use super::reference::Reference;
use crate::tensor::Tensor;

/// Checks each launch during a run, and the whole run after it.
pub struct Validator {
    tolerance: f64,
    findings: Vec<Finding>,
}

impl Validator {
    pub fn new(tolerance: f64) -> Validator {
        Validator { tolerance, findings: Vec::new() }
    }

    /// Compares `output`, gathered for the device node `id`, with the bits that `program` declares.
    pub fn check_launch(
        &mut self,
        program: &Program,
        id: TensorId,
        get_input: &dyn Fn(TensorId) -> Values,
        output: &[f16],
    ) {
        self.findings.extend(check_output_bits(program, id, get_input, output));
    }

    /// Runs the remaining checks. `reference` is `None` if the source's signature differs from the
    /// program's. `fallback_nodes` lists the device nodes that the host recomputed.
    pub fn finish_validation(
        self,
        program: &Program,
        reference: Option<&Reference>,
        results: &[Tensor],
        fallback_nodes: &[usize],
        traffic: &Report,
    ) -> Validation {
        let violations = traffic.violations.iter().map(|violation| format!("stream {violation}"));
        let mut findings = list_rule_findings(violations, traffic.violation_count);
        findings.extend(self.findings);

        let Some(reference) = reference else {
            let message =
                "the program's argument or result types differ from its source's".to_owned();
            findings.push(Finding { check: Check::Equivalence, message });
            return Validation::from_findings(findings, self.tolerance);
        };
        tracing::debug!("checking equivalence with the source");
        findings.extend(check_device_bodies(program));
        findings.extend(reference.check_equivalence(program));
        tracing::debug!("checking accuracy");
        findings.extend(reference.check_approximations(program));
        let mut node_errors = None;
        let accuracy = reference.check_results(results, self.tolerance, |result_index| {
            let errors = node_errors.get_or_insert_with(|| {
                measure_node_errors(program, reference.arguments(), fallback_nodes)
            });
            let graph = &program.graph;
            describe_origin(graph, errors, graph.results[result_index], self.tolerance)
        });
        findings.extend(accuracy.findings);
        tracing::info!(findings = findings.len(), error = accuracy.error, "validated the run");
        Validation { findings, ..accuracy }
    }
}
