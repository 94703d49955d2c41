//! Recognises the files that `torch.save` writes. Reading one would execute its pickled code.

use std::path::Path;

/// Protocol 2 of pickle, then the start of PyTorch's magic number: the format before version 1.6.
const LEGACY_MAGIC: &[u8] = b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46";
const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
const ZIP_NAME_LENGTH_OFFSET: usize = 26;
const ZIP_NAME_OFFSET: usize = 30;
const EXTENSIONS: [&str; 3] = ["pt", "pth", "pt2"];

/// A PyTorch file was passed where a tensor file is expected.
#[derive(Debug, thiserror::Error)]
#[error(
    "PyTorch files (.pt) use the pickle format, which is not supported; convert the file with \
    `safetensors.torch.save_file(torch.load(PATH), \"weights.safetensors\")`, or `numpy.save` for \
    a single tensor"
)]
pub struct PyTorchFileError;

/// Returns whether `contents` have a PyTorch signature, or `path` has a PyTorch extension and
/// `contents` are not in the `.npy` format.
pub fn is_pytorch_file(path: &Path, contents: &[u8]) -> bool {
    let extension = path.extension().unwrap_or_default();
    let has_pytorch_extension = EXTENSIONS.iter().any(|name| extension.eq_ignore_ascii_case(name));
    contents.starts_with(LEGACY_MAGIC)
        || get_first_zip_member(contents).is_some_and(|name| name.ends_with(b"/data.pkl"))
        || (has_pytorch_extension && !contents.starts_with(b"\x93NUMPY"))
}

fn get_first_zip_member(contents: &[u8]) -> Option<&[u8]> {
    contents.starts_with(ZIP_MAGIC).then_some(())?;
    let name_length = u16::from_le_bytes(*contents.get(ZIP_NAME_LENGTH_OFFSET..)?.first_chunk()?);
    contents.get(ZIP_NAME_OFFSET..)?.get(..name_length.into())
}
