//! An invalid `.fim` file with a valid checksum is either rejected, or can be printed and expanded.
//!
//! Set `PROPTEST_CASES` to run more cases.

use std::sync::LazyLock;

use fimdram_arch::{Channel, Target};
use fimdram_compiler::graph::{Literal, OpDisposition, Origin, Scalar, TensorId};
use fimdram_compiler::program::{Action, Bindings, HostOp, NodePlacement, ProgramFileError};
use fimdram_compiler::{CompileOptions, Program, compile};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use serde_json::Value;

const SOURCE: &str = "
func.func @f(%m: tensor<20x40xf16>, %x: tensor<40xf16>, %y: tensor<20xf16>) -> tensor<20xf16> {
  %p = linalg.matvec ins(%m, %x : tensor<20x40xf16>, tensor<40xf16>)
                     outs(%y : tensor<20xf16>) -> tensor<20xf16>
  %q = math.sqrt %p : tensor<20xf16>
  return %q : tensor<20xf16>
}";
const BOUNDARY_VALUES: [u64; 12] =
    [0, 1, 2, 3, 16, 17, 255, 65535, 1 << 31, 1 << 40, 1 << 62, u64::MAX];
/// The maximum tensor size and command count that `exercise_program` expands.
const EXPANSION_LIMIT: usize = 4096;

static PROGRAMS: LazyLock<[Program; 2]> = LazyLock::new(|| {
    ["aam", "hd"].map(|name| {
        let target = Target::from_built_in(name).unwrap().with_channels(2).unwrap();
        compile(SOURCE, &CompileOptions { target, ..Default::default() }).unwrap().program
    })
});

fn encode_program(program: &Program) -> Vec<u8> {
    let mut file = Vec::new();
    program.write(&mut file).unwrap();
    file
}

/// Returns the byte range of the description in `file`, from the first section table entry.
fn find_description(file: &[u8]) -> std::ops::Range<usize> {
    let field =
        |offset: usize| u64::from_le_bytes(file[offset..offset + 8].try_into().unwrap()) as usize;
    field(32)..field(32) + field(40)
}

fn update_checksum(file: &mut [u8]) {
    let checksum = crc32fast::hash(&file[32..]);
    file[12..16].copy_from_slice(&checksum.to_le_bytes());
}

/// Returns a copy of `file` whose section 0 is `description`, appended at the end.
fn replace_description(file: &[u8], description: &Value) -> Vec<u8> {
    let text = description.to_string();
    let mut changed = [file, text.as_bytes()].concat();
    for (offset, field) in [(16, changed.len()), (32, file.len()), (40, text.len())] {
        changed[offset..offset + 8].copy_from_slice(&(field as u64).to_le_bytes());
    }
    update_checksum(&mut changed);
    changed
}

/// Applies `change` to a program, and returns the error message from loading its file.
fn get_load_error(change: impl FnOnce(&mut Program)) -> String {
    let mut program = PROGRAMS[0].clone();
    change(&mut program);
    match Program::read(encode_program(&program).into()) {
        Err(ProgramFileError::Malformed(message)) => message,
        other => panic!("expected a `Malformed` error, found {:?}", other.err()),
    }
}

fn collect_numbers(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Number(_) => vec![value],
        Value::Array(items) => items.iter_mut().flat_map(collect_numbers).collect(),
        Value::Object(fields) => fields.values_mut().flat_map(collect_numbers).collect(),
        _ => Vec::new(),
    }
}

/// Performs the operations of `inspect`, `explain` and `check` on `program`.
fn exercise_program(program: &Program) {
    let _ = (program.format_graph(), program.format_microkernels(), program.format_commands());
    let _ = (
        program.measure_size(),
        program.compute_lower_bound_cycles(),
        program.compute_offload_fraction(),
        program.graph.build_op_reports(),
    );
    if program.graph.nodes.iter().any(|node| node.count_elements() > EXPANSION_LIMIT) {
        return;
    }
    let zeros = [0; EXPANSION_LIMIT];
    let tensors =
        Vec::from_iter(program.graph.nodes.iter().map(|node| &zeros[..node.count_elements()]));
    let (target, bases) = (&program.target, &program.get_default_bases());
    for action in program.steps.iter().map(|step| &step.action) {
        let Some(stream) = action.get_stream() else { continue };
        let last = Channel(stream.group_channels().len() as u16 - 1);
        let bindings =
            Bindings { target, bases, microkernel: action.get_microkernel(), tensors: &tensors };
        let mut commands = 0..EXPANSION_LIMIT;
        if stream.try_for_each_command(last, |_, _| commands.next().map(drop).ok_or(())).is_ok() {
            let Ok(()) = stream.expand_transactions::<!>(last, &bindings, |_| Ok(()));
        }
    }
}

