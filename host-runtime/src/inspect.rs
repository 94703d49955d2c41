//! Disassembles a program, and maps between tensor elements and device addresses.
//!
//! ```
//! use fimdram::inspect::{find_accesses_by_address, find_accesses_by_element};
//! use fimdram::load::ProgramLoader;
//!
//! let program = ProgramLoader::default().load_program("example:residual".as_ref(), Vec::new())?;
//! let by_address = find_accesses_by_address(&program, "0:0:0:0:0")?;
//! let first = &by_address.accesses[0];
//! let element = format!("{}{:?}", first.tensor, first.index);
//! assert!(find_accesses_by_element(&program, &element)?.accesses.contains(first));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::fmt;

use fimdram_compiler::Program;
use fimdram_compiler::graph::{TensorId, compute_row_major_strides, delinearise_index};
use fimdram_compiler::program::ElementLocation;
use serde::Serialize;

use crate::summary::ProgramSummary;

/// The disassembly of a program. It serialises to the JSON of `fimdram inspect`.
#[derive(Clone, Debug, Serialize)]
pub struct ProgramListing {
    /// The summary of the program.
    #[serde(flatten)]
    pub program: ProgramSummary,
    /// The graph and the microkernels as text, optionally followed by the host's commands.
    pub listing: String,
}

impl ProgramListing {
    /// Disassembles `program`. `include_commands` appends the host's commands.
    pub fn new(program: &Program, include_commands: bool) -> ProgramListing {
        let mut listing = program.format_graph() + &program.format_microkernels();
        if include_commands {
            listing += &program.format_commands();
        }
        ProgramListing { program: ProgramSummary::new(program), listing }
    }
}

impl fmt::Display for ProgramListing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{}", self.program, self.listing)
    }
}

/// An element or address query is invalid.
#[derive(Debug, thiserror::Error)]
pub enum QueryError {
    /// No tensor has this name.
    #[error("the program has no tensor `{0}`")]
    UnknownTensor(String),
    /// The indices are malformed, or out of bounds for this shape.
    #[error("expected one in-bounds index per dimension of shape {0:?}")]
    InvalidIndices(Vec<usize>),
    /// The address does not have five integer fields.
    #[error("expected five integers separated by `:`")]
    AddressSyntax,
    /// A field of the address is not below its limit, which the array contains.
    #[error("each field must be below its limit in {}", .0.map(|limit| limit.to_string()).join(":"))]
    AddressOutOfRange([usize; 5]),
}

/// One host read or write of a tensor element.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ElementAccess {
    /// The index of the program step.
    pub step: usize,
    /// The tensor, as `argN` or `tN`.
    pub tensor: String,
    /// The element's index in each dimension.
    pub index: Vec<usize>,
    /// The index of the partial sum for a read, or `None` for a write.
    pub partial: Option<usize>,
    /// The channel index.
    pub channel: usize,
    /// The bank group index.
    pub group: usize,
    /// The bank index within the group.
    pub bank: usize,
    /// The row index.
    pub row: usize,
    /// The column index.
    pub column: usize,
    /// The lane index within the burst.
    pub lane: usize,
    /// Whether the tensor is read as several partial sums.
    #[serde(skip)]
    pub has_partial_sums: bool,
    /// Whether the address is a register's.
    #[serde(skip)]
    pub is_register: bool,
}

/// The accesses that match a query. It serialises to the JSON of `fimdram inspect --element`.
#[derive(Clone, Debug, Serialize)]
pub struct AccessList {
    /// The accesses in step order.
    #[serde(rename = "positions")]
    pub accesses: Vec<ElementAccess>,
}

impl fmt::Display for ElementAccess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ElementAccess { step, tensor, index, channel, group, bank, row, column, lane, .. } =
            self;
        let action = match self.partial {
            Some(partial) if self.has_partial_sums => &format!("reads partial sum {partial} of"),
            Some(_) => "reads",
            None => "writes",
        };
        let suffix = if self.is_register { " (a register)" } else { "" };
        write!(f, "step {step} {action} {tensor}{index:?} ")?;
        write!(f, "at {channel}:{group}:{bank}:{row}:{column} lane {lane}{suffix}")
    }
}

impl fmt::Display for AccessList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.accesses.is_empty() {
            return writeln!(f, "no step writes or reads that");
        }
        self.accesses.iter().try_for_each(|access| writeln!(f, "{access}"))
    }
}

