//! The reference evaluation of a source graph.

use std::sync::OnceLock;

use fimdram_compiler::eval::{
    Evaluation, LazyTensor, TypedArithmetic, evaluate_with_arithmetic, find_oversized_node,
};
use fimdram_compiler::graph::{Graph, Values, delinearise_index};

use super::terms::{TermTracking, TrackedTensor, TrackedValue};
use crate::arguments::{bind_arguments, check_assertions};
use crate::run_error::RunError;
use crate::tensor::Tensor;

/// The results of a source for one set of inputs. Runs of all programs that are compiled from that
/// source can share it.
pub struct Reference {
    source: Graph,
    arguments: Vec<Values>,
    expected: Evaluation<TypedArithmetic>,
    /// The source widened to f64 and its results, indexed by whether conversions are kept.
    widened: [OnceLock<(Graph, Evaluation<TypedArithmetic>)>; 2],
    /// Expensive, so computed only if an error exceeds the bound that the value's own magnitude
    /// implies.
    terms: OnceLock<Vec<TrackedTensor>>,
}

/// Returns whether two graphs have the same argument and result types.
pub fn has_same_signature(left: &Graph, right: &Graph) -> bool {
    let get_signature = |graph: &Graph| -> [Vec<String>; 2] {
        let results = graph.results.iter().map(|&id| graph[id].format_shaped_type());
        [graph.iter_arguments().map(|node| node.format_shaped_type()).collect(), results.collect()]
    };
    get_signature(left) == get_signature(right)
}

/// `OnceLock::get_or_init`, but `compute` runs outside the lock: a rayon worker that waits in it
/// may steal a task that needs it.
fn get_or_compute<T>(cell: &OnceLock<T>, compute: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let value = compute();
        cell.get_or_init(|| value)
    })
}

/// Returns an error if `source` has a tensor that is too large to materialise.
pub fn check_reference_size(source: &Graph) -> Result<(), RunError> {
    find_oversized_node(source).map_or(Ok(()), |node| {
        Err(RunError::TooLargeToValidate {
            line: node.location.line,
            element_count: node.count_elements(),
        })
    })
}

impl Reference {
    /// Evaluates the unfused `source` on `inputs`, which are bound to arguments as in a run.
    pub fn new(source: Graph, inputs: &[Tensor]) -> Result<Reference, RunError> {
        check_reference_size(&source)?;
        let arguments = bind_arguments(&source, inputs)?;
        let results = source.assertions.iter().map(|assertion| assertion.violated).collect();
        let violation_flags = evaluate_with_arithmetic::<TypedArithmetic>(
            &Graph { results, ..source.clone() },
            &arguments,
        );
        check_assertions(&source, &violation_flags)?;
        Ok(Reference::from_arguments(source, arguments))
    }

    pub(crate) fn from_arguments(source: Graph, arguments: Vec<Values>) -> Reference {
        let expected = Evaluation::new(&source, &arguments);
        Reference {
            source,
            arguments,
            expected,
            widened: Default::default(),
            terms: OnceLock::new(),
        }
    }

    /// Returns the source graph.
    pub fn source(&self) -> &Graph {
        &self.source
    }

    /// Returns the value of each argument.
    pub fn arguments(&self) -> &[Values] {
        &self.arguments
    }

    /// Returns the result `result_index`, evaluated with MLIR's semantics.
    pub(super) fn get_expected(&self, result_index: usize) -> LazyTensor<'_, TypedArithmetic> {
        self.expected.get_result(&self.source, result_index)
    }

    /// Returns the result `result_index`, evaluated in f64.
    pub(super) fn get_widened_result(
        &self,
        result_index: usize,
        keeps_conversions: bool,
    ) -> LazyTensor<'_, TypedArithmetic> {
        let (graph, results) =
            get_or_compute(&self.widened[usize::from(keeps_conversions)], || {
                let graph = self.source.widen_to_f64(keeps_conversions);
                let results = Evaluation::new(&graph, &self.arguments);
                (graph, results)
            });
        results.get_result(graph, result_index)
    }

    /// Returns the term statistics of element `index` of the result `result_index`.
    pub(super) fn get_terms(&self, result_index: usize, index: usize) -> TrackedValue {
        let evaluate = || {
            evaluate_with_arithmetic::<TermTracking>(
                &self.source.widen_to_f64(true),
                &self.arguments,
            )
        };
        get_or_compute(&self.terms, evaluate)[result_index].get(index)
    }

    /// Formats a mismatch at element `index` of a result. `words` contains the actual and the
    /// expected value.
    pub(super) fn describe_mismatch(
        &self,
        result_index: usize,
        index: usize,
        words: [f64; 2],
    ) -> String {
        let node = &self.source[self.source.results[result_index]];
        let [actual, expected] = words.map(|word| match node.element.is_float() {
            true => word.to_string(),
            false => fimdram_compiler::graph::decode_integer(word).to_string(),
        });
        let element = delinearise_index(&node.shape, index);
        format!("element {element:?} of result {result_index} is {actual} but should be {expected}")
    }
}
