//! The passes and policies that a recipe can refer to by name.

use std::sync::Arc;

use fimdram_codegen::{
    Addressing, Aligned, Blocked, ByOperand, Colouring, CommandGenerator, Encoder,
    HostDrivenCommands, HostDrivenEncoder, HostDrivenSelector, LinearScan, OneBank, Packed,
    Placement, RegisterAllocator, SearchTiler, Selector, SequencedCommands, SequencedEncoder,
    SequencedSelector, Strided, Tiler, Timed, TransactionMapping,
};
use fimdram_transforms::{approximate_functions, fuse_graph};
use serde::de::DeserializeOwned;

use crate::pass::Pass;

pub(super) const APPROXIMATE: &str = "approximate";

/// The entries of a policy's table in a recipe, except for `policy`.
#[derive(Clone, Debug, Default)]
pub struct Options(pub(super) toml::Table);

impl Options {
    /// Deserialises the options as a `T`, which should reject unknown keys.
    pub fn parse<T: DeserializeOwned>(self) -> Result<T, String> {
        self.0.try_into().map_err(|error| error.to_string().trim_end().replace('\n', " "))
    }
}

type Factory<T> = Box<dyn Fn(Options) -> Result<Arc<T>, String> + Send + Sync>;

/// The factories for one kind of policy, or for passes, by name.
pub struct PolicyRegistry<T: ?Sized>(Vec<(String, Factory<T>)>);

impl<T: ?Sized> PolicyRegistry<T> {
    /// Registers `factory`, which creates the policy `name` from its options. It replaces an
    /// existing entry with that name.
    pub fn add(
        &mut self,
        name: &str,
        factory: impl Fn(Options) -> Result<Arc<T>, String> + Send + Sync + 'static,
    ) {
        self.0.retain(|(registered, _)| registered != name);
        self.0.push((name.to_owned(), Box::new(factory)));
    }

    /// Iterates over the names, in order of registration.
    pub fn iter_names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| name.as_str())
    }

    /// Calls the factory `name` with `options`. Returns `None` if `name` is not registered.
    pub(super) fn create_instance(
        &self,
        name: &str,
        options: Options,
    ) -> Option<Result<Arc<T>, String>> {
        self.0
            .iter()
            .find(|(registered, _)| registered == name)
            .map(|(_, factory)| factory(options))
    }
}

/// All passes and policies that recipes can use. The default contains the built-in ones.
///
/// ```
/// use std::sync::Arc;
///
/// use fimdram_compiler::Registry;
/// use fimdram_compiler::backend::{BankAccess, Placement, UnitBank};
///
/// struct OddBank;
///
/// impl Placement for OddBank {
///     fn assign_banks(&self, tiles: &[BankAccess], bank_count: usize) -> Vec<Vec<UnitBank>> {
///         vec![vec![UnitBank(1 % bank_count); tiles.len()]]
///     }
/// }
///
/// let mut registry = Registry::default();
/// registry.placement.add("odd-bank", |_| Ok(Arc::new(OddBank)));
/// assert!(registry.recipe("placement.policy = 'odd-bank'").is_ok());
/// ```
pub struct Registry {
    /// The graph passes. They take no options.
    pub passes: PolicyRegistry<dyn Pass>,
    /// The policies for `[tiling]`.
    pub tiling: PolicyRegistry<dyn Tiler>,
    /// The policies for `[selection]`.
    pub selection: PolicyRegistry<dyn Selector>,
    /// The policies for `[registers]`.
    pub registers: PolicyRegistry<dyn RegisterAllocator>,
    /// The policies for `[placement]`.
    pub placement: PolicyRegistry<dyn Placement>,
    /// The policies for `[transactions]`.
    pub transactions: PolicyRegistry<dyn TransactionMapping>,
    /// The policies for `[addressing]`.
    pub addressing: PolicyRegistry<dyn Addressing>,
    /// The policies for `[encoding]`.
    pub encoding: PolicyRegistry<dyn Encoder>,
    /// The policies for `[commands]`.
    pub commands: PolicyRegistry<dyn CommandGenerator>,
}

/// Creates a [`PolicyRegistry`] of policies that are deserialised from their options.
macro_rules! register_policies {
    ($kind:ty: $($name:literal => $policy:ty),*) => {{
        let mut registry = PolicyRegistry::<$kind>(Vec::new());
        $(registry.add($name, |options| Ok(Arc::new(options.parse::<$policy>()?)));)*
        registry
    }};
}

impl Default for Registry {
    fn default() -> Registry {
        let mut passes = PolicyRegistry::<dyn Pass>(Vec::new());
        passes.add("fuse", |_| Ok(Arc::new(fuse_graph)));
        passes.add(APPROXIMATE, |_| Ok(Arc::new(approximate_functions)));
        Registry {
            passes,
            tiling: register_policies!(dyn Tiler: "search" => SearchTiler),
            selection: register_policies!(dyn Selector:
                "sequenced" => SequencedSelector, "host-driven" => HostDrivenSelector),
            registers: register_policies!(dyn RegisterAllocator:
                "linear-scan" => LinearScan, "colouring" => Colouring),
            placement: register_policies!(dyn Placement:
                "timed" => Timed, "by-operand" => ByOperand, "one-bank" => OneBank),
            transactions: register_policies!(dyn TransactionMapping:
                "blocked" => Blocked, "strided" => Strided),
            addressing: register_policies!(dyn Addressing: "aligned" => Aligned, "packed" => Packed),
            encoding: register_policies!(dyn Encoder:
                "sequenced" => SequencedEncoder, "host-driven" => HostDrivenEncoder),
            commands: register_policies!(dyn CommandGenerator:
                "sequenced" => SequencedCommands, "host-driven" => HostDrivenCommands),
        }
    }
}
