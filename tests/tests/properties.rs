//! Property tests: random kernels produce exact results under any reordering between fences.

use fimdram::{Program, RunOptions, Target};
use fimdram_arch::{Address, Channel, Row, Transaction};
use fimdram_compiler::ErrorKind;
use fimdram_tests::random::{KernelKind, RandomKernel};
use fimdram_tests::random_setup::{generate_recipe_toml, generate_target_toml};
use fimdram_tests::shuffle::shuffle_fence_group;
use fimdram_tests::{
    compile_program, compile_with_recipe, count_launches, create_aam_target, create_hbm_pim_target,
    create_hd_target, create_strict_target, format_findings, get_property_seeds, run_on_device,
};
use rand::SeedableRng;

use rand_xoshiro::Xoshiro256PlusPlus as SeededRng;

const KINDS: [KernelKind; 3] = [KernelKind::ElementWise, KernelKind::Contraction, KernelKind::Sum];
const CHANNEL_COUNTS: [usize; 4] = [1, 2, 3, 64];

fn get_address(transaction: &Transaction) -> Address {
    match *transaction {
        Transaction::Read(address) | Transaction::Write(address, _) => address,
        Transaction::Fence => unreachable!("a fence group contains no fence"),
    }
}

/// Generates, compiles and checks the kernel for `seed`, and returns its program.
fn check_random_kernel(
    seed: u64,
    kind: KernelKind,
    create_target: impl Fn(usize) -> Target,
) -> Program {
    let kernel = RandomKernel::new(&mut SeededRng::seed_from_u64(seed), kind);
    let program = compile_program(
        &kernel.to_mlir(),
        create_target(CHANNEL_COUNTS[seed as usize % CHANNEL_COUNTS.len()]),
    );
    assert_exact_result(seed, &kernel, &program, "");
    program
}

fn assert_exact_result(seed: u64, kernel: &RandomKernel, program: &Program, configuration: &str) {
    let (source, channel_count) =
        (kernel.to_mlir() + configuration, program.target.geometry.channels);
    let expected: Vec<f64> =
        kernel.compute_expected().into_iter().map(|value| value as f64).collect();

    let shuffle_stream = |step: usize, channel: Channel, stream: &mut Vec<Transaction>| {
        let mut rng =
            SeededRng::seed_from_u64(seed << 32 | (step as u64) << 16 | u64::from(channel.0));
        stream
            .split_mut(|transaction| *transaction == Transaction::Fence)
            .for_each(|group| shuffle_fence_group(group, get_address, &mut rng));
    };
    for options in [
        RunOptions::default(),
        RunOptions { filter: Some(&shuffle_stream), ..RunOptions::default() },
    ] {
        let context = format!(
            "seed {seed}, {channel_count} channels, shuffled: {}\n{source}",
            options.filter.is_some()
        );
        let outcome = run_on_device("model", program, &kernel.build_inputs(), options);
        assert_eq!(format_findings(&outcome), "", "{context}");
        assert!(outcome.results[0].values().to_f64() == expected, "result mismatch for {context}");
        assert!(
            outcome.cycles.kernel >= outcome.cycles.floor,
            "kernel cycles are below the lower bound for {context}"
        );
    }
    let device_share = program.compute_offload_fraction();
    assert!(
        device_share == 0.0 && count_launches(program) == 0 || device_share >= 0.875,
        "device_share is {device_share}, expected at least 0.875, for seed {seed}\n{source}"
    );
}

fn check_kernel_kind(kind: KernelKind) {
    for target in [create_hbm_pim_target, create_aam_target] {
        let launched_count = get_property_seeds()
            .filter(|&seed| count_launches(&check_random_kernel(seed, kind, target)) > 0)
            .count();
        assert!(
            launched_count > get_property_seeds().count() / 2,
            "only {launched_count} kernels launched on the device"
        );
    }
}

#[test]
fn element_wise_kernels_match_reference() {
    check_kernel_kind(KernelKind::ElementWise);
}

