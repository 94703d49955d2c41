//! Checks that a program's declared computation equals its source when both are evaluated in f64.

use fimdram_compiler::Program;
use fimdram_compiler::eval::{Evaluation, TypedArithmetic};
use fimdram_compiler::graph::{APPROXIMATION_ERROR, delinearise_index};

use super::compare::{find_element, find_max_measure, measure_distance};
use super::findings::{Check, Finding};
use super::reference::Reference;

/// The maximum difference of two f64 evaluations, as a fraction of the terms' summed magnitudes.
pub const EQUIVALENCE_TOLERANCE: f64 = 1e-9;

impl Reference {
    /// Returns a finding for each result of `program` that differs from the source's. Approximated
    /// functions are evaluated exactly.
    pub(super) fn check_equivalence(&self, program: &Program) -> Vec<Finding> {
        let keeps_conversions = !program.graph.omits_conversions;
        let graph = program.graph.to_exact().widen_to_f64(keeps_conversions);
        let declared = Evaluation::<TypedArithmetic>::new(&graph, self.arguments());
        let is_mismatch = |[actual, expected]: [f64; 2], scale: f64| {
            let distance = measure_distance(actual, expected);
            distance > EQUIVALENCE_TOLERANCE * scale || distance.is_infinite()
        };
        let measure_excess = |actual: f64, expected: f64| {
            (actual - expected).abs() - EQUIVALENCE_TOLERANCE * expected.abs()
        };
        let check_result = |result_index: usize| {
            let tensors = [
                &declared.get_result(&graph, result_index),
                &self.get_widened_result(result_index, keeps_conversions),
            ];
            let (index, words) = match graph[graph.results[result_index]].element.is_float() {
                // The summed magnitudes of a value's terms are at least its own magnitude, so the
                // cheap test misses no mismatch.
                true => find_element(
                    tensors,
                    |[actual, expected]| {
                        find_max_measure(actual, expected, measure_excess) == Some(0.0)
                    },
                    |words| is_mismatch(words, words[1].abs()),
                    |index, words| {
                        is_mismatch(words, self.get_terms(result_index, index).magnitude_sum)
                    },
                ),
                false => find_element(
                    tensors,
                    |_| false,
                    |[x, y]| x.to_bits() != y.to_bits(),
                    |_, _| true,
                ),
            }?;
            let mismatch = self.describe_mismatch(result_index, index, words);
            let message =
                format!("the compiled computation is not the source's: in f64, {mismatch}");
            Some(Finding { check: Check::Equivalence, message })
        };
        (0..graph.results.len()).filter_map(check_result).collect()
    }

    /// Returns a finding for the first approximated function whose error exceeds
    /// `APPROXIMATION_ERROR`.
    pub(super) fn check_approximations(&self, program: &Program) -> Option<Finding> {
        program.graph.has_approximations().then_some(())?;
        let graph = program.graph.build_approximation_error_graph();
        let errors = Evaluation::<TypedArithmetic>::new(&graph, self.arguments());
        graph.results.iter().enumerate().find_map(|(result_index, &id)| {
            let tensor = errors.get_result(&graph, result_index);
            let is_too_large = |[error]: [f64; 1]| error.abs() > APPROXIMATION_ERROR;
            let (index, [error]) = find_element([&tensor], |_| false, is_too_large, |_, _| true)?;
            let message = format!(
                "the approximated function on line {} has error {error:.3e} at element {:?}, \
                expected at most {APPROXIMATION_ERROR}",
                graph[id].location.line,
                delinearise_index(&graph[id].shape, index),
            );
            Some(Finding { check: Check::Accuracy, message })
        })
    }
}
