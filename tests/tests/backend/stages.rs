//! The `fimdram` and `selected` stages are MLIR that recompiles to the same program.

use std::process::Command;

use fimdram::{CompileOptions, Stage, Target, compile};
use fimdram_compiler::ErrorKind;
use fimdram_tests::kernels::format_matmul;
use fimdram_tests::{
    compile_with_recipe, create_aam_target, create_hd_target, create_strict_target,
    get_repository_path, list_directory, run_and_validate,
};

const STAGES: [Stage; 2] = [Stage::Fimdram, Stage::Selected];

/// Prints both stages of every case and example, passes them through `reprint`, and recompiles them.
fn assert_round_trip(targets: &[fn(usize) -> Target], reprint: impl Fn(&str) -> Vec<String>) {
    let files = ["tests/cases", "examples"]
        .into_iter()
        .flat_map(|directory| list_directory(&get_repository_path(directory)));
    let texts = files.filter(|path| path.extension().is_some_and(|extension| extension == "mlir"));
    let mut sources: Vec<String> =
        texts.map(|path| std::fs::read_to_string(path).unwrap()).collect();
    sources.extend([
        format_matmul(2048, 2000, 1),
        format_matmul(300, 3000, 2),
        format_matmul(3300, 700, 1),
    ]);
    let mut compared_count = 0;
    for (source, target) in
        sources.iter().flat_map(|source| targets.iter().map(move |target| (source, target(3))))
    {
        let options = CompileOptions { target: target.clone(), narrow: true, ..Default::default() };
        let Ok(first) = compile(source, &options) else { continue };
        for (stage, text) in STAGES.into_iter().flat_map(|stage| {
            reprint(&first.emit_stage(stage)).into_iter().map(move |text| (stage, text))
        }) {
            let recompiled = compile_with_recipe(&text, target.clone(), "")
                .unwrap_or_else(|error| panic!("{error}\n{text:.9000}"));
            for later in [stage, Stage::Binary, Stage::Commands] {
                assert!(
                    recompiled.emit_stage(later) == first.emit_stage(later),
                    "{later:?} differs for\n{text:.9000}"
                );
            }
            compared_count += 1;
        }
    }
    assert!(compared_count > 50 * targets.len());
}

#[test]
fn stage_files_round_trip() {
    assert_round_trip(&[create_aam_target, create_strict_target, create_hd_target], |text| {
        vec![text.to_owned()]
    });
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn stage_files_round_trip_through_mlir_opt() {
    assert_round_trip(&[create_aam_target, create_hd_target], |text| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        let print = |form: &[&str]| {
            let mut command = Command::new("mlir-opt-22");
            let output = command
                .arg("--allow-unregistered-dialect")
                .args(form)
                .arg(file.path())
                .output()
                .unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            String::from_utf8(output.stdout).unwrap()
        };
        vec![print(&[]), print(&["--mlir-print-op-generic"])]
    });
}

fn emit_stage(stage: Stage) -> String {
    let recipe =
        "tiling = { lanes = 'wide', units = 'wide', slots = 2, unroll = 4, scalars = 'host' }";
    compile_with_recipe(&format_matmul(256, 64, 1), create_aam_target(1), recipe)
        .unwrap()
        .emit_stage(stage)
}

fn edit_stage(stage: Stage, old: &str, new: &str) -> String {
    let text = emit_stage(stage);
    assert!(text.contains(old), "no `{old}` in\n{text}");
    text.replace(old, new)
}

#[test]
fn applies_legal_edit() {
    let text = edit_stage(Stage::Fimdram, "copy = 4, iteration = 16", "copy = 2, iteration = 32");
    let compilation = compile_with_recipe(&text, create_aam_target(1), "").unwrap();
    assert!(compilation.launches()[0].tile.starts_with("slots 2, unroll 2"));
    run_and_validate(&compilation.program);
    // The dialect is the same for every target.
    run_and_validate(&compile_with_recipe(&text, create_hd_target(1), "").unwrap().program);
}

#[test]
fn reports_illegal_edit_at_launch() {
    let cases = [
        (Stage::Fimdram, "iteration = 16", "iteration = 15", "`work` at stage `fimdram`"),
        (Stage::Fimdram, "fimdram.mul", "fimdram.add", "`work` at stage `fimdram`"),
        (Stage::Fimdram, "xf16, bank>", "xf16, grf>", "`spaces` at stage `fimdram`"),
        (
            Stage::Fimdram,
            "iteration = 16",
            "iteration = 8, channel = 2",
            "`capacity` at stage `fimdram`",
        ),
        (Stage::Selected, "%b0_3, %m3", "%b0_3, %m2", "`work` at stage `selected`"),
        (Stage::Selected, "isa.mac", "isa.mad", "`operands` at stage `selected`"),
    ];
    for (stage, old, new, expected) in cases {
        let text = edit_stage(stage, old, new);
        let error = compile_with_recipe(&text, create_aam_target(1), "").unwrap_err();
        assert!(error.kind == ErrorKind::Contract && error.message.contains(expected), "{error}");
        assert!(
            text.lines().nth(error.location.line as usize - 1).unwrap().contains("fimdram.launch")
        );
    }
    let error =
        compile_with_recipe(&emit_stage(Stage::Selected), create_hd_target(1), "").unwrap_err();
    assert!(error.message.contains("selected for target `aam`, not `hd`"), "{error}");
}

