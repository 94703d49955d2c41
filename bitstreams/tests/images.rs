//! Tests of the committed images and of image file I/O.

use std::assert_matches;

use fimdram_arch::Target;
use fimdram_bitstreams::{Board, Design, Image, ImageError};

#[test]
fn built_in_images_match_source_hash() {
    for image in Image::list_built_in() {
        let manifest = &image.manifest;
        let board = Board::from_built_in(&manifest.board).unwrap();
        let design =
            Design::new(&board, manifest.link, &Target::from_built_in(&manifest.target).unwrap());
        assert!(
            design.unwrap().compute_source_hash() == manifest.source_hash,
            "{} is stale: run `cargo run --release -- board build --link {} --target {} --out bitstreams/images`",
            image.format_name(),
            manifest.link,
            manifest.target,
        );
    }
}

#[test]
fn built_in_images_match_manifests_and_meet_timing() {
    let names = Vec::from_iter(Image::list_built_in().map(|image| image.format_name()));
    assert_eq!(
        names,
        ["uart-hbm-pim", "fifo-hbm-pim", "uart-hd"].map(|suffix| format!("ulx3s-85f-{suffix}"))
    );
    for Image { manifest, bitstream } in Image::list_built_in() {
        assert!(manifest.matches_bitstream(&bitstream));
        assert!(manifest.clock_mhz >= 50 && manifest.fmax_mhz >= manifest.clock_mhz.into());
    }
}

#[test]
fn round_trips_image_and_rejects_corruption() {
    let directory = tempfile::tempdir().unwrap();
    let image = Image::list_built_in().next().unwrap();
    let path = image.write_files(directory.path()).unwrap();
    assert!(Image::read(&path).unwrap() == image);
    std::fs::write(&path, &image.bitstream[1..]).unwrap();
    assert_matches!(Image::read(&path).err(), Some(ImageError::Mismatch { .. }));
    std::fs::remove_file(path.with_extension("toml")).unwrap();
    assert_matches!(Image::read(&path).err(), Some(ImageError::Io { .. }));
}
