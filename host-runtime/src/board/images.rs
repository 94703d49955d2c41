//! Looks up FPGA images and board descriptions by name, path or design hash.

use std::path::{Path, PathBuf};

use fimdram_arch::Target;
use fimdram_arch::link::compute_target_hash;
use fimdram_bitstreams::{Board, Image, ImageError, LinkKind};
use fimdram_driver::usb::UsbBoard;

use crate::files::{FileError, read_text};
use crate::load::LoadError;

/// No image matches a name.
#[derive(Debug, thiserror::Error)]
pub enum ImageLookupError {
    /// No built-in image with this link implements the target.
    #[error("no built-in {link} image implements {target_name}")]
    UnsupportedTarget {
        /// The requested link.
        link: LinkKind,
        /// The name of the requested target.
        target_name: String,
    },
    /// A target was passed together with the name of a specific image.
    #[error("{}: the image determines the target, so none can be specified", .0.display())]
    RedundantTarget(PathBuf),
    /// The image file or its manifest is unreadable or invalid.
    #[error(transparent)]
    Read(#[from] ImageError),
}

/// Returns the built-in image that implements `target` over `link`.
pub fn find_built_in_image(link: LinkKind, target: &Target) -> Option<Image> {
    Image::list_built_in().filter(|image| image.manifest.link == link).find(|image| {
        Target::from_built_in(&image.manifest.target).is_some_and(|image_target| {
            compute_target_hash(&image_target) == compute_target_hash(target)
        })
    })
}

/// Resolves `name`: `uart` or `fifo` for the built-in image of `target` (default `hbm-pim`), the
/// name of a built-in image, or the path of a bitstream.
pub fn find_image(name: &Path, target: Option<Target>) -> Result<Image, ImageLookupError> {
    let links = [LinkKind::Uart, LinkKind::Fifo];
    if let Some(link) = links.into_iter().find(|link| *name == *link.to_string()) {
        let target = target.unwrap_or_else(Target::hbm_pim);
        return find_built_in_image(link, &target)
            .ok_or(ImageLookupError::UnsupportedTarget { link, target_name: target.name });
    }
    if target.is_some() {
        return Err(ImageLookupError::RedundantTarget(name.to_owned()));
    }
    let built_in = Image::list_built_in().find(|image| *name == *image.format_name());
    Ok(built_in.map_or_else(|| Image::read(name), Ok)?)
}

/// Returns the built-in board called `name`, or else loads the TOML description at that path.
pub fn load_board_description(name: &Path) -> Result<Board, LoadError> {
    if let Some(board) = name.to_str().and_then(Board::from_built_in) {
        return Ok(board);
    }
    let text = read_text(name).map_err(|error| LoadError::UnknownName {
        kind: "board",
        built_in_names: Board::list_built_in_names().collect(),
        error: FileError::new(name, error),
    })?;
    Ok(Board::from_toml(&text).map_err(|error| FileError::new(name, error))?)
}

/// Formats the design hash that `board` reports, as in an image manifest.
pub fn format_design_hash(board: &UsbBoard) -> String {
    format!("{:016x}", board.connection.identity().design_hash)
}

/// Returns `the image NAME` if a built-in image has `design_hash`, or else `the design HASH`.
pub fn describe_design(design_hash: &str) -> String {
    match Image::list_built_in().find(|image| image.manifest.design_hash == design_hash) {
        Some(image) => format!("the image {}", image.format_name()),
        None => format!("the design {design_hash}"),
    }
}
