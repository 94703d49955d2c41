//! Registers a register allocator from outside the compiler, and runs a kernel with it.
//!
//! `cargo run -p fimdram-tests --example custom_policy`

use std::error::Error;
use std::sync::Arc;

use fimdram::backend::{Demand, RegisterAllocator};
use fimdram::{CompileOptions, DeviceSpec, Registry, RunOptions, compile, random_inputs, run};
use serde::Deserialize;

/// Assigns each physical register at most once, and never the first `reserved` registers. If
/// allocation fails, the search tries a smaller tile.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NoReuse {
    reserved: usize,
}

impl RegisterAllocator for NoReuse {
    fn allocate(&self, demands: &[Demand], file_size: usize) -> Option<Vec<usize>> {
        let mut used: Vec<usize> = (0..self.reserved).collect();
        let assign_register = |demand: &Demand| {
            let tile = |first: usize| first..first + demand.width;
            let is_free = |&first: &usize| tile(first).all(|register| !used.contains(&register));
            let first = demand.choices(file_size).find(is_free)?;
            used.extend(tile(first));
            Some(first)
        };
        demands.iter().map(assign_register).collect()
    }
}

const RECIPE: &str = r#"
[registers]
policy = "no-reuse"
reserved = 2
"#;

fn main() -> Result<(), Box<dyn Error>> {
    let mut registry = Registry::default();
    registry.registers.add("no-reuse", |options| Ok(Arc::new(options.parse::<NoReuse>()?)));
    let options = CompileOptions { recipe: registry.recipe(RECIPE)?, ..CompileOptions::default() };
    let compilation = compile(include_str!("residual.mlir"), &options)?;

    let program = &compilation.program;
    let device = DeviceSpec::Model.open(&program.target)?;
    let outcome = run(program, &random_inputs(program, 0), device, RunOptions::default())?;
    for launch in compilation.launches() {
        println!("{}: {} in {}", launch.node, launch.tile, launch.registers);
        assert!(!launch.registers.contains("GRF_A[0]"));
    }
    println!("{} kernel cycles", outcome.cycles.kernel);
    assert!(outcome.validation.is_some_and(|validation| validation.is_valid()));
    Ok(())
}

#[test]
fn runs_with_custom_allocator() {
    main().unwrap();
}
