//! Parses a layout file, which maps each tensor element to its address in another compiler's
//! stream.

use std::collections::BTreeMap;

use fimdram_arch::Target;
use fimdram_arch::target::Register;
use fimdram_compiler::graph::{Graph, TensorId};
use fimdram_trace::expression::{Expression, ParseErrorKind, is_identifier};
use serde::Deserialize;
use toml::{Spanned, Value};

use super::error::LayoutError;
use super::placement::{EXPRESSION_KEYS, Placement, TensorRole, TransferMode};

/// The maximum number of lanes of one `[[tensor]]`, including padding, copies and partial sums.
const MAX_LANES: usize = 1 << 31;
/// The maximum number of indices of one `[[tensor]]`, including those of copies and partial sums.
const MAX_INDICES: usize = 2 * fimdram_compiler::import::MAX_RANK;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum RegisterFile {
    GrfA,
    GrfB,
    Srf,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LayoutFile {
    #[serde(default)]
    tensor: Vec<TensorEntry>,
}

/// An unresolved `[[tensor]]` entry.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TensorEntry {
    name: Spanned<String>,
    #[serde(default)]
    indices: Vec<String>,
    padded: Option<Vec<usize>>,
    #[serde(default)]
    copies: BTreeMap<String, usize>,
    #[serde(default)]
    partials: BTreeMap<String, usize>,
    #[serde(default, rename = "by")]
    transfer_mode: TransferMode,
    register: Option<RegisterFile>,
    channel: Option<Value>,
    bank: Option<Value>,
    row: Option<Value>,
    column: Option<Value>,
    lane: Option<Value>,
    #[serde(rename = "turn")]
    access_index: Option<Value>,
}

/// The device addresses of all arguments and results of a source, for one target.
#[derive(Debug)]
pub struct Layout {
    pub(super) placements: Vec<Placement>,
}

impl Layout {
    /// Parses `text` as the layout of the arguments and results of `source`.
    pub fn from_toml(text: &str, source: &Graph, target: &Target) -> Result<Layout, LayoutError> {
        let arguments = (0..source.iter_arguments().count())
            .map(|index| (format!("arg{index}"), TensorRole::Argument(index), TensorId(index)));
        let results = (source.results.iter().enumerate())
            .map(|(index, &id)| (format!("result{index}"), TensorRole::Result(index), id));
        let tensors: Vec<(String, TensorRole, TensorId)> = arguments.chain(results).collect();

        let (mut placements, mut line, mut scanned_offset) = (Vec::<Placement>::new(), 1, 0);
        for entry in toml::from_str::<LayoutFile>(text)?.tensor {
            line += text[scanned_offset..entry.name.span().start].matches('\n').count();
            scanned_offset = entry.name.span().start;
            let tensor = entry.name.get_ref().clone();
            let placement = match tensors.iter().find(|(name, ..)| *name == tensor) {
                Some((_, role @ TensorRole::Result(_), _))
                    if placements.iter().any(|earlier| earlier.role == *role) =>
                {
                    Err("duplicate [[tensor]] entry; a result must have exactly one".to_owned())
                }
                Some(&(_, role, id)) => entry.into_placement(line, role, &source[id].shape, target),
                None => {
                    let names: Vec<&str> = tensors.iter().map(|(name, ..)| &**name).collect();
                    Err(format!("unknown tensor; expected one of {}", names.join(", ")))
                }
            };
            placements.push(placement.map_err(|message| LayoutError::InvalidTensor {
                line,
                tensor,
                message,
            })?);
        }
        let read_counts = source.count_uses();
        let has_placement =
            |role: TensorRole| placements.iter().any(|placement| placement.role == role);
        match tensors
            .into_iter()
            .find(|&(_, role, id)| read_counts[id.0] > 0 && !has_placement(role))
        {
            Some((name, ..)) => Err(LayoutError::MissingTensor(name)),
            None => Ok(Layout { placements }),
        }
    }

    /// Lists the indices of the arguments whose values are embedded in the stream's write data.
    pub fn list_embedded_arguments(&self) -> Vec<usize> {
        let embedded = self
            .placements
            .iter()
            .filter(|placement| placement.transfer_mode == TransferMode::StreamData);
        let mut indices: Vec<usize> =
            embedded.map(|placement| placement.role.get_index()).collect();
        indices.sort_unstable();
        indices.dedup();
        indices
    }
}

