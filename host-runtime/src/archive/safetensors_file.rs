//! Reads tensors from one `.safetensors` file.

use bytes::Bytes;
use fimdram_compiler::graph::Values;
use half::bf16;
use safetensors::tensor::Metadata;
use safetensors::{Dtype, SafeTensors};

use super::error::ArchiveError;
use crate::npy::{self, NpyError};
use crate::tensor::Tensor;

/// The parsed header of a `.safetensors` file, and its data section.
pub struct SafetensorsFile {
    metadata: Metadata,
    data: Bytes,
}

impl SafetensorsFile {
    pub fn from_bytes(contents: Bytes) -> Result<SafetensorsFile, ArchiveError> {
        let (header_size, metadata) = SafeTensors::read_metadata(&contents)?;
        Ok(SafetensorsFile { metadata, data: contents.slice(size_of::<u64>() + header_size..) })
    }

    pub fn list_names(&self) -> Vec<String> {
        self.metadata.offset_keys()
    }

    pub fn read_tensor(&self, name: &str) -> Result<Tensor, ArchiveError> {
        let info =
            self.metadata.info(name).ok_or_else(|| ArchiveError::MissingTensor(name.to_owned()))?;
        let (start, end) = info.data_offsets;
        let values = decode_values(info.dtype, self.data.slice(start..end))?;
        Ok(Tensor::new(info.shape.clone(), values).map_err(NpyError::from)?)
    }
}

fn decode_values(dtype: Dtype, data: Bytes) -> Result<Values, NpyError> {
    let numpy_type = match dtype {
        Dtype::BF16 => {
            let elements = data.as_chunks().0.iter();
            let widened: Vec<f32> =
                elements.map(|&bits| bf16::from_le_bytes(bits).into()).collect();
            return Ok(widened.into());
        }
        Dtype::F16 => "<f2",
        Dtype::F32 => "<f4",
        Dtype::F64 => "<f8",
        Dtype::BOOL | Dtype::U8 => "|u1",
        Dtype::U16 => "<u2",
        Dtype::U32 => "<u4",
        Dtype::U64 => "<u8",
        Dtype::I8 => "|i1",
        Dtype::I16 => "<i2",
        Dtype::I32 => "<i4",
        Dtype::I64 => "<i8",
        _ => return Err(NpyError::UnsupportedType(dtype.to_string())),
    };
    npy::decode_values(&numpy_type.parse().expect("the NumPy type string is valid"), data)
}
