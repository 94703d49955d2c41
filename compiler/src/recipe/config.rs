//! A resolved recipe.

use std::fmt;
use std::sync::Arc;

use fimdram_arch::Target;
use fimdram_codegen::{Named, Policies};

use super::registry::APPROXIMATE;
use crate::pass::Pass;

/// Passes and policies, with their options. Cloning it is cheap.
#[derive(Clone)]
pub struct Recipe {
    /// The name in summaries and studies.
    pub name: String,
    pub(super) passes: Vec<Named<dyn Pass>>,
    /// The policies for each kind of control, indexed by [`Target::control`].
    pub(super) policies: Arc<[Policies; 2]>,
}

impl fmt::Debug for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recipe").field("name", &self.name).finish_non_exhaustive()
    }
}

impl Recipe {
    /// Whether it approximates sigmoid, tanh and exp on the device.
    pub fn has_approximation(&self) -> bool {
        self.passes.iter().any(|pass| pass.name == APPROXIMATE)
    }

    /// Appends the pass `approximate`, unless the recipe already has it.
    pub fn with_approximation(mut self) -> Recipe {
        if !self.has_approximation() {
            let instance = Arc::new(fimdram_transforms::approximate_functions);
            self.passes.push(Named { name: APPROXIMATE.to_owned(), instance });
        }
        self
    }

    /// The graph passes, in order.
    pub fn passes(&self) -> &[Named<dyn Pass>] {
        &self.passes
    }

    /// Returns the code generation policies for `target`.
    pub fn get_policies(&self, target: &Target) -> &Policies {
        &self.policies[target.control as usize]
    }
}
