//! The stored keys and bytes of format version 2 do not depend on Rust identifiers.

use bytes::Bytes;
use fimdram_program::Sections;

/// A program with a reduction, a constant, an inline tanh, host ops and sequential loop nests. It
/// contains its own source, and was compiled with `--approximate --target hd --channels 1`. Never
/// regenerate it: it represents the files that users already have.
const VERSION_2_FILE: &[u8] = include_bytes!("data/version2.fim");

#[test]
fn version_2_file_round_trips_byte_for_byte() {
    let sections = Sections::read(&Bytes::copy_from_slice(VERSION_2_FILE)).unwrap();
    assert_eq!(sections.version, 2);
    let program = sections.decode(&sections.description).unwrap();
    let mut encoded = Vec::new();
    program.write(&mut encoded).unwrap();
    assert!(encoded == VERSION_2_FILE, "the re-encoded file differs from data/version2.fim");
}
