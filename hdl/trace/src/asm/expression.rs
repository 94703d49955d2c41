//! Identifier scopes, and integer expressions with source positions and range checks.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::cursor::Cursor;
use super::error::{AsmErrorKind, AsmResult, SourcePosition};
use crate::expression::Expression;

/// The index of a loop counter, label or other value that is known only at evaluation.
pub(super) type VariableIndex = usize;

/// The identifiers that are visible at a source position.
#[derive(Debug)]
pub(super) struct Scope<'a> {
    /// One symbol table for the file, followed by one for each enclosing block.
    blocks: Vec<FxHashMap<&'a str, Expression>>,
    variable_count: usize,
}

impl<'a> Scope<'a> {
    /// The variable that iterates over the lanes of a burst.
    pub const LANE: VariableIndex = 0;

    pub fn new() -> Scope<'a> {
        let file = FxHashMap::from_iter([("channel", Expression::Constant(0))]);
        Scope { blocks: vec![file], variable_count: Scope::LANE + 1 }
    }

    pub fn depth(&self) -> usize {
        self.blocks.len() - 1
    }

    pub fn push_block(&mut self) {
        self.blocks.push(FxHashMap::default());
    }

    pub fn pop_block(&mut self) {
        self.blocks.pop();
        if self.depth() == 0 {
            self.variable_count = Scope::LANE + 1;
        }
    }

    pub fn define_identifier(&mut self, name: &'a str, tree: Expression) {
        self.blocks
            .last_mut()
            .expect("the file-level symbol table is never popped")
            .insert(name, tree);
    }

    pub fn define_variable(&mut self, name: &'a str) -> VariableIndex {
        self.define_identifier(name, Expression::Variable(self.variable_count));
        self.variable_count += 1;
        self.variable_count - 1
    }

    fn find_definition(&self, name: &str) -> Option<Expression> {
        self.blocks.iter().rev().find_map(|block| block.get(name)).cloned()
    }

    pub fn resolve_identifier(
        &self,
        name: &str,
        position: SourcePosition,
    ) -> AsmResult<LocatedExpression> {
        let tree = self
            .find_definition(name)
            .ok_or_else(|| position.to_error(AsmErrorKind::Undefined(name.into())))?;
        Ok(LocatedExpression { tree, position })
    }
}

#[derive(Clone, Debug)]
/// An expression with the position at which its evaluation errors are reported.
pub(super) struct LocatedExpression {
    pub tree: Expression,
    pub position: SourcePosition,
}

impl LocatedExpression {
    pub fn from_constant(value: i64, position: SourcePosition) -> LocatedExpression {
        LocatedExpression { tree: Expression::Constant(value), position }
    }

    pub fn parse(cursor: &mut Cursor, scope: &Scope) -> AsmResult<LocatedExpression> {
        let position = cursor.position();
        Ok(LocatedExpression {
            tree: cursor.parse_expression(&|name| scope.find_definition(name))?,
            position,
        })
    }

    pub fn require_constant(&self) -> AsmResult<i64> {
        match self.tree {
            Expression::Constant(value) => Ok(value),
            _ => Err(self.position.to_error(AsmErrorKind::NotConstant)),
        }
    }

    pub fn evaluate(&self, variables: &[i64]) -> AsmResult<i64> {
        self.tree
            .evaluate(variables)
            .ok_or_else(|| self.position.to_error(AsmErrorKind::Arithmetic))
    }

    pub fn evaluate_in_range(
        &self,
        variables: &[i64],
        description: &'static str,
        range: RangeInclusive<i64>,
    ) -> AsmResult<i64> {
        let (value, (min, max)) = (self.evaluate(variables)?, range.into_inner());
        match (min..=max).contains(&value) {
            true => Ok(value),
            false => Err(self.position.to_error(AsmErrorKind::OutOfRange {
                description,
                value,
                min,
                max,
            })),
        }
    }

    /// Evaluates the expression and checks that the result is in `0..count`.
    pub fn evaluate_index(
        &self,
        variables: &[i64],
        description: &'static str,
        count: usize,
    ) -> AsmResult<usize> {
        Ok(self.evaluate_in_range(variables, description, 0..=count as i64 - 1)? as usize)
    }
}
