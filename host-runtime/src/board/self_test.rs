//! Tests a board's SDRAM, arithmetic and link, and measures the link's throughput.

use std::fmt;
use std::time::Instant;

use fimdram_arch::{Burst, Target};
use fimdram_driver::usb::self_test::{self, SelfTestResult, Throughput};
use fimdram_driver::usb::{Bridge, LineErrors, UsbBoard, UsbError};
use fimdram_driver::{DriverError, Footprint, Observers, Session};
use serde::{Serialize, Serializer};
use serde_json::{Map, json};

use super::images::format_design_hash;

/// The number of rows in the throughput test: about one second in each direction over the UART.
const TIMED_ROW_COUNT: usize = 16;

/// A stage of [`run_self_test`], for progress reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SelfTestStage {
    /// Writing and reading back every row.
    Sdram,
    /// Comparing the board's arithmetic with the model's.
    Arithmetic,
    /// Measuring the link's throughput.
    Throughput,
}

/// The self-test did not complete.
#[derive(Debug, thiserror::Error)]
pub enum SelfTestError {
    /// The board cannot be opened.
    #[error(transparent)]
    Usb(#[from] UsbError),
    /// The driver or the device failed.
    #[error(transparent)]
    Driver(#[from] DriverError),
}

/// The result of a self-test. It serialises to the JSON of `fimdram board test`.
pub struct SelfTestReport {
    /// The chip that carries the link.
    pub bridge: Bridge,
    /// The design hash that the board reports.
    pub design_hash: String,
    /// The SDRAM capacity that is available for data, in bytes.
    pub capacity_bytes: u64,
    /// The name and the result of each test.
    pub tests: [(&'static str, SelfTestResult); 3],
    /// The measured throughput of the link.
    pub throughput: Throughput,
    /// The link errors that the protocol corrected.
    pub line_errors: LineErrors,
}

/// Tests the board with the `serial` number, or by default the only board, as an implementation of
/// `target`. `on_stage` is called at the start of each stage.
pub fn run_self_test(
    serial: Option<&str>,
    target: &Target,
    mut on_stage: impl FnMut(SelfTestStage),
) -> Result<SelfTestReport, SelfTestError> {
    let board = UsbBoard::connect_first_board(serial)?;
    let (bridge, line_monitor) = (board.bridge.clone(), board.line.clone());
    let design_hash = format_design_hash(&board);
    // One row stores the channel's state.
    let row_count = (board.connection.identity().rows as usize).saturating_sub(1);
    let row_count = row_count.min(target.rows.instruction_row_count());
    let mut session =
        Session::new(target, Box::new(board.into_device(target)?), Observers::default());

    on_stage(SelfTestStage::Sdram);
    let sdram = self_test::test_memory(&mut session, row_count)?;
    on_stage(SelfTestStage::Arithmetic);
    let arithmetic = self_test::test_arithmetic(&mut session)?;
    on_stage(SelfTestStage::Throughput);
    let start = Instant::now();
    let (transfer, throughput) =
        self_test::measure_throughput(&mut session, row_count.min(TIMED_ROW_COUNT), || {
            start.elapsed()
        })?;
    Ok(SelfTestReport {
        bridge,
        design_hash,
        capacity_bytes: Footprint { channel_count: 1, row_count }.compute_byte_count(target),
        tests: [("sdram", sdram), ("arithmetic", arithmetic), ("transfer", transfer)],
        throughput,
        line_errors: line_monitor.get_error_counts(),
    })
}

impl SelfTestReport {
    /// Returns whether no test found a mismatch.
    pub fn has_passed(&self) -> bool {
        self.tests.iter().all(|(_, result)| result.mismatches.is_empty())
    }
}

fn format_test_result(result: &SelfTestResult) -> String {
    let Some(first) = result.mismatches.first() else {
        return format!("all {} bursts are right", result.compared_count);
    };
    let format_lanes = |burst: Burst| burst.0.map(|lane| format!("{lane:04x}")).join(" ");
    format!(
        "{} of {} bursts are wrong, the first at {}\n  expected {}\n  got      {}",
        result.mismatches.len(),
        result.compared_count,
        first.address,
        format_lanes(first.expected),
        format_lanes(first.actual),
    )
}

impl fmt::Display for SelfTestReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, result) in &self.tests {
            writeln!(f, "{name}: {}", format_test_result(result))?;
        }
        writeln!(
            f,
            "link: {:.2} MB/s to the board, {:.2} MB/s back; {} overruns and {} damaged packets \
            repaired",
            self.throughput.write / 1e6,
            self.throughput.read / 1e6,
            self.line_errors.overruns,
            self.line_errors.corrupted,
        )?;
        writeln!(f, "{}", if self.has_passed() { "passed" } else { "FAILED" })
    }
}

impl Serialize for SelfTestReport {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let tests = self.tests.iter().map(|(name, result)| {
            let (compared_count, mismatch_count) = (result.compared_count, result.mismatches.len());
            (name.to_string(), json!({ "compared": compared_count, "wrong": mismatch_count }))
        });
        let (throughput, errors) = (&self.throughput, &self.line_errors);
        json!({
            "passed": self.has_passed(),
            "serial": self.bridge.serial,
            "design_hash": self.design_hash,
            "tests": Map::from_iter(tests),
            "bytes_per_second": { "write": throughput.write, "read": throughput.read },
            "line_errors": { "overruns": errors.overruns, "damaged": errors.corrupted },
        })
        .serialize(serializer)
    }
}
