//! Compares compiled random loop nests with a reference interpreter, on small integers.

mod generator;
mod language;

use fimdram::{CompileOptions, RunOptions, Tensor, random_inputs};
use fimdram_compiler::compile_fused;
use fimdram_compiler::eval::evaluate_graph;
use fimdram_compiler::fuse::fuse_graph;
use fimdram_compiler::graph::{Origin, Values};
use fimdram_compiler::import::{ReadOptions, read};
use fimdram_tests::{
    compile_program, create_aam_target, format_findings, get_seeds, run_on_device,
};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as SeededRng;

use generator::{ARGUMENT_COUNT, INPUT_COUNT, generate_function};

/// FP16 represents every integer up to this magnitude exactly.
const MAX_EXACT_F16: f64 = 2048.0;
const MAX_EXACT_F64: f64 = 1e15;

struct LoopNestCase {
    text: String,
    inputs: Vec<Tensor>,
    expected: Vec<Vec<f64>>,
    /// An upper bound on every intermediate magnitude, for any summation order.
    max_magnitude: f64,
}

/// Generates a test case for each seed. `FIMDRAM_SEEDS` overrides `default_count`.
fn generate_cases(default_count: u64) -> impl Iterator<Item = (u64, LoopNestCase)> {
    get_seeds(default_count).map(|seed| {
        let rng = &mut SeededRng::seed_from_u64(seed);
        let function = generate_function(rng);
        let shapes = &function.shapes[..ARGUMENT_COUNT];
        let generate_data = |shape: &Vec<usize>| {
            (0..shape.iter().product()).map(|_| rng.random_range(-2..3)).collect()
        };
        let data: Vec<Vec<i64>> = shapes.iter().map(generate_data).collect();
        let (interpreter, outputs) =
            (function.interpret(&data), (INPUT_COUNT..ARGUMENT_COUNT).collect::<Vec<_>>());
        let build_tensor = |(shape, data): (&Vec<usize>, &Vec<i64>)| {
            Tensor::new(shape.clone(), data.iter().map(|&x| x as f64).collect::<Vec<_>>()).unwrap()
        };
        let case = LoopNestCase {
            text: function.to_mlir(seed % 2 == 0, &outputs),
            inputs: shapes.iter().zip(&data).map(build_tensor).collect(),
            expected: outputs
                .iter()
                .map(|&buffer| interpreter.buffers[buffer].iter().map(|x| x.value).collect())
                .collect(),
            max_magnitude: interpreter.max_magnitude,
        };
        (seed, case)
    })
}

#[test]
fn imported_and_raised_graphs_match_interpreter() {
    let mut counts = [0, 0];
    for (seed, LoopNestCase { text, inputs, expected, .. }) in
        generate_cases(600).filter(|(_, case)| case.max_magnitude < MAX_EXACT_F64)
    {
        let imported = read(&text, &ReadOptions::default())
            .unwrap_or_else(|error| panic!("seed {seed}: {error}\n{text}"));
        let raised = fuse_graph(&imported);
        let arguments: Vec<Values> = inputs.iter().map(|input| input.values().clone()).collect();
        for (form, graph) in [("imported", &imported), ("raised", &raised)] {
            assert_eq!(graph.verify(), Ok(()), "seed {seed}, as {form}\n{text}");
            // Evaluate in wider types, because the expected integers may not be exact in f16.
            let results: Vec<_> = evaluate_graph(&graph.widen_to_f64(false), &arguments)
                .iter()
                .map(Values::to_f64)
                .collect();
            assert!(results == expected, "seed {seed} differs as {form}\n{text}");
        }
        counts[usize::from(
            raised.nodes.iter().any(|node| matches!(node.origin, Origin::LoopNest(_))),
        )] += 1;
    }
    let [raised_count, sequential_count] = counts;
    println!(
        "{raised_count} nests were fully raised, and {sequential_count} have sequential loops"
    );
    assert!(raised_count > sequential_count / 3 && sequential_count > raised_count / 5);
}

#[test]
fn model_results_match_interpreter() {
    let (mut run_count, mut device_run_count) = (0, 0);
    for (seed, LoopNestCase { text, inputs, expected, .. }) in
        generate_cases(150).filter(|(_, case)| case.max_magnitude <= MAX_EXACT_F16)
    {
        let program = compile_program(&text, create_aam_target(2));
        let outcome = run_on_device("model", &program, &inputs, RunOptions::default());
        assert_eq!(format_findings(&outcome), "", "seed {seed}\n{text}");
        let results: Vec<_> =
            outcome.results.iter().map(|result| result.values().to_f64()).collect();
        assert!(results == expected, "seed {seed} differs\n{text}");
        (run_count, device_run_count) = (
            run_count + 1,
            device_run_count + usize::from(program.compute_offload_fraction() > 0.0),
        );
    }
    assert!(
        device_run_count > run_count / 4,
        "only {device_run_count} of {run_count} runs used the device"
    );
}

#[test]
fn validation_detects_ignored_loop_carried_dependence() {
    let in_place = "func.func @f(%x: memref<32xf16>) {
        %old = memref.alloc() : memref<32xf16>
        memref.copy %x, %old : memref<32xf16> to memref<32xf16>
        affine.for %i = 1 to 32 {
          %a = affine.load %x[%i - 1] : memref<32xf16>
          %b = arith.addf %a, %a : f16
          affine.store %b, %x[%i] : memref<32xf16>
        }
        return
      }";
    let out_of_place = in_place.replace("load %x", "load %old");
    let miscompiled = fuse_graph(&read(&out_of_place, &ReadOptions::default()).unwrap());
    let program = compile_fused(in_place, miscompiled, &CompileOptions::default()).unwrap().program;
    let outcome =
        run_on_device("model", &program, &random_inputs(&program, 1), RunOptions::default());
    assert!(format_findings(&outcome).contains("the compiled computation is not the source's"));
}
