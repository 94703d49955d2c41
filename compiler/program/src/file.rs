//! The `.fim` container: a header, a section table and the sections.
//!
//! Section 0 is the JSON program description (see `schema`), section 1 is the source text, and each
//! further section is a constant. Constants are aligned, so they are used from the mapped file
//! without copying.

use std::io::{self, Write};

use bytes::Bytes;
use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::Executable;
use super::schema::{Description, Record};
use fimdram_ir::CompileError;
use fimdram_ir::graph::{Precision, Values};

/// The format version that [`Executable::write`] emits.
pub const FORMAT_VERSION: u32 = 2;

const MAGIC: [u8; 8] = *b"\x89FIM\r\n\x1a\n";
const ALIGNMENT: usize = 64;

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Header {
    magic: [u8; 8],
    version: U32,
    /// CRC-32 of everything after the header.
    checksum: U32,
    file_length: U64,
    section_count: U64,
}

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Section {
    offset: U64,
    length: U64,
    /// For a constant, the element size in bytes; otherwise 1.
    element_size: U64,
}

/// An error from loading a `.fim` file.
#[derive(Debug, thiserror::Error)]
pub enum ProgramFileError {
    /// The magic number does not match.
    #[error("not a fimdram program: expected the `.fim` magic number at offset 0")]
    NotAProgram,
    /// The file length differs from the length in the header.
    #[error("invalid file length: expected {expected} bytes, but the file ends at byte {actual}")]
    Length {
        /// The length in the header, in bytes.
        expected: u64,
        /// The length of the file, in bytes.
        actual: u64,
    },
    /// The format version is not supported.
    #[error("unsupported format version {0}: expected 1 to {FORMAT_VERSION}")]
    Version(u32),
    /// The CRC-32 of the contents differs from the checksum in the header.
    #[error(
        "checksum mismatch: expected {expected:#010x} from the header, computed {actual:#010x}"
    )]
    Checksum {
        /// The checksum in the header.
        expected: u32,
        /// The checksum computed from the contents.
        actual: u32,
    },
    /// The checksum matches, but the program fails decoding or verification.
    #[error("the program is malformed: {0}")]
    Malformed(String),
    /// A format version 1 program requires recompilation, which failed.
    #[error("cannot recompile the format version 1 program from its source: {0}")]
    Source(CompileError),
}

impl From<serde_json::Error> for ProgramFileError {
    fn from(error: serde_json::Error) -> ProgramFileError {
        ProgramFileError::Malformed(error.to_string())
    }
}

/// The sections of a `.fim` file whose header and checksum are valid.
pub struct Sections {
    /// The format version in the header.
    pub version: u32,
    /// Section 0: the JSON program description.
    pub description: Bytes,
    /// Section 1: the MLIR source.
    pub source: Bytes,
    /// Each constant's data, with its element size in bytes.
    pub constants: Vec<(Bytes, u64)>,
}

impl Executable {
    /// Writes the program as a `.fim` file.
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let precisions =
            self.graph.constants.iter().map(|values| Record::encode(&values.precision()));
        let description =
            Description { program: Record::encode(self), constants: precisions.collect() };
        let description = serde_json::to_vec(&description)?;
        let constants = self
            .graph
            .constants
            .iter()
            .map(|values| (values.as_bytes(), values.precision().get_byte_width()));
        let contents: Vec<(&[u8], usize)> =
            [(&description[..], 1), (&self.source[..], 1)].into_iter().chain(constants).collect();

        let mut end = size_of::<Header>() + contents.len() * size_of::<Section>();
        let (mut table, mut chunks) = (Vec::new(), Vec::new());
        for &(bytes, element_size) in &contents {
            let offset = end.next_multiple_of(ALIGNMENT);
            chunks.extend([&[0; ALIGNMENT][..offset - end], bytes]);
            let [offset_field, length, element_size] =
                [offset, bytes.len(), element_size].map(|field| U64::new(field as u64));
            table.push(Section { offset: offset_field, length, element_size });
            end = offset + bytes.len();
        }
        chunks.insert(0, table.as_bytes());

