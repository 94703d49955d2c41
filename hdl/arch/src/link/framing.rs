//! Frame delimiting and error detection: HDLC flag and escape bytes, and a CRC-32.
//!
//! A flag never occurs within a frame, so a receiver resynchronises at the next flag after any
//! corruption. As the upper byte of an FP16 value both special bytes encode NaN, so data rarely
//! needs escaping.

use super::constants::{MAX_READS, VERSION};
use super::frame::{Frame, HEADER_BYTES, Reply};
use crate::command::Burst;

/// The delimiter before and after each frame.
pub const FLAG: u8 = 0x7E;
/// Precedes a content byte equal to [`FLAG`] or [`ESCAPE`], which is then XORed with
/// [`ESCAPE_FLIP`].
pub const ESCAPE: u8 = 0x7D;
/// The bit that an escape inverts.
pub const ESCAPE_FLIP: u8 = 0x20;
/// The length of the CRC that ends a frame.
pub const CRC_BYTES: usize = 4;
/// The CRC register value, initialised to all ones, after a valid frame and its CRC.
pub const CRC_RESIDUE: u32 = 0xDEBB_20E3;

const MAX_FRAME_BYTES: usize =
    HEADER_BYTES + Reply::HEAD_BYTES + MAX_READS * Burst::BYTES + CRC_BYTES;

/// Returns the CRC `register` updated with `byte`.
pub fn update_crc(register: u32, byte: u8) -> u32 {
    let mut crc = crc32fast::Hasher::new_with_initial(!register);
    crc.update(&[byte]);
    !crc.finalize()
}

impl Frame {
    /// Appends the frame to `wire`, with its flags, CRC and escapes.
    pub fn encode(&self, wire: &mut Vec<u8>) {
        write_frame(&self.to_content(), wire);
    }
}

/// Appends `content` to `wire` as one frame.
pub(super) fn write_frame(content: &[u8], wire: &mut Vec<u8>) {
    wire.push(FLAG);
    for &byte in content.iter().chain(&crc32fast::hash(content).to_le_bytes()) {
        match byte {
            FLAG | ESCAPE => wire.extend([ESCAPE, byte ^ ESCAPE_FLIP]),
            _ => wire.push(byte),
        }
    }
    wire.push(FLAG);
}

/// Extracts the frames with a valid CRC from a byte stream, in bounded memory.
#[derive(Debug, Default)]
pub struct Deframer {
    content: Vec<u8>,
    is_escaped: bool,
}

impl Deframer {
    /// Consumes `byte` and returns the frame that it completes, if any.
    pub fn push_byte(&mut self, byte: u8) -> Option<Frame> {
        let flip = if self.is_escaped { ESCAPE_FLIP } else { 0 };
        self.is_escaped = byte == ESCAPE;
        if byte == FLAG {
            let frame = (self.content.split_last_chunk::<CRC_BYTES>())
                .filter(|(content, crc)| crc32fast::hash(content).to_le_bytes() == **crc)
                .and_then(|(content, _)| Frame::parse(content));
            self.content.clear();
            return frame;
        }
        if byte != ESCAPE && self.content.len() <= MAX_FRAME_BYTES {
            self.content.push(byte ^ flip);
        }
        None
    }

    /// Returns whether the bytes since the last flag cannot be a frame of this protocol version.
    pub fn is_desynchronised(&self) -> bool {
        self.content.len() > MAX_FRAME_BYTES
            || self.content.first().is_some_and(|&byte| byte != VERSION)
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::link::MAX_OPS;

    fn decode_frames(wire: &[u8]) -> Vec<Frame> {
        let mut deframer = Deframer::default();
        wire.iter().filter_map(|&byte| deframer.push_byte(byte)).collect()
    }

    #[test]
    fn valid_frame_leaves_crc_residue() {
        let bytes = b"123456789\x26\x39\xf4\xcb";
        assert_eq!(bytes.iter().fold(u32::MAX, |crc, &byte| update_crc(crc, byte)), CRC_RESIDUE);
    }

    #[test]
    fn decodes_unsupported_version() {
        let mut wire = Vec::new();
        write_frame(&[VERSION + 1, 0x55], &mut wire);
        assert_eq!(decode_frames(&wire), [Frame::OtherVersion(VERSION + 1)]);
    }

    proptest! {
        #![proptest_config(Config {
            failure_persistence: None,
            rng_seed: RngSeed::Fixed(1),
            ..Config::default()
        })]

        #[test]
        fn resynchronises_after_random_bytes(
            mut wire in vec(any::<u8>(), 0..3000),
            ops in vec(prop_oneof![any::<u8>(), Just(FLAG), Just(ESCAPE)], 0..=MAX_OPS),
            sequence: u8,
        ) {
            let frame = Frame::Commands { sequence, ops };
            frame.encode(&mut wire);
            prop_assert_eq!(decode_frames(&wire), [frame]);
        }

        #[test]
        fn drops_frame_with_corrupt_byte(session: u32, index in 1..12usize, mask in 1..=u8::MAX) {
            let mut wire = Vec::new();
            Frame::Hello { session }.encode(&mut wire);
            wire[index] ^= mask;
            prop_assert_eq!(decode_frames(&wire), []);
        }

        #[test]
        fn parsed_frame_round_trips(kind in 0..7u8, rest in vec(any::<u8>(), 0..40)) {
            let mut wire = Vec::new();
            write_frame(&[&[VERSION, kind], &rest[..]].concat(), &mut wire);
            for frame in decode_frames(&wire) {
                let mut reencoded = Vec::new();
                frame.encode(&mut reencoded);
                prop_assert_eq!(decode_frames(&reencoded), [frame]);
            }
        }
    }
}