#[test]
fn rejects_edit_of_derived_structure() {
    let cases = [
        (
            Stage::Fimdram,
            "\"fimdram.launch\"(%t0, %t1)",
            "\"fimdram.host\"(%t0, %t1)",
            "number of regions: expected 0, found 1",
        ),
        (Stage::Fimdram, "\"fimdram.host\"(", "\"fimdram.start\"(", "require `fimdram.host("),
        (
            Stage::Selected,
            "}) {node = 2",
            "}, {}) {node = 2",
            "number of regions: expected 2, found 3",
        ),
        (Stage::Fimdram, "<2x16xf16", "<4x16xf16", "require type `!fimdram.tile<2x16xf16"),
        (
            Stage::Selected,
            "!fimdram.tensor<256x64xf16",
            "!fimdram.tensor<256x65xf16",
            "<256x64xf16, host>`, found",
        ),
        (Stage::Fimdram, "folds = false", "fold = true", "has no attribute `fold`"),
        (Stage::Fimdram, "sum = {loops = [", "sum = {loops = [7, ", "sum loops"),
        (
            Stage::Fimdram,
            "xf16, bank>, !fimdram.tile<f16",
            "xf16, host>, !fimdram.tile<f16",
            "to have type",
        ),
    ];
    for (stage, old, new, expected) in cases {
        let error = compile_with_recipe(&edit_stage(stage, old, new), create_aam_target(1), "")
            .unwrap_err();
        assert!(error.message.contains(expected), "{error}");
    }
    let source = "func.func @f(%a: tensor<9xf16>) -> tensor<9xf16> {
      %y = arith.addf %a, %a : tensor<9xf16>
      return %y : tensor<9xf16>
    }";
    let text =
        compile_with_recipe(source, create_aam_target(1), "").unwrap().emit_stage(Stage::Selected);
    let error = compile_with_recipe(
        &text.replace("return\"(%t1", "return\"(%t0"),
        create_aam_target(1),
        "",
    )
    .unwrap_err();
    assert!(error.message.contains("require `func.return(%t1)"), "{error}");
}

#[test]
fn mutated_integer_is_rejected_or_valid() {
    for stage in STAGES {
        let text = emit_stage(stage);
        let (end, mut valid_count) = (text.find("fimdram.source").unwrap(), 0);
        let digits = text[..end].match_indices(|character: char| character.is_ascii_digit());
        for ((index, _), number) in digits.zip(["0", "3", "17", "99999999999"].into_iter().cycle())
        {
            if let Ok(compilation) = compile_with_recipe(
                &format!("{}{number}{}", &text[..index], &text[index + 1..]),
                create_aam_target(1),
                "",
            ) {
                run_and_validate(&compilation.program);
                valid_count += 1;
            }
        }
        assert!(valid_count > 0, "expected at least 1 accepted mutation of {stage:?}, found 0");
    }
}

#[test]
fn verifies_types_in_version_1_stage_files() {
    let mut rejected_count = 0;
    for (name, target) in [
        ("aam", create_aam_target as fn(_) -> _),
        ("aam-strict", create_strict_target),
        ("hd", create_hd_target),
        ("bf16_round_trip", create_aam_target),
    ] {
        let path =
            get_repository_path(&format!("host-runtime/tests/data/0.1.0/{name}.selected.mlir"));
        let text = std::fs::read_to_string(path).unwrap();
        let target = target(fimdram_compiler::read_stage_header(&text).channels.unwrap());
        compile_with_recipe(&text, target.clone(), "")
            .unwrap_or_else(|error| panic!("{name}: {error}"));
        if let Err(error) =
            compile_with_recipe(&text.replace("x16xf16, grf", "x8xf16, grf"), target, "")
        {
            let line = text.lines().nth(error.location.line as usize - 1).unwrap();
            assert!(line.contains("x16xf16, grf") && error.message.contains("require type"));
            rejected_count += 1;
        }
    }
    assert!(rejected_count >= 3, "expected at least 3 rejected edits, found {rejected_count}");
}
