//! Predicts the cycles of a launch by simulating truncated versions on the memory controller.

use fimdram_arch::controller::Controller;
use fimdram_arch::{Burst, Channel, Row, Target, Transaction};
use fimdram_program::{AddressExpr, BufferId, HostOp, Stream, WriteData};

use crate::commands::{CommandGenerator, Emitter, LaunchBuffers, ModeSwitch};
use crate::device_op::MemorySpace;
use crate::kernel_view::KernelView;
use crate::microkernel::Microkernel;
use crate::stages::EncodedKernel;
use crate::tiling::{TileLevel, TileLoopMap, Tiling};

/// A loop reaches its steady state, including a row switch in each bank, in this many triggers.
const STEADY_STATE_TRIGGERS: usize = 128;
const MIN_ITERATIONS: usize = 4;

/// Simulates one channel without refresh.
pub(crate) struct CycleSimulator<'a> {
    target: &'a Target,
    generator: &'a dyn CommandGenerator,
    /// The controller's state after the entry into AB mode.
    initial_state: Controller,
    exit_stream: Stream,
    /// The cycles of one entry into AB mode and one exit.
    pub mode_switch_cycles: u64,
}

/// Submits `stream` to `controller`. Only literal data (mode words) affects timing.
fn submit_stream(target: &Target, controller: &mut Controller, stream: &Stream, bases: &[Row]) {
    // The error is ignored here: a stream that the controller rejects fails verification later.
    _ = stream.try_for_each_command(Channel(0), |op, counters| {
        let resolve = |address: &AddressExpr| address.resolve_address(counters, target, bases);
        let transaction = match op {
            HostOp::Trigger(address) | HostOp::Read(address, _) => {
                Transaction::Read(resolve(address))
            }
            HostOp::Write(address, WriteData::Literal(data)) => {
                Transaction::Write(resolve(address), *data)
            }
            HostOp::Write(address, _) => Transaction::Write(resolve(address), Burst::ZERO),
            _ => Transaction::Fence,
        };
        controller.push_transaction(&transaction, &mut ())
    });
}

/// Returns the tiling of `kernel`, truncated to one pass and one chunk of a few iterations.
fn truncate_tiling(kernel: KernelView<'_>) -> Tiling {
    let triggers_per_iteration = kernel.code.instructions.len() * kernel.tiled.get_tile_width();
    let iterations = STEADY_STATE_TRIGGERS.div_ceil(triggers_per_iteration.max(1));
    let mut tiling = kernel.tiled.tiling;
    for tile_loop in tiling.iter_sequential_loops() {
        let max_extent = match tile_loop.0 {
            TileLevel::Iteration => iterations.next_power_of_two().max(MIN_ITERATIONS),
            _ => 1,
        };
        tiling.extents[tile_loop] = tiling.extents[tile_loop].min(max_extent);
    }
    tiling
}

impl<'a> CycleSimulator<'a> {
    pub fn new(target: &'a Target, generator: &'a dyn CommandGenerator) -> Self {
        let mut without_refresh = target.clone();
        without_refresh.timing.refresh_interval = u32::MAX;
        without_refresh.timing.refresh_stagger = 0;
        let mut initial_state = Controller::new(&without_refresh);
        let mode_switch = ModeSwitch { target, channel_count: 1 };
        submit_stream(target, &mut initial_state, &mode_switch.build_entry_stream(), &[]);
        let (mut final_state, exit_stream) =
            (initial_state.clone(), mode_switch.build_exit_stream());
        submit_stream(target, &mut final_state, &exit_stream, &[]);
        let mode_switch_cycles = final_state.get_end_cycle().0;
        CycleSimulator { target, generator, initial_state, exit_stream, mode_switch_cycles }
    }

    /// Returns the cycles from SB mode to SB mode of `kernel` with the truncated `tiling`.
    fn simulate_launch(
        &self,
        kernel: KernelView<'_>,
        microkernel: &Microkernel,
        words: &[u32],
        tiling: Tiling,
    ) -> f64 {
        let (target, tiled) = (self.target, &kernel.tiled.with_tiling(tiling));
        let truncated = KernelView { tiled, ..kernel };
        let (mut bases, mut next_row) = (Vec::new(), 0);
        let mut allocate_buffer = |row_count: usize| {
            bases.push(Row((next_row % target.rows.instruction_row_count()) as u16));
            next_row += row_count;
            Some(BufferId(bases.len() - 1))
        };
        let mut buffers = LaunchBuffers {
            inputs: vec![None; tiled.spaces.len()],
            scalars: allocate_buffer(truncated.count_scalar_rows()),
            output: allocate_buffer(truncated.count_output_rows()),
        };
        for input in tiled.iter_inputs_in(MemorySpace::Bank) {
            buffers.inputs[input.0] = allocate_buffer(truncated.count_input_rows(input));
        }
        buffers.output.take_if(|_| kernel.has_result_in_registers());

        let mut emitter =
            Emitter::new(truncated, microkernel, words, &buffers, TileLoopMap::default());
        emitter.is_timing_only = true;
        let launch = self.generator.generate_launch(&emitter);
        let mut controller = self.initial_state.clone();
        for stream in launch.iter().chain([&self.exit_stream]) {
            submit_stream(target, &mut controller, stream, &bases);
        }
        controller.drain_queue(&mut ());
        controller.get_end_cycle().0 as f64
    }

    /// Returns the cycles of a short run without CRF programming, to compare layouts of one tiling.
    pub fn measure_layout(&self, kernel: KernelView<'_>, microkernel: &Microkernel) -> f64 {
        let (full, mut truncated) = (&kernel.tiled.tiling, truncate_tiling(kernel));
        if let Some(outermost) = full.iter_sequential_loops().find(|&key| full.extents[key] > 1) {
            truncated.extents[outermost] = truncated.extents[outermost].max(2);
        }
        self.simulate_launch(kernel, microkernel, &[], truncated)
    }

    /// Returns the cycles of one round of `encoded`, including the mode switches. It extrapolates
    /// from a truncated run and the marginal cost of an iteration of each loop.
    pub fn predict_cycles(&self, encoded: &EncodedKernel) -> f64 {
        let (kernel, microkernel) =
            (encoded.placed().as_view(self.target), encoded.placed().microkernel());
        let simulate = |tiling| self.simulate_launch(kernel, microkernel, encoded.words(), tiling);
        let (full, truncated) = (&kernel.tiled.tiling, truncate_tiling(kernel));
        let base_cycles = simulate(truncated);
        // The extrapolated cycles of the inner loops, per iteration of the current loop.
        let mut extra_cycles = 0.0;
        for tile_loop in full.iter_sequential_loops().collect::<Vec<_>>().into_iter().rev() {
            let (extent, simulated) = (full.extents[tile_loop], truncated.extents[tile_loop]);
            if extent > simulated {
                let (mut extended, increment) = (truncated, simulated.min(extent - simulated));
                extended.extents[tile_loop] += increment;
                let marginal = (simulate(extended) - base_cycles) / increment as f64;
                extra_cycles =
                    extra_cycles * extent as f64 + marginal * (extent - simulated) as f64;
            }
        }
        base_cycles + extra_cycles
    }
}
