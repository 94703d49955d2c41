//! Recipes: the passes that run, and the policy for each decision of code generation.

mod config;
mod parse;
mod registry;

pub use config::Recipe;
pub use parse::RecipeError;
pub use registry::{Options, PolicyRegistry, Registry};
