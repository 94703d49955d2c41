//! Tests of `Runtime`: residency of programs and weights, and buffer relocation.

use std::assert_matches;
use std::io::{Read, Seek};

use fimdram::{
    CostCategory, DeviceSpec, Kernel, Outcome, Program, Reference, RunOptions, Runtime,
    RuntimeError, Tensor, random_inputs,
};
use fimdram_arch::{Burst, Channel, CommandKind, Row, Transaction};
use fimdram_compiler::import;
use fimdram_tests::kernels::{format_matmul, format_vector_kernel};
use fimdram_tests::{
    compile_program, create_aam_target, create_hd_target, create_strict_target, format_findings,
    get_repository_path, has_identical_results, list_directory, run_on_device,
};
use fimdram_trace::text::{Payload, Reader};

const MATVEC_SOURCE: &str = "
    func.func @kernel(%w: tensor<300x200xf16>, %x: tensor<200xf16>) -> tensor<300xf16> {
      %start = arith.constant dense<0.0> : tensor<300xf16>
      %y = linalg.matvec ins(%w, %x : tensor<300x200xf16>, tensor<200xf16>)
                         outs(%start : tensor<300xf16>) -> tensor<300xf16>
      return %y : tensor<300xf16>
    }";
const VECTOR_ADD_SOURCE: &str = "
    func.func @kernel(%a: tensor<9000xf16>, %b: tensor<9000xf16>) -> tensor<9000xf16> {
      %sum = arith.addf %a, %b : tensor<9000xf16>
      return %sum : tensor<9000xf16>
    }";

fn read_example(name: &str) -> String {
    std::fs::read_to_string(get_repository_path(&format!("examples/{name}.mlir"))).unwrap()
}

fn open_runtime() -> Runtime {
    Runtime::open(&create_aam_target(4), &DeviceSpec::Model).unwrap()
}

/// Launches `kernel`, and asserts that the run is valid and matches a run on a newly opened device.
fn launch_and_check(runtime: &mut Runtime, kernel: &mut Kernel, inputs: &[Tensor]) -> Outcome {
    let outcome = runtime.launch(kernel, inputs).unwrap();
    assert_eq!(format_findings(&outcome), "");
    assert!(has_identical_results(
        &outcome,
        &run_on_device("model", kernel.program(), inputs, RunOptions::default())
    ));
    outcome
}

#[test]
fn uploads_weights_only_when_changed() {
    let mut runtime = open_runtime();
    let mut kernel = runtime.load(compile_program(MATVEC_SOURCE, create_aam_target(4))).unwrap();
    let [first, second, copy] = [0, 1, 0].map(|seed| random_inputs(kernel.program(), seed));
    let mut launch_and_measure = |w: &[Tensor], x: &[Tensor]| {
        let outcome = launch_and_check(&mut runtime, &mut kernel, &[w[0].clone(), x[1].clone()]);
        let load_write_count = outcome.traffic.count_commands(CommandKind::Wr)
            - outcome.kernel.count_commands(CommandKind::Wr);
        assert_eq!(outcome.cycles.load > 0, load_write_count > 0);
        (load_write_count, outcome.cycles.kernel)
    };
    let (write_count, cycles) = launch_and_measure(&first, &first);
    assert!(write_count >= 300 * 200 / 16);
    assert_eq!(launch_and_measure(&first, &second), (0, cycles));
    assert_eq!(launch_and_measure(&copy, &first), (0, cycles));
    assert_eq!(launch_and_measure(&second, &first), (write_count, cycles));
    assert_eq!(launch_and_measure(&first, &first), (write_count, cycles));
}

#[test]
fn keeps_multiple_programs_resident() {
    let mut runtime = open_runtime();
    let sources = [
        (MATVEC_SOURCE.to_owned(), 4),
        (read_example("mlp"), 4),
        (VECTOR_ADD_SOURCE.to_owned(), 3),
    ];
    let mut kernels = sources.map(|(source, channels)| {
        runtime.load(compile_program(&source, create_aam_target(channels))).unwrap()
    });
    for round in 0..3 {
        for kernel in &mut kernels {
            let inputs = random_inputs(kernel.program(), round / 2);
            let load = launch_and_check(&mut runtime, kernel, &inputs).cycles.load;
            assert!(round != 0 || load > 0);
            assert!(round != 1 || load == 0);
        }
    }
    runtime.close().unwrap();
}

