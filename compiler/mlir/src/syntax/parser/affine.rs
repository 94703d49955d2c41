//! Parses affine maps and integer sets.

use std::rc::Rc;

use fimdram_ir::ErrorKind;

use super::generic::Parser;
use crate::error::Result;
use crate::limits::{MAX_AFFINE_STEPS, MAX_RANK};
use crate::syntax::affine::{AffineMap, AffineSet, AffineToken};
use crate::syntax::attribute::Attribute;
use crate::syntax::tree::{Op, Value};
use crate::syntax::types::INDEX_TYPE;

/// The variables that an affine expression may reference.
pub enum AffineVariables<'a> {
    /// The dimensions of a map, followed by its symbols.
    Declared(Vec<&'a str>),
    /// Any SSA value. Contains the values referenced so far.
    Operands(Vec<Value<'a>>),
}

impl<'a> AffineVariables<'a> {
    /// Appends the referenced values to the operands of `op`, and adds the map with `results` as
    /// attribute `name`.
    pub fn attach_map(self, op: &mut Op<'a>, name: &'a str, results: Vec<Vec<AffineToken>>) {
        if let AffineVariables::Operands(operands) = self {
            let map = AffineMap { dimension_count: operands.len(), symbol_count: 0, results };
            op.attributes.push((name, Attribute::Map(Rc::new(map))));
            op.operands.extend(operands);
        }
    }
}

/// Binary operators by increasing precedence.
const OPERATORS: [&[(&str, AffineToken)]; 2] = [
    &[("+", AffineToken::Add), ("-", AffineToken::Sub)],
    &[
        ("*", AffineToken::Mul),
        ("floordiv", AffineToken::FloorDiv),
        ("ceildiv", AffineToken::CeilDiv),
        ("mod", AffineToken::Mod),
    ],
];

impl<'a> Parser<'a> {
    /// Parses `affine_map<(d0, d1)[s0] -> (d0 + s0, d1)>`.
    pub fn parse_affine_map(&mut self) -> Result<AffineMap> {
        self.input.expect_keyword("affine_map")?;
        self.input.expect_token("<")?;
        let map = self.parse_bare_affine_map()?;
        self.input.expect_token(">").map(|()| map)
    }

    /// Parses `(d0, d1)[s0] -> (d0 + s0, d1)`.
    pub fn parse_bare_affine_map(&mut self) -> Result<AffineMap> {
        let (map, mut variables) = self.parse_affine_variables()?;
        self.input.expect_token("->")?;
        let results = self
            .parse_delimited("(", ")", |parser| parser.parse_affine_expression(&mut variables))?;
        Ok(AffineMap { results, ..map })
    }

    /// Parses `affine_set<(d0)[s0] : (d0 - 1 >= 0, d0 == s0)>`.
    pub fn parse_affine_set(&mut self) -> Result<AffineSet> {
        self.input.expect_keyword("affine_set")?;
        self.input.expect_token("<")?;
        let (map, mut variables) = self.parse_affine_variables()?;
        self.input.expect_token(":")?;
        let constraints = self.parse_delimited("(", ")", |parser| {
            let left = parser.parse_affine_expression(&mut variables)?;
            let sign = ["==", ">=", "<="].into_iter().find(|sign| parser.input.consume_if(sign));
            let sign =
                sign.ok_or_else(|| parser.input.create_expected_error("`>=`, `<=` or `==`"))?;
            let right = parser.parse_affine_expression(&mut variables)?;
            let [greater, less] = if sign == "<=" { [right, left] } else { [left, right] };
            Ok(([greater, less, vec![AffineToken::Sub]].concat(), sign == "=="))
        })?;
        let (results, equalities) = constraints.into_iter().unzip();
        self.input
            .expect_token(">")
            .map(|()| AffineSet { map: AffineMap { results, ..map }, equalities })
    }

    /// Parses one affine expression into postfix tokens.
    pub fn parse_affine_expression(
        &mut self,
        variables: &mut AffineVariables<'a>,
    ) -> Result<Vec<AffineToken>> {
        let mut tokens = Vec::new();
        self.parse_affine_operators(0, variables, &mut tokens).map(|()| tokens)
    }

    /// Parses `(d0, d1)[s0]`. Returns a map with no results and the declared names.
    fn parse_affine_variables(&mut self) -> Result<(AffineMap, AffineVariables<'a>)> {
        let location = self.input.location();
        let mut names =
            self.parse_delimited("(", ")", |parser| parser.input.parse_identifier("a dimension"))?;
        let dimensions = names.len();
        if self.input.is_at("[") {
            names.extend(
                self.parse_delimited("[", "]", |parser| parser.input.parse_identifier("a symbol"))?,
            );
        }
        if names.len() > MAX_RANK {
            let message = format!(
                "expected at most {MAX_RANK} dimensions and symbols, found {}",
                names.len()
            );
            return Err(ErrorKind::Limit.at(location, message));
        }
        if let Some(index) = (0..names.len()).find(|&index| names[..index].contains(&names[index]))
        {
            return Err(ErrorKind::Syntax
                .at(location, format!("duplicate dimension or symbol `{}`", names[index])));
        }
        let map = AffineMap {
            dimension_count: dimensions,
            symbol_count: names.len() - dimensions,
            results: Vec::new(),
        };
        Ok((map, AffineVariables::Declared(names)))
    }

    fn parse_affine_operators(
        &mut self,
        level: usize,
        names: &mut AffineVariables<'a>,
        tokens: &mut Vec<AffineToken>,
    ) -> Result<()> {
        let Some(operators) = OPERATORS.get(level) else {
            return self.parse_nested(|parser| parser.parse_affine_operand(names, tokens));
        };
        self.parse_affine_operators(level + 1, names, tokens)?;
        while let Some(&(_, token)) = operators.iter().find(|(text, _)| {
            if text.len() == 1 {
                self.input.consume_if(text)
            } else {
                self.input.consume_keyword(text)
            }
        }) {
            self.parse_affine_operators(level + 1, names, tokens)?;
            tokens.push(token);
            if tokens.len() > MAX_AFFINE_STEPS {
                let message = format!(
                    "affine expression has more than {MAX_AFFINE_STEPS} operands and operators"
                );
                return Err(ErrorKind::Limit.at(self.input.location(), message));
            }
        }
        Ok(())
    }

    fn parse_affine_operand(
        &mut self,
        names: &mut AffineVariables<'a>,
        tokens: &mut Vec<AffineToken>,
    ) -> Result<()> {
        if self.input.consume_if("(") {
            self.parse_affine_operators(0, names, tokens)?;
            self.input.expect_token(")")?;
        } else if self.input.consume_if("-") {
            tokens.push(AffineToken::Constant(0));
            self.parse_affine_operators(OPERATORS.len(), names, tokens)?;
            tokens.push(AffineToken::Sub);
        } else if self.input.is_at_number() {
            tokens.push(AffineToken::Constant(self.input.parse_unsigned()? as i64));
        } else {
            tokens.push(AffineToken::Variable(self.parse_affine_variable(names)?));
        }
        Ok(())
    }

    fn parse_affine_variable(&mut self, variables: &mut AffineVariables<'a>) -> Result<usize> {
        match variables {
            AffineVariables::Declared(names) => {
                let variable = names.iter().position(|name| self.input.consume_keyword(name));
                variable.ok_or_else(|| {
                    self.input.create_expected_error("a number or a dimension of this map")
                })
            }
            AffineVariables::Operands(operands) => {
                let is_symbol = self.input.consume_keyword("symbol");
                if is_symbol {
                    self.input.expect_token("(")?;
                }
                operands.push(self.parse_operand()?.check_type(&INDEX_TYPE)?);
                if is_symbol {
                    self.input.expect_token(")")?;
                }
                Ok(operands.len() - 1)
            }
        }
    }
}
