//! The program type of the public interface.

use std::ops::{Deref, DerefMut};

use fimdram_program::Executable;

/// A compiled program. It dereferences to its [`Executable`], and adds [`Program::read`], which
/// needs the whole compiler to migrate a file of an earlier format version.
#[derive(Clone, Debug)]
pub struct Program(pub Executable);

impl Deref for Program {
    type Target = Executable;

    fn deref(&self) -> &Executable {
        &self.0
    }
}

impl DerefMut for Program {
    fn deref_mut(&mut self) -> &mut Executable {
        &mut self.0
    }
}
