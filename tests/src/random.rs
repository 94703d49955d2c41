//! Random kernels over small integers, with exact expected results.
//!
//! The expected results come from integer loops that share no code with the compiler.

use std::fmt::Write;

use fimdram::Tensor;
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use rand_xoshiro::Xoshiro256PlusPlus as SeededRng;

/// Loop extents: 1, primes, and the sizes of a burst, a unit row and a tile, each ±1.
const EXTENTS: [usize; 21] =
    [1, 1, 2, 3, 5, 7, 13, 15, 16, 17, 31, 61, 127, 128, 129, 257, 1021, 1023, 1024, 1025, 4099];
const MAX_ITERATION_COUNT: usize = 40_000;
/// FP16 represents every integer up to this magnitude exactly.
const MAX_EXACT_INTEGER: i64 = 2048;

#[derive(Clone, Copy, Debug)]
enum BodyOp {
    Operand(usize),
    Constant(i64),
    Add(usize, usize),
    Sub(usize, usize),
    Mul(usize, usize),
    Neg(usize),
    Relu(usize),
}

/// One subscript of an operand: the sum of the induction variables of these loops.
type Subscript = Vec<usize>;

/// A `linalg.generic` with random loops, index maps and body.
#[derive(Debug)]
pub struct RandomKernel {
    extents: Vec<usize>,
    /// The loop index of each output dimension. All other loops are reductions.
    output: Vec<usize>,
    operands: Vec<Vec<Subscript>>,
    data: Vec<Vec<i64>>,
    body: Vec<BodyOp>,
    /// The initial value of the reduction.
    initial_value: i64,
}

/// The structure of a [`RandomKernel`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KernelKind {
    /// An expression tree with broadcasts, transposes and scalars.
    ElementWise,
    /// A product of two operands, summed over some loops.
    Contraction,
    /// An expression tree summed over some loops.
    Sum,
}

impl RandomKernel {
    /// Generates a kernel whose intermediate values are all exactly representable in FP16.
    pub fn new(rng: &mut SeededRng, kind: KernelKind) -> RandomKernel {
        loop {
            let kernel = RandomKernel::generate_candidate(rng, kind);
            if kernel.compute_expected().iter().all(|value| value.abs() <= MAX_EXACT_INTEGER) {
                return kernel;
            }
        }
    }

    fn generate_candidate(rng: &mut SeededRng, kind: KernelKind) -> RandomKernel {
        let mut extents: Vec<usize> = Vec::new();
        for _ in 0..rng.random_range(1..=4) {
            let max_extent = MAX_ITERATION_COUNT / extents.iter().product::<usize>();
            extents.push(
                *EXTENTS[..EXTENTS.partition_point(|&extent| extent <= max_extent)]
                    .choose(rng)
                    .expect("extent 1 is always within `max_extent`"),
            );
        }
        extents.shuffle(rng);
        let mut loops: Vec<usize> = (0..extents.len()).collect();
        loops.shuffle(rng);
        let rank = if kind == KernelKind::ElementWise {
            loops.len()
        } else {
            rng.random_range(0..loops.len())
        };

        let operand_count =
            if kind == KernelKind::Contraction { 2 } else { rng.random_range(1..=5) };
        let mut operands: Vec<Vec<Subscript>> = vec![Vec::new(); operand_count];
        for &loop_index in &loops {
            // At least one operand must use each loop, to define its extent.
            let defining_operand = rng.random_range(0..operand_count);
            for (operand_index, operand) in operands.iter_mut().enumerate() {
                match operand.last_mut() {
                    _ if operand_index == defining_operand => operand.push(vec![loop_index]),
                    Some(_) if rng.random_ratio(1, 10) && loop_index != loops[0] => {
                        operand.push(vec![loop_index, loops[0]])
                    }
                    _ if rng.random_ratio(3, 5) => operand.push(vec![loop_index]),
                    _ => {}
                }
            }
        }
        operands.iter_mut().for_each(|operand| operand.shuffle(rng));

        // A partial sum has fewer than 150 terms.
        let (max_operand, max_value) = if kind == KernelKind::ElementWise {
            (3, MAX_EXACT_INTEGER)
        } else {
            (1, MAX_EXACT_INTEGER / 150)
        };
        let body = match kind {
            KernelKind::Contraction => {
                vec![BodyOp::Operand(0), BodyOp::Operand(1), BodyOp::Mul(0, 1)]
            }
            _ => generate_body(rng, operand_count, max_operand, max_value),
        };
        let initial_value = if kind == KernelKind::ElementWise {
            0
        } else {
            *[0, 0, 3].choose(rng).expect("the array is not empty")
        };
        let mut kernel = RandomKernel {
            extents,
            output: loops[..rank].to_vec(),
            operands,
            data: Vec::new(),
            body,
            initial_value,
        };
        let count_elements =
            |operand: &Vec<Subscript>| kernel.compute_shape(operand).iter().product::<usize>();
        if kernel.operands.iter().any(|operand| count_elements(operand) > 4 * MAX_ITERATION_COUNT) {
            return RandomKernel::generate_candidate(rng, kind);
        }
        let generate_data = |operand| {
            (0..count_elements(operand))
                .map(|_| rng.random_range(-max_operand..=max_operand))
                .collect()
        };
        kernel.data = kernel.operands.iter().map(generate_data).collect();
        kernel
    }

