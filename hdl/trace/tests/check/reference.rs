//! The traces recorded from Samsung's PIMSimulator.

use std::fs;
use std::path::Path;

use crate::builder::check_text;

/// The rules that each trace violates. The `m` traces deliberately exercise the device's edge
/// cases; the `s` traces run the simulator's own kernels. Its controller ignores tRP before a REF.
const EXPECTED_VIOLATIONS: [(&str, &[&str]); 24] = [
    ("m01_mov", &["operand-form"]),
    ("m02_fill", &["operand-form", "auto-coverage"]),
    ("m03_add_indexed", &["operand-form"]),
    ("m04_add_auto", &["write-trigger"]),
    ("m05_mul_indexed", &["operand-form"]),
    ("m08_mac_auto", &["operand-form"]),
    ("m09_mad", &["operand-form"]),
    ("m10_nop", &["pre-to-ref", "reserved-opcode", "write-trigger"]),
    ("m11_jump_sequential", &["trigger-after-end"]),
    ("m12_jump_nested", &["unfinished-microkernel", "endless-microkernel"]),
    ("m14_all_bank_moves", &[]),
    ("m15_trigger_masks", &["pre-to-ref", "unfinished-microkernel"]),
    ("m16_add_special", &[]),
    ("m18_mac_mad_relu_special", &["operand-form"]),
    ("m19_unfused", &["operand-form"]),
    ("m20_odd_operands", &["operand-form", "write-trigger"]),
    ("m21_full_crf_row_alias", &["register-write-in-sb"]),
    ("s_add_2048", &[]),
    ("s_add_36864_2ch", &["pre-to-ref"]),
    ("s_gemv_256x512_2ch", &["pre-to-ref"]),
    ("s_gemv_64x1024_batch2", &["pre-to-ref"]),
    ("s_gemv_64x256", &["pre-to-ref"]),
    ("s_mul_2048", &[]),
    ("s_relu_36864_2ch", &["pre-to-ref"]),
];

#[test]
#[ignore = "needs ../shared/traces"]
fn reference_traces_violate_expected_rules() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/traces");
    let files = fs::read_dir(&directory).unwrap().map(|entry| entry.unwrap().path());
    let traces =
        files.filter(|path| path.extension().is_some_and(|extension| extension == "trace"));
    assert_eq!(traces.count(), EXPECTED_VIOLATIONS.len());
    for (name, expected) in EXPECTED_VIOLATIONS {
        let text = fs::read_to_string(directory.join(name).with_extension("trace")).unwrap();
        let report = check_text(&text, &[]);
        let violated: Vec<_> = report.violated.iter().map(|(rule, _)| rule.to_string()).collect();
        assert_eq!(violated, expected, "{name}");
    }
}
