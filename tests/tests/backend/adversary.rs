//! Streams for a `plain` controller produce bit-identical results on any controller that honours fences.

use std::fs;

use fimdram::{Program, RunOptions, Target, Tensor, random_inputs};
use fimdram_arch::target::ControllerKind;
use fimdram_tests::adversary::{FenceGroup, RowPolicy, parse_groups, run_adversary};
use fimdram_tests::kernels::format_matmul;
use fimdram_tests::random::{KernelKind, RandomKernel};
use fimdram_tests::random_setup::generate_target_toml;
use fimdram_tests::{
    compile_program, count_launches, create_hbm_pim_target, create_strict_target, format_findings,
    get_property_seeds, get_repository_path, run_on_device,
};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus as Random;

/// Records the streams of a validated run of `program`, with the data of each read.
fn record_streams(program: &Program, inputs: &[Tensor]) -> Vec<Vec<FenceGroup>> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let options =
        RunOptions { stream: Some(Box::new(file.reopen().unwrap())), ..RunOptions::default() };
    let outcome = run_on_device("model", program, inputs, options);
    assert_eq!(format_findings(&outcome), "", "{}", program.get_source_text());
    parse_groups(&fs::read(file.path()).unwrap(), &program.target)
}

fn assert_bits_unchanged(program: &Program, inputs: &[Tensor], seed: u64) {
    let (random, mut compared_count) = (&mut Random::seed_from_u64(seed), 0);
    for groups in record_streams(program, inputs) {
        for policy in RowPolicy::ALL {
            compared_count += run_adversary(&program.target, &groups, policy, random)
                .unwrap_or_else(|error| {
                    let (target, source) = (&program.target, program.get_source_text());
                    panic!("seed {seed}, {policy:?}: {error}\n{target:?}\n{source}")
                });
        }
    }
    assert!(compared_count > 0 || count_launches(program) == 0);
}

fn check_random_kernels(create_target: impl Fn(&mut Random) -> Target) {
    for seed in get_property_seeds() {
        let random = &mut Random::seed_from_u64(seed);
        let kind =
            [KernelKind::ElementWise, KernelKind::Contraction, KernelKind::Sum][seed as usize % 3];
        let kernel = RandomKernel::new(random, kind);
        let program = compile_program(&kernel.to_mlir(), create_target(random));
        assert_bits_unchanged(&program, &kernel.build_inputs(), seed);
    }
}

#[test]
fn reordering_preserves_results_on_default_target() {
    check_random_kernels(|_| create_hbm_pim_target(2));
}

#[test]
fn reordering_preserves_results_on_random_targets() {
    check_random_kernels(|random| Target {
        controller: ControllerKind::Plain,
        ..Target::from_toml(&generate_target_toml(random)).unwrap()
    });
}

#[test]
fn reordering_preserves_results_with_multiple_mode_entries() {
    let source = fs::read_to_string(get_repository_path("examples/mlp.mlir")).unwrap();
    for target in [create_hbm_pim_target(8), create_strict_target(8)] {
        let program = compile_program(&source, target);
        assert_bits_unchanged(&program, &random_inputs(&program, 1), 0);
    }
}

fn record_product() -> Vec<FenceGroup> {
    let program = compile_program(&format_matmul(64, 64, 1), create_hbm_pim_target(1));
    record_streams(&program, &random_inputs(&program, 1)).remove(0)
}

/// Returns the number of 40 seeded adversarial runs in which `groups` fail.
fn count_failures(groups: &[FenceGroup], policy: RowPolicy) -> usize {
    let target = create_hbm_pim_target(1);
    let fails = |&seed: &u64| {
        run_adversary(&target, groups, policy, &mut Random::seed_from_u64(seed)).is_err()
    };
    (0..40).filter(fails).count()
}

#[test]
fn detects_missing_park_commands() {
    let target = create_hbm_pim_target(1);
    let mut groups = record_product();
    assert_eq!(count_failures(&groups, RowPolicy::Late), 0);
    let is_parking = |group: &FenceGroup| group[0].address.row == target.rows.park;

    let mut unparked_exit = groups.clone();
    unparked_exit.remove(groups.iter().rposition(is_parking).unwrap());
    assert!(count_failures(&unparked_exit, RowPolicy::Late) > 0);
    groups.retain(|group| !is_parking(group));
    assert_eq!(count_failures(&groups, RowPolicy::Late), 40);
}

#[test]
fn detects_missing_mode_entry_guards() {
    let target = create_hbm_pim_target(1);
    let groups = record_product();
    assert_eq!(count_failures(&groups, RowPolicy::Early), 0);
    let entry = groups.iter().position(|group| group[0].address.row == target.rows.enter).unwrap();
    for index in [entry - 1, entry + 1] {
        let mut shortened = groups.clone();
        shortened.remove(index);
        assert!(
            count_failures(&shortened, RowPolicy::Early) > 0,
            "expected a failure without group {index}"
        );
    }
}
