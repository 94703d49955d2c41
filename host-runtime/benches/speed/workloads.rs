//! Parameterised benchmark kernels and their input files.

use std::fs::{self, File};
use std::path::PathBuf;

use fimdram::{CompileOptions, Program, Target, Tensor, compile, npy};
use half::f16;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tempfile::TempDir;

use crate::options::Result;

pub struct Workload {
    pub name: String,
    pub mlir: String,
    /// The shape of each FP16 argument.
    pub arguments: Vec<Vec<usize>>,
}

/// The paths of a kernel and then of its inputs, in a directory that is deleted on drop.
pub struct WorkloadFiles {
    pub directory: TempDir,
    pub paths: Vec<PathBuf>,
}

fn format_dimensions(shape: &[usize]) -> String {
    shape.iter().map(|extent| format!("{extent}x")).collect()
}

impl Workload {
    /// Wraps `body` in a function. `$0`, `$1`, ... expand to the types of the arguments `%0`,
    /// `%1`, ..., and `$r` to the type of the result `%r` and of `%zeros`.
    fn from_tensor_body(
        name: String,
        arguments: &[&[usize]],
        result: &[usize],
        body: &str,
    ) -> Workload {
        let parameters: Vec<_> =
            (0..arguments.len()).map(|index| format!("%{index}: ${index}")).collect();
        let mut mlir = format!(
            "func.func @kernel({}) -> $r {{\n  %zeros = arith.constant dense<0.0> : $r\n  {body}\n  return %r : $r\n}}\n",
            parameters.join(", ")
        );
        let types =
            arguments.iter().enumerate().map(|(index, shape)| (format!("${index}"), *shape));
        for (name, shape) in types.chain([("$r".to_owned(), result)]) {
            mlir = mlir.replace(&name, &format!("tensor<{}f16>", format_dimensions(shape)));
        }
        Workload { name, mlir, arguments: arguments.iter().map(|shape| shape.to_vec()).collect() }
    }

    /// Creates a kernel that applies `linalg.{op}` to two arguments.
    fn from_named_op(
        name: String,
        op: &str,
        arguments: [&[usize]; 2],
        result: &[usize],
    ) -> Workload {
        let body = format!("%r = linalg.{op} ins(%0, %1 : $0, $1) outs(%zeros : $r) -> $r");
        Workload::from_tensor_body(name, &arguments, result, &body)
    }

    /// Creates an `add`, `mul`, `relu` or `tanh` of `length` elements.
    pub fn create_element_wise(kernel: &str, length: usize) -> Workload {
        let (operands, body) = match kernel {
            "relu" => (1, "%r = arith.maximumf %0, %zeros : $r".to_owned()),
            "tanh" => (1, "%r = math.tanh %0 : $r".to_owned()),
            _ => (2, format!("%r = arith.{kernel}f %0, %1 : $r")),
        };
        let shape = &[length][..];
        Workload::from_tensor_body(
            format!("{kernel} {length}"),
            &vec![shape; operands],
            shape,
            &body,
        )
    }

