//! NumPy's `.npy` files.

use std::io::{self, Write};

use bytes::Bytes;
use fimdram_compiler::graph::{Precision, StridedLayout, Values};
use fimdram_compiler::with_elements;
use half::f16;
use npyz::{DType, Endianness, NpyFile, Order, TypeChar, TypeStr, WriterBuilder};

use crate::tensor::{ShapeError, Tensor};

/// A `.npy` file cannot be read as a tensor.
#[derive(Debug, thiserror::Error)]
pub enum NpyError {
    /// The header is missing, truncated or malformed.
    #[error("cannot read the .npy header: {0}")]
    Header(#[from] io::Error),
    /// The element type is not a real scalar type.
    #[error(
        "unsupported element type {0}; expected a float of 16 to 64 bits, an integer or a boolean"
    )]
    UnsupportedType(String),
    /// The data size differs from the size that the header implies.
    #[error("shape {shape:?} requires {expected} bytes of data, but {actual} follow the header")]
    DataSize {
        /// The shape in the header.
        shape: Vec<u64>,
        /// The data size in bytes that the header implies.
        expected: u128,
        /// The data size in bytes in the file.
        actual: usize,
    },
    /// The header's shape does not match the element count.
    #[error(transparent)]
    Shape(#[from] ShapeError),
}

/// Parses the `contents` of a `.npy` file. Little-endian floats in row-major order are not copied.
pub fn read(contents: Bytes) -> Result<Tensor, NpyError> {
    let npy = NpyFile::new(&contents[..])?;
    let (dtype, shape, order) = (npy.dtype(), npy.shape().to_vec(), npy.order());
    let strides = npy.strides().to_vec();
    let data = contents.slice_ref(npy.into_inner());
    let create_type_error = || NpyError::UnsupportedType(dtype.descr());
    let DType::Plain(element) = &dtype else { return Err(create_type_error()) };
    let size = element.num_bytes().ok_or_else(create_type_error)?;
    let expected =
        shape.iter().fold(size as u128, |bytes, &extent| bytes.saturating_mul(extent.into()));
    if element.uses_pickled_array() {
        return Err(create_type_error());
    } else if expected != data.len() as u128 {
        return Err(NpyError::DataSize { shape, expected, actual: data.len() });
    }

    let values = decode_values(element, data)?;
    let shape: Vec<usize> = shape.iter().map(|&extent| extent as usize).collect();
    if order == Order::C || values.is_empty() {
        return Ok(Tensor::new(shape, values)?);
    }
    let layout = StridedLayout::new(
        shape.iter().copied().zip(strides.iter().map(|&stride| stride as isize)),
    );
    fn gather_elements<T: Copy>(elements: &[T], layout: &StridedLayout) -> Vec<T> {
        (0..elements.len()).map(|index| elements[layout.compute_offset(index) as usize]).collect()
    }
    Ok(
        with_elements!(values.as_elements(), elements => Tensor::new(shape, gather_elements(elements, &layout))?),
    )
}

/// Decodes `data` as an array of type `element`.
pub(crate) fn decode_values(element: &TypeStr, data: Bytes) -> Result<Values, NpyError> {
    let (kind, size) = (element.type_char(), element.num_bytes().unwrap_or_default());
    let borrowed = Precision::from_float_byte_width(size)
        .filter(|_| kind == TypeChar::Float && element.endianness() == Endianness::of_machine())
        .and_then(|precision| Values::from_bytes(precision, data.clone()));
    if let Some(values) = borrowed {
        return Ok(values);
    }
    macro_rules! decode_as {
        ($type:ty, $storage:ty) => {{
            let from_bytes = match element.endianness() {
                Endianness::Big => <$type>::from_be_bytes,
                _ => <$type>::from_le_bytes,
            };
            let elements = data.as_chunks().0.iter().map(|&bytes| from_bytes(bytes) as $storage);
            elements.collect::<Vec<_>>().into()
        }};
    }
    Ok(match (kind, size) {
        (TypeChar::Float, 2) => decode_as!(f16, f16),
        (TypeChar::Float, 4) => decode_as!(f32, f32),
        (TypeChar::Float, 8) => decode_as!(f64, f64),
        (TypeChar::Int, 1) => decode_as!(i8, i8),
        (TypeChar::Int, 2) => decode_as!(i16, i16),
        (TypeChar::Int, 4) => decode_as!(i32, i32),
        (TypeChar::Int, 8) => decode_as!(i64, i64),
        (TypeChar::Uint | TypeChar::Bool, 1) => decode_as!(u8, i16),
        (TypeChar::Uint, 2) => decode_as!(u16, i32),
        (TypeChar::Uint, 4) => decode_as!(u32, i64),
        (TypeChar::Uint, 8) => decode_as!(u64, i64),
        _ => return Err(NpyError::UnsupportedType(element.to_string())),
    })
}

/// Writes `tensor` as a `.npy` file, in the tensor's precision.
pub fn write(tensor: &Tensor, output: impl Write) -> io::Result<()> {
    with_elements!(tensor.values().as_elements(), elements => write_elements(tensor, elements.iter().copied(), output))
}

/// Writes an integer-valued `tensor` as a `.npy` file of 64-bit integers.
pub fn write_integers(tensor: &Tensor, output: impl Write) -> io::Result<()> {
    let values = tensor.values();
    write_elements(tensor, (0..values.len()).map(|index| values.get_integer(index)), output)
}

fn write_elements<T: npyz::AutoSerialize>(
    tensor: &Tensor,
    elements: impl Iterator<Item = T>,
    output: impl Write,
) -> io::Result<()> {
    let shape: Vec<u64> = tensor.shape().iter().map(|&extent| extent as u64).collect();
    let mut output = io::BufWriter::with_capacity(1 << 16, output);
    let mut writer =
        npyz::WriteOptions::new().default_dtype().shape(&shape).writer(&mut output).begin_nd()?;
    writer.extend(elements)?;
    writer.finish()?;
    output.flush()
}
