//! Parses types.

use fimdram_ir::ErrorKind;
use fimdram_ir::graph::ElementType;

use super::generic::Parser;
use crate::error::Result;
use crate::limits::MAX_RANK;
use crate::syntax::attribute::Attribute;
use crate::syntax::types::{Signature, Type};

/// Returns whether `word` is a builtin type without parameters, such as `ui8` or `f8E5M2`.
fn is_builtin_scalar(word: &str) -> bool {
    let sized =
        |prefix| word.strip_prefix(prefix).is_some_and(|rest| rest.starts_with(char::is_numeric));
    word == "none" || ["i", "si", "ui", "f", "tf"].into_iter().any(sized)
}

impl<'a> Parser<'a> {
    pub fn parse_type(&mut self) -> Result<Type<'a>> {
        let start = self.input;
        if self.input.is_at("(") {
            self.parse_nested(Self::parse_signature)?;
        } else if self.input.is_at("!") {
            if let Attribute::Type(ty) = self.parse_alias_or_dialect_item("!")? {
                return Ok(ty);
            }
        } else {
            let word = self.input.parse_identifier("a type")?;
            match (word, word.strip_prefix('i').and_then(|bits| bits.parse().ok())) {
                ("f16", _) => return Ok(Type::Scalar(ElementType::F16)),
                ("bf16", _) => return Ok(Type::Scalar(ElementType::Bf16)),
                ("f32", _) => return Ok(Type::Scalar(ElementType::F32)),
                ("f64", _) => return Ok(Type::Scalar(ElementType::F64)),
                ("index", _) => return Ok(Type::Scalar(ElementType::Integer(64))),
                (_, Some(bits @ 1..=64)) => return Ok(Type::Scalar(ElementType::Integer(bits))),
                ("tensor" | "memref", _) => {
                    if let Some(ty) =
                        self.parse_nested(|parser| parser.parse_shaped_type(word == "memref"))?
                    {
                        return Ok(ty);
                    }
                }
                ("vector" | "complex" | "tuple", _) => self.input.skip_group("<")?,
                _ if is_builtin_scalar(word) => {}
                _ => return Err(start.create_expected_error("a type")),
            }
        }
        Ok(Type::Other(self.input.get_text_since(start)))
    }

    /// Parses `<4x?xf16>`. Returns `None` if the type is unranked, has a non-scalar element type or
    /// has an encoding.
    pub fn parse_shaped_type(&mut self, is_memref: bool) -> Result<Option<Type<'a>>> {
        let start = self.input;
        self.input.expect_token("<")?;
        let mut shape = Vec::new();
        while self.input.is_at("?") || self.input.is_at_number() {
            shape.push(if self.input.consume_if("?") {
                None
            } else {
                Some(self.input.parse_unsigned()?)
            });
            self.input.expect_token("x")?;
            if shape.len() > MAX_RANK {
                let message = format!("shaped type has more than {MAX_RANK} dimensions");
                return Err(ErrorKind::Limit.at(start.location(), message));
            }
        }
        if !self.input.is_at("*")
            && !self.input.is_at("[")
            && let Type::Scalar(element) = self.parse_type()?
            && (is_memref || !self.input.is_at(","))
        {
            let ty = match is_memref {
                true => Type::MemRef(shape.into(), element, self.parse_memory_space()?),
                false => Type::Tensor(shape.into(), element),
            };
            return self.input.expect_token(">").map(|()| Some(ty));
        }
        self.input = start;
        self.input.skip_group("<").map(|()| None)
    }

    /// Parses the optional `, layout` and `, space` of a memref, and returns the space. The layout
    /// is ignored because the importer derives it from the op that creates the view.
    fn parse_memory_space(&mut self) -> Result<&'a str> {
        let mut space = "";
        while self.input.consume_if(",") {
            let start = self.input;
            space = match self.parse_attribute()? {
                Attribute::Map(_) | Attribute::Other => space,
                Attribute::Text("host") | Attribute::Integer(0, _) => "",
                Attribute::Text("bank") => "bank",
                _ => self.input.get_text_since(start),
            };
        }
        Ok(space)
    }

    /// Parses `(a, b) -> c`.
    pub fn parse_signature(&mut self) -> Result<Signature<'a>> {
        let inputs = self.parse_delimited("(", ")", Self::parse_type)?;
        self.input.expect_token("->")?;
        Ok(Signature { inputs, results: self.parse_result_types()? })
    }

    /// Parses one type or a parenthesised list of types.
    pub fn parse_result_types(&mut self) -> Result<Vec<Type<'a>>> {
        if self.input.is_at("(") {
            self.parse_delimited("(", ")", Self::parse_type)
        } else {
            Ok(vec![self.parse_type()?])
        }
    }

    /// Parses `: type`.
    pub fn parse_colon_type(&mut self) -> Result<Type<'a>> {
        self.input.expect_token(":")?;
        self.parse_type()
    }
}