#[test]
fn relocates_buffers_without_patching_microkernels() {
    let program = compile_program(VECTOR_ADD_SOURCE, create_aam_target(4));
    let inputs = random_inputs(&program, 0);
    // Returns the data written to reserved rows, and the lowest data row written.
    let record_writes = |bases: &[Row]| {
        let mut file = tempfile::tempfile().unwrap();
        let device = DeviceSpec::Model.open(&program.target).unwrap();
        let mut runtime =
            Runtime::new(&program.target, device, None, Some(Box::new(file.try_clone().unwrap())));
        let mut kernel = runtime.load_at(program.clone(), bases).unwrap();
        launch_and_check(&mut runtime, &mut kernel, &inputs);
        runtime.close().unwrap();

        let mut text = Vec::new();
        file.rewind().and_then(|()| file.read_to_end(&mut text)).unwrap();
        let mut reader = Reader::new(&text[..]).unwrap();
        let (mut control, mut rows): (Vec<Burst>, Vec<Row>) = Default::default();
        while let Some(record) = reader.next_record(&program.target.geometry).unwrap() {
            let Payload::Transaction(Transaction::Write(address, data)) = record.payload else {
                continue;
            };
            match program.target.rows.is_reserved(address.row) {
                true => control.push(data),
                false => rows.push(address.row),
            }
        }
        (control, rows.into_iter().min().unwrap())
    };
    let relocated_bases: Vec<Row> =
        (0..program.buffers.len() as u16).map(|index| Row(3000 - 200 * index)).collect();
    let ((control, first_row), (relocated_control, relocated_first_row)) =
        (record_writes(&program.get_default_bases()), record_writes(&relocated_bases));
    assert!(!control.is_empty() && control == relocated_control);
    assert_eq!([first_row, relocated_first_row], [Row(0), *relocated_bases.last().unwrap()]);
}

#[test]
fn rejects_invalid_base_rows() {
    let mut runtime = open_runtime();
    let mut program = compile_program(VECTOR_ADD_SOURCE, create_aam_target(4));
    program.buffers.iter_mut().for_each(|buffer| buffer.alignment = 1);
    program.buffers[0].alignment = 4;
    let create_bases = |first_row: u16, stride: u16| -> Vec<Row> {
        (0..program.buffers.len() as u16).map(|index| Row(first_row + stride * index)).collect()
    };
    let kernel = runtime.load_at(program.clone(), &create_bases(100, 8)).unwrap();
    let mut get_load_error = |bases: &[Row]| runtime.load_at(program.clone(), bases).unwrap_err();
    assert_matches!(get_load_error(&[]), RuntimeError::BaseCount { bases: 0, .. });
    assert_matches!(
        get_load_error(&create_bases(2, 8)),
        RuntimeError::Misaligned { buffer: 0, alignment: 4 }
    );
    assert_matches!(
        get_load_error(&create_bases(4096, 8)),
        RuntimeError::RowsNotAddressable { buffer: 0, .. }
    );
    assert_matches!(get_load_error(&create_bases(8, 0)), RuntimeError::Overlap { buffer: 1 });
    assert_matches!(get_load_error(&create_bases(100, 50)), RuntimeError::Overlap { buffer: 0 });
    drop(kernel);
    runtime.load_at(program.clone(), &create_bases(100, 50)).unwrap();

    let with_rows = |rows| {
        let mut large: Program = program.clone();
        large.buffers.iter_mut().max_by_key(|buffer| buffer.base).unwrap().rows = rows;
        large
    };
    let _resident_kernel = runtime.load(with_rows(3000)).unwrap();
    assert_matches!(runtime.load(with_rows(2000)), Err(RuntimeError::OutOfRows { .. }));
    assert!(runtime.load(program.clone()).unwrap().bases()[0].0.is_multiple_of(4));
}

#[test]
fn rejects_mismatched_target_runtime_and_inputs() {
    let mut runtime = open_runtime();
    for target in [create_aam_target(8), create_strict_target(4)] {
        assert_matches!(
            runtime.load(compile_program(VECTOR_ADD_SOURCE, target)),
            Err(RuntimeError::TargetMismatch(_))
        );
    }
    let mut kernel =
        runtime.load(compile_program(VECTOR_ADD_SOURCE, create_aam_target(4))).unwrap();
    let inputs = random_inputs(kernel.program(), 0);
    assert_matches!(
        open_runtime().launch(&mut kernel, &inputs),
        Err(RuntimeError::RuntimeMismatch)
    );
    // Invalid inputs must not change the runtime's state.
    assert_matches!(runtime.launch(&mut kernel, &inputs[..1]), Err(RuntimeError::Run(_)));
    let validated = launch_and_check(&mut runtime, &mut kernel, &inputs);
    runtime.stop_validating();
    let unvalidated = runtime.launch(&mut kernel, &inputs).unwrap();
    assert!(unvalidated.validation.is_none() && has_identical_results(&validated, &unvalidated));
}

