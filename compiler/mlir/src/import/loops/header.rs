//! Imports the loop bounds and branch conditions of `affine` and `scf` ops.

use fimdram_ir::graph::BinaryOp;

use crate::error::Result;
use crate::import::builder::{BOOLEAN, BodyBuilder, INDEX, Term};
use crate::import::scalar::Scope;
use crate::syntax::{Attribute, Block, Op, Value};

/// The iteration range `(lower..upper).step_by(step)`.
#[derive(Clone, Copy)]
pub struct LoopRange {
    pub lower: Term,
    pub upper: Term,
    pub step: usize,
}

/// The iteration ranges and initial values of a loop op.
pub struct LoopHeader<'o, 'f> {
    /// One range per counter, outermost first.
    pub ranges: Vec<LoopRange>,
    /// The remaining operands: the initial values of the loop-carried variables.
    pub initial: &'o [Value<'f>],
}

/// Consumes the operands of a loop op in order.
struct HeaderReader<'r, 'o, 'f> {
    op: &'o Op<'f>,
    remaining: &'o [Value<'f>],
    builder: &'r mut BodyBuilder,
    scope: &'r Scope<'r>,
}

impl HeaderReader<'_, '_, '_> {
    fn take_integers(&mut self, count: usize) -> Result<Vec<Term>> {
        let op = self.op;
        let create_error = || {
            op.create_invalid_error(format!(
                "expected {count} more operands, found {}",
                self.remaining.len()
            ))
        };
        let (taken, remaining) = self.remaining.split_at_checked(count).ok_or_else(create_error)?;
        self.remaining = remaining;
        let ty = taken.first().map_or(Ok(INDEX), |first| first.ty.get_element_type(op.location))?;
        self.scope.get_scalars(self.builder, op, taken, if ty.is_float() { INDEX } else { ty })
    }

    /// Evaluates the map in attribute `name`, and reduces each group of its results to one bound
    /// with `combiner`. Attribute `groups` has the group sizes; the default is a single group.
    fn take_affine_bounds(
        &mut self,
        name: &str,
        groups: Option<&str>,
        combiner: BinaryOp,
    ) -> Result<Vec<Term>> {
        let op = self.op;
        let map = op.require_attribute(name, Attribute::as_affine_map)?;
        let variables = self.take_integers(map.dimension_count + map.symbol_count)?;
        let results = self.builder.apply_affine_map(op, map, &variables)?;
        let counters = op.get_body()?.arguments.len();
        let sizes = match groups {
            None => vec![results.len() as i64],
            Some(groups) => op.require_attribute(groups, |sizes| {
                sizes
                    .convert_items(Attribute::as_integer)
                    .or_else(|| sizes.to_dense_integers(counters))
            })?,
        };
        let mut results = results.into_iter();
        let bound = |size: i64| {
            let group: Vec<_> = results.by_ref().take(size.max(0) as usize).collect();
            self.builder.emit_min_or_max(op, combiner, &group)
        };
        sizes.into_iter().map(bound).collect()
    }

    /// Returns the list attribute `name`, taking its dynamic entries from the operands.
    fn take_mixed_list(&mut self, name: &str) -> Result<Vec<Term>> {
        let list = self.op.get_mixed_list(name)?;
        let entry = |entry: Option<i64>| match entry {
            None => Ok(self.take_integers(1)?[0]),
            Some(entry) => Ok(self.builder.emit_integer(entry.into(), INDEX)),
        };
        list.into_iter().map(entry).collect()
    }

    /// Returns the lower bounds, upper bounds and steps.
    fn take_ranges(&mut self) -> Result<[Vec<Term>; 3]> {
        let op = self.op;
        // Before MLIR 18, the bound attributes had different names.
        let name = |new, old| if op.get_attribute(old).is_some() { old } else { new };
        Ok(match op.name {
            "affine.for" => [
                self.take_affine_bounds(
                    name("lowerBoundMap", "lower_bound"),
                    None,
                    BinaryOp::Maximum,
                )?,
                self.take_affine_bounds(
                    name("upperBoundMap", "upper_bound"),
                    None,
                    BinaryOp::Minimum,
                )?,
                vec![self.builder.emit_integer(
                    op.require_attribute("step", Attribute::as_integer)?.into(),
                    INDEX,
                )],
            ],
            "affine.parallel" => [
                self.take_affine_bounds(
                    "lowerBoundsMap",
                    Some("lowerBoundsGroups"),
                    BinaryOp::Maximum,
                )?,
                self.take_affine_bounds(
                    "upperBoundsMap",
                    Some("upperBoundsGroups"),
                    BinaryOp::Minimum,
                )?,
                self.take_mixed_list("steps")?,
            ],
            "scf.forall" => [
                self.take_mixed_list("staticLowerBound")?,
                self.take_mixed_list("staticUpperBound")?,
                self.take_mixed_list("staticStep")?,
            ],
            name => {
                let counters = if name == "scf.for" { 1 } else { op.get_body()?.arguments.len() };
                [
                    self.take_integers(counters)?,
                    self.take_integers(counters)?,
                    self.take_integers(counters)?,
                ]
            }
        })
    }
}

