//! The operands and operation of one SIMD instruction, resolved for all units.

use std::cell::Cell;

use fimdram_arch::Burst;

/// One burst per unit. `Cell` allows an instruction's destination to alias its sources.
pub type Vector<'a> = &'a [Cell<Burst>];

/// An operand's vectors for consecutive triggers.
#[derive(Clone, Copy, Debug)]
pub struct StridedOperand<'a> {
    pub bursts: &'a [Cell<Burst>],
    /// The distance in bursts between the vectors of consecutive triggers.
    pub stride: usize,
}

impl<'a> StridedOperand<'a> {
    /// Creates an operand that has the same `vector` for every trigger.
    #[inline(always)]
    pub fn from_vector(vector: Vector<'a>) -> StridedOperand<'a> {
        StridedOperand { bursts: vector, stride: 0 }
    }

    #[inline(always)]
    pub fn get_vector(&self, trigger: usize, unit_count: usize) -> Vector<'a> {
        &self.bursts[trigger * self.stride..][..unit_count]
    }
}

/// The operation applied to the source operands.
#[derive(Clone, Copy, Debug)]
pub enum Arithmetic {
    Add,
    Mul,
    Max,
    /// `round(src0 * src1) + src2`, not fused.
    MulAdd,
    /// Copies `src0`, with ReLU if `relu` is set.
    Copy {
        relu: bool,
    },
}

/// One instruction, executed by all units for `trigger_count` consecutive triggers.
#[derive(Clone, Copy, Debug)]
pub struct LaneOp<'a> {
    pub arithmetic: Arithmetic,
    /// The destination, followed by the three sources.
    pub operands: [StridedOperand<'a>; 4],
    pub unit_count: usize,
    pub trigger_count: usize,
}

impl<'a> LaneOp<'a> {
    /// Returns `src1` if it is the same burst for all units and there are several triggers. It
    /// cannot alias a destination with a nonzero stride, because an instruction uses one indexing
    /// mode per register file.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    pub fn find_common_factor(&self) -> Option<Burst> {
        let [results, _, factors, _] = &self.operands;
        let (first, others) = factors.get_vector(0, self.unit_count).split_first()?;
        let is_fixed = self.trigger_count > 1 && factors.stride == 0 && results.stride != 0;
        (is_fixed && others.iter().all(|other| other == first)).then(|| first.get())
    }

    #[inline(always)]
    pub fn get_vectors(&self, trigger: usize, unit_count: usize) -> [Vector<'a>; 4] {
        let [results, a, b, c] = &self.operands;
        [
            results.get_vector(trigger, unit_count),
            a.get_vector(trigger, unit_count),
            b.get_vector(trigger, unit_count),
            c.get_vector(trigger, unit_count),
        ]
    }
}
