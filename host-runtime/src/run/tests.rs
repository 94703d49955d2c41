//! Tests of the launch path.

use fimdram_arch::{Channel, Transaction};
use fimdram_compiler::program::Action;
use fimdram_driver::DriverError;

use crate::{
    CompileOptions, DeviceSpec, Outcome, Program, RunError, RunOptions, Runtime, compile,
    random_inputs, run,
};

fn compile_addition() -> Program {
    let source = "
        func.func @add(%x: tensor<4096xf16>, %y: tensor<4096xf16>) -> tensor<4096xf16> {
          %z = arith.addf %x, %y : tensor<4096xf16>
          return %z : tensor<4096xf16>
        }";
    compile(source, &CompileOptions::default()).unwrap().program
}

fn run_on_model(program: &Program, options: RunOptions) -> Result<Outcome, RunError> {
    let device = DeviceSpec::Model.open(&program.target).unwrap();
    run(program, &random_inputs(program, 0), device, options)
}

#[test]
fn rejects_gather_with_missing_read() {
    let program = compile_addition();
    let remove_read = |step_index: usize, channel: Channel, transactions: &mut Vec<Transaction>| {
        if matches!(program.steps[step_index].action, Action::Gather(_)) && channel == Channel(0) {
            let index = transactions.iter().position(|it| matches!(it, Transaction::Read(_)));
            transactions.remove(index.unwrap());
        }
    };
    let options =
        RunOptions { validate: false, filter: Some(&remove_read), ..RunOptions::default() };
    let result = run_on_model(&program, options).map(|outcome| outcome.cycles);
    let Err(RunError::Driver(DriverError::ReadCount { channel, expected, actual })) = result else {
        panic!("expected a read count error, found {result:?}");
    };
    assert_eq!((channel, actual), (Channel(0), expected - 1));
}

#[test]
fn run_matches_first_runtime_launch() {
    let program = compile_addition();
    let expected = run_on_model(&program, RunOptions::default()).unwrap();

    let inputs = random_inputs(&program, 0);
    let mut runtime = Runtime::open(&program.target, &DeviceSpec::Model).unwrap();
    let mut kernel = runtime.load(program).unwrap();
    let actual = runtime.launch(&mut kernel, &inputs).unwrap();

    assert_eq!(actual.results[0].values().as_bytes(), expected.results[0].values().as_bytes());
    assert_eq!((actual.cycles, actual.kernel), (expected.cycles, expected.kernel));
    assert_eq!(actual.validation, expected.validation);
}
