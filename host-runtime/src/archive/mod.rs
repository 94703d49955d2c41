//! Files that contain several named tensors: NumPy's `.npz`, and `.safetensors`, sharded or not.

mod error;
mod safetensors_file;
mod shards;

use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use bytes::Bytes;
use zip::ZipArchive;

use crate::files::{MAX_BINARY_BYTES, check_size};
use crate::npy;
use crate::tensor::Tensor;
use safetensors_file::SafetensorsFile;
use shards::Shards;

pub use error::ArchiveError;

/// An open archive. Tensors are read on demand.
pub struct Archive(ArchiveFormat);

enum ArchiveFormat {
    Npz(ZipArchive<Cursor<Bytes>>),
    Safetensors(SafetensorsFile),
    Sharded(Shards),
}

impl Archive {
    /// Opens the `contents` of a `.npz` file, compressed or not.
    pub fn from_npz(contents: Bytes) -> Result<Archive, ArchiveError> {
        Ok(Archive(ArchiveFormat::Npz(ZipArchive::new(Cursor::new(contents))?)))
    }

    /// Opens the `contents` of a `.safetensors` file.
    pub fn from_safetensors(contents: Bytes) -> Result<Archive, ArchiveError> {
        Ok(Archive(ArchiveFormat::Safetensors(SafetensorsFile::from_bytes(contents)?)))
    }

    /// Opens a sharded checkpoint. `index` is the contents of its `.safetensors.index.json` file,
    /// which is in `directory`.
    pub fn open_sharded(index: &[u8], directory: &Path) -> Result<Archive, ArchiveError> {
        Ok(Archive(ArchiveFormat::Sharded(Shards::parse_index(index, directory)?)))
    }

    /// Lists the shard files of a sharded checkpoint. The list is empty for other formats.
    pub fn list_shard_paths(&self) -> Vec<PathBuf> {
        match &self.0 {
            ArchiveFormat::Sharded(shards) => shards.list_paths(),
            _ => Vec::new(),
        }
    }

    /// Lists the tensor names in sorted order.
    pub fn list_names(&self) -> Vec<String> {
        let mut names: Vec<String> = match &self.0 {
            ArchiveFormat::Npz(zip) => (zip.file_names())
                .filter_map(|name| Some(name.ok()?.strip_suffix(".npy")?.to_owned()))
                .collect(),
            ArchiveFormat::Safetensors(file) => file.list_names(),
            ArchiveFormat::Sharded(shards) => shards.list_names(),
        };
        names.sort();
        names
    }

    /// Reads the tensor called `name`.
    pub fn read_tensor(&mut self, name: &str) -> Result<Tensor, ArchiveError> {
        match &mut self.0 {
            ArchiveFormat::Npz(zip) => read_npz_member(zip, name),
            ArchiveFormat::Safetensors(file) => file.read_tensor(name),
            ArchiveFormat::Sharded(shards) => shards.read_tensor(name),
        }
    }
}

fn read_npz_member(
    zip: &mut ZipArchive<Cursor<Bytes>>,
    name: &str,
) -> Result<Tensor, ArchiveError> {
    let index = (zip.index_for_name(&format!("{name}.npy")))
        .ok_or_else(|| ArchiveError::MissingTensor(name.to_owned()))?;
    let member = zip.by_index(index)?;
    let (size, mut bytes) = (member.size(), Vec::new());
    check_size(size, MAX_BINARY_BYTES)?;
    bytes.try_reserve_exact(size as usize).map_err(io::Error::from)?;
    // The checksum is verified only when a read reaches the end of the member.
    member.take(size + 1).read_to_end(&mut bytes)?;
    Ok(npy::read(bytes.into())?)
}
