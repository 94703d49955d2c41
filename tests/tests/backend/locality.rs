//! Values stay in registers or in the banks, rows are reused, and launches share a mode entry.

use fimdram::Program;
use fimdram_compiler::program::{Action, Phase};
use fimdram_tests::kernels::format_vector_kernel;
use fimdram_tests::{
    compile_program, compile_with_recipe, count_launches, create_aam_target, create_hd_target,
    create_strict_target, has_identical_results, run_and_validate,
};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

fn count_steps(program: &Program, filter: impl Fn(&Action, Phase) -> bool) -> usize {
    program.steps.iter().filter(|step| filter(&step.action, step.phase)).count()
}

fn count_mode_entries(program: &Program) -> usize {
    count_steps(program, |action, _| matches!(action, Action::SwitchMode(_))) / 2
}

fn count_kernel_uploads(program: &Program) -> usize {
    count_steps(program, |action, phase| {
        matches!(action, Action::Upload(_)) && phase == Phase::Kernel
    })
}

#[test]
fn fuses_expression_into_one_launch() {
    let lines = ["%p = mulf %a, %b", "%s = addf %p, %c", "%y = maximumf %s, %zero"];
    let program =
        compile_program(&format_vector_kernel(1 << 20, &lines, &["%y"]), create_aam_target(64));
    assert_eq!((count_launches(&program), program.buffers.len()), (1, 4));
    assert!(run_and_validate(&program).cycles.kernel <= 4300);
}

#[test]
fn keeps_reused_value_resident() {
    let lines = ["%r = addf %a, %b", "%p = mulf %r, %c", "%q = addf %r, %a", "%n = dot %r, %r"];
    for (target, elements) in [
        (create_aam_target(4), 65_536),
        (create_aam_target(4), 50_001),
        (create_strict_target(4), 65_536),
        (create_hd_target(4), 65_536),
    ] {
        let source = format_vector_kernel(elements, &lines, &["%p", "%q", "%n"]);
        let resident = compile_program(&source, target.clone());
        assert_eq!(
            (
                count_launches(&resident),
                count_mode_entries(&resident),
                count_kernel_uploads(&resident)
            ),
            (4, 1, 0),
            "{}",
            target.name
        );
        // The three results are gathered; `%r` is not.
        assert_eq!(count_steps(&resident, |action, _| matches!(action, Action::Gather(_))), 3);

        let non_resident =
            compile_with_recipe(&source, target, "passes = ['fuse']").unwrap().program;
        assert_eq!(
            (count_mode_entries(&non_resident), count_kernel_uploads(&non_resident)),
            (4, 4)
        );
        assert!(
            run_and_validate(&resident).cycles.kernel * 3
                < run_and_validate(&non_resident).cycles.kernel * 2
        );
    }
}

/// Returns a chain in which each value has two consumers, which prevents fusion.
fn build_chain(elements: usize, length: usize) -> String {
    let name = |index: usize| {
        ["%a", "%b"].get(index).map_or(format!("%v{index}"), |name| (*name).to_owned())
    };
    let op = |index: usize| if index.is_multiple_of(3) { "subf" } else { "mulf" };
    let lines: Vec<String> = (2..length)
        .map(|index| {
            format!("{} = {} {}, {}", name(index), op(index), name(index - 1), name(index - 2))
        })
        .collect();
    format_vector_kernel(elements, &lines, &[name(length - 1), name(length - 2)])
}

#[test]
fn reuses_rows_of_dead_buffers() {
    let rows = |program: &Program| {
        program.buffers.iter().map(|buffer| buffer.base.index() + buffer.rows).max().unwrap()
    };
    let program = compile_program(&build_chain(32_768, 200), create_aam_target(2));
    let total: usize = program.buffers.iter().map(|buffer| buffer.rows).sum();
    assert!(count_launches(&program) > 10 && count_mode_entries(&program) == 1);
    assert!(rows(&program) * 3 < total, "{} of {total} rows", rows(&program));
}

#[test]
fn spills_to_host_when_rows_are_exhausted() {
    let lines = ["%p = addf %a, %b", "%q = mulf %p, %c", "%r = addf %q, %p", "%s = mulf %r, %a"];
    let source = format_vector_kernel(8192, &lines, &["%q", "%r", "%s"]);
    let unconstrained = run_and_validate(&compile_program(&source, create_aam_target(1)));
    for rows in 3..16 {
        let program = compile_with_recipe(
            &source,
            create_aam_target(1),
            &format!("addressing.rows = {rows}"),
        )
        .unwrap()
        .program;
        assert!(has_identical_results(&run_and_validate(&program), &unconstrained), "{rows} rows");
    }
}

#[test]
fn validates_random_vector_graphs() {
    let mut shared_count = 0;
    for seed in 0..60 {
        let random = &mut Random::seed_from_u64(seed);
        let mut vectors: Vec<String> = ["%a", "%b", "%c"].map(str::to_owned).into();
        let (mut lines, mut results) = (Vec::new(), Vec::new());
        for index in 0..random.random_range(3..9) {
            let [x, y] = [0; 2].map(|_| vectors[random.random_range(0..vectors.len())].clone());
            let (name, op) = (
                format!("%v{index}"),
                ["addf", "mulf", "subf", "dot", "minimumf"][random.random_range(0..5)],
            );
            lines.push(match op {
                "mulf" | "dot" => format!("{name} = {op} {x}, %a"),
                _ => format!("{name} = {op} {x}, {y}"),
            });
            results.extend((op == "dot" || random.random_bool(0.5)).then(|| name.clone()));
            vectors.extend((op != "dot").then_some(name));
        }
        results.extend(vectors.pop().filter(|last| !results.contains(last)));
        let source = format_vector_kernel(
            [1000, 4096, 9999, 20_480][random.random_range(0..4)],
            &lines,
            &results,
        );
        let target = [create_aam_target, create_strict_target, create_hd_target][seed as usize % 3](
            random.random_range(1..5),
        );
        let recipe = if random.random_bool(0.3) { "addressing.rows = 14" } else { "" };
        let program = compile_with_recipe(&source, target, recipe)
            .unwrap_or_else(|error| panic!("{error}\n{source}"))
            .program;
        run_and_validate(&program);
        shared_count += usize::from(count_mode_entries(&program) < count_launches(&program));
    }
    assert!(
        shared_count > 20,
        "expected over 20 programs with a shared mode entry, found {shared_count}"
    );
}
