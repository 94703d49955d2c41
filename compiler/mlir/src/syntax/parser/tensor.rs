//! Custom assembly formats of the `tensor` dialect, and the `memref` ops that share them.

use super::generic::{NamedValue, Parser};
use crate::error::Result;
use crate::syntax::attribute::Attribute;
use crate::syntax::tree::{DYNAMIC, Op, create_unsupported_op_error};
use crate::syntax::types::{INDEX_TYPE, Type};

impl<'a> Parser<'a> {
    pub fn parse_tensor_op(&mut self, op: &mut Op<'a>) -> Result<Vec<Type<'a>>> {
        let scalar = |ty: &Type, op: &Op| ty.get_element_type(op.location).map(Type::Scalar);
        let result = match op.name {
            "tensor.empty" => {
                self.parse_index_operands(op, "(", ")")?;
                self.parse_trailing_type(op)?
            }
            "tensor.generate" => {
                for size in self.parse_operands()? {
                    op.operands.push(size.check_type(&INDEX_TYPE)?);
                }
                self.parse_region(op, Vec::new())?;
                self.parse_trailing_type(op)?
            }
            "tensor.splat" => {
                let element = self.parse_operand()?;
                if self.input.is_at("[") {
                    self.parse_index_operands(op, "[", "]")?;
                }
                let ty = self.parse_trailing_type(op)?;
                op.operands.insert(0, element.check_type(&scalar(&ty, op)?)?);
                ty
            }
            "tensor.from_elements" => {
                let elements = self.parse_operands()?;
                let ty = self.parse_trailing_type(op)?;
                let types = vec![scalar(&ty, op)?; elements.len()];
                op.add_operands(elements, &types).map(|()| ty)?
            }
            "tensor.extract" => {
                let source = self.parse_operand()?;
                self.parse_index_operands(op, "[", "]")?;
                scalar(&self.parse_source_type(op, source)?, op)?
            }
            "tensor.insert" => {
                let element = self.parse_operand()?;
                self.input.expect_keyword("into")?;
                let destination = self.parse_operand()?;
                self.parse_index_operands(op, "[", "]")?;
                let ty = self.parse_source_type(op, destination)?;
                op.operands.insert(0, element.check_type(&scalar(&ty, op)?)?);
                ty
            }
            "tensor.dim" | "tensor.rank" | "memref.dim" | "memref.rank" => {
                self.parse_optional_attributes(op)?;
                let source = self.parse_operand()?;
                if self.input.consume_if(",") {
                    op.operands.push(self.parse_operand()?.check_type(&INDEX_TYPE)?);
                }
                self.parse_source_type(op, source).map(|_| INDEX_TYPE)?
            }
            "tensor.cast" | "memref.cast" => {
                let source = self.parse_operand()?;
                self.parse_conversion_types(op, source, "to")?
            }
            "tensor.expand_shape"
            | "tensor.collapse_shape"
            | "memref.expand_shape"
            | "memref.collapse_shape" => {
                let source = self.parse_operand()?;
                op.attributes.push(("reassociation", self.parse_attribute()?));
                if self.input.consume_keyword("output_shape") {
                    self.parse_mixed_list(op, "static_output_shape")?;
                }
                self.parse_conversion_types(op, source, "into")?
            }
            "tensor.extract_slice" | "memref.subview" => {
                let source = self.parse_operand()?;
                self.parse_slice_lists(op)?;
                self.parse_conversion_types(op, source, "to")?
            }
            "tensor.insert_slice" | "tensor.parallel_insert_slice" => {
                let source = self.parse_operand()?;
                self.input.expect_keyword("into")?;
                let destination = self.parse_operand()?;
                self.parse_slice_lists(op)?;
                let ty = self.parse_conversion_types(op, source, "into")?;
                op.operands.insert(1, destination.check_type(&ty)?);
                return Ok(if op.name == "tensor.insert_slice" { vec![ty] } else { Vec::new() });
            }
            "tensor.pad" => {
                let source = self.parse_operand()?;
                self.input.consume_keyword("nofold");
                for (keyword, name) in [("low", "static_low"), ("high", "static_high")] {
                    self.input.expect_keyword(keyword)?;
                    self.parse_mixed_list(op, name)?;
                }
                self.parse_region(op, Vec::new())?;
                self.parse_conversion_types(op, source, "to")?
            }
            "tensor.reshape" | "memref.reshape" => {
                let mut operands = vec![self.parse_operand()?];
                operands.extend(self.parse_delimited("(", ")", Self::parse_operand)?);
                return self.parse_functional_type(op, operands);
            }
            "tensor.concat" => {
                self.parse_keyword_number(op, "dim")?;
                let operands = self.parse_operands()?;
                return self.parse_functional_type(op, operands);
            }
            _ => return Err(create_unsupported_op_error(op.name, op.location)),
        };
        Ok(vec![result])
    }

    /// Parses `name(1)` into attribute `name` of `op`.
    pub fn parse_keyword_number(&mut self, op: &mut Op<'a>, name: &'a str) -> Result<()> {
        self.input.expect_keyword(name)?;
        self.input.expect_token("(")?;
        op.attributes.push((name, self.parse_typed_number(&INDEX_TYPE)?));
        self.input.expect_token(")")
    }

    /// Parses `{attributes} : type`.
    pub fn parse_trailing_type(&mut self, op: &mut Op<'a>) -> Result<Type<'a>> {
        self.parse_optional_attributes(op)?;
        self.parse_colon_type()
    }

    /// Parses the trailing type, checks `source` against it and makes `source` the first operand.
    pub fn parse_source_type(
        &mut self,
        op: &mut Op<'a>,
        source: NamedValue<'a>,
    ) -> Result<Type<'a>> {
        let ty = self.parse_trailing_type(op)?;
        op.operands.insert(0, source.check_type(&ty)?);
        Ok(ty)
    }

    /// Parses `: A keyword B`, where `A` is the type of `source`. Returns `B`.
    pub fn parse_conversion_types(
        &mut self,
        op: &mut Op<'a>,
        source: NamedValue<'a>,
        keyword: &str,
    ) -> Result<Type<'a>> {
        self.parse_source_type(op, source)?;
        self.input.expect_keyword(keyword)?;
        self.parse_type()
    }

    fn parse_slice_lists(&mut self, op: &mut Op<'a>) -> Result<()> {
        ["static_offsets", "static_sizes", "static_strides"]
            .into_iter()
            .try_for_each(|name| self.parse_mixed_list(op, name))
    }

    /// Parses `[1, %x, 3]` into attribute `name` and dynamic operands of `op`.
    pub fn parse_mixed_list(&mut self, op: &mut Op<'a>, name: &'a str) -> Result<()> {
        self.parse_delimited_mixed_list(op, name, ["[", "]"])
    }

    pub fn parse_delimited_mixed_list(
        &mut self,
        op: &mut Op<'a>,
        name: &'a str,
        [open, close]: [&str; 2],
    ) -> Result<()> {
        let entries = self.parse_delimited(open, close, |parser| {
            if !parser.input.is_at("%") {
                return parser.parse_typed_number(&INDEX_TYPE);
            }
            op.operands.push(parser.parse_operand()?.check_type(&INDEX_TYPE)?);
            Ok(Attribute::from_integer(DYNAMIC))
        })?;
        op.attributes.push((name, Attribute::Array(entries.into())));
        Ok(())
    }
}
