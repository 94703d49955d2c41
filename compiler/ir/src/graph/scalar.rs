//! The scalar body of a generic op.

use super::{
    BinaryOp, ElementType, ScalarId, StridedLayout, TensorId, UnaryOp, decode_integer,
    encode_integer,
};

/// A basic block of scalar operations in SSA form. The last operation is the result.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Body {
    /// The operations, in topological order.
    pub scalars: Vec<Scalar>,
}

/// One operation of a body.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// A load from an affine index.
    Load(Access),
    /// A float constant.
    Literal(Literal),
    /// An integer or boolean constant.
    Integer(i64),
    /// `offset + strides · loop counters`, as an `index`.
    Index {
        /// The value when every counter is zero.
        offset: isize,
        /// The coefficient of each loop counter.
        strides: Vec<isize>,
    },
    /// A load from a computed linear index. If the index is out of bounds, using the value is an
    /// error.
    Gather(TensorId, ScalarId),
    /// A unary operation, with its result type.
    Unary(UnaryOp, ScalarId, ElementType),
    /// A binary operation, with the type in which it is computed.
    Binary(BinaryOp, ScalarId, ScalarId, ElementType),
    /// `Select(condition, x, y)` yields `x` if `condition` is non-zero, otherwise `y`.
    Select(ScalarId, ScalarId, ScalarId),
}

/// An affine map from loop counters to the row-major linear index of a tensor element.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// The accessed tensor.
    pub tensor: TensorId,
    /// The linear index when all loop counters are zero.
    pub offset: usize,
    /// The stride for each loop of the generic op, in elements.
    pub strides: Vec<isize>,
}

impl Access {
    /// Whether loops with `extents` read all `element_count` elements exactly once, in row-major
    /// order.
    pub fn is_identity(&self, extents: &[usize], element_count: usize) -> bool {
        let layout = StridedLayout::from_strides(extents, &self.strides);
        self.offset == 0 && layout == StridedLayout::from_strides(&[element_count], &[1])
    }
}

/// An `f64` stored as its bit pattern, so that equality, hashing and serialisation are exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Literal(u64);

impl Literal {
    /// Creates a literal for `value`.
    pub fn new(value: f64) -> Literal {
        Literal(value.to_bits())
    }

    /// The value of the literal.
    pub fn value(self) -> f64 {
        f64::from_bits(self.0)
    }
}

impl Scalar {
    /// Creates a float constant.
    pub fn from_float(value: f64) -> Scalar {
        Scalar::Literal(Literal::new(value))
    }

    /// Creates the constant of type `ty` that `word` encodes.
    pub fn from_word(word: f64, ty: ElementType) -> Scalar {
        if ty.is_float() { Scalar::from_float(word) } else { Scalar::Integer(decode_integer(word)) }
    }

    /// Returns the value of a constant, encoded as a word.
    pub fn get_word(&self) -> Option<f64> {
        self.get_float().or(self.get_integer().map(encode_integer))
    }

    /// The value of a float constant.
    pub fn get_float(&self) -> Option<f64> {
        if let Scalar::Literal(literal) = self { Some(literal.value()) } else { None }
    }

    /// The value of an integer constant.
    pub fn get_integer(&self) -> Option<i64> {
        if let Scalar::Integer(value) = self { Some(*value) } else { None }
    }

    /// Returns the tensor that a load or gather reads.
    pub fn get_tensor(&self) -> Option<TensorId> {
        match self {
            Scalar::Load(access) => Some(access.tensor),
            Scalar::Gather(tensor, _) => Some(*tensor),
            _ => None,
        }
    }

    /// Returns the offset and strides of the operation's affine index map, if any.
    pub fn get_index_map(&self) -> Option<(isize, &[isize])> {
        match self {
            Scalar::Load(access) => Some((access.offset as isize, &access.strides)),
            Scalar::Index { offset, strides } => Some((*offset, strides)),
            _ => None,
        }
    }

    /// Returns a copy with its affine index map, if any, transformed by `transform`.
    pub fn map_index(
        &self,
        transform: impl FnOnce(isize, &[isize]) -> (isize, Vec<isize>),
    ) -> Scalar {
        let Some((offset, strides)) = self.get_index_map() else { return self.clone() };
        let (offset, strides) = transform(offset, strides);
        match self.get_tensor() {
            Some(tensor) => Scalar::Load(Access { tensor, offset: offset as usize, strides }),
            None => Scalar::Index { offset, strides },
        }
    }

    /// Whether this is a unary, binary or select operation, which depends only on its operands.
    pub fn is_function(&self) -> bool {
        matches!(self, Scalar::Unary(..) | Scalar::Binary(..) | Scalar::Select(..))
    }

