//! Differential tests of seeded random programs that mix element types, rounding ops and indexing.

use fimdram_compiler::eval::evaluate_graph;
use fimdram_compiler::fuse::fuse_graph;
use fimdram_compiler::graph::ElementType::{self, Bf16, F16, F32, F64, Integer};
use fimdram_compiler::import::{ReadOptions, read};
use fimdram_tests::{format_findings, get_seeds};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as SeededRng;

use crate::runner::{DifferentialKernel, format_map, run_in_mlir};
use crate::values::FLOATS;

const ELEMENT_COUNT: usize = 48;
const STEP_COUNT: usize = 8;

/// Formats the ops that convert the float `%{name}` of type `from` to `%{name}c` of type `to`.
fn format_conversion(name: &str, from: ElementType, to: ElementType) -> String {
    // MLIR has no conversion between f16 and bf16, and LLVM converts f64 to bf16 via f32.
    let is_direct = from.bit_width() != to.bit_width() && (from, to) != (F64, Bf16);
    let select_op = |from: ElementType, to: ElementType| match from.bit_width().cmp(&to.bit_width())
    {
        std::cmp::Ordering::Less => "extf",
        std::cmp::Ordering::Equal => "bitcast",
        std::cmp::Ordering::Greater => "truncf",
    };
    if is_direct || from == to {
        return format!("%{name}c = arith.{} %{name} : {from} to {to}\n", select_op(from, to));
    }
    format!(
        "%{name}w = arith.{} %{name} : {from} to f32\n%{name}c = arith.{} %{name}w : f32 to {to}\n",
        select_op(from, F32),
        select_op(F32, to)
    )
}

/// Generates random ops that compute `%r` from `%a`, `%b` and the constant `%c`, all of type `ty`.
fn generate_step(ty: ElementType, rng: &mut SeededRng) -> String {
    let to_integer = format!(
        "%low = arith.constant 0.0 : {ty}
         %high = arith.constant {}.0 : {ty}
         %scaled = arith.mulf %a, %c : {ty}
         %above = arith.maxnumf %scaled, %low : {ty}
         %clamped = arith.minnumf %above, %high : {ty}
         %integer = arith.fptosi %clamped : {ty} to i32\n",
        ELEMENT_COUNT - 1
    );
    let other = ["%b", "%b", "%c"].choose(rng).unwrap();
    match rng.random_range(0..12) {
        0..4 => format!(
            "%r = arith.{} %a, {other} : {ty}",
            ["addf", "subf", "mulf"].choose(rng).unwrap()
        ),
        4 => format!("%r = arith.divf %a, %c : {ty}"),
        5 => format!(
            "%r = arith.{} %a, {other} : {ty}",
            ["maximumf", "minimumf"].choose(rng).unwrap()
        ),
        6 => format!(
            "%q = arith.divf %a, %c : {ty}\n%r = math.{} %q : {ty}",
            ["floor", "ceil", "roundeven"].choose(rng).unwrap()
        ),
        7 => format!(
            "%p = arith.cmpf {}, %a, {other} : {ty}\n%r = arith.select %p, %a, {} : {ty}",
            ["ogt", "ule", "oeq"].choose(rng).unwrap(),
            ["%b", "%c"].choose(rng).unwrap()
        ),
        8 => format!(
            "%i = linalg.index 0 : index
             %j = arith.index_cast %i : index to i64
             %position = arith.sitofp %j : i64 to {ty}
             %q = arith.divf %position, %c : {ty}
             %cell = math.floor %q : {ty}
             %r = arith.addf %a, %cell : {ty}"
        ),
        9 => format!(
            "{to_integer}%i = arith.index_cast %integer : i32 to index
             %t = tensor.extract %v0[%i] : tensor<{ELEMENT_COUNT}xf16>
             {}%r = arith.addf %tc, %b : {ty}",
            format_conversion("t", F16, ty)
        ),
        10 => format!(
            "{to_integer}%factor = arith.constant 1103515245 : i32
             %hash = arith.muli %integer, %factor : i32
             %byte = arith.trunci %hash : i32 to {byte}
             %r = arith.sitofp %byte : {byte} to {ty}",
            byte = Integer(*[4, 8].choose(rng).unwrap())
        ),
        _ => format!(
            "%k = arith.divf %c, %three : {ty}\n%m = math.absf %a : {ty}\n%s = math.sqrt %m : {ty}\n%r = arith.mulf %s, %k : {ty}"
        ),
    }
}

fn generate_program(seed: u64) -> DifferentialKernel {
    let mut rng = SeededRng::seed_from_u64(seed);
    let mut generate_input = |_| {
        (F16, (0..ELEMENT_COUNT).map(|_| F16.encode_float(rng.random_range(-6.0..6.0))).collect())
    };
    let inputs = Vec::from_iter((0..2).map(&mut generate_input));
    let (mut types, mut body) = (vec![F16; 2], String::new());
    for _ in 0..STEP_COUNT {
        let (last, other) = (types.len() - 1, rng.random_range(0..types.len()));
        let ty = if rng.random() { types[last] } else { *FLOATS.choose(&mut rng).unwrap() };
        let constant = [0.1, 1.6, 3.0, 7.0, -0.3, 49.0].choose(&mut rng).unwrap();
        let ops = format!(
            "%c = arith.constant {constant:?} : {ty}\n%three = arith.constant 3.0 : {ty}\n{}{}{}",
            format_conversion("x0", types[last], ty).replace("%x0c", "%a"),
            format_conversion("x1", types[other], ty).replace("%x1c", "%b"),
            generate_step(ty, &mut rng)
        );
        body += &format_map(
            (types.len(), ty),
            &[(last, types[last]), (other, types[other])],
            &ops,
            ELEMENT_COUNT,
        );
        types.push(ty);
    }
    let result = types[types.len() - 1];
    body += &format!("return %v{} : tensor<{ELEMENT_COUNT}x{result}>", types.len() - 1);
    DifferentialKernel { name: format!("seed {seed}"), inputs, body, result, max_ulps: 0 }
}

fn generate_programs() -> Vec<DifferentialKernel> {
    get_seeds(200).map(generate_program).collect()
}

#[test]
#[ignore = "needs mlir-opt-22 and mlir-runner-22"]
fn random_programs_match_mlir_runner_on_the_host() {
    let kernels = generate_programs();
    for (kernel, expected) in kernels.iter().zip(run_in_mlir(&kernels)) {
        let source = kernel.format_function("kernel", "");
        let pinned = kernel.run_on_model("fimdram.site = \"host\"");
        assert_eq!(kernel.find_mismatch(pinned.results[0].values(), &expected), None, "{source}");
        let fused = fuse_graph(&read(&source, &ReadOptions::default()).unwrap());
        let results = evaluate_graph(&fused, &kernel.build_arguments());
        assert_eq!(kernel.find_mismatch(&results[0], &expected), None, "fused: {source}");
    }
}

#[test]
fn random_programs_are_valid_with_default_placement() {
    let mut launching_count = 0;
    let check = |kernel: &DifferentialKernel| {
        let outcome = kernel.run_on_model("");
        launching_count += usize::from(outcome.cycles.kernel > 0);
        let messages = format_findings(&outcome);
        (!messages.is_empty()).then(|| format!("{}: {messages}", kernel.name))
    };
    let kernels = generate_programs();
    let failures: String = kernels.iter().filter_map(check).collect();
    assert_eq!(failures, "");
    assert!(launching_count >= kernels.len() / 2, "only {launching_count} programs use the device");
}
