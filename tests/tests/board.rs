//! Pin-level tests of the board design.

use fimdram::{Program, Target};
use fimdram_bitstreams::{Image, LinkKind};
use fimdram_driver::usb::self_test;
use fimdram_tests::board::{BoardSettings, generate_design};
use fimdram_tests::{compile_program, create_aam_target, create_hbm_pim_target};

/// Compiles `relu(w x)`: a product, a cross-lane reduction on the host, and an element-wise launch.
fn compile_layer(rows: usize, columns: usize, target: Target) -> Program {
    let source = format!(
        "func.func @layer(%w: tensor<{rows}x{columns}xf16>, %x: tensor<{columns}xf16>) -> tensor<{rows}xf16> {{
           %zero = arith.constant dense<0.0> : tensor<{rows}xf16>
           %y = linalg.matvec ins(%w, %x : tensor<{rows}x{columns}xf16>, tensor<{columns}xf16>)
                              outs(%zero : tensor<{rows}xf16>) -> tensor<{rows}xf16>
           %z = arith.maximumf %y, %zero : tensor<{rows}xf16>
           return %z : tensor<{rows}xf16>
         }}"
    );
    compile_program(&source, target)
}

#[test]
#[ignore = "needs Verilator"]
fn runs_kernel_over_uart_with_2_percent_clock_error() {
    for (uart_clock_error, round_trip_ns) in [(-0.02, 1), (0.02, 13)] {
        let defaults = BoardSettings::with_defaults(LinkKind::Uart);
        BoardSettings { uart_clock_error, round_trip_ns, usb_delays: false, ..defaults }
            .run_program(&compile_layer(40, 30, create_hbm_pim_target(2)));
    }
}

#[test]
#[ignore = "needs Verilator"]
fn runs_kernel_over_fifo_at_timing_corners() {
    for (fifo_response_ns, round_trip_ns) in [(1, 1), (14, 1), (1, 13), (14, 13)] {
        let defaults = BoardSettings::with_defaults(LinkKind::Fifo);
        let setting = BoardSettings {
            fifo_response_ns,
            round_trip_ns,
            fifo_full_interval: 37,
            usb_delays: false,
            ..defaults
        };
        setting.run_program(&compile_layer(130, 70, create_aam_target(2)));
    }
}

/// Verifies that the simulation is sensitive to the sampling time of the data pins.
#[test]
#[ignore = "needs Verilator"]
#[should_panic = "SDRAM"]
fn excessive_round_trip_delay_corrupts_sdram_reads() {
    let setting = BoardSettings {
        round_trip_ns: 15,
        usb_delays: false,
        ..BoardSettings::with_defaults(LinkKind::Fifo)
    };
    let result = self_test::test_memory(&mut setting.open_session().0, 1);
    assert!(
        result.is_ok_and(|result| result.mismatches.is_empty()),
        "SDRAM read data differs from the written data"
    );
}

#[test]
#[ignore = "needs Verilator"]
fn passes_self_test() {
    let (mut session, _) = BoardSettings::with_defaults(LinkKind::Fifo).open_session();
    assert_eq!(self_test::test_memory(&mut session, 40).unwrap().mismatches, []);
    assert_eq!(self_test::test_arithmetic(&mut session).unwrap().mismatches, []);
}

#[test]
#[ignore = "needs Verilator"]
fn loading_keeps_each_link_busy() {
    for (link, rows) in [(LinkKind::Uart, 1), (LinkKind::Fifo, 16)] {
        let setting = BoardSettings::with_defaults(link);
        let (mut session, clock) = setting.open_session();
        let (result, rates) =
            self_test::measure_throughput(&mut session, rows, || clock.now()).unwrap();
        assert_eq!(result.mismatches, []);
        println!("{link}: {rates:?}");
        assert!(rates.write >= 0.85 * setting.line_rate());
    }
}

#[test]
#[ignore = "needs yosys"]
fn reproduces_default_netlist_and_runs_kernel() {
    let netlist = generate_design(LinkKind::Uart).synthesise_netlist().unwrap();
    assert!(Image::list_built_in().next().unwrap().manifest.matches_netlist(&netlist));
    let defaults = BoardSettings::with_defaults(LinkKind::Uart);
    let setting = BoardSettings { netlist: Some(&netlist), usb_delays: false, ..defaults };
    for target in [create_hbm_pim_target(1), create_aam_target(1)] {
        setting.run_program(&compile_layer(16, 8, target));
    }
}
