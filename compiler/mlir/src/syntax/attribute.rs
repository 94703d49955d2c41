//! Attributes of the syntax tree.

use std::rc::Rc;

use fimdram_ir::graph::ElementType;

use super::affine::{AffineMap, AffineSet};
use super::types::{Signature, Type};

/// An MLIR attribute. Cloning is cheap, so an alias is shared and never expanded.
#[derive(Clone, Debug)]
pub enum Attribute<'a> {
    /// An integer, sign-extended from its bit width. `true` is 1.
    Integer(i64, ElementType),
    /// A float, rounded to its type.
    Float(f64, ElementType),
    /// A string, a symbol, or the body of a dialect's attribute such as `#linalg.type_fn<...>`.
    Text(&'a str),
    /// An array: `[...]` or `array<...>`.
    Array(Rc<[Attribute<'a>]>),
    /// A dictionary: `{key = value, ...}`.
    Dictionary(Rc<[(&'a str, Attribute<'a>)]>),
    /// An `affine_map<...>`.
    Map(Rc<AffineMap>),
    /// An `affine_set<...>`.
    Set(Rc<AffineSet>),
    /// A `dense<...>` or `dense_resource<...>` tensor.
    Dense(Rc<DenseAttribute<'a>>),
    /// A type.
    Type(Type<'a>),
    /// A function type.
    Signature(Rc<Signature<'a>>),
    /// An attribute whose contents are ignored.
    Other,
}

impl<'a> Attribute<'a> {
    /// Creates an `i64` attribute.
    pub(crate) fn from_integer(value: i64) -> Attribute<'a> {
        Attribute::Integer(value, ElementType::Integer(64))
    }

    /// Returns the value of an integer attribute.
    pub fn as_integer(&self) -> Option<i64> {
        if let Attribute::Integer(value, _) = self { Some(*value) } else { None }
    }

    /// Returns the value of a non-negative integer attribute.
    pub fn as_usize(&self) -> Option<usize> {
        self.as_integer()?.try_into().ok()
    }

    /// Returns the contents of an [`Attribute::Text`], with escape sequences unprocessed.
    pub fn as_str(&self) -> Option<&'a str> {
        if let Attribute::Text(text) = self { Some(text) } else { None }
    }

    pub(crate) fn as_affine_map(&self) -> Option<&AffineMap> {
        if let Attribute::Map(map) = self { Some(map) } else { None }
    }

    pub(crate) fn as_signature(&self) -> Option<&Signature<'a>> {
        if let Attribute::Signature(signature) = self { Some(signature) } else { None }
    }

    /// Converts each item of an array attribute. Returns `None` if `convert` does for any item.
    pub fn convert_items<'s, T>(
        &'s self,
        convert: impl Fn(&'s Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        if let Attribute::Array(items) = self { items.iter().map(convert).collect() } else { None }
    }

    /// Returns the values of an array of non-negative integers.
    pub fn to_usize_list(&self) -> Option<Vec<usize>> {
        self.convert_items(Self::as_usize)
    }

    /// Returns the values of a dense vector of `length` integers, such as convolution strides.
    pub(crate) fn to_dense_integers(&self, length: usize) -> Option<Vec<i64>> {
        match self {
            Attribute::Dense(dense) => match &dense.data {
                DenseData::Integers(splat) if splat.len() == 1 => Some(vec![splat[0]; length]),
                DenseData::Integers(list) if list.len() == length => Some(list.clone()),
                _ => None,
            },
            _ => None,
        }
    }
}

/// A `dense<...>` or `dense_resource<...>` attribute.
#[derive(Debug)]
pub struct DenseAttribute<'a> {
    pub ty: Type<'a>,
    pub data: DenseData<'a>,
}

/// The elements of a dense attribute. A single element is a splat.
#[derive(Debug)]
pub enum DenseData<'a> {
    Floats(Vec<f64>),
    Integers(Vec<i64>),
    /// Little-endian bytes in hexadecimal.
    Hex(&'a str),
    /// The name of a resource blob.
    Resource(&'a str),
}