    /// Whether the operation counts as arithmetic. Conversions are excluded.
    pub fn is_arithmetic(&self) -> bool {
        self.is_function() && !matches!(self, Scalar::Unary(UnaryOp::Convert(_), ..))
    }

    /// Returns the operands of the operation.
    pub fn get_operands(&self) -> Vec<ScalarId> {
        match *self {
            Scalar::Load(_) | Scalar::Literal(_) | Scalar::Integer(_) | Scalar::Index { .. } => {
                Vec::new()
            }
            Scalar::Gather(_, x) | Scalar::Unary(_, x, _) => vec![x],
            Scalar::Binary(_, x, y, _) => vec![x, y],
            Scalar::Select(condition, x, y) => vec![condition, x, y],
        }
    }

    /// Returns a copy with each operand mapped through `transform`.
    pub fn map_operands(&self, mut transform: impl FnMut(ScalarId) -> ScalarId) -> Scalar {
        match *self {
            Scalar::Load(_) | Scalar::Literal(_) | Scalar::Integer(_) | Scalar::Index { .. } => {
                self.clone()
            }
            Scalar::Gather(tensor, x) => Scalar::Gather(tensor, transform(x)),
            Scalar::Unary(op, x, ty) => Scalar::Unary(op, transform(x), ty),
            Scalar::Binary(op, x, y, ty) => Scalar::Binary(op, transform(x), transform(y), ty),
            Scalar::Select(condition, x, y) => {
                Scalar::Select(transform(condition), transform(x), transform(y))
            }
        }
    }
}

impl Body {
    /// Returns each operation with its ID, in program order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (ScalarId, &Scalar)> + ExactSizeIterator {
        self.scalars.iter().enumerate().map(|(index, scalar)| (ScalarId(index), scalar))
    }

    /// Appends `scalar` and returns its ID.
    pub fn push(&mut self, scalar: Scalar) -> ScalarId {
        self.scalars.push(scalar);
        ScalarId(self.scalars.len() - 1)
    }

    /// Returns the last operation, which is the body's result.
    pub fn get_result(&self) -> ScalarId {
        ScalarId(self.scalars.len() - 1)
    }

    /// Returns, for each operation up to `result`, whether it is in the backward slice of `result`.
    fn mark_slice(&self, result: ScalarId) -> Vec<bool> {
        let mut is_in_slice = vec![false; result.0 + 1];
        is_in_slice[result.0] = true;
        for index in (0..=result.0).rev() {
            if is_in_slice[index] {
                self.scalars[index]
                    .get_operands()
                    .into_iter()
                    .for_each(|operand| is_in_slice[operand.0] = true);
            }
        }
        is_in_slice
    }

    /// Filters `items`, which has one entry per operation, to the backward slice of `result`.
    pub fn filter_by_slice<T: Copy>(&self, items: &[T], result: ScalarId) -> Vec<T> {
        items
            .iter()
            .zip(self.mark_slice(result))
            .filter(|(_, is_in_slice)| *is_in_slice)
            .map(|(item, _)| *item)
            .collect()
    }

    /// Returns the backward slice of `result` as a new body.
    pub fn extract_slice(&self, result: ScalarId) -> Body {
        let is_in_slice = self.mark_slice(result);
        let mut slice = Body::default();
        let mut new_ids = vec![result; result.0 + 1];
        for index in (0..=result.0).filter(|&index| is_in_slice[index]) {
            new_ids[index] =
                slice.push(self.scalars[index].map_operands(|operand| new_ids[operand.0]));
        }
        slice
    }

    /// Counts the arithmetic operations, excluding those that only compute gather indices.
    pub fn count_operations(&self) -> usize {
        let mut is_data = vec![false; self.scalars.len()];
        is_data.last_mut().into_iter().for_each(|result| *result = true);
        let mut count = 0;
        for (index, scalar) in self.scalars.iter().enumerate().rev() {
            if is_data[index] && scalar.is_function() {
                scalar.get_operands().into_iter().for_each(|operand| is_data[operand.0] = true);
                count += usize::from(scalar.is_arithmetic());
            }
        }
        count
    }

    /// Follows float-to-float conversions from `id` to the first value that is not one.
    pub fn skip_rounding(&self, mut id: ScalarId) -> ScalarId {
        while let Scalar::Unary(UnaryOp::Convert(conversion), operand, _) = self[id]
            && conversion.is_rounding()
        {
            id = operand;
        }
        id
    }

    /// Returns the affine loads in program order.
    pub fn iter_loads(&self) -> impl Iterator<Item = &Access> {
        self.scalars.iter().filter_map(|scalar| match scalar {
            Scalar::Load(access) => Some(access),
            _ => None,
        })
    }
}

impl std::ops::Index<ScalarId> for Body {
    type Output = Scalar;

    fn index(&self, id: ScalarId) -> &Scalar {
        &self.scalars[id.0]
    }
}