    fn compute_shape(&self, subscripts: &[Subscript]) -> Vec<usize> {
        subscripts
            .iter()
            .map(|subscript| {
                1 + subscript.iter().map(|&loop_index| self.extents[loop_index] - 1).sum::<usize>()
            })
            .collect()
    }

    fn list_output_subscripts(&self) -> Vec<Subscript> {
        self.output.iter().map(|&loop_index| vec![loop_index]).collect()
    }

    /// Builds the argument tensors.
    pub fn build_inputs(&self) -> Vec<Tensor> {
        let build_tensor = |(operand, data): (&Vec<Subscript>, &Vec<i64>)| {
            Tensor::new(
                self.compute_shape(operand),
                data.iter().map(|&x| x as f64).collect::<Vec<_>>(),
            )
            .expect("the data length matches the shape")
        };
        self.operands.iter().zip(&self.data).map(build_tensor).collect()
    }

    /// Computes the exact result, in row-major order.
    pub fn compute_expected(&self) -> Vec<i64> {
        let output = self.list_output_subscripts();
        let shapes: Vec<Vec<usize>> = self
            .operands
            .iter()
            .chain([&output])
            .map(|subscripts| self.compute_shape(subscripts))
            .collect();
        let mut expected = vec![self.initial_value; shapes[self.operands.len()].iter().product()];
        let (mut induction_values, mut values) =
            (vec![0; self.extents.len()], vec![0; self.body.len()]);
        for mut point in 0..self.extents.iter().product() {
            for (induction_value, extent) in induction_values.iter_mut().zip(&self.extents) {
                (*induction_value, point) = (point % extent, point / extent);
            }
            let linearise = |subscripts: &[Subscript], shape: &[usize]| {
                let evaluate_subscript = |subscript: &Subscript| {
                    subscript.iter().map(|&i| induction_values[i]).sum::<usize>()
                };
                subscripts.iter().zip(shape).fold(0, |offset, (subscript, extent)| {
                    offset * extent + evaluate_subscript(subscript)
                })
            };
            for (i, body_op) in self.body.iter().enumerate() {
                values[i] = match *body_op {
                    BodyOp::Operand(operand) => {
                        self.data[operand][linearise(&self.operands[operand], &shapes[operand])]
                    }
                    BodyOp::Constant(value) => value,
                    BodyOp::Add(x, y) => values[x] + values[y],
                    BodyOp::Sub(x, y) => values[x] - values[y],
                    BodyOp::Mul(x, y) => values[x] * values[y],
                    BodyOp::Neg(x) => -values[x],
                    BodyOp::Relu(x) => values[x].max(0),
                };
            }
            expected[linearise(&output, &shapes[self.operands.len()])] +=
                values[self.body.len() - 1];
        }
        expected
    }

