//! The attribution of uploads to the load and kernel phases.

use fimdram_compiler::program::{Action, Phase};
use fimdram_tests::kernels::format_matmul;
use fimdram_tests::{compile_program, create_aam_target};

/// Returns the tensor index and the phase of each upload to the banks.
fn collect_upload_phases(source: &str, channels: usize) -> Vec<(usize, Phase)> {
    let program = compile_program(source, create_aam_target(channels));
    let mut uploads = Vec::new();
    program.for_each_element_location(|position| {
        let step = &program.steps[position.step];
        if matches!(step.action, Action::Upload(_))
            && uploads.last().is_none_or(|&(last, _, _)| last != position.step)
        {
            uploads.push((position.step, position.tensor.0, step.phase));
        }
    });
    uploads.into_iter().map(|(_, tensor, phase)| (tensor, phase)).collect()
}

fn build_slice_sum(second_offset: usize) -> String {
    format!(
        "func.func @kernel(%a: tensor<512xf16>) -> tensor<256xf16> {{
           %x = tensor.extract_slice %a[0] [256] [1] : tensor<512xf16> to tensor<256xf16>
           %y = tensor.extract_slice %a[{second_offset}] [256] [1] : tensor<512xf16> to tensor<256xf16>
           %sum = arith.addf %x, %y : tensor<256xf16>
           return %sum : tensor<256xf16>
         }}"
    )
}

#[test]
fn vector_operand_is_not_in_load_phase() {
    for (rows, terms) in [(64, 4096), (2, 65536), (1024, 64)] {
        let loaded = collect_upload_phases(&format_matmul(rows, terms, 1), 1)
            .into_iter()
            .filter(|&(_, phase)| phase == Phase::Load);
        assert_eq!(loaded.collect::<Vec<_>>(), [(0, Phase::Load)], "{rows}x{terms}");
    }
}

#[test]
fn matrix_replicas_are_in_kernel_phase() {
    assert_eq!(
        collect_upload_phases(&format_matmul(1024, 16, 512), 64),
        [(0, Phase::Load), (0, Phase::Kernel)]
    );
}

#[test]
fn loads_each_argument_element_once() {
    assert_eq!(
        collect_upload_phases(&build_slice_sum(256), 1),
        [(0, Phase::Load), (0, Phase::Load)]
    );
    assert_eq!(
        collect_upload_phases(&build_slice_sum(1), 1),
        [(0, Phase::Load), (0, Phase::Kernel)]
    );
}