#[test]
fn attributes_all_kernel_cycles_with_and_without_controller_sharing() {
    let mut run_count = 0;
    for path in list_directory(&get_repository_path("tests/cases")) {
        let source = std::fs::read_to_string(&path).unwrap();
        let options =
            fimdram::CompileOptions { target: create_aam_target(8), ..Default::default() };
        let Ok(fimdram::Compilation { program, .. }) = fimdram::compile(&source, &options) else {
            continue;
        };
        let inputs = random_inputs(&program, 0);
        let run_unvalidated = |options| {
            run_on_device("model", &program, &inputs, RunOptions { validate: false, ..options })
        };
        let shared = run_unvalidated(RunOptions::default());
        // Setting a filter disables controller sharing between channels.
        let unshared =
            run_unvalidated(RunOptions { filter: Some(&|_, _, _| {}), ..RunOptions::default() });
        assert!(has_identical_results(&shared, &unshared), "{}", path.display());
        assert_eq!(
            (shared.cycles, shared.kernel),
            (unshared.cycles, unshared.kernel),
            "{}",
            path.display()
        );
        assert_eq!(shared.kernel.breakdown.sum_cycles(), shared.cycles.kernel);
        assert!(
            shared.kernel.breakdown[CostCategory::Useful] >= shared.cycles.floor,
            "{}",
            path.display()
        );
        run_count += 1;
    }
    assert!(run_count >= 20);
}

#[test]
fn records_kernel_phase_timeline_of_one_channel() {
    let program = compile_program(MATVEC_SOURCE, create_aam_target(1));
    let options = RunOptions { watch: Some(Channel(0)), ..RunOptions::default() };
    let outcome = run_on_device("model", &program, &random_inputs(&program, 0), options);
    assert_eq!(outcome.timeline.len() as u64, outcome.kernel.commands.iter().sum::<u64>());
    assert!(outcome.timeline.is_sorted_by_key(|timed| timed.cycle));
    assert_eq!(outcome.timeline[0].cycle.0 % 3900, 1950);
}

#[test]
fn validates_against_shared_reference() {
    let [program, other] = [MATVEC_SOURCE, VECTOR_ADD_SOURCE]
        .map(|source| compile_program(source, create_aam_target(2)));
    let source = import::read(MATVEC_SOURCE, &program.read_options).unwrap();
    let reference = Reference::new(source, &random_inputs(&program, 0)).unwrap();
    let is_valid = |program: &Program, seed| {
        let options = RunOptions { reference: Some(&reference), ..RunOptions::default() };
        format_findings(&run_on_device("model", program, &random_inputs(program, seed), options))
            .is_empty()
    };
    assert_eq!(
        [is_valid(&program, 0), is_valid(&program, 1), is_valid(&other, 0)],
        [true, false, false]
    );
}

#[test]
fn relaunch_is_valid_after_each_argument_update() {
    let lines = ["%r = addf %a, %b", "%p = mulf %r, %c", "%n = dot %r, %a"];
    let sources = [
        format_vector_kernel(9000, &lines, &["%p", "%n"]),
        format_matmul(200, 16, 96),
        read_example("residual"),
    ];
    for target in [create_aam_target(4), create_strict_target(4), create_hd_target(4)] {
        let mut runtime = Runtime::open(&target, &DeviceSpec::Model).unwrap();
        for source in &sources {
            let mut kernel = runtime.load(compile_program(source, target.clone())).unwrap();
            let mut inputs = random_inputs(kernel.program(), 0);
            launch_and_check(&mut runtime, &mut kernel, &inputs);
            for (index, input) in random_inputs(kernel.program(), 1).into_iter().enumerate() {
                inputs[index] = input;
                launch_and_check(&mut runtime, &mut kernel, &inputs);
            }
        }
    }
}

#[test]
fn caches_static_argument_uploaded_in_kernel_phase() {
    // Adding adjacent elements uploads each element twice. Only the first copy counts as load
    // phase.
    let source = "
        func.func @kernel(%a: tensor<4097xf16> ATTRIBUTES) -> tensor<4096xf16> {
          %x = tensor.extract_slice %a[0] [4096] [1] : tensor<4097xf16> to tensor<4096xf16>
          %y = tensor.extract_slice %a[1] [4096] [1] : tensor<4097xf16> to tensor<4096xf16>
          %sum = arith.addf %x, %y : tensor<4096xf16>
          return %sum : tensor<4096xf16>
        }";
    let count_saved_writes = |attributes: &str| {
        let mut runtime = open_runtime();
        let mut kernel = runtime
            .load(compile_program(&source.replace("ATTRIBUTES", attributes), create_aam_target(4)))
            .unwrap();
        let inputs = random_inputs(kernel.program(), 0);
        let [first, second] =
            [(); 2].map(|()| launch_and_check(&mut runtime, &mut kernel, &inputs).kernel);
        first.count_commands(CommandKind::Wr) - second.count_commands(CommandKind::Wr)
    };
    assert_eq!(count_saved_writes(""), 0);
    assert!(count_saved_writes("{cinm.static}") >= 4096 / 16);
}
