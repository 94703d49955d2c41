//! Kernel cycles are deterministic, so they are compared with a snapshot.

use std::fmt::Write;
use std::{env, fs};

use fimdram::{RunOptions, Target, random_inputs};
use fimdram_arch::target::ControllerKind;
use fimdram_tests::kernels::{format_element_wise, format_matmul};
use fimdram_tests::{
    compile_program, create_aam_target, create_hbm_pim_target, create_hd_target,
    create_strict_target, get_repository_path, run_on_device,
};

const TABLE: &str = "tests/tests/backend/cycles.tsv";
const PRODUCTS: [(usize, usize, usize); 9] = [
    (768, 3072, 1),
    (1000, 2048, 1),
    (3072, 768, 1),
    (4096, 1024, 1),
    (4096, 4096, 1),
    (1024, 4096, 2),
    (1024, 4096, 4),
    (2500, 6000, 1),
    (11008, 4096, 1),
];

#[test]
fn kernel_cycles_match_snapshot() {
    let products =
        PRODUCTS.map(|(m, k, n)| (format!("product {m}x{k}x{n}"), format_matmul(m, k, n)));
    let vectors = ["add", "relu"].into_iter().flat_map(|op| {
        [1 << 17, 1 << 20, 1 << 22]
            .map(|size| (format!("{op} {size}"), format_element_wise(op, size)))
    });
    let targets = [
        create_hbm_pim_target(64),
        create_aam_target(64),
        Target { controller: ControllerKind::Plain, ..create_aam_target(64) },
        create_strict_target(64),
        create_hd_target(64),
    ];
    let mut table = "kernel\thbm-pim\taam\tplain controller\taam-strict\thd\n".to_owned();
    for (name, source) in products.into_iter().chain(vectors) {
        let inputs = random_inputs(&compile_program(&source, create_aam_target(64)), 0);
        table += &name;
        for target in &targets {
            let options = RunOptions { validate: false, ..RunOptions::default() };
            let outcome =
                run_on_device("model", &compile_program(&source, target.clone()), &inputs, options);
            write!(table, "\t{}", outcome.cycles.kernel).unwrap();
        }
        table += "\n";
    }
    if env::var_os("FIMDRAM_UPDATE").is_some() {
        fs::write(get_repository_path(TABLE), &table).unwrap();
    }
    let recorded = fs::read_to_string(get_repository_path(TABLE)).unwrap();
    assert!(
        recorded.lines().eq(table.lines()),
        "the kernel cycles differ from {TABLE}:\n{table}\nSet FIMDRAM_UPDATE=1 to update it."
    );
}
