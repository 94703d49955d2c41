//! Accuracy and domain of the on-device approximations of sigmoid, tanh and exp.

use fimdram::{CompileOptions, Program, RunOptions, Target, Tensor, compile, random_inputs};
use fimdram_compiler::graph::{APPROXIMATION_ERROR, Values};
use fimdram_tests::{
    create_aam_target, create_hd_target, create_strict_target, format_findings, run_on_device,
};
use half::f16;

const SIGMOID: &str = "%one = arith.constant dense<1.0> : !T
                       %0 = arith.negf %x : !T
                       %1 = math.exp %0 : !T
                       %2 = arith.addf %1, %one : !T
                       %y = arith.divf %one, %2 : !T";

/// Compiles `body` with approximation enabled. It computes `%y` from `%x`, both of type `!T`, a
/// tensor with shape `extents`.
fn compile_with_approximation(body: &str, extents: &str, target: Target) -> Program {
    let text = format!(
        "!T = tensor<{extents}xf16>\nfunc.func @f(%x: !T) -> !T {{\n{body}\nreturn %y : !T\n}}"
    );
    let mut options = CompileOptions { target, ..CompileOptions::default() };
    options.recipe = options.recipe.with_approximation();
    compile(&text, &options).unwrap().program
}

#[test]
fn error_is_bounded_for_all_finite_inputs() {
    type Function = fn(f64) -> f64;
    let functions: [(&str, &str, Function, f64); 3] = [
        ("sigmoid", SIGMOID, |x| 1.0 / (1.0 + (-x).exp()), f64::INFINITY),
        ("tanh", "%y = math.tanh %x : !T", f64::tanh, f64::INFINITY),
        ("exp", "%y = math.exp %x : !T", f64::exp, 0.0),
    ];
    for (name, body, reference, max_input) in functions {
        let inputs: Vec<f16> = (0..=u16::MAX)
            .map(f16::from_bits)
            .filter(|x| x.is_finite() && x.to_f64() <= max_input)
            .collect();
        let tensor = Tensor::new(vec![inputs.len()], inputs.clone()).unwrap();
        for target in [create_aam_target(8), create_strict_target(8), create_hd_target(8)] {
            let program = compile_with_approximation(body, &inputs.len().to_string(), target);
            let outcome = run_on_device(
                "model",
                &program,
                std::slice::from_ref(&tensor),
                RunOptions::default(),
            );
            assert_eq!(
                (format_findings(&outcome).as_str(), program.compute_offload_fraction()),
                ("", 1.0)
            );
            let pairs = inputs.iter().map(|x| x.to_f64()).zip(outcome.results[0].values().to_f64());
            let errors = pairs.map(|(x, y)| (x, (y - reference(x)).abs()));
            assert!(errors.clone().all(
                |(x, error)| error <= if x.abs() > 40.0 { 1e-15 } else { APPROXIMATION_ERROR }
            ));
            let max_error = errors.map(|(_, error)| error).fold(0.0, f64::max);
            println!(
                "{name} on {}: maximum error {max_error:.4} over {} inputs",
                program.target.name,
                inputs.len()
            );
        }
    }
}

#[test]
fn approximates_exp_only_for_non_positive_operands() {
    for (body, is_approximated) in [
        ("%y = linalg.softmax dimension(0) ins(%x : !T) outs(%x : !T) -> !T", true),
        ("%0 = arith.mulf %x, %x : !T\n%1 = arith.negf %0 : !T\n%y = math.exp %1 : !T", true),
        ("%0 = arith.mulf %x, %x : !T\n%y = math.exp %0 : !T", false),
        // Subtracting a row maximum broadcast along columns does not bound the operand.
        (
            "%low = arith.constant dense<0xFC00> : tensor<9xf16>
             %max = linalg.reduce { arith.maximumf } ins(%x : !T) outs(%low : tensor<9xf16>) dimensions = [1]
             %0 = linalg.broadcast ins(%max : tensor<9xf16>) outs(%x : !T) dimensions = [0]
             %1 = arith.subf %x, %0 : !T
             %y = math.exp %1 : !T",
            false,
        ),
    ] {
        let program = compile_with_approximation(body, "9x9", create_aam_target(1));
        assert_eq!(program.graph.has_approximations(), is_approximated, "{body}");
        assert_eq!(format_findings(&run_on_device("model", &program, &random_inputs(&program, 1), RunOptions::default())), "");
    }
}

#[test]
fn reports_positive_argument_of_approximated_exp() {
    let program = compile_with_approximation("%y = math.exp %x : !T", "3", create_aam_target(1));
    let error = program.graph.check_domains(&[Values::from(vec![-1.0, 0.0, 0.5])]).unwrap_err();
    assert_eq!((error.element, error.exp.line), (2, 3));
}