    /// Formats the kernel as MLIR.
    pub fn to_mlir(&self) -> String {
        fn join_with<T>(
            items: impl IntoIterator<Item = T>,
            separator: &str,
            format_item: impl Fn(T) -> String,
        ) -> String {
            items.into_iter().map(format_item).collect::<Vec<_>>().join(separator)
        }
        let output = self.list_output_subscripts();
        let (loops, operand_count) = (0..self.extents.len(), self.operands.len());
        let format_type = |subscripts: &Vec<Subscript>| {
            format!(
                "tensor<{}f16>",
                join_with(self.compute_shape(subscripts), "", |extent| format!("{extent}x"))
            )
        };
        let format_map = |subscripts: &Vec<Subscript>| {
            let results = join_with(subscripts, ", ", |subscript| {
                join_with(subscript, " + ", |i| format!("d{i}"))
            });
            format!(
                "affine_map<({}) -> ({results})>",
                join_with(loops.clone(), ", ", |i| format!("d{i}"))
            )
        };
        let iterator_types = join_with(loops.clone(), ", ", |i| {
            if self.output.contains(&i) { "\"parallel\"" } else { "\"reduction\"" }.to_owned()
        });

        let mut body = String::new();
        let format_name =
            |i: usize| if i < operand_count { format!("%in{i}") } else { format!("%v{i}") };
        for (i, body_op) in self.body.iter().enumerate().skip(operand_count) {
            let op = match *body_op {
                BodyOp::Operand(_) => unreachable!("operands precede all other ops"),
                BodyOp::Constant(value) => format!("constant {value}.0"),
                BodyOp::Add(x, y) => format!("addf {}, {}", format_name(x), format_name(y)),
                BodyOp::Sub(x, y) => format!("subf {}, {}", format_name(x), format_name(y)),
                BodyOp::Mul(x, y) => format!("mulf {}, {}", format_name(x), format_name(y)),
                BodyOp::Neg(x) => format!("negf {}", format_name(x)),
                BodyOp::Relu(x) => {
                    let _ = writeln!(
                        body,
                        "    %c{i} = arith.cmpf ugt, {}, %zero : f16",
                        format_name(x)
                    );
                    format!("select %c{i}, {}, %zero", format_name(x))
                }
            };
            let _ = writeln!(body, "    {} = arith.{op} : f16", format_name(i));
        }
        let (result, last) = (format_type(&output), format_name(self.body.len() - 1));
        format!(
            "func.func @kernel({arguments}) -> {result} {{
  %zero = arith.constant 0.0 : f16
  %start = arith.constant dense<{initial_value}.0> : {result}
  %result = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{iterator_types}]}}
      ins({names} : {types}) outs(%start : {result}) {{
  ^bb0({elements}, %out: f16):
{body}    %total = arith.addf %out, {last} : f16
    linalg.yield %total : f16
  }} -> {result}
  return %result : {result}
}}
",
            arguments = join_with(0..operand_count, ", ", |n| format!(
                "%a{n}: {}",
                format_type(&self.operands[n])
            )),
            initial_value = self.initial_value,
            maps = join_with(self.operands.iter().chain([&output]), ", ", format_map),
            names = join_with(0..operand_count, ", ", |n| format!("%a{n}")),
            types = join_with(&self.operands, ", ", format_type),
            elements = join_with(0..operand_count, ", ", |n| format!("%in{n}: f16")),
        )
    }
}

/// Generates a body over `operand_count` operands of magnitude at most `max_operand`. No
/// intermediate value exceeds `max_value` in magnitude.
fn generate_body(
    rng: &mut SeededRng,
    operand_count: usize,
    max_operand: i64,
    max_value: i64,
) -> Vec<BodyOp> {
    let mut body: Vec<BodyOp> = (0..operand_count).map(BodyOp::Operand).collect();
    let mut bounds = vec![max_operand; operand_count];
    let length = *[0, 1, 2, 3, 4, 6, 10, 20, 60].choose(rng).expect("the array is not empty");
    for _ in 0..length {
        // Prefer the most recent value as an operand, to minimise dead code.
        let last = body.len() - 1;
        let mut pair = [last, rng.random_range(0..=last)];
        if rng.random_ratio(1, 4) {
            let constant = rng.random_range(-3..=3);
            body.push(BodyOp::Constant(constant));
            bounds.push(constant.abs());
            pair[1] = last + 1;
        } else if rng.random_ratio(1, 6) {
            pair[0] = rng.random_range(0..=last);
        }
        pair.shuffle(rng);
        let [x, y] = pair;
        let choices = [
            (BodyOp::Add(x, y), bounds[x] + bounds[y]),
            (BodyOp::Sub(x, y), bounds[x] + bounds[y]),
            (BodyOp::Mul(x, y), bounds[x] * bounds[y]),
            (BodyOp::Mul(x, y), bounds[x] * bounds[y]),
            (BodyOp::Neg(last), bounds[last]),
            (BodyOp::Relu(last), bounds[last]),
        ];
        let allowed: Vec<_> =
            choices.into_iter().filter(|&(_, bound)| bound <= max_value).collect();
        let &(body_op, bound) = allowed.choose(rng).expect("negation never increases the bound");
        body.push(body_op);
        bounds.push(bound);
    }
    body
}