impl<'o, 'f> LoopHeader<'o, 'f> {
    pub fn from_op(op: &'o Op<'f>, builder: &mut BodyBuilder, scope: &Scope) -> Result<Self> {
        let mut reader = HeaderReader { op, remaining: &op.operands, builder, scope };
        let [lowers, uppers, tokens] = reader.take_ranges()?;
        let initial = reader.remaining;
        op.expect_count("upper bounds", uppers.len(), lowers.len())?;
        op.expect_count("steps", tokens.len(), lowers.len())?;
        let range = |((lower, upper), step)| {
            let may_be_negative = |bound| builder.bounds(bound).min < 0;
            if op.get_attribute("unsignedCmp").is_some()
                && (may_be_negative(lower) || may_be_negative(upper))
            {
                return Err(op.create_unsupported_error(
                    "does not support an unsigned comparison of bounds that may be negative",
                ));
            }
            match builder.get_constant(step) {
                Some(step @ 1..) => Ok(LoopRange { lower, upper, step: step as usize }),
                Some(step) => {
                    Err(op.create_invalid_error(format!("expected a positive step, found {step}")))
                }
                None => {
                    Err(op.create_unsupported_error("has a step that is not known at compile time"))
                }
            }
        };
        let ranges =
            lowers.into_iter().zip(uppers).zip(tokens).map(range).collect::<Result<_>>()?;
        Ok(LoopHeader { ranges, initial })
    }
}

/// Returns the condition under which the first region of the branch `op` runs.
pub fn import_condition(op: &Op, builder: &mut BodyBuilder, scope: &Scope) -> Result<Term> {
    if op.name == "scf.if" {
        op.expect_count("operands", op.operands.len(), 1)?;
        return Ok(scope.get_scalars(builder, op, &op.operands, BOOLEAN)?[0]);
    }
    let set = op.require_attribute("condition", |set| {
        if let Attribute::Set(set) = set { Some(set) } else { None }
    })?;
    let variables = scope.get_scalars(builder, op, &op.operands, INDEX)?;
    let (zero, mut conjunction) =
        (builder.emit_integer(0, INDEX), builder.emit_integer(1, BOOLEAN));
    for (value, &is_equality) in
        builder.apply_affine_map(op, &set.map, &variables)?.into_iter().zip(&set.equalities)
    {
        let is_satisfied =
            builder.compare_signed(if is_equality { "=" } else { ">=" }, value, zero);
        conjunction = Term {
            ty: BOOLEAN,
            ..builder.compute_index(op, BinaryOp::And, conjunction, is_satisfied)
        };
    }
    Ok(conjunction)
}

/// Splits `block` into its ops and its terminator, which custom assembly formats may omit.
pub fn split_terminator<'o, 'f>(block: &'o Block<'f>) -> (&'o [Op<'f>], Option<&'o Op<'f>>) {
    const TERMINATORS: [&str; 5] =
        ["affine.yield", "scf.yield", "scf.reduce", "scf.forall.in_parallel", "cinm.yield"];
    match block.ops.split_last() {
        Some((last, ops)) if TERMINATORS.contains(&last.name) => (ops, Some(last)),
        _ => (&block.ops, None),
    }
}

/// Returns the only block of region `region` of `op`, or `None` if the region is empty.
pub fn get_region_block<'o, 'f>(op: &'o Op<'f>, region: usize) -> Result<Option<&'o Block<'f>>> {
    let create_error = || {
        op.create_invalid_error(format!(
            "expected at least {} regions, found {}",
            region + 1,
            op.regions.len()
        ))
    };
    let region = op.regions.get(region).ok_or_else(create_error)?;
    match region.as_deref().map_err(Clone::clone)? {
        blocks @ ([] | [_]) => Ok(blocks.first()),
        blocks => Err(op.create_unsupported_error(format!(
            "expected a single-block region, found {} blocks",
            blocks.len()
        ))),
    }
}
