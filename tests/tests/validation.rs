//! Fault injection tests: validation detects corrupted streams and miscompilations.

use std::assert_matches;
use std::sync::Mutex;

use fimdram::{
    Check, CompileOptions, DeviceSpec, Program, RunError, RunOptions, Tensor, random_inputs,
};
use fimdram_arch::{Bank, Channel, Column, Row, Transaction};
use fimdram_compiler::graph::{GenericOp, Origin, Scalar};
use fimdram_compiler::program::{Action, ProgramStep};
use fimdram_compiler::{Recipe, compile_fused, fuse::fuse_graph, import};
use fimdram_tests::kernels::{format_element_wise, format_vector_kernel};
use fimdram_tests::{
    compile_program, create_aam_target, format_findings, get_repository_path,
    has_identical_results, run_on_device,
};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as SeededRng;

/// Lists the (step index, channel, stream index) of every RD and WR in a run of `program`.
fn list_accesses(program: &Program) -> Vec<(usize, Channel, usize)> {
    let accesses = Mutex::new(Vec::new());
    let record_accesses = |step: usize, channel: Channel, stream: &mut Vec<Transaction>| {
        let indices = (0..stream.len()).filter(|&index| stream[index] != Transaction::Fence);
        accesses.lock().unwrap().extend(indices.map(|index| (step, channel, index)));
    };
    run_on_device(
        "model",
        program,
        &random_inputs(program, 0),
        RunOptions { filter: Some(&record_accesses), ..RunOptions::default() },
    );
    let mut accesses = accesses.into_inner().unwrap();
    accesses.sort();
    accesses
}

/// Flips one address bit of `stream[at]`, deletes the transaction, or duplicates it.
fn mutate_transaction(stream: &mut Vec<Transaction>, index: usize, rng: &mut SeededRng) {
    let (Transaction::Read(address) | Transaction::Write(address, _)) = &mut stream[index] else {
        unreachable!()
    };
    match rng.random_range(0..9) {
        0 => address.bank = Bank(address.bank.0 ^ 1 << rng.random_range(0..4)),
        1 => address.row = Row(address.row.0 ^ 1 << rng.random_range(0..14)),
        2 => address.column = Column(address.column.0 ^ 1 << rng.random_range(0..5)),
        3..6 => drop(stream.remove(index)),
        _ => stream.insert(index, stream[index]),
    }
}

#[test]
fn detects_every_stream_mutation_that_changes_results() {
    let (mut changed_count, mut rejected_count, mut stream_count) = (0, 0, 0);
    for case in ["two_layers", "scale_and_shift", "dot", "batched_transposed", "expression_tree"] {
        let source =
            std::fs::read_to_string(get_repository_path(&format!("tests/cases/{case}.mlir")))
                .unwrap();
        let program = compile_program(&source, create_aam_target(2));
        let inputs = random_inputs(&program, 0);
        let baseline = run_on_device("model", &program, &inputs, RunOptions::default());
        let accesses = list_accesses(&program);
        let mut rng = SeededRng::seed_from_u64(7);
        for _ in 0..220 {
            // Choose the step first; otherwise nearly all mutations would hit operand uploads.
            let accesses_by_step = accesses.chunk_by(|a, b| a.0 == b.0).collect::<Vec<_>>();
            let &(step, channel, index) =
                accesses_by_step.choose(&mut rng).unwrap().choose(&mut rng).unwrap();
            let seed = rng.random();
            let filter =
                |current_step: usize, current_channel: Channel, stream: &mut Vec<Transaction>| {
                    if (current_step, current_channel) == (step, channel) {
                        mutate_transaction(stream, index, &mut SeededRng::seed_from_u64(seed));
                    }
                };
            let device = DeviceSpec::Model.open(&program.target).unwrap();
            stream_count += 1;
            match fimdram::run(
                &program,
                &inputs,
                device,
                RunOptions { filter: Some(&filter), ..RunOptions::default() },
            ) {
                Err(_) => rejected_count += 1,
                Ok(outcome) if has_identical_results(&outcome, &baseline) => {}
                Ok(outcome) => {
                    changed_count += 1;
                    assert_ne!(
                        format_findings(&outcome),
                        "",
                        "{case}: step {step}, channel {channel}, command {index}"
                    );
                }
            }
        }
    }
    println!(
        "of {stream_count} streams, {changed_count} changed a result and {rejected_count} were rejected by the device"
    );
    assert_eq!(stream_count, 1100);
    assert!(
        changed_count >= 400,
        "expected at least 400 accepted mutations that change a result, found {changed_count}"
    );
}

fn format_matvec(row_count: usize) -> String {
    format!(
        "func.func @kernel(%w: tensor<{row_count}x4096xf16>, %x: tensor<4096xf16>) -> tensor<{row_count}xf16> {{
           %start = arith.constant dense<0.0> : tensor<{row_count}xf16>
           %y = linalg.matvec ins(%w, %x : tensor<{row_count}x4096xf16>, tensor<4096xf16>)
                              outs(%start : tensor<{row_count}xf16>) -> tensor<{row_count}xf16>
           return %y : tensor<{row_count}xf16>
         }}"
    )
}

