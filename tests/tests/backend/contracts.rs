//! Fault injection: each faulty pass or policy is reported with its stage and the violated rule.

use std::sync::Arc;

use fimdram::{CompileOptions, Target, compile};
use fimdram_arch::isa::Operation;
use fimdram_compiler::backend::*;
use fimdram_compiler::fuse::fuse_graph;
use fimdram_compiler::graph::{BinaryOp, ElementType, Graph, Origin, Scalar};
use fimdram_compiler::program::{HostOp, Stream};
use fimdram_compiler::{CompileError, ErrorKind, Pass, Registry, import};
use fimdram_tests::create_aam_target;
use fimdram_tests::kernels::{format_element_wise, format_matmul};

/// A built-in policy whose output is mutated.
struct Faulty<T>(fn(&mut T));

impl Tiler for Faulty<TiledOp> {
    fn enumerate_tiles(
        &self,
        target: &Target,
        op: &Arc<DeviceOp>,
    ) -> Result<Vec<TiledOp>, LegalityError> {
        let mut tiles = SearchTiler::default().enumerate_tiles(target, op)?;
        tiles.iter_mut().for_each(self.0);
        Ok(tiles)
    }
}

impl Tiler for Faulty<Tiling> {
    fn enumerate_tiles(
        &self,
        target: &Target,
        op: &Arc<DeviceOp>,
    ) -> Result<Vec<TiledOp>, LegalityError> {
        SearchTiler::default().enumerate_tiles(target, op)
    }

    fn distribute_tile(
        &self,
        target: &Target,
        tile: &TiledOp,
        limits: DistributionLimits<'_>,
        visit: &mut dyn FnMut(&Tiling),
    ) {
        SearchTiler::default().distribute_tile(target, tile, limits, &mut |tiling| {
            visit(&self.apply_mutation(*tiling))
        });
    }
}

impl Selector for Faulty<VirtualCode> {
    fn select_code(&self, target: &Target, tiled: &TiledOp) -> Result<VirtualCode, LegalityError> {
        Ok(self.apply_mutation(SequencedSelector {}.select_code(target, tiled)?))
    }
}

impl RegisterAllocator for Faulty<Vec<usize>> {
    fn allocate(&self, demands: &[Demand], file_size: usize) -> Option<Vec<usize>> {
        Some(self.apply_mutation(LinearScan {}.allocate(demands, file_size)?))
    }
}

impl Placement for Faulty<Vec<UnitBank>> {
    fn assign_banks(&self, tiles: &[BankAccess], _: usize) -> Vec<Vec<UnitBank>> {
        vec![self.apply_mutation(vec![UnitBank(0); tiles.len()])]
    }
}

impl TransactionMapping for Faulty<TileLayout> {
    fn map_tiles(&self, target: &Target, tiles: usize, width: usize) -> Vec<TileLayout> {
        Blocked {}
            .map_tiles(target, tiles, width)
            .into_iter()
            .map(|layout| self.apply_mutation(layout))
            .collect()
    }
}

impl Addressing for Faulty<TileLayout> {
    fn lay_out_results(&self, target: &Target, results: ResultTiles<'_>) -> Vec<TileLayout> {
        Aligned::default()
            .lay_out_results(target, results)
            .into_iter()
            .map(|output| self.apply_mutation(output))
            .collect()
    }
}

impl Encoder for Faulty<Vec<u32>> {
    fn encode(
        &self,
        target: &Target,
        microkernel: &Microkernel,
        trip_count: usize,
    ) -> Result<Vec<u32>, LegalityError> {
        Ok(self.apply_mutation(SequencedEncoder {}.encode(target, microkernel, trip_count)?))
    }
}

impl CommandGenerator for Faulty<Stream> {
    fn generate_launch(&self, emitter: &Emitter<'_>) -> Result<Stream, LegalityError> {
        Ok(self.apply_mutation(SequencedCommands {}.generate_launch(emitter)?))
    }
}

impl<T> Faulty<T> {
    fn apply_mutation(&self, mut value: T) -> T {
        self.0(&mut value);
        value
    }
}

fn get_error_message(registry: &Registry, recipe: &str, source: &str) -> String {
    let recipe = registry.recipe(recipe).unwrap();
    let error = compile(
        source,
        &CompileOptions { target: create_aam_target(2), recipe, ..Default::default() },
    )
    .unwrap_err();
    assert_eq!((error.kind, error.location.line), (ErrorKind::Contract, 3), "{error}");
    error.message
}

