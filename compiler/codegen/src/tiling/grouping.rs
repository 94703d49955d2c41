//! Classification of an op's loops into four groups.

use fimdram_ir::graph::ScalarId;
use strum::{Display, EnumCount, EnumIter, EnumString, IntoStaticStr};

use crate::device_op::{DeviceOp, OpInput};

/// Loops that are collapsed and tiled together. It displays as in recipes and stage files.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Display, EnumCount, EnumIter, EnumString, IntoStaticStr,
)]
#[strum(serialize_all = "lowercase")]
pub enum LoopGroup {
    /// Output loops that may be distributed over units. A contraction's vector operand is
    /// invariant in them.
    #[strum(serialize = "wide")]
    Parallel,
    /// Output loops that index both operands.
    Batch,
    /// Output loops in which the matrix operand is invariant, and therefore reused.
    Shared,
    /// The reduction loops.
    #[strum(serialize = "sum")]
    Reduction,
}

/// The loops of each group, and the dependence of each input on the groups.
#[derive(Clone, Debug, PartialEq)]
pub struct Grouping {
    loops: [Vec<usize>; LoopGroup::COUNT],
    sizes: [usize; LoopGroup::COUNT],
    /// For each input, whether its index depends on each group.
    dependences: Vec<[bool; LoopGroup::COUNT]>,
    /// For each input, whether the groups that it depends on read each element at most once.
    is_injective: Vec<bool>,
}

impl Grouping {
    /// Classifies the loops of `op`. `is_parallel` selects the [`LoopGroup::Parallel`] loops.
    pub fn new(op: &DeviceOp, is_parallel: impl Fn(usize) -> bool) -> Grouping {
        let depends_on =
            |input: &OpInput, loops: &[usize]| loops.iter().any(|&index| input.strides[index] != 0);
        let (parallel, others): (Vec<usize>, Vec<usize>) = (0..op.output_rank)
            .filter(|&index| op.extents[index] > 1)
            .partition(|&index| is_parallel(index));
        let (batch, shared) = others.into_iter().partition(|&index| {
            op.iter_inputs()
                .any(|(_, input)| depends_on(input, &parallel) && depends_on(input, &[index]))
        });
        let loops = [parallel, batch, shared, (op.output_rank..op.extents.len()).collect()];
        let get_dependences =
            |input: &OpInput| loops.each_ref().map(|loops| depends_on(input, loops));
        let is_injective = |input: &OpInput| {
            let used_loops: Vec<usize> =
                loops.iter().filter(|loops| depends_on(input, loops)).flatten().copied().collect();
            op.project_layout(&used_loops, &input.strides).is_injective()
        };
        let get_size = |loops: &Vec<usize>| loops.iter().map(|&index| op.extents[index]).product();
        let inputs = || op.inputs.iter().map(Option::as_ref);
        Grouping {
            sizes: loops.each_ref().map(get_size),
            dependences: inputs().map(|input| input.map_or_default(get_dependences)).collect(),
            is_injective: inputs().map(|input| input.is_some_and(is_injective)).collect(),
            loops,
        }
    }

    /// Returns the loop indices of `group`, outermost first.
    pub fn get_loops(&self, group: LoopGroup) -> &[usize] {
        &self.loops[group as usize]
    }

    /// Returns the product of the loop extents of `group`.
    pub fn get_size(&self, group: LoopGroup) -> usize {
        self.sizes[group as usize]
    }

    /// Whether the index of `input` depends on a loop of `group`.
    pub fn depends_on(&self, input: ScalarId, group: LoopGroup) -> bool {
        self.dependences[input.0][group as usize]
    }

    /// Whether every group other than `group` has size 1.
    pub(crate) fn is_only_group(&self, group: LoopGroup) -> bool {
        self.sizes.iter().enumerate().all(|(index, &size)| index == group as usize || size == 1)
    }

    /// Whether the groups that `input` depends on read each element at most once.
    pub(crate) fn is_injective(&self, input: ScalarId) -> bool {
        self.is_injective[input.0]
    }
}
