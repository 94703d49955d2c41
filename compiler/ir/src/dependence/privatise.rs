//! Array privatisation: gives each iteration its own copy of a buffer that carries no value between
//! iterations.

use super::access_list::{AccessKind, AccessList, Array, ArrayId, DomainId, MemoryAccess};
use super::affine::AffineExpr;
use crate::graph::{RaiseFailure, compute_relative_index_map};

impl AccessList {
    /// Returns whether `store` always writes every element that `later` accesses, earlier in the
    /// same iteration of their common loops.
    fn covers_access(&self, store: &MemoryAccess, later: &MemoryAccess) -> bool {
        let (Some(written), Some(accessed), AccessKind::Store(_)) =
            (&store.linear_index, &later.linear_index, store.kind)
        else {
            return false;
        };
        let (store_domain, later_domain) =
            (&self.domains[store.domain], &self.domains[later.domain]);
        let mut ancestors = std::iter::successors(Some(later.domain), |&id| {
            (id != DomainId::ROOT).then(|| self.domains[id].parent)
        });
        let always_executes = ancestors.any(|domain| domain == store.domain)
            || !store_domain.is_inexact
                && store_domain.constraints.iter().all(|x| later_domain.constraints.contains(x));
        let common = self.count_common_loops(store, later);
        let get_inner_loops = |expr: &AffineExpr, loops: &[usize]| -> (Vec<isize>, Vec<usize>) {
            loops[common..].iter().map(|&id| (expr.coefficients[id], self.trip_counts[id])).unzip()
        };
        let (outer, inner) = (
            get_inner_loops(written, &store_domain.loops),
            get_inner_loops(accessed, &later_domain.loops),
        );
        store.order < later.order
            && always_executes
            && store_domain.loops[..common]
                .iter()
                .all(|&id| written.coefficients[id] == accessed.coefficients[id])
            && compute_relative_index_map(
                (written.offset, &outer.0, &outer.1),
                (accessed.offset, &inner.0, &inner.1),
            )
            .is_some()
    }

    /// Redirects the accesses to `array` inside loop `loop_index` to an array with one copy per
    /// iteration. Returns `None`, with no change, if a load may read a value from another
    /// iteration.
    fn privatise_array(&mut self, array: ArrayId, loop_index: usize) -> Option<()> {
        let loop_accesses = self.iter_live().filter(|(_, access)| {
            access.array == array && self.get_loops(access).contains(&loop_index)
        });
        let loop_accesses: Vec<(usize, MemoryAccess)> =
            loop_accesses.map(|(index, access)| (index, access.clone())).collect();
        let is_invariant = |loop_index: &usize| {
            loop_accesses.iter().all(|(_, x)| {
                x.linear_index
                    .as_ref()
                    .is_some_and(|linear_index| linear_index.coefficients[*loop_index] == 0)
            })
        };
        let outer = self.get_loops(&loop_accesses.first().filter(|_| is_invariant(&loop_index))?.1);
        let loops: Vec<usize> = outer
            .iter()
            .copied()
            .filter(|&other| other <= loop_index)
            .filter(is_invariant)
            .collect();
        let mut first_stores = Vec::new();
        for (_, access) in &loop_accesses {
            if !loop_accesses.iter().any(|(_, store)| self.covers_access(store, access)) {
                first_stores.push(access.get_stored_value().map(|_| access)?);
            }
        }
        let (copies, start) = self.add_array(self.arrays[array].buffer.clone(), &loops)?;
        let redirect = |access: &MemoryAccess| {
            let linear_index = access.linear_index.as_ref().map(|linear_index| AffineExpr {
                offset: linear_index.offset,
                coefficients: linear_index
                    .coefficients
                    .iter()
                    .zip(&start.coefficients)
                    .map(|(x, y)| x + y)
                    .collect(),
            });
            MemoryAccess { array: copies, linear_index, ..access.clone() }
        };
        loop_accesses.iter().for_each(|(index, access)| self.accesses[*index] = redirect(access));

        // Copy out the last iteration's values for accesses after the loop.
        let is_last = AffineExpr::from_counter(loop_index, &self.trip_counts)
            .add_constant(1 - self.trip_counts[loop_index] as isize);
        let ty = self.arrays[array].buffer.element;
        for store in first_stores {
            let store_domain = &self.domains[store.domain];
            let line = store.location.line;
            let value = if store_domain.is_inexact
                || store_domain.constraints.iter().any(|expr| expr.coefficients[loop_index] != 0)
            {
                let carrier = self.loop_info[loop_index].location.line;
                self.push_opaque(
                    RaiseFailure::Dependence { carrier, earlier: line, later: line },
                    ty,
                    store.location,
                )
            } else {
                self.push_load(MemoryAccess { kind: AccessKind::LoadFinal, ..redirect(store) }, ty)
            };
            let domain = self.add_constrained_domain(store.domain, is_last.clone());
            self.accesses.push(MemoryAccess {
                kind: AccessKind::Store(value),
                domain,
                ..store.clone()
            });
        }
        Some(())
    }
}

/// Privatises every written buffer in every loop that permits it, innermost loops first.
pub fn privatise_arrays(list: &mut AccessList) {
    let is_scratch = |array: &Array| array.buffer.written && array.reduction_start.is_none();
    let arrays: Vec<ArrayId> =
        list.arrays.keys().filter(|&id| is_scratch(&list.arrays[id])).collect();
    for loop_index in (0..list.loop_info.len()).rev() {
        if list.trip_counts[loop_index] > 1 {
            arrays.iter().for_each(|&array| _ = list.privatise_array(array, loop_index));
        }
    }
}