/// Registers the policy `faulty` of kind `kind`, and asserts a violation of `rule` at `stage`.
macro_rules! assert_violation {
    ($kind:ident: $output:ty, $mutation:expr, $source:expr, $recipe:literal => $rule:literal at $stage:literal) => {{
        let mut registry = Registry::default();
        registry.$kind.add("faulty", move |_| Ok(Arc::new(Faulty::<$output>($mutation))));
        let kind = stringify!($kind);
        let message = get_error_message(&registry, &format!("{kind}.policy = 'faulty'\n{}", $recipe), &$source);
        let (rule, stage) = ($rule, $stage);
        let expected = format!(
            "the {kind} policy `faulty` violates rule `{rule}` at stage `{stage}`, for the op on line 3: "
        );
        assert!(message.starts_with(&expected), "{message}");
    }};
}

fn build_add() -> String {
    format_element_wise("add", 1 << 14)
}

fn build_matvec() -> String {
    format_matmul(2048, 256, 1)
}

/// Fuses `graph`, and appends an addition to the body of its last node.
fn add_operation(graph: &Graph) -> Graph {
    let mut graph = fuse_graph(graph);
    let Origin::Generic(generic) = &mut graph.nodes.last_mut().unwrap().origin else {
        panic!("expected a generic op as the last node")
    };
    let result = generic.body.get_result();
    generic.body.push(Scalar::Binary(BinaryOp::Add, result, result, ElementType::F16));
    graph
}

fn assert_rejects_added_operation(source: &str) {
    let mut registry = Registry::default();
    registry.passes.add("faulty", |_| Ok(Arc::new(add_operation)));
    let message = get_error_message(&registry, "passes = ['faulty']", source);
    assert!(
        message.starts_with("the pass policy `faulty` violates rule `work` at stage `fused`")
            && message.contains("scalar operations"),
        "{message}"
    );
}

#[test]
fn rejects_pass_that_adds_arithmetic() {
    assert_rejects_added_operation(&build_add());
}

#[test]
fn rejects_pass_that_adds_arithmetic_to_graph_with_loop() {
    // The loop is one source line, so that the last op is on line 3.
    let source = "func.func @kernel(%a: tensor<64xf16>, %m: memref<64xf16>) -> tensor<64xf16> {
      affine.for %i = 1 to 64 { \
        %x = affine.load %m[%i - 1] : memref<64xf16> \
        %y = arith.mulf %x, %x : f16 \
        affine.store %y, %m[%i] : memref<64xf16> }
      %c = arith.addf %a, %a : tensor<64xf16>
      return %c : tensor<64xf16>
    }";
    let graph = import::read(source, &Default::default()).unwrap().eliminate_dead_nodes();
    assert!(graph.nodes.iter().any(|node| matches!(node.origin, Origin::LoopNest(_))));
    compile(source, &CompileOptions::default()).unwrap();
    assert_rejects_added_operation(source);
}

#[test]
fn pass_receives_target_and_can_fail() {
    struct RejectTarget;

    impl Pass for RejectTarget {
        fn run(&self, graph: &Graph, target: &Target) -> Result<Graph, CompileError> {
            Err(ErrorKind::Contract.at(graph[graph.results[0]].location, target.name.clone()))
        }
    }

    let mut registry = Registry::default();
    registry.passes.add("reject", |_| Ok(Arc::new(RejectTarget)));
    assert_eq!(get_error_message(&registry, "passes = ['reject']", &build_add()), "aam");
}

#[test]
fn rejects_incomplete_or_oversized_tiling() {
    assert_violation!(tiling: Tiling, |output| output.extents[(TileLevel::Channel, output.step_group)] = 1, build_add(), "" => "work" at "fimdram");
    assert_violation!(tiling: Tiling, |output| output.extents[(TileLevel::Round, output.step_group)] = 2, build_add(), "" => "work" at "fimdram");
    assert_violation!(tiling: Tiling, |output| output.extents[(TileLevel::Channel, output.step_group)] = 3, build_add(), "" => "capacity" at "fimdram");
    assert_violation!(tiling: TiledOp, |output| output.tiling.extents[(TileLevel::Lane, output.tiling.lane_group)] = 32, build_add(), "" => "capacity" at "fimdram");
}

