//! Register allocation by colouring the interference graph.

use serde::Deserialize;

use super::allocator::{Demand, RegisterAllocator, RegisterFile, propagate_files};

/// Allocation fails after this many backtracking steps.
const MAX_BACKTRACKS: usize = 256;

/// Colours the value with the fewest remaining colours first, from the highest register down, and
/// backtracks when a value has no colour left.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Colouring {}

struct InterferenceGraph<'a> {
    demands: &'a [Demand],
    file_size: usize,
    colours: Vec<Option<usize>>,
    backtrack_count: usize,
}

impl InterferenceGraph<'_> {
    /// Whether two pairs of a demand index and a first register are incompatible.
    fn has_conflict(
        &self,
        (index, first): (usize, usize),
        (other, colour): (usize, usize),
    ) -> bool {
        let get_file = |register| RegisterFile::from_register(register, self.file_size);
        let demand = &self.demands[index];
        demand.interferes_with(first, &self.demands[other], colour)
            || get_file(first) == get_file(colour) && demand.opposite_file.contains(&other)
    }

    /// Colours the `uncoloured` demands, each listed with its remaining colours. Returns whether
    /// that succeeded.
    fn assign_colours(&mut self, mut uncoloured: Vec<(usize, Vec<usize>)>) -> bool {
        let next = (0..uncoloured.len()).min_by_key(|&position| {
            let (index, colours) = &uncoloured[position];
            (colours.len(), self.demands[*index].live.start)
        });
        let Some(next) = next else { return true };
        let (index, choices) = uncoloured.remove(next);
        for first in choices {
            self.colours[index] = Some(first);
            let mut remaining = uncoloured.clone();
            for (other, colours) in &mut remaining {
                colours.retain(|&colour| !self.has_conflict((index, first), (*other, colour)));
            }
            if self.assign_colours(remaining) {
                return true;
            }
            self.backtrack_count += 1;
            if self.backtrack_count > MAX_BACKTRACKS {
                break;
            }
        }
        false
    }
}

impl RegisterAllocator for Colouring {
    fn allocate(&self, demands: &[Demand], file_size: usize) -> Option<Vec<usize>> {
        let constrained = propagate_files(demands)?;
        let choices = constrained.iter().map(|demand| demand.choices(file_size).rev().collect());
        let colours = vec![None; demands.len()];
        let mut graph = InterferenceGraph { demands, file_size, colours, backtrack_count: 0 };
        graph.assign_colours(choices.enumerate().collect()).then_some(())?;
        graph.colours.into_iter().collect()
    }
}
