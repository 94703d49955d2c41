//! The data of SRF writes, and the streams that fill the scalar buffer.

use fimdram_arch::isa::SRF_A_LANE;
use fimdram_program::{
    AddressBase, AddressExpr, DataSource, HostOp, LinearExpr, Stream, View, WriteData,
};

use super::emitter::Emitter;
use super::fences::{FencedSequence, Footprint, ResourceMask};
use super::point::IterationPoint;
use crate::kernel_view::KernelView;
use crate::select::{ScalarLoadMode, TileOperand};
use crate::tiling::TileLevel;

impl Emitter<'_> {
    /// Returns the data for each of `lanes` that has an operand.
    pub(super) fn build_scalar_lanes(
        &self,
        point: &IterationPoint,
        lanes: impl Iterator<Item = (usize, Option<TileOperand>)>,
    ) -> Vec<(usize, DataSource, View)> {
        let build_lane = |(lane, operand): (usize, Option<TileOperand>)| {
            let (source, view) = self.build_operand_view(point, operand?);
            Some((lane, source, view))
        };
        if self.is_timing_only { Vec::new() } else { lanes.filter_map(build_lane).collect() }
    }

    /// Returns the SRF contents at `point`. The first `prefetched_copies` unrolled copies get the
    /// scalars of the next iteration.
    pub(super) fn build_srf_data(
        &self,
        point: &IterationPoint,
        prefetched_copies: usize,
    ) -> WriteData {
        let KernelView { tiled, code, .. } = self.kernel;
        let apply_prefetch = |mut operand: TileOperand| {
            if operand.copy < prefetched_copies
                && tiled.varies_along(operand.input, TileLevel::Unroll)
            {
                operand.copy += tiled.get_unroll_factor();
            }
            operand
        };
        let lanes = code.scalars.iter().enumerate().flat_map(|(index, pair)| {
            [index, SRF_A_LANE + index].into_iter().zip(pair.map(|half| half.map(apply_prefetch)))
        });
        WriteData::Scalars(self.build_scalar_lanes(point, lanes))
    }

    /// Returns the burst that the MOV of the iteration at `point` loads into the SRF.
    fn build_reload_data(&self, point: &IterationPoint) -> WriteData {
        match self.kernel.code.scalar_load {
            ScalarLoadMode::Banks { prefetched_copies, .. } => {
                self.build_srf_data(point, prefetched_copies)
            }
            _ => self.build_srf_data(point, 0),
        }
    }

    pub(super) fn get_scalar_address(&self, point: &IterationPoint) -> AddressExpr {
        let chunk = self.linearise_index(point, self.kernel.tiled.iter_scalar_loops());
        let iteration = point.get_index(self.get_loop(TileLevel::Iteration));
        let offset = iteration.add_scaled(self.kernel.get_scalar_stride(), &chunk);
        let buffer = self.buffers.scalars.expect("the scalar buffer is allocated");
        self.build_address(
            point,
            self.kernel.layout.scalar_bank,
            AddressBase::Buffer(buffer),
            offset,
        )
    }

    /// Returns the address of a chunk's initial scalars, which follow those of its last iteration.
    pub(super) fn get_initial_scalar_address(&self, point: &IterationPoint) -> AddressExpr {
        let count = self.kernel.tiled.tiling.get_extent(TileLevel::Iteration);
        self.get_scalar_address(&point.with_index(self.get_loop(TileLevel::Iteration), count))
    }

    /// Uploads per-unit scalars to the scalar buffer, in SB mode.
    pub(crate) fn emit_scalar_upload(&self) -> Stream {
        let loops: Vec<_> = self.kernel.tiled.iter_scalar_loops().collect();
        self.create_stream(self.emit_loop_nest(&self.origin, &loops, &|point| {
            let mut ops =
                self.emit_loop_nest(point, &[self.get_loop(TileLevel::Iteration)], &|point| {
                    self.emit_per_unit(point, &|point| {
                        HostOp::Write(self.get_scalar_address(point), self.build_reload_data(point))
                    })
                });
            ops.extend(self.emit_per_unit(point, &|point| {
                HostOp::Write(self.get_initial_scalar_address(point), self.build_srf_data(point, 0))
            }));
            ops
        }))
    }

    /// Broadcasts unit-invariant scalars to the scalar buffer, in AB mode: a write to a GRF
    /// register of every unit, followed by an all-bank store of that register.
    pub(super) fn emit_scalar_broadcast(&self) -> FencedSequence {
        let KernelView { target, tiled, code, layout, .. } = self.kernel;
        if !code.has_scalar_buffer() || self.kernel.has_per_unit_scalars() {
            return FencedSequence::default();
        }
        let (file_size, iteration) =
            (target.geometry.registers, self.get_loop(TileLevel::Iteration));
        let (trip_count, bank) =
            (tiled.tiling.extents[iteration], layout.scalar_bank.get_opposite(target));
        // With the `wide` bit a move stores from both files, and otherwise from its bank's file.
        let period = if target.modes.wide_bit { 2 * file_size } else { target.store_period() };
        let base =
            if period == file_size { layout.scalar_bank.get_parity() * file_size } else { 0 };
        let write_file = |point: &IterationPoint, start: usize| {
            let (first, count) = (base + start % period, file_size.min(trip_count - start));
            let writes =
                point.with_index(iteration, start).emit_loop(iteration, count, 1, &|point| {
                    let offset = LinearExpr { constant: 0, ..point.get_index(iteration) };
                    let address = self.get_grf_address(point, bank, first, offset);
                    vec![HostOp::Write(address, self.build_reload_data(point))]
                });
            let written = ResourceMask::from_registers(first..first + count);
            FencedSequence::new(writes, Footprint::from_writes(written))
        };
        let write_and_store = |point: &IterationPoint, start: usize| {
            let count = period.min(trip_count - start);
            let stores =
                point.with_index(iteration, start).emit_loop(iteration, count, 1, &|point| {
                    vec![HostOp::Write(self.get_scalar_address(point), WriteData::ZEROS)]
                });
            let reads = ResourceMask::from_registers(base..base + count) | ResourceMask::MODE;
            let writes: FencedSequence = (start..start + count)
                .step_by(file_size)
                .map(|start| write_file(point, start))
                .collect();
            writes.chain(FencedSequence::new(stores, Footprint { reads, ..Footprint::default() }))
        };
        let loops: Vec<_> = tiled.iter_scalar_loops().collect();
        self.emit_loop_nest(&self.origin, &loops, &|point| {
            (0..trip_count).step_by(period).map(|start| write_and_store(point, start)).collect()
        })
    }
}
