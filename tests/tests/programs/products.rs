//! Every loop form of a matrix product must match the cycle count of its `linalg` form.

use fimdram::Target;
use fimdram_tests::{compile_program, create_aam_target, run_and_validate};

const TERM: &str = "%a = affine.load %w[%i, %k] : !W
                    %b = affine.load %x[%k] : !X
                    %term = arith.mulf %a, %b : f16";
const UPDATE: &str = "%old = affine.load %y[%i] : !Y
                      %new = arith.addf %old, %term : f16
                      affine.store %new, %y[%i] : !Y";
const ROWS: &str = "affine.for %i = 0 to 700";
const COLUMNS: &str = "affine.for %k = 0 to 1500";
const ROW_TILES: &str = "affine.for %ii = 0 to 700 step 48";
const COLUMN_TILES: &str = "affine.for %kk = 0 to 1500 step 64";
const TILE_ROWS: &str = "affine.for %i = #same(%ii) to min affine_map<(i) -> (i + 48, 700)>(%ii)";
const TILE_COLUMNS: &str =
    "affine.for %k = #same(%kk) to min affine_map<(k) -> (k + 64, 1500)>(%kk)";
const MATVEC: &str = "linalg.matvec ins(%w, %x : !W, !X) outs(%y : !Y)";

fn format_loop_nest(loops: &[&str], body: &str) -> String {
    loops.iter().rfold(body.to_owned(), |body, header| format!("{header} {{\n{body}\n}}"))
}

/// Compiles `body`, which accumulates into `%y`, validates a run, and returns its kernel cycles.
fn measure_kernel_cycles(body: &str) -> f64 {
    let text = format!(
        "!W = memref<700x1500xf16>\n!X = memref<1500xf16>\n!Y = memref<700xf16>
         #same = affine_map<(i) -> (i)>
         func.func @f(%w: !W, %x: !X, %y: !Y, %alpha: f16) {{
           %zero = arith.constant 0.0 : f16
           %half = arith.constant 0.5 : f16
           %two = arith.constant 2.0 : f16
           {body}
           return
         }}"
    );
    let program = compile_program(&text, Target::aam());
    let outcome = run_and_validate(&program);
    assert!(program.compute_offload_fraction() >= 0.8, "{text}");
    outcome.cycles.kernel as f64
}

#[test]
fn interchanged_tiled_and_iter_args_loops_match_linalg_cycles() {
    let (baseline_body, max_cycles) =
        (format!("{TERM}\n{UPDATE}"), 1.05 * measure_kernel_cycles(MATVEC));
    let format_reduction = |columns: &str, start: &str| {
        format!(
            "%total = {columns} iter_args(%partial = {start}) -> (f16) {{
               {TERM}
               %next = arith.addf %partial, %term : f16
               affine.yield %next : f16
             }}"
        )
    };
    let from_zero = format_reduction(TILE_COLUMNS, "%zero") + &UPDATE.replace("%term", "%total");
    let from_memory = format!(
        "%old = affine.load %y[%i] : !Y\n{}\naffine.store %total, %y[%i] : !Y",
        format_reduction(TILE_COLUMNS, "%old")
    );
    for form in [
        format_loop_nest(&[ROWS, COLUMNS], &baseline_body),
        format_loop_nest(&[COLUMNS, ROWS], &baseline_body),
        format_loop_nest(&[COLUMNS, ROWS], &baseline_body.replace("addf", "subf")),
        format_loop_nest(&[COLUMN_TILES, ROW_TILES, TILE_COLUMNS, TILE_ROWS], &baseline_body),
        format_loop_nest(&[ROW_TILES, COLUMN_TILES, TILE_ROWS], &from_zero),
        format_loop_nest(&[COLUMN_TILES, ROW_TILES, TILE_ROWS], &from_memory),
    ] {
        assert!(measure_kernel_cycles(&form) <= max_cycles, "{form}");
    }
}

#[test]
fn scaled_products_match_linalg_cycles() {
    let measure_scaled_cycles = |factor: &str| {
        let term = TERM.replace(
            "%term = arith.mulf %a,",
            &format!("%c = arith.mulf {factor}, %a : f16\n%term = arith.mulf %c,"),
        );
        measure_kernel_cycles(&format_loop_nest(&[ROWS, COLUMNS], &format!("{term}\n{UPDATE}")))
    };
    let scale_first = format!(
        "%t = memref.alloc() : !X
         linalg.map ins(%x : !X) outs(%t : !X) (%b: f16) {{
           %c = arith.mulf %b, %alpha : f16
           linalg.yield %c : f16
         }}
         {}",
        MATVEC.replace("%x", "%t")
    );
    assert!(measure_scaled_cycles("%two") <= 1.05 * measure_kernel_cycles(MATVEC));
    assert!(
        measure_scaled_cycles("%half")
            <= 1.05 * measure_kernel_cycles(&scale_first.replace("%alpha", "%half"))
    );
    assert!(measure_scaled_cycles("%alpha") <= 1.05 * measure_kernel_cycles(&scale_first));
}

#[test]
fn limits_accumulation_length_for_large_f32_matmul() {
    let get_accumulation_length = |row_count: usize, accumulator: &str| {
        let source = format!(
            "func.func @f(%a: tensor<{row_count}x256xf16>, %b: tensor<256x64xf16>) -> tensor<{row_count}x64x{accumulator}> {{
               %zeros = arith.constant dense<0.0> : tensor<{row_count}x64x{accumulator}>
               %y = linalg.matmul ins(%a, %b : tensor<{row_count}x256xf16>, tensor<256x64xf16>)
                    outs(%zeros : tensor<{row_count}x64x{accumulator}>) -> tensor<{row_count}x64x{accumulator}>
               return %y : tensor<{row_count}x64x{accumulator}>
             }}"
        );
        let program = compile_program(&source, create_aam_target(1));
        run_and_validate(&program);
        let order = program.steps.iter().find_map(|step| program.get_sum_order(step.node)).unwrap();
        order.chunk_length * order.chunk_count
    };
    assert!(get_accumulation_length(64, "f32") <= 16);
    assert!(get_accumulation_length(64, "f16") > 16 && get_accumulation_length(8, "f32") > 16);
}