/// Applies `miscompile` to each reduction op after fusion, runs the program, and returns the
/// validation checks that fail.
fn list_failed_checks(source: &str, miscompile: impl Fn(&mut GenericOp)) -> Vec<Check> {
    let options = CompileOptions::default();
    let mut fused = fuse_graph(&import::read(source, &options.read).unwrap());
    for node in &mut fused.nodes {
        match &mut node.origin {
            Origin::Generic(generic_op) if generic_op.reduction.is_some() => miscompile(generic_op),
            _ => {}
        }
    }
    let program = compile_fused(source, fused, &options).unwrap().program;
    let outcome =
        run_on_device("model", &program, &random_inputs(&program, 0), RunOptions::default());
    let validation = outcome.validation.unwrap();
    [Check::Rules, Check::Bits, Check::Equivalence]
        .into_iter()
        .filter(|&check| validation.has_failed(check))
        .collect()
}

#[test]
fn detects_dropped_reduction_terms() {
    assert_eq!(list_failed_checks(&format_matvec(8), |_| {}), []);
    for dropped_count in [1, 16, 128] {
        let failed = list_failed_checks(&format_matvec(8), |generic_op| {
            generic_op.reduction.as_mut().unwrap().extents[0] -= dropped_count
        });
        assert_eq!(failed, [Check::Equivalence], "{dropped_count} terms dropped");
    }
}

#[test]
fn detects_transposed_operand() {
    let transpose = |generic_op: &mut GenericOp| {
        let Scalar::Load(matrix) = &mut generic_op.body.scalars[0] else {
            panic!("expected the matrix load at scalar index 0")
        };
        assert_eq!(matrix.strides, [4096, 1]);
        matrix.strides.reverse();
    };
    assert_eq!(list_failed_checks(&format_matvec(4096), transpose), [Check::Equivalence]);
}

#[test]
fn detects_missing_fence_despite_correct_result() {
    let program = compile_program(&format_matvec(128), create_aam_target(1));
    let inputs = random_inputs(&program, 0);
    let remove_fence = |_: usize, _: Channel, stream: &mut Vec<Transaction>| {
        let fence_indices: Vec<usize> =
            (0..stream.len()).filter(|&index| stream[index] == Transaction::Fence).collect();
        if fence_indices.len() > 10 {
            stream.remove(fence_indices[5]);
        }
    };
    let outcome = run_on_device(
        "model",
        &program,
        &inputs,
        RunOptions { filter: Some(&remove_fence), ..RunOptions::default() },
    );
    assert!(has_identical_results(
        &outcome,
        &run_on_device("model", &program, &inputs, RunOptions::default())
    ));
    assert!(outcome.validation.unwrap().has_failed(Check::Rules));
}

#[test]
fn fails_accuracy_check_with_lower_tolerance() {
    let program = compile_program(&format_matvec(8), create_aam_target(64));
    let options = RunOptions { tolerance: 1e-6, ..RunOptions::default() };
    let validation =
        run_on_device("model", &program, &random_inputs(&program, 0), options).validation.unwrap();
    assert_eq!(
        validation.findings.iter().map(|finding| finding.check).collect::<Vec<_>>(),
        [Check::Accuracy]
    );
}

#[test]
fn detects_corrupted_resident_value_in_consumer_launch() {
    let lines = ["%r = addf %a, %b", "%p = mulf %r, %c", "%q = addf %r, %a"];
    let program =
        compile_program(&format_vector_kernel(40_000, &lines, &["%p", "%q"]), create_aam_target(2));
    let is_read_by_host =
        |node| program.steps.iter().any(|step| step.node == node && step.action == Action::Host);
    let resident_node =
        program.steps.iter().map(|step| step.node).find(|&node| !is_read_by_host(node)).unwrap();
    // The last operand uploaded for %r is %b, which has no other consumer.
    let is_upload = |&(_, step): &(usize, &ProgramStep)| {
        step.node == resident_node && matches!(step.action, Action::Upload(_))
    };
    let (corrupted_step, _) = program.steps.iter().enumerate().rfind(is_upload).unwrap();
    let corrupt_write = |step: usize, channel: Channel, stream: &mut Vec<Transaction>| {
        if let (true, Transaction::Write(_, data)) =
            ((step, channel) == (corrupted_step, Channel(1)), &mut stream[0])
        {
            data.0[3] ^= 0x2000;
        }
    };
    let options = RunOptions { filter: Some(&corrupt_write), ..RunOptions::default() };
    let messages =
        format_findings(&run_on_device("model", &program, &random_inputs(&program, 0), options));
    assert_eq!(
        messages.matches("differs from its FP16 reference in 1 of 40000 values").count(),
        2,
        "{messages}"
    );
}

