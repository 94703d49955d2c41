//! Loop distribution: orders the accesses so that each can run all its iterations before the next
//! access starts.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::access_list::{AccessKind, AccessList, MemoryAccess};
use super::affine::AffineExpr;
use super::solver::{ConstraintSystem, Feasibility};
use crate::graph::RaiseFailure;

/// Maximum number of rows that the solver may generate per loop nest, which takes under a second.
const MAX_SOLVER_ROWS: usize = 1 << 20;

struct DependenceGraph<'a> {
    list: &'a AccessList,
    /// For each access, the accesses that must precede it. An edge against program order also has
    /// the index of the loop that carries it.
    predecessors: Vec<Vec<(usize, Option<usize>)>>,
    /// Set if a store overwrites elements that its own earlier iterations read (an in-place
    /// update).
    in_place: Option<RaiseFailure>,
    solver_row_count: usize,
}

impl DependenceGraph<'_> {
    /// Returns whether `second` may access an element after `first` with equal counters in the
    /// outer `level` loops, and in a later iteration of loop `level` if that loop is common to
    /// both.
    fn may_alias(
        &mut self,
        first: &MemoryAccess,
        second: &MemoryAccess,
        level: usize,
    ) -> Result<bool, RaiseFailure> {
        let list = self.list;
        let (first_loops, second_loops) = (list.get_loops(first), list.get_loops(second));
        let loops = [first_loops, &second_loops[level..]].concat();
        let row = |expr: &AffineExpr, is_second: bool| -> Vec<i128> {
            let is_variable_of_access =
                |index: usize| index < level || (index >= first_loops.len()) == is_second;
            (0..loops.len())
                .map(|index| {
                    if is_variable_of_access(index) {
                        expr.coefficients[loops[index]] as i128
                    } else {
                        0
                    }
                })
                .collect()
        };
        let difference = |x: &AffineExpr, y: &AffineExpr| {
            row(y, true).iter().zip(row(x, false)).map(|(y, x)| y - x).collect()
        };
        let mut system = ConstraintSystem::from_trip_counts(
            &loops.iter().map(|&index| list.trip_counts[index]).collect::<Vec<_>>(),
        );
        for (access, is_second) in [(first, false), (second, true)] {
            for expr in &list.domains[access.domain].constraints {
                system.add_inequality(expr.offset as i128, row(expr, is_second));
            }
        }
        if level < list.count_common_loops(first, second) {
            let counter = AffineExpr::from_counter(first_loops[level], &list.trip_counts);
            system.add_inequality(-1, difference(&counter, &counter));
        }
        let index_range = |access: &MemoryAccess| {
            access
                .linear_index
                .clone()
                .map(|linear_index| (linear_index, 0))
                .or(access.index_range.clone())
        };
        if let (Some((x, first_width)), Some((y, second_width))) =
            (index_range(first), index_range(second))
        {
            let (distance, row): (i128, Vec<i128>) =
                (y.offset as i128 - x.offset as i128, difference(&x, &y));
            system.add_inequality(first_width as i128 - distance, row.iter().map(|x| -x).collect());
            system.add_inequality(second_width as i128 + distance, row);
        }
        let is_feasible = system.check_feasibility() != Feasibility::Infeasible;
        self.solver_row_count += system.generated_row_count + 1;
        if self.solver_row_count > MAX_SOLVER_ROWS {
            Err(RaiseFailure::TooLarge)
        } else {
            Ok(is_feasible)
        }
    }

    /// Returns the outermost loop that may carry a dependence from `first` to `second`.
    fn find_carrying_loop(
        &mut self,
        first: &MemoryAccess,
        second: &MemoryAccess,
    ) -> Result<Option<usize>, RaiseFailure> {
        for level in 0..self.list.count_common_loops(first, second) {
            if self.may_alias(first, second, level)? {
                return Ok(Some(self.list.get_loops(first)[level]));
            }
        }
        Ok(None)
    }

    fn describe_dependence(
        &self,
        carrier: usize,
        earlier: &MemoryAccess,
        later: &MemoryAccess,
    ) -> RaiseFailure {
        let carrier = self.list.loop_info[carrier].location.line;
        RaiseFailure::Dependence {
            carrier,
            earlier: earlier.location.line,
            later: later.location.line,
        }
    }

    /// Adds the dependences between two accesses to one array, whose indices are in program order.
    fn add_dependences(
        &mut self,
        first_index: usize,
        second_index: usize,
    ) -> Result<(), RaiseFailure> {
        let (first, second) = (&self.list.accesses[first_index], &self.list.accesses[second_index]);
        match (first.kind, second.kind) {
            (
                AccessKind::Load | AccessKind::LoadFinal,
                AccessKind::Load | AccessKind::LoadFinal,
            ) => return Ok(()),
            (AccessKind::Update(x, _), AccessKind::Update(y, _)) if x == y => return Ok(()),
            (AccessKind::LoadFinal, _) => self.predecessors[first_index].push((second_index, None)),
            (_, AccessKind::LoadFinal) => self.predecessors[second_index].push((first_index, None)),
            _ => {
                let (forward, backward) = (
                    self.find_carrying_loop(first, second)?,
                    self.find_carrying_loop(second, first)?,
                );
                if let Some(carrier) = backward {
                    self.predecessors[first_index].push((second_index, Some(carrier)));
                }
                if let Some(carrier) = forward.filter(|_| {
                    backward.is_none() && self.list.collect_loads(second).contains(&first_index)
                }) {
                    self.in_place = Some(self.describe_dependence(carrier, first, second));
                }
                let level = self.list.count_common_loops(first, second);
                if first_index != second_index
                    && (forward.is_some() || self.may_alias(first, second, level)?)
                {
                    self.predecessors[second_index].push((first_index, None));
                }
            }
        }
        Ok(())
    }

    /// Returns a loop-carried dependence on a cycle that is reachable from access `start`.
    /// `in_degrees` has the number of unscheduled predecessors of each access.
    fn describe_cycle(&self, start: usize, in_degrees: &[usize]) -> RaiseFailure {
        let mut path: Vec<(usize, (usize, Option<usize>))> = Vec::new();
        let mut index = start;
        while !path.iter().any(|step| step.0 == index) {
            let edge = self.predecessors[index].iter().find(|edge| in_degrees[edge.0] > 0);
            let edge = *edge.expect("an unscheduled access has an unscheduled predecessor");
            path.push((index, edge));
            index = edge.0;
        }
        let carried = path.iter().skip_while(|step| step.0 != index).find_map(
            |&(later, (earlier, carrier))| {
                Some(self.describe_dependence(
                    carrier?,
                    &self.list.accesses[earlier],
                    &self.list.accesses[later],
                ))
            },
        );
        carried.unwrap_or(RaiseFailure::NotRectangular(self.list.accesses[index].location.line))
    }
}

