//! Synthesis-time constants that allow a block to derive `Default`.

use rust_hdl_core::prelude::*;

/// A [`Constant`] that implements `Default`, so that a block's constructor initialises only its
/// constants, not every signal. Each becomes a `localparam` in the generated Verilog.
pub struct Param<T: Synth>(Constant<T>);

impl<T: Synth> Param<T> {
    /// Creates a constant equal to `value`.
    pub fn new(value: T) -> Self {
        Param(Constant::new(value))
    }

    /// Returns the value. `#[hdl_gen]` requires this method name.
    pub fn val(&self) -> T {
        self.0.val()
    }
}

impl<const N: usize> Param<Bits<N>> {
    /// Creates an `N`-bit constant.
    ///
    /// # Panics
    /// If `value` is negative or needs more than `N` bits.
    pub fn from_int(value: impl TryInto<u64>) -> Self {
        Param::new(value.try_into().ok().expect("`value` must fit in a u64").into())
    }
}

impl<T: Synth> Default for Param<T> {
    fn default() -> Self {
        Param::new(T::default())
    }
}

impl<T: Synth> Logic for Param<T> {
    fn update(&mut self) {}
}

impl<T: Synth> Block for Param<T> {
    fn connect_all(&mut self) {}

    fn update_all(&mut self) {}

    fn has_changed(&self) -> bool {
        false
    }

    fn accept(&self, name: &str, probe: &mut dyn Probe) {
        self.0.accept(name, probe);
    }
}