    /// Creates a product of a matrix with `batch` vectors. A `batch` of 1 uses the exported form
    /// in `matvec.mlir`.
    pub fn create_matvec(outputs: usize, inputs: usize, batch: usize) -> Workload {
        let name = format!("gemv {outputs}x{inputs}");
        if batch == 1 {
            let mlir = include_str!("matvec.mlir")
                .replace("$M", &outputs.to_string())
                .replace("$K", &inputs.to_string());
            return Workload { name, mlir, arguments: vec![vec![outputs, inputs], vec![inputs]] };
        }
        let body = "%r = linalg.generic {
            indexing_maps = [affine_map<(b, i, k) -> (i, k)>, affine_map<(b, i, k) -> (b, k)>,
                             affine_map<(b, i, k) -> (b, i)>],
            iterator_types = [\"parallel\", \"parallel\", \"reduction\"]}
            ins(%0, %1 : $0, $1) outs(%zeros : $r) {
          ^bb0(%w: f16, %x: f16, %accumulator: f16):
            %term = arith.mulf %w, %x : f16
            %sum = arith.addf %term, %accumulator : f16
            linalg.yield %sum : f16
          } -> $r";
        let arguments = [&[outputs, inputs][..], &[batch, inputs]];
        Workload::from_tensor_body(
            format!("{name}, batch {batch}"),
            &arguments,
            &[batch, outputs],
            body,
        )
    }

    /// Creates a matrix-vector product written as a loop nest.
    pub fn create_matvec_loops(outputs: usize, inputs: usize) -> Workload {
        let (w, x, y) = (
            format!("memref<{outputs}x{inputs}xf16>"),
            format!("memref<{inputs}xf16>"),
            format!("memref<{outputs}xf16>"),
        );
        let mlir = format!(
            "func.func @kernel(%w: {w}, %x: {x}, %y: {y}) {{
               %zero = arith.constant 0.0 : f16
               affine.for %i = 0 to {outputs} {{
                 %sum = affine.for %k = 0 to {inputs} iter_args(%accumulator = %zero) -> f16 {{
                   %a = affine.load %w[%i, %k] : {w}
                   %b = affine.load %x[%k] : {x}
                   %term = arith.mulf %a, %b : f16
                   %next = arith.addf %accumulator, %term : f16
                   affine.yield %next : f16
                 }}
                 affine.store %sum, %y[%i] : {y}
               }}
               return
             }}"
        );
        let name = format!("gemv {outputs}x{inputs} as loops");
        Workload { name, mlir, arguments: vec![vec![outputs, inputs], vec![inputs]] }
    }

    pub fn create_batch_matmul([batch, rows, terms, columns]: [usize; 4]) -> Workload {
        let name = format!("{batch} products {rows}x{terms}x{columns}");
        let arguments = [&[batch, rows, terms][..], &[batch, terms, columns]];
        Workload::from_named_op(name, "batch_matmul", arguments, &[batch, rows, columns])
    }

    /// Creates a 3x3 convolution of a square image.
    pub fn create_convolution(inputs: usize, outputs: usize, size: usize) -> Workload {
        let name = format!("3x3 convolution, {inputs} to {outputs} channels of {size}x{size}");
        let arguments = [&[1, inputs, size, size][..], &[outputs, inputs, 3, 3]];
        Workload::from_named_op(
            name,
            "conv_2d_nchw_fchw",
            arguments,
            &[1, outputs, size - 2, size - 2],
        )
    }

    /// Creates a sum reduction of a matrix along `axis`.
    pub fn create_sums(shape: [usize; 2], axis: usize) -> Workload {
        let name = format!("{} sums {}x{}", ["column", "row"][axis], shape[0], shape[1]);
        let body = format!(
            "%r = linalg.reduce {{ arith.addf }} ins(%0 : $0) outs(%zeros : $r) dimensions = [{axis}]"
        );
        Workload::from_tensor_body(name, &[&shape], &[shape[1 - axis]], &body)
    }

    /// Creates a stencil that sums the four neighbours of each interior point.
    pub fn create_stencil(size: usize) -> Workload {
        let inner_size = size - 2;
        let slice = |(name, index): (&str, &str)| {
            format!(
                "%{name} = tensor.extract_slice %0[{index}] [{inner_size}, {inner_size}] [1, 1] : $0 to $r\n"
            )
        };
        let body = [("n", "0, 1"), ("s", "2, 1"), ("w", "1, 0"), ("e", "1, 2")].map(slice).concat()
            + "%ns = arith.addf %n, %s : $r\n%we = arith.addf %w, %e : $r\n%r = arith.addf %ns, %we : $r";
        Workload::from_tensor_body(
            format!("stencil {size}x{size}"),
            &[&[size, size]],
            &[inner_size, inner_size],
            &body,
        )
    }

    pub fn compile(&self, target: &Target) -> Result<Program> {
        let options = CompileOptions { target: target.clone(), ..CompileOptions::default() };
        let compilation = compile(&self.mlir, &options);
        Ok(compilation.map_err(|error| format!("{}: {error}", self.name))?.program)
    }

    /// Generates values uniform in [-1, 1). Their period is prime, so no tile size divides it.
    pub fn generate_inputs(&self, seed: u64) -> Vec<Tensor> {
        const PERIOD: usize = 1_000_003;
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let input = |shape: &Vec<usize>| {
            let elements: usize = shape.iter().product();
            let samples =
                (0..elements.min(PERIOD)).map(|_| f16::from_f32(random.random_range(-1.0..1.0)));
            let mut values = samples.collect::<Vec<_>>().repeat(elements.div_ceil(PERIOD));
            values.truncate(elements);
            Tensor::new(shape.clone(), values).expect("the value count matches the shape")
        };
        self.arguments.iter().map(input).collect()
    }

    /// Writes the kernel source without inputs.
    pub fn write_kernel(&self) -> Result<WorkloadFiles> {
        let directory = tempfile::tempdir()?;
        let paths = vec![directory.path().join("kernel.mlir")];
        fs::write(&paths[0], &self.mlir)?;
        Ok(WorkloadFiles { directory, paths })
    }

    pub fn write_files(&self) -> Result<WorkloadFiles> {
        let mut files = self.write_kernel()?;
        for (index, input) in self.generate_inputs(1).iter().enumerate() {
            let path = files.directory.path().join(format!("input{index}.npy"));
            let file = File::create(&path)?;
            npy::write(input, &file)?;
            // Flush now, so that write-back does not overlap the timed runs.
            file.sync_all()?;
            files.paths.push(path);
        }
        Ok(files)
    }

    pub fn compute_argument_bytes(&self) -> f64 {
        let elements = self.arguments.iter().map(|shape| shape.iter().product::<usize>());
        (elements.sum::<usize>() * size_of::<f16>()) as f64
    }
}