impl TensorEntry {
    /// Rejects invalid combinations of keys.
    fn check_keys(&self, role: TensorRole, shape: &[usize]) -> Result<(), String> {
        let is_result = matches!(role, TensorRole::Result(_));
        let is_valid_padding = |padded: &Vec<usize>| {
            padded.len() == shape.len()
                && padded.iter().zip(shape).all(|(padded, extent)| padded >= extent)
        };
        let (is_host_transfer, in_registers) =
            (self.transfer_mode == TransferMode::Host, self.register.is_some());
        Err(if self.indices.len() != shape.len() {
            format!(
                "`indices` has {} names, expected one per dimension of shape {shape:?}",
                self.indices.len()
            )
        } else if !self.padded.as_ref().is_none_or(is_valid_padding) {
            format!("`padded` must be at least the shape {shape:?} in each dimension")
        } else if is_result && (self.padded.is_some() || !self.copies.is_empty()) {
            "`padded` and `copies` are valid only for arguments; a result element has one address"
                .to_owned()
        } else if is_result && self.transfer_mode == TransferMode::StreamData {
            "`by` is \"stream-data\", expected \"host\" or \"stream\" for a result".to_owned()
        } else if !is_result && !self.partials.is_empty() {
            "`partials` is valid only for results; use `copies` for an argument".to_owned()
        } else if is_host_transfer && self.access_index.is_some() {
            "`turn` indexes the stream's accesses, so it requires `by = \"stream\"`".to_owned()
        } else if in_registers && self.row.is_some() {
            "`register` and `row` are mutually exclusive".to_owned()
        } else if in_registers && is_host_transfer && !is_result {
            "only the stream can write a register, so `register` requires `by = \"stream\"`"
                .to_owned()
        } else if is_result && matches!(self.register, Some(RegisterFile::Srf)) {
            "`register` is \"srf\" for a result, but the host cannot read the SRF".to_owned()
        } else {
            return Ok(());
        })
    }

    fn into_placement(
        self,
        line: usize,
        role: TensorRole,
        shape: &[usize],
        target: &Target,
    ) -> Result<Placement, String> {
        self.check_keys(role, shape)?;
        let dimensions = self.indices.into_iter().zip(self.padded.unwrap_or(shape.to_vec()));
        let (names, extents): (Vec<String>, Vec<usize>) =
            dimensions.chain(self.copies).chain(self.partials).unzip();
        if names.len() > MAX_INDICES {
            return Err(format!("expected at most {MAX_INDICES} indices, found {}", names.len()));
        }
        for (index, name) in names.iter().enumerate() {
            if !is_identifier(name) || names[..index].contains(name) {
                return Err(format!("index name `{name}` must be a unique identifier"));
            }
        }
        let lane_count =
            extents.iter().try_fold(1usize, |lane_count, &extent| lane_count.checked_mul(extent));
        if !lane_count.is_some_and(|lane_count| (1..=MAX_LANES).contains(&lane_count)) {
            return Err(format!(
                "the product of the extents {extents:?} must be from 1 to 2^{} lanes",
                MAX_LANES.ilog2()
            ));
        }

        let parse_expression = |(key, value): (&str, Option<Value>)| match value {
            None => Ok(Expression::Constant(0)),
            Some(Value::Integer(value)) => Ok(Expression::Constant(value)),
            Some(Value::String(text)) => {
                Expression::parse(&text, &names).map_err(|error| match error.kind {
                    ParseErrorKind::UndefinedIdentifier(_) => {
                        format!("`{key}`: {error}; the indices are {}", names.join(", "))
                    }
                    _ => format!("`{key}`: {error}"),
                })
            }
            Some(other) => {
                Err(format!("`{key}` is {other}, expected an integer or a quoted expression"))
            }
        };
        let values = [self.channel, self.bank, self.row, self.column, self.lane, self.access_index];
        let expressions = EXPRESSION_KEYS
            .into_iter()
            .zip(values)
            .map(parse_expression)
            .collect::<Result<_, _>>()?;
        let registers = match self.register {
            None => None,
            Some(RegisterFile::GrfA) => Some((Register::GrfA(0), target.geometry.registers)),
            Some(RegisterFile::GrfB) => Some((Register::GrfB(0), target.geometry.registers)),
            Some(RegisterFile::Srf) if target.register_columns.srf.is_some() => {
                Some((Register::Srf, 1))
            }
            Some(RegisterFile::Srf) => return Err(format!("target `{}` has no SRF", target.name)),
        };
        let (name, shape) = (self.name.into_inner(), shape.to_vec());
        Ok(Placement {
            name,
            line,
            role,
            transfer_mode: self.transfer_mode,
            shape,
            names,
            extents,
            expressions,
            registers,
        })
    }
}