#[test]
fn contractions_match_reference() {
    check_kernel_kind(KernelKind::Contraction);
}

#[test]
fn reductions_match_reference() {
    check_kernel_kind(KernelKind::Sum);
}

#[test]
fn kernels_match_reference_on_strict_target() {
    for kind in KINDS {
        let has_delay_nop = |program: &Program| program.format_microkernels().contains("NOP 1");
        let nop_kernel_count = get_property_seeds()
            .take(get_property_seeds().count() / 2)
            .filter(|&seed| has_delay_nop(&check_random_kernel(seed, kind, create_strict_target)))
            .count();
        assert!(nop_kernel_count > 0, "no {kind:?} kernel contains a result-delay NOP");
    }
}

#[test]
fn kernels_match_reference_on_host_driven_target() {
    for kind in KINDS {
        let launched = get_property_seeds()
            .take(get_property_seeds().count() / 2)
            .filter(|&seed| count_launches(&check_random_kernel(seed, kind, create_hd_target)) > 0);
        assert!(
            launched.count() > get_property_seeds().count() / 4,
            "at most half of the {kind:?} kernels launched on the device"
        );
    }
}

/// Checks kernels on random targets, and returns the number of rejected compilations. An infeasible
/// recipe must fail with a contract error. The default recipe must always compile.
fn check_random_configurations(generate_recipe: impl Fn(&mut SeededRng) -> String) -> usize {
    let mut rejected_count = 0;
    for (seed, kind) in get_property_seeds().flat_map(|seed| KINDS.map(|kind| (seed, kind))) {
        let rng = &mut SeededRng::seed_from_u64(seed << 2 | kind as u64);
        let (target, recipe, kernel) =
            (generate_target_toml(rng), generate_recipe(rng), RandomKernel::new(rng, kind));
        let configuration = format!("\n{target}\n{recipe}");
        let target =
            Target::from_toml(&target).unwrap_or_else(|error| panic!("{error}{configuration}"));
        match compile_with_recipe(&kernel.to_mlir(), target, &recipe) {
            Ok(compilation) => {
                assert_exact_result(seed, &kernel, &compilation.program, &configuration)
            }
            Err(error) => {
                let is_resource_limit = ["`capacity`", "`address-index`"]
                    .iter()
                    .any(|rule| error.message.contains(rule));
                assert!(
                    error.kind == ErrorKind::Contract && is_resource_limit && !recipe.is_empty(),
                    "seed {seed}: {error}\n{}{configuration}",
                    kernel.to_mlir()
                );
                rejected_count += 1;
            }
        }
    }
    rejected_count
}

#[test]
fn kernels_match_reference_on_random_targets() {
    check_random_configurations(|_| String::new());
}

#[test]
fn random_recipes_match_reference_or_report_contract_error() {
    let rejected_count = check_random_configurations(generate_recipe_toml);
    assert!(
        (1..get_property_seeds().count()).contains(&rejected_count),
        "{rejected_count} recipes were rejected"
    );
}

#[test]
fn splits_kernels_that_exceed_bank_capacity() {
    let create_small_target = |channel_count: usize| {
        let mut target = create_aam_target(channel_count);
        target.geometry.rows = 32;
        target.geometry.crf_words = 16;
        target.rows.reserved_bit = 3;
        let rows = &mut target.rows;
        [rows.park, rows.enter, rows.leave, rows.registers] = [8, 11, 15, 31].map(Row);
        target.validate().unwrap();
        target
    };
    for kind in KINDS {
        let is_split = |program: &Program| {
            let device_nodes = (0..program.placements.len()).filter(|&index| {
                program.get_sum_order(fimdram_compiler::graph::TensorId(index)).is_some()
            });
            count_launches(program) > device_nodes.count()
        };
        let split_count = get_property_seeds()
            .take(get_property_seeds().count() / 2)
            .filter(|&seed| is_split(&check_random_kernel(seed, kind, create_small_target)))
            .count();
        assert!(split_count >= 3, "only {split_count} {kind:?} kernels were split");
    }
}
