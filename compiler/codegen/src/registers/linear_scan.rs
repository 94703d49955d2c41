//! Linear-scan register allocation.

use std::cmp::Reverse;

use serde::Deserialize;

use super::allocator::{Demand, RegisterAllocator, RegisterFile, assign_file, propagate_files};

/// Assigns each value the lowest registers that are free at the start of its live range.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LinearScan {}

impl RegisterAllocator for LinearScan {
    fn allocate(&self, demands: &[Demand], file_size: usize) -> Option<Vec<usize>> {
        let mut demands = propagate_files(demands)?;
        let mut order: Vec<usize> = (0..demands.len()).collect();
        // Among live ranges with the same start, the most constrained is allocated first.
        order.sort_by_key(|&index| {
            let demand = &demands[index];
            (demand.live.start, Reverse(demand.width), demand.file.is_none())
        });
        let mut free_from = vec![0; 2 * file_size];
        let mut assignment = vec![0; demands.len()];
        for index in order {
            let Demand { width, ref live, .. } = demands[index];
            let is_free = |&first: &usize| {
                free_from[first..first + width].iter().all(|&point| point <= live.start)
            };
            let first = demands[index].choices(file_size).find(is_free)?;
            free_from[first..first + width].fill(live.end);
            assignment[index] = first;
            assign_file(&mut demands, index, RegisterFile::from_register(first, file_size))?;
        }
        Some(assignment)
    }
}
