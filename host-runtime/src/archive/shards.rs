//! A checkpoint that is split into several `.safetensors` files, and listed in an index file.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use serde::Deserialize;

use super::error::ArchiveError;
use super::safetensors_file::SafetensorsFile;
use crate::files;
use crate::pytorch::{PyTorchFileError, is_pytorch_file};
use crate::tensor::Tensor;

#[derive(Deserialize)]
struct IndexFile {
    weight_map: BTreeMap<String, PathBuf>,
}

/// Opens a shard at its first use, so the shards that a kernel does not need may be absent.
pub struct Shards {
    paths_by_tensor: BTreeMap<String, PathBuf>,
    open_shards: BTreeMap<PathBuf, SafetensorsFile>,
}

impl Shards {
    /// Parses `index`, whose file names are relative to `directory`.
    pub fn parse_index(index: &[u8], directory: &Path) -> Result<Shards, ArchiveError> {
        let IndexFile { mut weight_map } = serde_json::from_slice(index)?;
        for path in weight_map.values_mut() {
            if !path.components().all(|it| matches!(it, Component::Normal(_) | Component::CurDir)) {
                return Err(ArchiveError::ShardOutsideDirectory(path.clone()));
            }
            *path = directory.join(&path);
        }
        Ok(Shards { paths_by_tensor: weight_map, open_shards: BTreeMap::new() })
    }

    pub fn list_names(&self) -> Vec<String> {
        self.paths_by_tensor.keys().cloned().collect()
    }

    pub fn list_paths(&self) -> Vec<PathBuf> {
        let mut paths: Vec<PathBuf> = self.paths_by_tensor.values().cloned().collect();
        paths.sort();
        paths.dedup();
        paths
    }

    pub fn read_tensor(&mut self, name: &str) -> Result<Tensor, ArchiveError> {
        let path = (self.paths_by_tensor.get(name))
            .ok_or_else(|| ArchiveError::MissingTensor(name.to_owned()))?;
        let wrap_error = |cause| ArchiveError::Shard { path: path.clone(), cause };
        if !self.open_shards.contains_key(path) {
            self.open_shards.insert(path.clone(), open_shard(path).map_err(wrap_error)?);
        }
        let shard = self.open_shards.get(path).expect("the shard was opened above");
        shard.read_tensor(name).map_err(|cause| wrap_error(cause.into()))
    }
}

fn open_shard(path: &Path) -> Result<SafetensorsFile, Box<dyn std::error::Error + Send + Sync>> {
    let contents = files::map(path)?;
    if is_pytorch_file(path, &contents) {
        return Err(PyTorchFileError.into());
    }
    Ok(SafetensorsFile::from_bytes(contents)?)
}
