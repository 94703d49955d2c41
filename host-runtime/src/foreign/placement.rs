//! Maps the indices of one tensor to device addresses and lanes.

use fimdram_arch::target::Register;
use fimdram_arch::{Address, Bank, Channel, Column, LANES, Row, Target};
use fimdram_trace::expression::Expression;
use serde::Deserialize;

use super::error::LayoutError;

/// The keys of a `[[tensor]]` entry whose values are index expressions.
pub const EXPRESSION_KEYS: [&str; 6] = ["channel", "bank", "row", "column", "lane", "turn"];

/// The argument or result that a [`Placement`] describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TensorRole {
    Argument(usize),
    Result(usize),
}

/// The mechanism that transfers a tensor between host and device: the layout's `by` key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TransferMode {
    /// The runtime inserts writes before the stream, or reads after it.
    #[default]
    Host,
    /// The stream's own WRs or RDs transfer it. The runtime fills those WRs with the argument's
    /// values.
    Stream,
    /// The stream's WRs already contain the argument's values.
    StreamData,
}

/// A resolved `[[tensor]]` entry.
#[derive(Debug)]
pub struct Placement {
    pub name: String,
    pub line: usize,
    pub role: TensorRole,
    pub transfer_mode: TransferMode,
    pub shape: Vec<usize>,
    /// The names of the tensor's indices, followed by those of its copies or partial sums.
    pub names: Vec<String>,
    pub extents: Vec<usize>,
    /// One expression for each of [`EXPRESSION_KEYS`].
    pub expressions: Vec<Expression>,
    /// The first register and the register count, if the tensor is stored in a register file.
    pub registers: Option<(Register, usize)>,
}

/// The location of one lane of a [`Placement`].
#[derive(Clone, Copy, Debug)]
pub struct LaneLocation {
    /// The linear index of the element; `None` for padding.
    pub element: Option<usize>,
    /// Whether the lane is the element's first copy or partial sum.
    pub is_first_copy: bool,
    pub channel: Channel,
    pub address: Address,
    pub lane: usize,
    /// The index among the stream's accesses to `address`. A negative index counts from the end.
    pub access_index: i64,
}

impl TensorRole {
    pub fn get_index(self) -> usize {
        let (TensorRole::Argument(index) | TensorRole::Result(index)) = self;
        index
    }
}

impl Placement {
    /// Returns the number of copies or partial sums of each element.
    pub fn count_copies(&self) -> usize {
        self.extents[self.shape.len()..].iter().product()
    }

    pub fn build_error(&self, message: String) -> LayoutError {
        LayoutError::InvalidTensor { line: self.line, tensor: self.name.clone(), message }
    }

    /// Calls `visit` for each lane, in row-major index order. An error from `visit` is prefixed
    /// with the current indices.
    pub fn for_each_lane(
        &self,
        target: &Target,
        mut visit: impl FnMut(LaneLocation) -> Result<(), String>,
    ) -> Result<(), LayoutError> {
        let mut indices = vec![0; self.extents.len()];
        loop {
            if let Err(message) = self.locate_lane(target, &indices).and_then(&mut visit) {
                let named = self.names.iter().zip(&indices);
                let context: String =
                    named.map(|(name, index)| format!("{name} = {index}, ")).collect();
                let message =
                    if context.is_empty() { message } else { format!("at {context}{message}") };
                return Err(self.build_error(message));
            }
            let Some(dimension) =
                (0..indices.len()).rfind(|&index| indices[index] + 1 < self.extents[index])
            else {
                return Ok(());
            };
            indices[dimension] += 1;
            indices[dimension + 1..].fill(0);
        }
    }

    fn locate_lane(&self, target: &Target, indices: &[usize]) -> Result<LaneLocation, String> {
        let evaluate_key = |key_index: usize| {
            let value = self.expressions[key_index].evaluate_with(&|index| indices[index] as i64);
            value.ok_or_else(|| {
                format!("`{}` overflows or divides by zero", EXPRESSION_KEYS[key_index])
            })
        };
        let evaluate_bounded = |key_index: usize, count: usize| {
            let value = evaluate_key(key_index)?;
            usize::try_from(value).ok().filter(|&value| value < count).ok_or_else(|| {
                format!(
                    "`{}` is {value}, but must be from 0 to {}",
                    EXPRESSION_KEYS[key_index],
                    count - 1
                )
            })
        };
        let geometry = &target.geometry;
        let (channel, bank) =
            (evaluate_bounded(0, geometry.channels)?, evaluate_bounded(1, geometry.bank_count())?);
        let (row, column) = match self.registers {
            Some((first_register, count)) => {
                let (row, column) = target.locate_register(first_register);
                (row, column.index() + evaluate_bounded(3, count)?)
            }
            None => {
                // A column index beyond the end of the row carries into the following rows.
                let row = evaluate_bounded(2, geometry.rows)?;
                let offset = evaluate_bounded(3, (geometry.rows - row) * geometry.columns)?;
                (Row((row + offset / geometry.columns) as u16), offset % geometry.columns)
            }
        };
        if self.transfer_mode == TransferMode::Host
            && self.registers.is_none()
            && target.rows.is_reserved(row)
        {
            return Err(format!("row {row} is reserved and stores no data"));
        }
        let (element_indices, copy_indices) = indices.split_at(self.shape.len());
        Ok(LaneLocation {
            element: (element_indices.iter().zip(&self.shape)).try_fold(
                0,
                |linear_index, (&index, &extent)| {
                    (index < extent).then_some(linear_index * extent + index)
                },
            ),
            is_first_copy: copy_indices.iter().all(|&index| index == 0),
            channel: Channel(channel as u16),
            address: Address { bank: Bank(bank as u8), row, column: Column(column as u8) },
            lane: evaluate_bounded(4, LANES)?,
            access_index: evaluate_key(5)?,
        })
    }
}
