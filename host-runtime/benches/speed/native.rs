//! Native baselines. Each reads its input files and computes in f32 on one thread.

use std::fs::{self, File};
use std::hint::black_box;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::PathBuf;
use std::process::Command;

use fimdram::{Tensor, npy};
use half::slice::HalfFloatSliceExt;

use crate::options::Result;

/// Creates a command that runs the baseline `name` on `files` in a new process.
pub fn create_command(name: &str, files: &[PathBuf]) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["--native", name]).args(files);
    Ok(command)
}

pub fn run_baseline(name: &str, files: &[PathBuf]) -> Result<()> {
    match (name, files) {
        ("read", _) => {
            files.iter().try_for_each(|path| fs::read(path).map(|item| drop(black_box(item))))?
        }
        ("fields", [text]) => {
            let sum_fields = |line: String| {
                line.split(' ').filter_map(|item| item.parse::<u64>().ok()).sum::<u64>()
            };
            black_box(
                BufReader::new(File::open(text)?)
                    .lines()
                    .map_while(|item| item.ok())
                    .map(sum_fields)
                    .sum::<u64>(),
            );
        }
        ("copy", [from, to]) => {
            let mut out = BufWriter::new(File::create(to)?);
            BufReader::new(File::open(from)?)
                .lines()
                .try_for_each(|line| writeln!(out, "{}", line?))?;
            out.flush()?;
        }
        _ => {
            let read =
                |path: &PathBuf| -> Result<Tensor> { Ok(npy::read(fs::read(path)?.into())?) };
            black_box(compute_kernel(name, &files.iter().map(read).collect::<Result<Vec<_>>>()?));
        }
    }
    Ok(())
}

/// Computes the kernel `name` on `inputs`.
pub fn compute_kernel(name: &str, inputs: &[Tensor]) -> Vec<f32> {
    let widen = |input: &Tensor| input.values().as_f16().expect("inputs are f16").to_f32_vec();
    let values: Vec<Vec<f32>> = inputs.iter().map(widen).collect();
    let (a, b) = (&values[0], &values[values.len() - 1]);
    let add_scaled = |sums: &mut [f32], terms: &[f32], factor: f32| {
        sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term)
    };
    match (name, inputs[0].shape(), inputs[inputs.len() - 1].shape()) {
        ("add", ..) => a.iter().zip(b).map(|(a, b)| a + b).collect(),
        ("tanh", ..) => a.iter().map(|a| a.tanh()).collect(),
        ("row sums", &[_, columns], _) => a.chunks(columns).map(|row| row.iter().sum()).collect(),
        ("column sums", &[_, columns], _) => {
            let mut sums = vec![0.0; columns];
            a.chunks(columns).for_each(|row| add_scaled(&mut sums, row, 1.0));
            sums
        }
        ("gemv", &[_, terms], _) => {
            let dot = |row: &[f32], x: &[f32]| row.iter().zip(x).map(|(w, x)| w * x).sum();
            b.chunks(terms).flat_map(|x| a.chunks(terms).map(move |row| dot(row, x))).collect()
        }
        ("products", &[batch, rows, terms], &[_, _, columns]) => {
            let mut sums = vec![0.0; batch * rows * columns];
            for (row, sums) in sums.chunks_mut(columns).enumerate() {
                let right = b[row / rows * terms * columns..].chunks(columns);
                let left = &a[row * terms..][..terms];
                left.iter().zip(right).for_each(|(&factor, terms)| add_scaled(sums, terms, factor));
            }
            sums
        }
        ("convolution", &[_, input_channels, size, _], &[outputs, ..]) => {
            let output_size = size - 2;
            let mut sums = vec![0.0; outputs * output_size * output_size];
            for (row, sums) in sums.chunks_mut(output_size).enumerate() {
                for (tap, &weight) in b[row / output_size * input_channels * 9..]
                    [..input_channels * 9]
                    .iter()
                    .enumerate()
                {
                    let start = (tap / 9 * size + row % output_size + tap / 3 % 3) * size + tap % 3;
                    add_scaled(sums, &a[start..], weight);
                }
            }
            sums
        }
        ("stencil", &[size, _], _) => {
            let points = (1..size - 1).flat_map(|row| row * size + 1..(row + 1) * size - 1);
            points
                .map(|index| a[index - size] + a[index + size] + a[index - 1] + a[index + 1])
                .collect()
        }
        _ => unreachable!("no native baseline `{name}` for the shape {:?}", inputs[0].shape()),
    }
}