#[test]
fn rejects_oversized_tensor() {
    let message = get_load_error(|program| program.graph.nodes[0].shape = vec![1 << 50]);
    assert_eq!(
        message,
        format!("%t0 has {} elements, expected at most {}", 1u64 << 50, 1u64 << 31)
    );
}

#[test]
fn rejects_overflowing_sum_order() {
    let message = get_load_error(|program| {
        let program = &mut program.0;
        for (node, placement) in program.graph.nodes.iter_mut().zip(&mut program.placements) {
            if let (Origin::Generic(generic_op), NodePlacement::Device { order, .. }) =
                (&mut node.origin, placement)
                && let Some(reduction) = &mut generic_op.reduction
            {
                reduction.extents = vec![1 << 35];
                (order.block_count, order.interleave) = (1 << 26, 1);
                (order.chunk_count, order.chunk_length) = (256, 1 << 35);
                generic_op.body.scalars = vec![Scalar::Literal(Literal::new(1.0))];
            }
        }
    });
    let expected = "has a summation order that overflows: 67108864 x 256 x 34359738368 terms";
    assert!(message.ends_with(expected), "{message}");
}

#[test]
fn rejects_excessive_iteration_count() {
    let message = get_load_error(|program| {
        for step in &mut program.steps {
            if let Action::Launch { stream, .. } = &mut step.action {
                stream.ops.push(HostOp::Loop(1 << 32, vec![HostOp::Loop(1 << 32, Vec::new())]));
            }
        }
    });
    let expected = format!("loop iterations, expected at most {}", 1u64 << 40);
    assert!(message.ends_with(&expected), "{message}");
}

#[test]
fn rejects_disposition_with_undefined_node() {
    let message = get_load_error(|program| {
        program.graph.ops[0].default_disposition = OpDisposition::Nodes(vec![TensorId(99)])
    });
    let node_count = PROGRAMS[0].graph.nodes.len();
    assert_eq!(
        message,
        format!("%t99 implements a source op, but the graph has only {node_count} nodes")
    );
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn corrupted_numbers_do_not_panic(
        program: Index,
        edits in prop::collection::vec((any::<(Index, Index)>(), select(&BOUNDARY_VALUES[..])), 4),
    ) {
        let file = encode_program(program.get(&*PROGRAMS));
        let mut description: Value = serde_json::from_slice(&file[find_description(&file)]).unwrap();
        for ((key, position), number) in edits {
            // Choose the top-level key first, because `steps` contains most of the numbers.
            let mut corrupted = description.clone();
            let key = *key.get(&["target", "graph", "sites", "buffers", "steps"]);
            **position.get_mut(&mut collect_numbers(&mut corrupted["program"][key])) = number.into();
            if let Ok(read) = Program::read(replace_description(&file, &corrupted).into()) {
                exercise_program(&read);
                description = corrupted;
            }
        }
    }

    /// The checksum is recomputed, so that the corruption reaches the section table and the
    /// description.
    #[test]
    fn corrupted_bytes_do_not_panic(position: Index, in_table: bool, byte: u8) {
        let mut file = encode_program(&PROGRAMS[0]);
        let (section_count, header, table) = (24, 32, 2 * 24);
        let end = if in_table { header + table } else { file.len() };
        file[section_count + position.index(end - section_count)] = byte;
        update_checksum(&mut file);
        match Program::read(file.into()) {
            Ok(read) => exercise_program(&read),
            Err(error) => prop_assert!(matches!(error, ProgramFileError::Malformed(_)), "{error}"),
        }
    }
}