/// Returns the indices of the live accesses in a topological order of the dependence graph.
pub fn schedule_accesses(list: &AccessList) -> Result<Vec<usize>, RaiseFailure> {
    let count = list.accesses.len();
    let mut dependences = DependenceGraph {
        list,
        predecessors: vec![Vec::new(); count],
        in_place: None,
        solver_row_count: 0,
    };
    let mut live: Vec<usize> = list.iter_live().map(|(index, _)| index).collect();
    live.sort_by_key(|&index| list.accesses[index].order);
    for (position, &first_index) in live.iter().enumerate() {
        let access = &list.accesses[first_index];
        dependences.predecessors[first_index]
            .extend(list.collect_loads(access).into_iter().map(|load| (load, None)));
        for &second_index in live[position..]
            .iter()
            .filter(|&&second_index| list.accesses[second_index].array == access.array)
        {
            dependences.add_dependences(first_index, second_index)?;
        }
    }

    let mut in_degrees: Vec<usize> = dependences.predecessors.iter().map(Vec::len).collect();
    let mut successors = vec![Vec::new(); count];
    for (later, edges) in dependences.predecessors.iter().enumerate() {
        edges.iter().for_each(|edge| successors[edge.0].push(later));
    }
    let entry = |index: usize| Reverse((list.accesses[index].order, index));
    let mut ready: BinaryHeap<_> =
        live.iter().filter(|&&index| in_degrees[index] == 0).map(|&index| entry(index)).collect();
    let mut order = Vec::new();
    while let Some(Reverse((_, index))) = ready.pop() {
        order.push(index);
        for &later in &successors[index] {
            in_degrees[later] -= 1;
            ready.extend((in_degrees[later] == 0).then(|| entry(later)));
        }
    }
    match live.iter().find(|&&index| in_degrees[index] > 0) {
        Some(&unscheduled) => Err(dependences.describe_cycle(unscheduled, &in_degrees)),
        None => dependences.in_place.map_or(Ok(order), Err),
    }
}