        let mut checksum = crc32fast::Hasher::new();
        chunks.iter().for_each(|chunk| checksum.update(chunk));
        let header = Header {
            magic: MAGIC,
            version: FORMAT_VERSION.into(),
            checksum: checksum.finalize().into(),
            file_length: (end as u64).into(),
            section_count: (table.len() as u64).into(),
        };
        out.write_all(header.as_bytes())?;
        chunks.iter().try_for_each(|chunk| out.write_all(chunk))
    }
}

impl Sections {
    /// Validates the header and checksum of `file`, and slices it into sections without copying.
    pub fn read(file: &Bytes) -> Result<Sections, ProgramFileError> {
        use ProgramFileError::Malformed;
        let (header, rest) = read_header(file)?;
        let count = usize::try_from(header.section_count.get()).unwrap_or(usize::MAX);
        let (table, _) = <[Section]>::ref_from_prefix_with_elems(rest, count).map_err(|_| {
            Malformed(format!(
                "the section table is truncated: {count} entries do not fit in {} bytes",
                rest.len()
            ))
        })?;
        let slice_section = |section: &Section| {
            let start = section.offset.get();
            let end =
                start.checked_add(section.length.get()).filter(|&end| end <= file.len() as u64);
            end.map(|end| file.slice(start as usize..end as usize)).ok_or_else(|| {
                Malformed(format!(
                    "a section of {} bytes at offset {start} exceeds the file length {}",
                    section.length.get(),
                    file.len()
                ))
            })
        };
        let [description, source, constants @ ..] = table else {
            return Err(Malformed(format!("expected at least 2 sections, found {count}")));
        };

        let constant =
            |section: &Section| Ok((slice_section(section)?, section.element_size.get()));
        Ok(Sections {
            version: header.version.get(),
            description: slice_section(description)?,
            source: slice_section(source)?,
            constants: constants.iter().map(constant).collect::<Result<_, ProgramFileError>>()?,
        })
    }

    /// Decodes and verifies the program in these sections. `description` must be in the current
    /// format version.
    pub fn decode(&self, description: &[u8]) -> Result<Executable, ProgramFileError> {
        let Description { program, constants } = serde_json::from_slice(description)?;
        let mut program: Executable = program.decode();
        program.source = self.source.clone();
        for (index, (precision, (bytes, _))) in
            constants.into_iter().zip(&self.constants).enumerate()
        {
            let precision: Precision = precision.decode();
            let message = || {
                format!(
                    "constant {index} has {} bytes: expected an aligned array of {}-byte elements",
                    bytes.len(),
                    precision.get_byte_width()
                )
            };
            let values = Values::from_bytes(precision, bytes.clone());
            program
                .graph
                .constants
                .push(values.ok_or_else(|| ProgramFileError::Malformed(message()))?);
        }
        program.verify().map_err(ProgramFileError::Malformed)?;
        Ok(program)
    }
}

/// Validates the magic number, version, length and checksum. Returns the header and the remaining
/// bytes.
fn read_header(file: &[u8]) -> Result<(&Header, &[u8]), ProgramFileError> {
    if !file.iter().zip(MAGIC).all(|(&byte, magic)| byte == magic) {
        return Err(ProgramFileError::NotAProgram);
    }
    let actual = file.len() as u64;
    let (header, rest) = Header::ref_from_prefix(file)
        .map_err(|_| ProgramFileError::Length { expected: size_of::<Header>() as u64, actual })?;
    if !(1..=FORMAT_VERSION).contains(&header.version.get()) {
        return Err(ProgramFileError::Version(header.version.get()));
    }
    if header.file_length != actual {
        return Err(ProgramFileError::Length { expected: header.file_length.get(), actual });
    }
    match (header.checksum.get(), crc32fast::hash(rest)) {
        (expected, actual) if expected != actual => {
            Err(ProgramFileError::Checksum { expected, actual })
        }
        _ => Ok((header, rest)),
    }
}
