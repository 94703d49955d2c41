//! Tests of board description parsing and validation.

use std::assert_matches;

use fimdram_arch::Target;
use fimdram_bitstreams::{Board, BuildError, Design, LinkKind};

const ULX3S: &str = include_str!("../boards/ulx3s-85f.toml");

fn compute_source_hash(text: &str) -> String {
    let board = Board::from_toml(text).unwrap();
    Design::new(&board, LinkKind::Uart, &Target::aam()).unwrap().compute_source_hash()
}

#[test]
fn rejects_invalid_board_descriptions() {
    let cases = [
        ("speed = 6", "sped = 6", "unknown field `sped`"),
        ("speed = 6", "speed = 5", "`part.speed`"),
        ("\"85k\"", "\"86k\"", "`part.device`: expected one of"),
        ("\"CABGA381\"", "\"CABGA381 --force\"", "`part.package`"),
        ("name = \"ulx3s-85f\"", "name = \"../up\"", "`name`"),
        ("\"M20\", ", "", "`pins.sdram.a`: expected 13 pins, found 12"),
        ("tx = \"L4\"", "tx = \"F19\"", "pin F19 is assigned to both `sdram$clk` and `tx`"),
        ("design_mhz = 50", "design_mhz = 100", "expected 25 to 66 MHz, found 100"),
        ("design_mhz = 50", "design_mhz = 51", "generate 51 MHz from a 25 MHz"),
        ("oscillator_mhz = 25", "oscillator_mhz = 0", "generate 50 MHz from a 0 MHz"),
        ("column_bits = 9", "column_bits = 8", "`column_bits`: expected 9 or 10, found 8"),
        (
            "refresh_interval_ns = 7800",
            "refresh_interval_ns = 10",
            "`refresh_interval_ns`: expected at least 3900",
        ),
    ];
    for (from, to, expected_error) in cases {
        let error = Board::from_toml(&ULX3S.replace(from, to)).unwrap_err().to_string();
        assert!(error.contains(expected_error), "{to}: {error}");
    }
}

#[test]
fn rejects_link_without_pins() {
    let board = Board::from_toml(&ULX3S[..ULX3S.find("[pins.fifo]").unwrap()]).unwrap();
    let design = Design::new(&board, LinkKind::Fifo, &Target::aam());
    assert_matches!(design.err(), Some(BuildError::NoLink { .. }));
}

#[test]
fn source_hash_depends_on_values_but_not_formatting() {
    let hash = compute_source_hash(ULX3S);
    assert_eq!(compute_source_hash(&format!("\u{feff}{}", ULX3S.replace('\n', " \r\n"))), hash);
    for (from, to) in
        [("t_rfc_ns = 70", "t_rfc_ns = 90"), ("\"B2\"", "\"C2\""), ("\"85k\"", "\"45k\"")]
    {
        assert_ne!(compute_source_hash(&ULX3S.replace(from, to)), hash, "{to}");
    }
}