/// Finds the accesses to `element`: `argN`, `resultN` or `tN` with indices, as in `arg0[1,17]`.
pub fn find_accesses_by_element(
    program: &Program,
    element: &str,
) -> Result<AccessList, QueryError> {
    let element = parse_element(program, element)?;
    Ok(collect_accesses(program, |position| (position.tensor, position.element) == element))
}

/// Finds the accesses to the burst at `address`, of the form `CHANNEL:GROUP:BANK:ROW:COLUMN`.
pub fn find_accesses_by_address(
    program: &Program,
    address: &str,
) -> Result<AccessList, QueryError> {
    let fields: [usize; 5] = parse_integers(address, ':')
        .and_then(|fields| fields.try_into().ok())
        .ok_or(QueryError::AddressSyntax)?;
    let geometry = &program.target.geometry;
    let limits = [
        geometry.channels,
        geometry.groups,
        geometry.banks_per_group,
        geometry.rows,
        geometry.columns,
    ];
    if fields.iter().zip(limits).any(|(&field, limit)| field >= limit) {
        return Err(QueryError::AddressOutOfRange(limits));
    }
    Ok(collect_accesses(program, |position| split_address(program, position) == fields))
}

fn parse_integers(text: &str, separator: char) -> Option<Vec<usize>> {
    text.split_terminator(separator).map(|integer| integer.trim().parse().ok()).collect()
}

/// Parses `text` into a tensor and a linear index. A reshape or conversion resolves to its input.
fn parse_element(program: &Program, text: &str) -> Result<(TensorId, usize), QueryError> {
    let graph = &program.graph;
    let (name, index_text) =
        text.strip_suffix(']').and_then(|text| text.split_once('[')).unwrap_or((text, ""));
    let parse_suffix =
        |prefix| name.trim_start_matches('%').strip_prefix(prefix)?.parse::<usize>().ok();
    let mut tensor = (parse_suffix("arg").filter(|&index| index < graph.iter_arguments().count()))
        .or(parse_suffix("t").filter(|&index| index < graph.nodes.len()))
        .map(TensorId)
        .or(parse_suffix("result").and_then(|index| graph.results.get(index).copied()))
        .ok_or_else(|| QueryError::UnknownTensor(name.to_owned()))?;

    let shape = &graph[tensor].shape;
    let indices = parse_integers(index_text, ',')
        .filter(|indices| indices.len() == shape.len())
        .filter(|indices| indices.iter().zip(shape).all(|(index, extent)| index < extent))
        .ok_or_else(|| QueryError::InvalidIndices(shape.clone()))?;
    while let Some(original) = graph.find_copy_source(&graph[tensor]) {
        tensor = original;
    }
    let strided = indices.iter().zip(compute_row_major_strides(shape));
    Ok((tensor, strided.map(|(index, stride)| index * stride as usize).sum()))
}

/// Returns the channel, bank group, bank, row and column of `position`.
fn split_address(program: &Program, position: &ElementLocation) -> [usize; 5] {
    let (address, group_size) = (position.address, program.target.geometry.banks_per_group);
    let (channel, bank) = (position.channel.index(), address.bank.index());
    [channel, bank / group_size, bank % group_size, address.row.index(), address.column.index()]
}

fn collect_accesses(program: &Program, is_match: impl Fn(&ElementLocation) -> bool) -> AccessList {
    let (mut accesses, argument_count) = (Vec::new(), program.graph.iter_arguments().count());
    program.for_each_element_location(|position| {
        if !is_match(&position) {
            return;
        }
        let ElementLocation { step, tensor, element, partial, lane, .. } = position;
        let [channel, group, bank, row, column] = split_address(program, &position);
        let prefix = if tensor.0 < argument_count { "arg" } else { "t" };
        accesses.push(ElementAccess {
            step,
            tensor: format!("{prefix}{}", tensor.0),
            index: delinearise_index(&program.graph[tensor].shape, element),
            partial,
            channel,
            group,
            bank,
            row,
            column,
            lane,
            has_partial_sums: program
                .get_sum_order(tensor)
                .is_some_and(|order| order.count_partial_sums() > 1),
            is_register: position.address.row == program.target.rows.registers,
        });
    });
    AccessList { accesses }
}
