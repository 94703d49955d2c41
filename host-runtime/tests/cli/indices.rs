//! A data-dependent out-of-bounds index is an error, unless the source guards the access.

use fimdram::{CompileOptions, DeviceSpec, RunError, Runtime, RuntimeError, Tensor};

use crate::common::TestDirectory;

/// Returns a kernel that indexes a 3x4 table with each of 8 indices. `body` starts on line 5.
fn format_tensor_kernel(body: &str) -> String {
    format!(
        "func.func @f(%table: tensor<3x4xf16>, %indices: tensor<8xi32>) -> tensor<8xf16> {{
           %one = arith.constant 1 : index %zero = arith.constant 0.0 : f16
           %y = tensor.generate {{ ^bb0(%i: index): %raw = tensor.extract %indices[%i] : tensor<8xi32>
             %at = arith.index_cast %raw : i32 to index
             {body}
             tensor.yield %v : f16
           }} : tensor<8xf16>
           return %y : tensor<8xf16>
         }}"
    )
}

/// Returns the kernel of [`format_tensor_kernel`] as a loop over memrefs.
fn format_memref_kernel(body: &str) -> String {
    format!(
        "func.func @f(%table: memref<3x4xf16>, %indices: memref<8xi32>, %y: memref<8xf16>) {{
           %one = arith.constant 1 : index %zero = arith.constant 0.0 : f16
           affine.for %i = 0 to 8 {{ %raw = affine.load %indices[%i] : memref<8xi32>
             %at = arith.index_cast %raw : i32 to index
             {body}
             affine.store %v, %y[%i] : memref<8xf16>
           }}
           return
         }}"
    )
}

fn create_table() -> Tensor {
    Tensor::new([3, 4], Vec::from_iter((1..=12u8).map(f32::from))).unwrap()
}

fn create_indices(index_5: f32) -> Tensor {
    Tensor::new([8], vec![0.0, 1.0, 2.0, 0.0, 1.0, index_5, 2.0, 0.0]).unwrap()
}

fn create_directory(source: &str, index_5: f32) -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write("k.mlir", source);
    directory.write_tensor("table.npy", &create_table());
    directory.write_tensor("at.npy", &create_indices(index_5));
    directory
}

#[test]
fn reports_out_of_bounds_index_with_line() {
    let compared = "%big = arith.cmpf ogt, %x, %zero : f16 %v = arith.uitofp %big : i1 to f16";
    let doubled = "%v = arith.addf %x, %x : f16";
    let mut sources = Vec::new();
    // A column index equal to the extent is out of bounds although its linear index is valid.
    for (subscripts, extent) in [("%at, %one", 3.0), ("%one, %at", 4.0)] {
        let store = format!("memref.store %zero, %table[{subscripts}] : memref<3x4xf16>");
        let store_only = format!("{store} %v = arith.constant 1.0 : f16");
        sources.push((format_memref_kernel(&store_only), extent, "line 5 "));
        for consumer in [doubled, compared] {
            let extract = format!("%x = tensor.extract %table[{subscripts}] : tensor<3x4xf16>");
            let load = format!("%x = memref.load %table[{subscripts}] : memref<3x4xf16>");
            sources.extend([
                (format_tensor_kernel(&format!("{extract} {consumer}")), extent, "line 3 "),
                (format_memref_kernel(&format!("{load} {consumer}")), extent, "line 5 "),
                (format_memref_kernel(&format!("{load} {consumer} {store}")), extent, "line 5 "),
            ]);
        }
    }
    for (source, extent, line) in sources {
        create_directory(&source, extent - 1.0)
            .run("run k.mlir table.npy at.npy")
            .assert_output(0, &["valid"]);
        for (index, option) in [(extent, ""), (-1.0, ""), (extent, " --no-validate")] {
            let run = format!("run k.mlir table.npy at.npy --out results{option}");
            create_directory(&source, index)
                .assert_rejects(&run, &["k.mlir", line, "out of range"]);
        }
    }
}

#[test]
fn accepts_guarded_out_of_bounds_index() {
    let source = format_memref_kernel(
        "%first = arith.constant 0 : index
         %is_used = arith.cmpi sge, %at, %first : index
         %v = scf.if %is_used -> f16 {
           %x = memref.load %table[%one, %at] : memref<3x4xf16>
           %square = arith.mulf %x, %x : f16
           scf.yield %square : f16
         } else { scf.yield %zero : f16 }",
    );
    let directory = create_directory(&source, -1.0);
    directory.run("run k.mlir table.npy at.npy --out .").assert_output(0, &["valid"]);
    let squares = directory.read_tensor("result0.npy").values().to_f64();
    assert_eq!(squares, [25.0, 36.0, 49.0, 25.0, 36.0, 0.0, 49.0, 25.0]);
}

#[test]
fn runtime_remains_usable_after_out_of_bounds_index() {
    let source = format_tensor_kernel("%v = tensor.extract %table[%one, %at] : tensor<3x4xf16>");
    let program = fimdram::compile(&source, &CompileOptions::default()).unwrap().program;
    let mut runtime = Runtime::open(&program.target, &DeviceSpec::Model).unwrap();
    let mut kernel = runtime.load(program).unwrap();
    let launch_error = runtime.launch(&mut kernel, &[create_table(), create_indices(4.0)]).err();
    std::assert_matches!(
        launch_error,
        Some(RuntimeError::Run(RunError::Index(error))) if error.element == [5]
    );
    let outcome = runtime.launch(&mut kernel, &[create_table(), create_indices(3.0)]).unwrap();
    assert_eq!(outcome.results[0].values().to_f64()[5], 8.0);
}