/// The tensors are large enough that validation does not materialise the results.
#[test]
fn detects_single_element_mismatch_in_large_tensor() {
    let source = format_element_wise("add", 100_000);
    let options = CompileOptions::default();
    let miscompiled =
        fuse_graph(&import::read(&format_element_wise("mul", 100_000), &options.read).unwrap());
    let program = compile_fused(&source, miscompiled, &options).unwrap().program;
    // With all elements 2.0, `a + b == a * b`. Only element 77777 can differ.
    let create_input = |outlier: f32| {
        let mut values = vec![2.0; 100_000];
        values[77_777] = outlier;
        Tensor::new([100_000], values).unwrap()
    };
    let run_and_get_findings = |outlier| {
        format_findings(&run_on_device(
            "model",
            &program,
            &[create_input(2.0), create_input(outlier), create_input(0.0)],
            RunOptions::default(),
        ))
    };
    assert_eq!(
        [
            run_and_get_findings(2.0),
            run_and_get_findings(f32::INFINITY),
            run_and_get_findings(f32::NAN)
        ],
        ["", "", ""]
    );
    assert_eq!(
        run_and_get_findings(3.0)
            .matches("element [77777] of result 0 is 6 but should be 5")
            .count(),
        2
    );
}

#[test]
fn applies_tolerance_to_approximations() {
    let format_source = |function: &str| {
        format!(
            "func.func @kernel(%x: tensor<64xf16>) -> tensor<64xf16> {{
               %y = math.{function} %x : tensor<64xf16>
               return %y : tensor<64xf16>
             }}"
        )
    };
    let options =
        CompileOptions { recipe: Recipe::default().with_approximation(), ..Default::default() };
    let program = fimdram::compile(&format_source("exp"), &options).unwrap().program;
    let run_from = |program: &Program, max_input: f32| {
        let x: Vec<f32> = (0..64).map(|index| max_input - index as f32 / 64.0).collect();
        let device = DeviceSpec::Model.open(&program.target).unwrap();
        fimdram::run(program, &[Tensor::new([64], x).unwrap()], device, RunOptions::default())
    };
    assert_eq!(format_findings(&run_from(&program, 0.0).unwrap()), "");
    // For large negative inputs, the absolute error is small but the relative error is large.
    let messages = format_findings(&run_from(&program, -6.0).unwrap());
    assert!(messages.contains("the error begins at `math.exp` on line 2"), "{messages}");
    assert_matches!(run_from(&program, 0.5), Err(RunError::Domain(_)));

    let mut mismatched = program.clone();
    mismatched.source = format_source("tanh").into();
    let validation = run_from(&mismatched, -6.0).unwrap().validation.unwrap();
    assert!(validation.has_failed(Check::Equivalence));
}

#[test]
fn detects_device_fault_despite_host_fallback() {
    let program = compile_program(
        &format_vector_kernel(4000, &["%r = mulf %a, %b", "%p = mulf %r, %c"], &["%p"]),
        create_aam_target(1),
    );
    let source = program.get_source_text().replace("f16", "f32");
    let options =
        CompileOptions { target: create_aam_target(1), narrow: true, ..CompileOptions::default() };
    let program = fimdram::compile(&source, &options).unwrap().program;
    let make_infinite = |step: usize, _: Channel, stream: &mut Vec<Transaction>| {
        if let (0, Some(Transaction::Write(_, data))) = (step, stream.first_mut()) {
            data.0[0] = 0x7c00;
        }
    };
    let options = RunOptions { filter: Some(&make_infinite), ..RunOptions::default() };
    let outcome = run_on_device("model", &program, &random_inputs(&program, 0), options);
    let validation = outcome.validation.unwrap();
    assert_eq!(outcome.fallbacks.len(), 1);
    assert!(validation.has_failed(Check::Bits) && !validation.has_failed(Check::Accuracy));
}

#[test]
fn detects_device_body_that_differs_from_declared_body() {
    let mut program = compile_program(&format_element_wise("add", 100), create_aam_target(1));
    let mul_program = compile_program(&format_element_wise("mul", 100), create_aam_target(1));
    (program.placements, program.steps, program.buffers) =
        (mul_program.0.placements, mul_program.0.steps, mul_program.0.buffers);
    let outcome =
        run_on_device("model", &program, &random_inputs(&program, 0), RunOptions::default());
    assert!(
        format_findings(&outcome).contains("are not the declared ones"),
        "{}",
        format_findings(&outcome)
    );
    assert!(!outcome.validation.unwrap().has_failed(Check::Bits));
}

#[test]
fn reports_cancellation_only_for_cancelling_sum() {
    let source =
        std::fs::read_to_string(get_repository_path("tests/cases/sum_that_cancels.mlir")).unwrap();
    let program = compile_program(&source, create_aam_target(1));
    let find_cancelling = |terms: [f32; 3]| {
        let inputs = [Tensor::new([3], terms.to_vec()).unwrap()];
        run_on_device("model", &program, &inputs, RunOptions::default())
            .validation
            .unwrap()
            .cancelling_sums
    };
    assert_eq!(find_cancelling([0.25, 1024.0, -1024.0]), [0]);
    assert_eq!(find_cancelling([0.25, 1024.0, 1024.0]), [0; 0]);
}
