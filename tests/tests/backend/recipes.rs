//! Recipe parsing, and the effects of the built-in policies and their options.

use fimdram::{Stage, Target};
use fimdram_compiler::Recipe;
use fimdram_tests::kernels::{format_element_wise, format_matmul, format_vector_kernel};
use fimdram_tests::{
    compile_with_recipe, count_launches, create_aam_target, create_hd_target, create_strict_target,
    get_repository_path, has_identical_results, run_and_validate,
};

#[test]
fn rejects_invalid_recipe_with_line_number() {
    let cases = [
        (
            "\n[registers]\npolicy = 'best'",
            "line 2: [registers] unknown policy `best`; expected one of linear-scan, colouring",
        ),
        ("\n\n[tiling]\nslot = 4", "line 3: [tiling] policy `search`: unknown field `slot`"),
        ("[tiling]\nslots = 0", "an integer from 1 to 255"),
        (
            "[transactions]\nstride = 2",
            "line 1: [transactions] policy `blocked`: unknown field `stride`",
        ),
        ("passes = [\n'fuse',\n'unroll']", "line 3: unknown pass `unroll`"),
        ("name = 'x'\n[allocator]", "line 2"),
    ];
    for (text, expected) in cases {
        let message = Recipe::from_toml(text).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn accepts_bom_and_crlf() {
    let text = "name = 'small'\n[tiling]\nslots = 2\n";
    let placed = |recipe: &str| {
        compile_with_recipe(&format_matmul(300, 40, 1), create_aam_target(2), recipe)
            .unwrap()
            .emit_stage(Stage::Placed)
    };
    assert_eq!(placed(&format!("\u{feff}{}", text.replace('\n', " \t\r\n\r\n"))), placed(text));
    assert_ne!(placed(""), placed(text));
}

#[test]
fn built_in_recipes_run_on_all_targets() {
    for name in Recipe::iter_built_in_names() {
        let text =
            std::fs::read_to_string(get_repository_path(&format!("compiler/recipes/{name}.toml")))
                .unwrap();
        assert_eq!(Recipe::find_built_in(name).unwrap().name, name);
        for target in [create_aam_target, create_strict_target, create_hd_target] {
            run_and_validate(
                &compile_with_recipe(&format_matmul(200, 300, 2), target(3), &text)
                    .unwrap()
                    .program,
            );
        }
    }
}

#[test]
fn rejects_policy_for_other_control() {
    for role in ["selection", "encoding", "commands"] {
        for (target, policy) in
            [(create_hd_target(1), "sequenced"), (create_aam_target(1), "host-driven")]
        {
            let recipe = format!("{role}.policy = '{policy}'");
            let message = compile_with_recipe(&format_element_wise("add", 4096), target, &recipe)
                .unwrap_err()
                .message;
            assert!(
                message
                    .starts_with(&format!("the {role} policy `{policy}` violates rule `operands`")),
                "{message}"
            );
        }
    }
    let packed = "addressing.policy = 'packed'\ntiling.slots = 2";
    let message =
        compile_with_recipe(&format_element_wise("add", 4096), create_aam_target(1), packed)
            .unwrap_err()
            .message;
    assert!(message.contains("`packed` violates rule `address-index`"), "{message}");
}

#[test]
fn timed_placement_is_faster_than_fixed_placements() {
    let cycles = |policy: &str| {
        let recipe = format!("placement.policy = '{policy}'");
        run_and_validate(
            &compile_with_recipe(&format_matmul(1024, 128, 1), create_aam_target(1), &recipe)
                .unwrap()
                .program,
        )
        .cycles
        .kernel
    };
    assert!(cycles("timed") < cycles("by-operand").min(cycles("one-bank")));
}

#[test]
fn scalar_sources_are_bit_identical() {
    let run = |scalars: &str, fold: bool| {
        let recipe = format!(
            "tiling = {{ scalars = '{scalars}', fold = {fold}, lanes = 'wide', units = 'wide', slots = 8, unroll = 8 }}"
        );
        let compilation =
            compile_with_recipe(&format_matmul(2000, 512, 1), create_aam_target(1), &recipe)
                .unwrap();
        let tile = &compilation.launches()[0].tile;
        assert_eq!(
            (tile.contains("from the banks"), tile.contains("two totals")),
            (scalars == "banks", fold)
        );
        run_and_validate(&compilation.program)
    };
    for fold in [false, true] {
        let [host, banks] = ["host", "banks"].map(|scalars| run(scalars, fold));
        assert!(has_identical_results(&host, &banks) && banks.cycles.kernel < host.cycles.kernel);
    }
    let by_unit = "tiling = { scalars = 'banks', lanes = 'wide', units = 'sum' }";
    let compilation =
        compile_with_recipe(&format_matmul(300, 3000, 2), create_aam_target(2), by_unit).unwrap();
    assert!(compilation.launches()[0].tile.contains("units over sum, "));
    run_and_validate(&compilation.program);
}

#[test]
fn splits_output_of_unbalanced_product() {
    let source = format_matmul(2200, 1500, 1);
    let [split, unsplit] = ["", "passes = ['fuse']"]
        .map(|recipe| compile_with_recipe(&source, create_aam_target(8), recipe).unwrap());
    assert!(count_launches(&split.program) > 1 && count_launches(&unsplit.program) == 1);
    assert!(
        run_and_validate(&split.program).cycles.kernel
            < run_and_validate(&unsplit.program).cycles.kernel
    );
    let recompiled =
        compile_with_recipe(&split.emit_stage(Stage::Selected), create_aam_target(8), "").unwrap();
    assert!(recompiled.emit_stage(Stage::Commands) == split.emit_stage(Stage::Commands));
}

#[test]
fn row_limit_splits_launch_into_rounds() {
    let dot = format_vector_kernel(50_000, &["%y = dot %a, %b"], &["%y"]);
    for source in [format_element_wise("mul", 50_000), dot, format_matmul(500, 300, 1)] {
        for target in [create_aam_target(2), create_hd_target(2)] {
            let compiled =
                |recipe| compile_with_recipe(&source, target.clone(), recipe).unwrap().program;
            let (unsplit, split) = (compiled(""), compiled("addressing.rows = 6"));
            assert!(count_launches(&unsplit) == 1 && count_launches(&split) > 1);
            assert!(split.buffers.iter().all(|buffer| buffer.base.index() + buffer.rows <= 6));
            run_and_validate(&split);
        }
    }
}

#[test]
fn predicts_cycles_within_five_percent() {
    let sources = [
        format_element_wise("add", 1 << 17),
        format_element_wise("relu", 99_999),
        format_matmul(1000, 400, 1),
        format_matmul(90, 777, 3),
    ];
    for source in sources {
        for target in [create_aam_target, create_strict_target, create_hd_target] {
            let mut target = target(16);
            target.timing.refresh_interval = 1_000_000;
            let compilation = compile_with_recipe(&source, target, "").unwrap();
            let (predicted, measured) = (
                compilation.launches()[0].predicted_cycles,
                run_and_validate(&compilation.program).cycles.kernel,
            );
            assert!(
                predicted.abs_diff(measured) * 20 <= measured,
                "predicted {predicted} cycles, measured {measured}\n{source}"
            );
        }
    }
}

#[test]
fn offloads_maximum_if_target_supports_max() {
    let source = format_vector_kernel(3000, &["%s = addf %a, %b", "%y = maximumf %s, %c"], &["%y"]);
    let target = Target::from_toml(
        &std::fs::read_to_string(get_repository_path("examples/targets/max.toml")).unwrap(),
    )
    .unwrap();
    let program = compile_with_recipe(&source, target, "").unwrap().program;
    assert!(
        program.format_microkernels().contains("MAX") && program.compute_offload_fraction() == 1.0
    );
    run_and_validate(&program);
    assert_eq!(
        compile_with_recipe(&source, create_aam_target(64), "")
            .unwrap()
            .program
            .compute_offload_fraction(),
        0.5
    );
}

#[test]
fn pads_tile_to_reduce_fence_cost() {
    let target =
        fimdram::Target::from_toml("extends = 'aam'\ngeometry.channels = 8\ntiming.fence = 30");
    let (target, source) = (target.unwrap(), fimdram_tests::kernels::format_matmul(64, 4096, 1));
    let cycles = |recipe| {
        run_and_validate(&compile_with_recipe(&source, target.clone(), recipe).unwrap().program)
            .cycles
            .kernel
    };
    assert!(cycles("") <= cycles("tiling.indexing = 'address'"));
}
