//! Measures the simulated run time of kernels on a ULX3S, and the throughput of its links.
//!
//! `cargo bench -p fimdram-tests --bench board [-- uart|fifo]`

use fimdram::{CompileOptions, Target};
use fimdram_bitstreams::LinkKind;
use fimdram_driver::usb::self_test;
use fimdram_tests::board::BoardSettings;
use fimdram_tests::get_repository_path;

fn main() {
    let example = |name: &str| {
        std::fs::read_to_string(get_repository_path(name)).expect("cannot read the example")
    };
    let kernels = [
        ("mlp", example("examples/mlp.mlir"), vec![]),
        ("matvec 256x256", example("examples/matvec.mlir"), vec![vec![256, 256], vec![256]]),
        ("residual 16384", example("examples/residual.mlir").replace("1048576", "16384"), vec![]),
    ];
    let selected_link = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    for link in [LinkKind::Fifo, LinkKind::Uart] {
        if selected_link.as_ref().is_some_and(|selected_link| *selected_link != link.to_string()) {
            continue;
        }
        let setting = BoardSettings::with_defaults(link);
        let (mut session, clock) = setting.open_session();
        let rows = if link == LinkKind::Uart { 4 } else { 32 };
        let (_, rates) = self_test::measure_throughput(&mut session, rows, || clock.now())
            .expect("the throughput test failed");
        let line_rate_percent = 100.0 * rates.write / setting.line_rate();
        println!(
            "{link} load {:.3} MB/s ({line_rate_percent:.1}% of the line), read {:.3} MB/s",
            rates.write / 1e6,
            rates.read / 1e6
        );
        for (name, source, shapes) in &kernels {
            let mut options = CompileOptions { target: Target::aam(), ..CompileOptions::default() };
            options.read.shapes.clone_from(shapes);
            let program =
                fimdram::compile(source, &options).expect("cannot compile the example").program;
            println!("{link} {name}: {:.3?}", setting.run_program(&program));
        }
    }
}
