//! Stores shared subexpressions in temporary arrays, so that raising does not duplicate arithmetic.

use super::access_list::{AccessKind, AccessList, DomainId, MemoryAccess};
use crate::Location;
use crate::graph::ScalarId;

/// A value with several users is recomputed per user if it has more elements than this.
const MAX_SHARED_ELEMENTS: u128 = 1 << 26;

impl AccessList {
    /// Adds a temporary array for each value that several stores use, or that one store uses in a
    /// deeper loop. `nest_location` is the source location for values outside all loops.
    pub fn store_shared_values(&mut self, nest_location: Location) {
        /// The users of a value: none, one statement with its iteration domain, or several.
        #[derive(Clone, Copy, PartialEq)]
        enum Users {
            None,
            One(usize, DomainId),
            Several,
        }
        let add = |users: &mut Users, new: Users| {
            *users = if *users == Users::None || *users == new { new } else { Users::Several };
        };
        let mut users = vec![Users::None; self.value_info.len()];
        for (index, store) in
            self.iter_live().filter(|(_, access)| access.get_stored_value().is_some())
        {
            for root in store.get_stored_value().into_iter().chain(self.domains[store.domain].guard)
            {
                add(&mut users[root.0], Users::One(index, store.domain));
            }
        }
        let mut shared = vec![false; users.len()];
        for index in (0..users.len()).rev() {
            let (ty, domain) = self.value_info[index];
            shared[index] = ty.is_float()
                && self.body.scalars[index].is_arithmetic()
                && match users[index] {
                    Users::None => continue,
                    Users::One(_, user_domain) => {
                        self.count_iterations(user_domain) > self.count_iterations(domain)
                    }
                    Users::Several => self.count_iterations(domain) <= MAX_SHARED_ELEMENTS,
                };
            let user =
                if shared[index] { Users::One(usize::MAX - index, domain) } else { users[index] };
            if user != Users::None {
                self.body.scalars[index]
                    .get_operands()
                    .into_iter()
                    .for_each(|x| add(&mut users[x.0], user));
            }
        }

        let (old, value_info, access_count) = (
            std::mem::take(&mut self.body),
            std::mem::take(&mut self.value_info),
            self.accesses.len(),
        );
        let mut id_map: Vec<ScalarId> = Vec::new();
        for ((scalar, (ty, domain)), shared) in old.scalars.iter().zip(value_info).zip(shared) {
            let mut id =
                self.push_scalar(scalar.map_operands(|operand| id_map[operand.0]), ty, domain);
            let innermost = self.domains[domain].loops.last();
            let location = innermost.map_or(nest_location, |&index| self.loop_info[index].location);
            if shared && let Some(load) = self.add_scalar_array(ty, domain, location) {
                self.accesses.push(MemoryAccess { kind: AccessKind::Store(id), ..load.clone() });
                id = self.push_load(load, ty);
            }
            id_map.push(id);
        }
        for access in &mut self.accesses[..access_count] {
            if let AccessKind::Store(value) | AccessKind::Update(_, value) = &mut access.kind {
                *value = id_map[value.0];
            }
        }
        self.domains
            .values_mut()
            .for_each(|domain| domain.guard = domain.guard.map(|id| id_map[id.0]));
    }
}
