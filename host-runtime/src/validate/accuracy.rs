//! Checks that results are within the tolerance of the source's.

use fimdram_compiler::eval::LazyTensor;

use super::compare::find_element;
use super::findings::{Check, Finding, Validation};
use super::origin::describe_op;
use super::reference::Reference;
use super::tensor_error::{measure_error, measure_word_distance};
use super::terms::TrackedValue;
use crate::tensor::Tensor;

/// Returns the error that FP16 rounding of `terms` can cause in a sum, or 0 if the value is not a
/// sum. With few terms, all can round in one direction by a few half-ulps each. With many, the
/// errors accumulate as a random walk.
fn find_rounding_allowance(terms: TrackedValue, tolerance: f64) -> f64 {
    f64::min(terms.absolute_sum / 512.0, tolerance.min(1.0 / 64.0) * terms.square_sum.sqrt())
}

impl Reference {
    /// Runs only the accuracy check on `results`.
    pub fn check_accuracy(&self, results: &[Tensor], tolerance: f64) -> Validation {
        self.check_results(results, tolerance, |_| None)
    }

    /// As [`Reference::check_accuracy`]. `find_origin` takes a result index and describes the op at
    /// which that result's error begins.
    pub(super) fn check_results(
        &self,
        results: &[Tensor],
        tolerance: f64,
        mut find_origin: impl FnMut(usize) -> Option<String>,
    ) -> Validation {
        let source = self.source();
        let shapes = source.results.iter().map(|&id| &source[id].shape[..]);
        let expected = Vec::from_iter(shapes);
        let actual = Vec::from_iter(results.iter().map(Tensor::shape));
        if actual != expected {
            let message = format!("the results have shapes {actual:?}, expected {expected:?}");
            return Validation::from_findings(
                vec![Finding { check: Check::Accuracy, message }],
                tolerance,
            );
        }
        let mut validation =
            Validation { error: 0.0, ..Validation::from_findings(Vec::new(), tolerance) };
        for (result_index, (tensor, &id)) in results.iter().zip(&source.results).enumerate() {
            let ty = source[id].element;
            let actual = LazyTensor::from_materialised(
                tensor.values().convert_to(ty),
                tensor.values().len(),
            );
            let expected = self.get_expected(result_index);
            let error = measure_error(&actual, &expected, ty);
            validation.error = validation.error.max(error.to_relative());
            let max_allowed = tolerance * error.max_expected;
            if error.max_distance <= max_allowed {
                continue;
            }
            let measure_pair =
                |[actual, expected]: [f64; 2]| measure_word_distance(ty, actual, expected);
            let exceeds_allowance = |index: usize, words: [f64; 2]| {
                measure_pair(words).is_infinite()
                    || measure_pair(words)
                        > find_rounding_allowance(self.get_terms(result_index, index), tolerance)
            };
            let exceeds_tolerance = |words| measure_pair(words) > max_allowed;
            let Some((index, words)) =
                find_element([&actual, &expected], |_| false, exceeds_tolerance, exceeds_allowance)
            else {
                validation.cancelling_sums.push(result_index);
                continue;
            };
            let limit =
                measure_pair(words).is_finite().then(|| format!(", within {max_allowed:.3e}"));
            let origin = find_origin(result_index).unwrap_or_else(|| {
                format!("the result is computed by {}", describe_op(source, id))
            });
            let mismatch = self.describe_mismatch(result_index, index, words);
            let message = format!("{mismatch}{}; {origin}", limit.unwrap_or_default());
            validation.findings.push(Finding { check: Check::Accuracy, message });
        }
        validation
    }
}