#[test]
fn rejects_input_in_wrong_memory_space() {
    let to_registers = |output: &mut TiledOp| {
        output.spaces = output.spaces.iter().map(|space| space.map(|_| MemorySpace::Grf)).collect()
    };
    assert_violation!(tiling: TiledOp, to_registers, build_add(), "" => "spaces" at "fimdram");
}

#[test]
fn rejects_missing_duplicate_or_wrong_instruction() {
    assert_violation!(selection: VirtualCode, |output| _ = output.instructions.pop(), build_matvec(), "" => "work" at "selected");
    assert_violation!(selection: VirtualCode, |output| output.instructions.push(output.instructions[0].clone()), build_matvec(), "" => "work" at "selected");
    let multiply = |output: &mut VirtualCode| {
        output.instructions.last_mut().unwrap().operation = Operation::Mul
    };
    assert_violation!(selection: VirtualCode, multiply, build_add(), "" => "work" at "selected");
    // Every iteration would use the first iteration's scalars.
    assert_violation!(selection: VirtualCode, |output| output.scalar_load = ScalarLoadMode::EachStart, build_matvec(), "tiling.scalars = 'host'\ntiling.lanes = 'wide'\ntiling.units = 'wide'" => "work" at "selected");
}

#[test]
fn rejects_illegal_operands() {
    let from_bank = |output: &mut VirtualCode| {
        let operand = output.iter_bank_operands().next();
        output.scalars.push([operand, None])
    };
    assert_violation!(selection: VirtualCode, from_bank, build_add(), "" => "spaces" at "selected");
    let maximum = |output: &mut VirtualCode| {
        output.instructions.last_mut().unwrap().operation = Operation::Max
    };
    assert_violation!(selection: VirtualCode, maximum, build_add(), "" => "operands" at "selected");
}

#[test]
fn rejects_overlapping_or_out_of_range_registers() {
    assert_violation!(registers: Vec<usize>, |output| output.fill(0), build_add(), "tiling.unroll = 2" => "registers" at "placed");
    assert_violation!(registers: Vec<usize>, |output| output[0] = 16, build_add(), "" => "registers" at "placed");
    // The destination of a MAC must be in GRF_B.
    assert_violation!(registers: Vec<usize>, |output| output[0] = 0, build_matvec(), "tiling = { lanes = 'wide', units = 'wide', fold = false, unroll = 2 }" => "operands" at "placed");
}

#[test]
fn rejects_overlapping_or_misaligned_layout() {
    assert_violation!(placement: Vec<UnitBank>, |output| output[0] = UnitBank(2), build_add(), "" => "spaces" at "placed");
    assert_violation!(transactions: TileLayout, |output| output.register_stride = 0, build_add(), "tiling.slots = 2" => "spaces" at "placed");
    assert_violation!(transactions: TileLayout, |output| output.offset += 1, build_add(), "tiling.indexing = 'address'" => "address-index" at "placed");
    assert_violation!(addressing: TileLayout, |output| output.offset += 1, build_add(), "" => "address-index" at "placed");
    assert_violation!(addressing: TileLayout, |output| output.offset += 1 << 20, build_add(), "" => "capacity" at "placed");
}

#[test]
fn rejects_modified_or_padded_binary() {
    assert_violation!(encoding: Vec<u32>, |output| output[0] ^= 1 << 25, build_add(), "" => "work" at "binary");
    assert_violation!(encoding: Vec<u32>, |output| _ = output.pop(), build_add(), "" => "work" at "binary");
    assert_violation!(encoding: Vec<u32>, |output| output.resize(33, 0), build_add(), "" => "capacity" at "binary");
}

#[test]
fn rejects_wrong_command_count() {
    fn get_last_trip_count(stream: &mut Stream) -> &mut usize {
        let mut loops = stream.ops.iter_mut().filter_map(|op| match op {
            HostOp::Loop(trip_count, _) => Some(trip_count),
            _ => None,
        });
        loops.next_back().unwrap()
    }
    assert_violation!(commands: Stream, |output| *get_last_trip_count(output) -= 1, build_add(), "tiling.slots = 2" => "counts" at "commands");
    assert_violation!(commands: Stream, |output| *get_last_trip_count(output) += 1, build_add(), "tiling.slots = 2" => "counts" at "commands");
}
