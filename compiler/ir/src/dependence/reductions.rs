//! Reduction detection: converts accumulating stores to updates that may be reordered.

use super::access_list::{AccessKind, AccessList, DomainId, MemoryAccess};
use crate::graph::{BinaryOp, Scalar, ScalarId, StridedLayout, UnaryOp};

impl AccessList {
    /// Matches `next = combiner(accumulator, term)`, possibly under selects. Returns the combiner,
    /// the term and the subset of `domain` in which the term is accumulated.
    pub fn match_reduction(
        &mut self,
        accumulator: ScalarId,
        mut next: ScalarId,
        mut domain: DomainId,
    ) -> Option<(BinaryOp, ScalarId, DomainId)> {
        /// Maximum number of nested selects around an update.
        const MAX_CONDITIONS: usize = 8;
        for _ in 0..MAX_CONDITIONS {
            if let Some((combiner, steps)) = self.body.match_accumulation(accumulator, next) {
                let (ty, (first, mut term)) = (self.value_info[next.0].0, steps[0]);
                if first == BinaryOp::Sub {
                    term = self.push_scalar(Scalar::Unary(UnaryOp::Neg, term, ty), ty, domain);
                }
                for &(op, other) in &steps[1..] {
                    term = self.push_scalar(Scalar::Binary(op, term, other, ty), ty, domain);
                }
                return Some((combiner, term, domain));
            }
            let Scalar::Select(condition, x, y) = self.body[next] else { return None };
            next = [x, y]
                .into_iter()
                .find(|&other| other != accumulator)
                .filter(|_| x == accumulator || y == accumulator)?;
            domain = self.add_guarded_domain(domain, condition, y == accumulator);
        }
        None
    }

    /// Returns whether `store` may overwrite the element of `load` between `load` and `later` in
    /// one iteration.
    fn may_clobber(&self, store: &MemoryAccess, load: &MemoryAccess, later: &MemoryAccess) -> bool {
        let is_disjoint = store
            .linear_index
            .as_ref()
            .zip(load.linear_index.as_ref())
            .is_some_and(|(x, y)| x.coefficients == y.coefficients && x.offset != y.offset);
        store.array == load.array
            && store.get_stored_value().is_some()
            && (load.order..later.order).contains(&store.order)
            && !is_disjoint
    }

    /// Converts `store` to an update if it combines the element's previous value with a term.
    fn convert_to_update(&mut self, store: &MemoryAccess) -> Option<MemoryAccess> {
        let AccessKind::Store(value) = store.kind else { return None };
        let is_same_element = |load: &MemoryAccess| {
            (load.kind, load.array, &load.linear_index)
                == (AccessKind::Load, store.array, &store.linear_index)
                && self.get_loops(load) == self.get_loops(store)
                && !self.iter_live().any(|(_, other)| self.may_clobber(other, load, store))
        };
        let loads_same_element = |&id: &ScalarId| {
            self.body[id].get_tensor().is_some_and(|load| is_same_element(&self.accesses[load.0]))
        };
        let accumulator = self.collect_operands(store).into_iter().find(loads_same_element)?;
        let (combiner, term, domain) = self.match_reduction(accumulator, value, store.domain)?;
        Some(MemoryAccess { kind: AccessKind::Update(combiner, term), domain, ..store.clone() })
    }

    /// Returns whether two iterations of `access` may address the same element.
    fn may_revisit_element(&self, access: &MemoryAccess) -> bool {
        let coefficient = |loop_index: usize| {
            access
                .linear_index
                .as_ref()
                .map_or(0, |linear_index| linear_index.coefficients[loop_index])
        };
        !StridedLayout::new(
            self.get_loops(access)
                .iter()
                .map(|&loop_index| (self.trip_counts[loop_index], coefficient(loop_index))),
        )
        .is_injective()
    }
}

/// Converts accumulating stores to updates. A store that writes each element once is unchanged,
/// unless it must commute with other updates of the same array.
pub fn detect_reductions(list: &mut AccessList) {
    let live: Vec<(usize, MemoryAccess)> =
        list.iter_live().map(|(index, access)| (index, access.clone())).collect();
    let updates: Vec<_> = live
        .iter()
        .filter_map(|(index, store)| Some((*index, list.convert_to_update(store)?)))
        .collect();
    let kind = |update: &MemoryAccess| match update.kind {
        AccessKind::Update(combiner, _) => Some((update.array, combiner)),
        _ => None,
    };
    let reduced: Vec<_> = updates
        .iter()
        .filter(|(_, update)| list.may_revisit_element(update))
        .map(|x| kind(&x.1))
        .collect();
    for (index, update) in updates.into_iter().filter(|(_, update)| reduced.contains(&kind(update)))
    {
        list.accesses[index] = update;
    }
}

/// Merges nested reductions, as in a tiled sum: if the term of an update is only the result of an
/// inner loop's reduction, the inner loop updates the element directly.
pub fn merge_nested_reductions(list: &mut AccessList) {
    let reads: Vec<usize> =
        list.iter_live().flat_map(|(_, access)| list.collect_loads(access)).collect();
    for index in 0..list.accesses.len() {
        let outer = list.accesses[index].clone();
        let (AccessKind::Update(combiner, term), true) = (outer.kind, outer.is_live) else {
            continue;
        };
        // Skip the inner reduction's initial value if it is the identity.
        let term = match list.body[term] {
            Scalar::Binary(op, start, total, ty)
                if op == combiner
                    && list.body[start] == Scalar::from_word(op.get_identity(ty), ty) =>
            {
                total
            }
            _ => term,
        };
        let Some(load) = list.body[term].get_tensor() else { continue };
        let MemoryAccess { array: totals, domain, .. } = list.accesses[load.0];
        let Some(reduction_start) =
            list.arrays[totals].reduction_start.filter(|_| domain == outer.domain)
        else {
            continue;
        };
        let blocks_merge = |(other, access): (usize, &MemoryAccess)| match access.kind {
            AccessKind::Update(inner_combiner, _) if access.array == totals => {
                inner_combiner != combiner
            }
            _ => {
                other != index
                    && access.array == outer.array
                    && (reduction_start..outer.order).contains(&access.order)
            }
        };
        if reads.iter().filter(|&&read| read == load.0).count() > 1
            || list.iter_live().any(blocks_merge)
        {
            continue;
        }
        for inner in list.accesses.iter_mut().filter(|access| access.array == totals) {
            (inner.array, inner.linear_index) = (outer.array, outer.linear_index.clone());
        }
        list.accesses[index].is_live = false;
    }
}
