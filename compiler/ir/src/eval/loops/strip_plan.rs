//! Decides which loops are strip-mined, and partitions their statements.

use cranelift_entity::SecondaryMap;

use crate::graph::{Address, Loop, ScalarId, Statement};

/// Inner loops whose combined trip count is below this limit are collapsed into their parent.
const COLLAPSE_LIMIT: usize = 32;

/// Limits the memory for strips, which is proportional to the number of statements.
const MAX_STRIP_BODY: usize = 4096;

/// The statements of an innermost loop, partitioned by whether they depend on the loop's writes.
pub struct StripPlan<'a> {
    /// The collapsed loops, outermost first.
    pub nest: Vec<&'a Loop>,
    /// The statements that execute a strip at a time.
    pub independent: Vec<&'a Statement>,
    /// The statements that depend on a loop-carried value or a written buffer.
    pub dependent: Vec<&'a Statement>,
    /// The loop-invariant registers that the body reads, sorted.
    pub invariants: Vec<ScalarId>,
    /// The strip registers that the dependent statements or the next iteration read.
    pub live_outs: Vec<ScalarId>,
    /// The single address of each written buffer, if those are the only loop-carried dependences.
    pub store_addresses: Option<Vec<&'a Address>>,
}

/// Returns `outer` and its inner loops, or `None` unless those are short, rectangular and perfectly
/// nested.
fn find_perfect_nest(outer: &Loop) -> Option<Vec<&Loop>> {
    let (mut nest, mut trip_count) = (vec![outer], 1usize);
    while let [Statement::For(inner)] = &nest[nest.len() - 1].body[..] {
        trip_count = trip_count.saturating_mul(inner.max_trip_count.max(1));
        let is_rectangular = |for_loop: &&Loop| {
            for_loop.iter_args.is_empty() && ![inner.lower, inner.upper].contains(&for_loop.counter)
        };
        (trip_count < COLLAPSE_LIMIT
            && inner.iter_args.is_empty()
            && nest.iter().all(is_rectangular))
        .then_some(())?;
        nest.push(inner);
    }
    Some(nest)
}

impl<'a> StripPlan<'a> {
    /// Plans the strip mining of `outer`, if it is eligible. `fma_operands` has the operands of
    /// each `fma` result.
    pub fn new(
        outer: &'a Loop,
        fma_operands: &SecondaryMap<ScalarId, Option<[ScalarId; 3]>>,
    ) -> Option<StripPlan<'a>> {
        let nest = find_perfect_nest(outer)?;
        let for_loop = nest[nest.len() - 1];
        if for_loop.body.len() > MAX_STRIP_BODY
            || for_loop.body.iter().any(|s| !s.get_blocks().is_empty())
        {
            return None;
        }
        let stores =
            for_loop.body.iter().filter(|statement| matches!(statement, Statement::Store(..)));
        let store_addresses: Vec<&Address> = stores.filter_map(Statement::get_address).collect();
        let mut dependent_registers: Vec<ScalarId> =
            for_loop.iter_args.iter().map(|carried| carried.value).collect();
        let mut strip_registers: Vec<ScalarId> =
            nest.iter().map(|for_loop| for_loop.counter).collect();
        let (mut independent, mut dependent) = (Vec::new(), Vec::new());
        let mut has_unique_addresses = for_loop.iter_args.is_empty();
        for statement in &for_loop.body {
            let address = statement.get_address();
            let is_written = |address: &&Address| {
                store_addresses.iter().any(|store_address| store_address.buffer == address.buffer)
            };
            if let Some(address) = address.filter(is_written) {
                has_unique_addresses &= store_addresses
                    .iter()
                    .all(|other| other.buffer != address.buffer || *other == address)
                    && !address.subscripts.iter().any(|s| dependent_registers.contains(&s.value));
            } else if !statement
                .get_operands()
                .iter()
                .any(|operand| dependent_registers.contains(operand))
            {
                strip_registers.extend(statement.get_results());
                independent.push(statement);
                continue;
            }
            dependent_registers.extend(statement.get_results());
            dependent.push(statement);
        }
        let collect_uses = |statements: &[&Statement], filter: &dyn Fn(&ScalarId) -> bool| {
            let results = statements.iter().flat_map(|statement| statement.get_results());
            let factors = results.filter_map(|result| fma_operands[result]).flatten();
            let operands =
                statements.iter().flat_map(|statement| statement.get_operands()).chain(factors);
            let mut read: Vec<_> = operands
                .chain(for_loop.iter_args.iter().map(|iter_arg| iter_arg.next))
                .filter(filter)
                .collect();
            read.sort_unstable();
            read.dedup();
            read
        };
        let is_invariant =
            |id: &ScalarId| !strip_registers.contains(id) && !dependent_registers.contains(id);
        Some(StripPlan {
            invariants: collect_uses(&for_loop.body.iter().collect::<Vec<_>>(), &is_invariant),
            live_outs: collect_uses(&dependent, &|id| strip_registers.contains(id)),
            store_addresses: has_unique_addresses.then_some(store_addresses),
            nest,
            independent,
            dependent,
        })
    }
}
