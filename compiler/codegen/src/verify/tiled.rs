//! The verifiers of the `fimdram` stage.

use fimdram_arch::{LANES, Target};
use fimdram_program::MAX_REPEATS;
use strum::{IntoEnumIterator, VariantArray};

use crate::control::get_control_model;
use crate::device_op::MemorySpace;
use crate::diagnostic::{Rule, VerifyResult};
use crate::tiling::{LoopGroup, ScalarSource, TileLevel, TiledOp, get_max_partial_sums};

/// Verifies that each inner level tiles only its own group, that no extent is zero and that the
/// product of the extents does not overflow.
fn verify_extents(tiled: &TiledOp) -> VerifyResult {
    let tiling = &tiled.tiling;
    let mut product = 1usize;
    for &level in TileLevel::VARIANTS {
        for group in LoopGroup::iter() {
            let extent = tiling.extents[(level, group)];
            let can_tile = level > TileLevel::Chunk || tiling.get_loop(level).1 == group;
            product = product.saturating_mul(extent);
            Rule::Work.require(
                extent == 1 || extent > 1 && can_tile && product < usize::MAX,
                || {
                    format!(
                        "invalid extent {extent} for loop group `{group}` at tile level `{level}`"
                    )
                },
            )?;
        }
    }
    let (is_reduction, step_group) = (tiled.op.is_reduction(), tiling.step_group);
    let expected = if is_reduction { LoopGroup::Reduction } else { tiling.register_group };
    Rule::Work.require(step_group == expected, || {
        format!("expected the microkernel to loop over group `{expected}`, found `{step_group}`")
    })?;
    let chunk_count = tiling.get_extent(TileLevel::Chunk);
    let reduction_features = [
        (step_group == LoopGroup::Reduction, "slots = sum"),
        (tiling.has_outer_accumulator, "folds = true"),
        (tiling.scalar_source == ScalarSource::Banks, "scalars = banks"),
    ];
    for (is_used, attribute) in reduction_features {
        Rule::Work.require(is_reduction || !is_used, || {
            format!("`{attribute}` requires a reduction, but the op is element-wise")
        })?;
    }
    Rule::Work.require(tiling.has_outer_accumulator || chunk_count == 1, || {
        format!("`stretch = {chunk_count}` requires an outer accumulator (`folds = true`)")
    })?;
    let count = tiled.get_unroll_factor().max(chunk_count);
    Rule::Capacity.require(count <= MAX_REPEATS, || {
        format!("the unroll factor or chunk count {count} exceeds the limit of {MAX_REPEATS}")
    })
}

/// Verifies the inner tile levels and the memory space of each input.
pub fn verify_tile(target: &Target, tiled: &TiledOp) -> VerifyResult {
    verify_extents(tiled)?;
    let (geometry, tiling, width) = (&target.geometry, &tiled.tiling, tiled.get_tile_width());
    for (level, expected) in [(TileLevel::Lane, LANES), (TileLevel::Unit, geometry.unit_count())] {
        let actual = tiling.get_extent(level);
        Rule::Capacity.require(actual == expected, || {
            format!("the tiling uses {actual} {level}s, but the target has {expected}")
        })?;
    }
    let file_size = geometry.registers;
    Rule::Capacity.require(width <= file_size, || {
        format!("the tile width {width} exceeds the register file size {file_size}")
    })?;
    let supports_aam = get_control_model(target.control).supports_aam();
    Rule::AddressIndex.require(!tiling.uses_aam || supports_aam, || {
        format!("AAM requires a sequencer, but target `{}` has none", target.name)
    })?;
    Rule::AddressIndex.require(!tiling.uses_aam || width == file_size, || {
        format!("AAM requires a tile width of {file_size}, found {width}")
    })?;

    let (inputs, spaces) = (&tiled.op.inputs, &tiled.spaces);
    Rule::Spaces.require(spaces.len() == inputs.len(), || {
        format!("expected {} memory space entries, found {}", inputs.len(), spaces.len())
    })?;
    for (index, (space, input)) in spaces.iter().zip(inputs).enumerate() {
        Rule::Spaces.require(space.is_some() == input.is_some(), || {
            let expected = if input.is_some() { "a" } else { "no" };
            format!("expected {expected} memory space for %{index}, found {space:?}")
        })?;
    }
    for space in [MemorySpace::Grf, MemorySpace::Srf] {
        for input in tiled.iter_inputs_in(space) {
            Rule::Spaces.require(tiled.fits_in_space(input, space), || {
                format!("{input} has more distinct values per tile than `{space}` can store")
            })?;
        }
    }
    Ok(())
}

/// Verifies the tile, and that the tile loops cover the iteration space on existing channels.
pub fn verify_distribution(target: &Target, tiled: &TiledOp) -> VerifyResult {
    verify_tile(target, tiled)?;
    let TiledOp { grouping, tiling, .. } = tiled;
    for group in LoopGroup::iter() {
        let (size, round_count) =
            (grouping.get_size(group), tiling.extents[(TileLevel::Round, group)]);
        let round_size = tiling.get_stride(TileLevel::Round, group);
        Rule::Work.require(round_count == size.div_ceil(round_size), || {
            let covered = round_count * round_size;
            format!("the tiling covers {covered} iterations of group `{group}`, which has {size}")
        })?;
    }
    let (used, available) = (tiling.get_extent(TileLevel::Channel), target.geometry.channels);
    Rule::Capacity.require(used <= available, || {
        format!("the tiling uses {used} channels, but the target has {available}")
    })?;
    let term_count = grouping.get_size(LoopGroup::Reduction);
    let (count, max) =
        (tiling.get_sum_order(grouping).count_partial_sums(), get_max_partial_sums(term_count));
    Rule::Capacity.require(count <= max, || {
        format!("{count} partial sums exceed the host's limit of {max} for {term_count} terms")
    })
}
