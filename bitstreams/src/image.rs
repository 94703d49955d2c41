//! Built images: the bitstream `NAME.bit` and its manifest `NAME.toml`.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use fimdram_gateware::board::LinkKind;
use serde::{Deserialize, Serialize};

use crate::digest::compute_sha256;

macro_rules! embed {
    ($name:literal) => {
        (
            include_str!(concat!("../images/", $name, ".toml")),
            include_bytes!(concat!("../images/", $name, ".bit")),
        )
    };
}

const BUILT_IN: [(&str, &[u8]); 3] = [
    embed!("ulx3s-85f-uart-hbm-pim"),
    embed!("ulx3s-85f-fifo-hbm-pim"),
    embed!("ulx3s-85f-uart-hd"),
];

/// An error in reading or writing an image.
#[derive(Debug, thiserror::Error)]
pub enum ImageError {
    /// A file operation failed.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The path of the file.
        path: PathBuf,
        /// The underlying I/O error.
        cause: io::Error,
    },
    /// The manifest is malformed.
    #[error("{}: {}", path.display(), cause.to_string().trim_end())]
    Manifest {
        /// The path of the manifest.
        path: PathBuf,
        /// The parse error, with its line number.
        cause: Box<toml::de::Error>,
    },
    /// The bitstream's hash differs from the manifest's: it is corrupt or from another build.
    #[error(
        "{}: the SHA-256 of the bitstream does not match `bitstream_hash` in its manifest: \
        expected {expected}, computed {actual}",
        path.display()
    )]
    Mismatch {
        /// The path of the bitstream.
        path: PathBuf,
        /// The manifest's `bitstream_hash`.
        expected: String,
        /// The SHA-256 of the file, in hex.
        actual: String,
    },
}

/// The utilisation of one FPGA resource type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ResourceUsage {
    /// The count that the design uses.
    pub used: u32,
    /// The count that the FPGA provides.
    pub available: u32,
}

/// An image's identity, build inputs and build results.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    /// The board's name.
    pub board: String,
    /// openFPGALoader's name for the board.
    pub loader_board: String,
    /// The link kind.
    pub link: LinkKind,
    /// The target's name.
    pub target: String,
    /// The design hash that the running FPGA reports, in hex.
    pub design_hash: String,
    /// See [`Design::compute_source_hash`](crate::Design::compute_source_hash).
    pub source_hash: String,
    /// The SHA-256 of the synthesised netlist.
    pub netlist_hash: String,
    /// The SHA-256 of the bitstream.
    pub bitstream_hash: String,
    /// The tool packages and versions used for the build.
    pub tools: Vec<String>,
    /// The placer's seed.
    pub seed: u32,
    /// The design clock frequency.
    pub clock_mhz: u16,
    /// The maximum frequency at which timing is met.
    pub fmax_mhz: f64,
    /// The maximum path delay from an I/O cell register. The limit is half a clock period.
    pub input_delay_ns: f64,
    /// The utilisation by resource type, such as LUTs and flip-flops.
    pub resources: BTreeMap<String, ResourceUsage>,
}

impl Manifest {
    /// Returns whether the hash of `netlist` equals `netlist_hash`.
    pub fn matches_netlist(&self, netlist: &[u8]) -> bool {
        self.netlist_hash == compute_sha256(netlist)
    }

    /// Returns whether the hash of `bitstream` equals `bitstream_hash`.
    pub fn matches_bitstream(&self, bitstream: &[u8]) -> bool {
        self.bitstream_hash == compute_sha256(bitstream)
    }
}

/// A bitstream and its manifest.
#[derive(Clone, PartialEq)]
pub struct Image {
    /// The image's metadata.
    pub manifest: Manifest,
    /// The FPGA configuration data.
    pub bitstream: Vec<u8>,
}

impl Image {
    /// Returns the images embedded in the binary, starting with the default.
    pub fn list_built_in() -> impl Iterator<Item = Image> {
        BUILT_IN.into_iter().map(|(manifest, bitstream)| Image {
            manifest: toml::from_str(manifest).expect("built-in manifests are valid"),
            bitstream: bitstream.to_vec(),
        })
    }

    /// Returns `BOARD-LINK-TARGET`, sanitised for use as a file name.
    pub fn format_name(&self) -> String {
        let Manifest { board, link, target, .. } = &self.manifest;
        format!("{board}-{link}-{target}").replace(|c: char| !c.is_alphanumeric() && c != '_', "-")
    }

    /// Reads the bitstream at `path` and the manifest with the same file stem.
    pub fn read(path: &Path) -> Result<Image, ImageError> {
        let bitstream = fs::read(path).map_err(with_path(path))?;
        let manifest_path = path.with_extension("toml");
        let text = fs::read_to_string(&manifest_path).map_err(with_path(&manifest_path))?;
        let manifest: Manifest = toml::from_str(&text)
            .map_err(|cause| ImageError::Manifest { path: manifest_path, cause: cause.into() })?;
        if !manifest.matches_bitstream(&bitstream) {
            return Err(ImageError::Mismatch {
                path: path.to_owned(),
                expected: manifest.bitstream_hash,
                actual: compute_sha256(&bitstream),
            });
        }
        Ok(Image { manifest, bitstream })
    }

    /// Writes the bitstream and the manifest into `output_directory`, each atomically. Returns the
    /// bitstream's path.
    pub fn write_files(&self, output_directory: &Path) -> Result<PathBuf, ImageError> {
        let path = output_directory.join(self.format_name() + ".bit");
        let manifest =
            toml::to_string(&self.manifest).expect("a manifest serialises to a TOML table");
        let files = [
            (&self.bitstream[..], path.clone()),
            (manifest.as_bytes(), path.with_extension("toml")),
        ];
        let mut staged = Vec::new();
        for (bytes, path) in files {
            let create = |path: &Path| fs::File::create_new(path);
            let mut file = tempfile::Builder::new()
                .make_in(output_directory, create)
                .map_err(with_path(&path))?;
            file.write_all(bytes).map_err(with_path(&path))?;
            staged.push((file, path));
        }
        for (file, path) in staged {
            file.persist(&path).map_err(|persist_error| with_path(&path)(persist_error.error))?;
        }
        Ok(path)
    }
}

fn with_path(path: &Path) -> impl FnOnce(io::Error) -> ImageError {
    |cause| ImageError::Io { path: path.to_owned(), cause }
}
