//! Reads input tensors from files and archives, and binds them to a kernel's arguments.
//!
//! ```
//! use fimdram::inputs::Inputs;
//! use fimdram::load::{ProgramLoader, load_argument_names};
//! use fimdram::{Tensor, npy};
//!
//! let directory = tempfile::tempdir()?;
//! let paths = ["w.npy", "x.npy"].map(|name| directory.path().join(name));
//! npy::write(&Tensor::new([16, 8], vec![0.5f32; 128])?, std::fs::File::create(&paths[0])?)?;
//! npy::write(&Tensor::new([8], vec![1f32; 8])?, std::fs::File::create(&paths[1])?)?;
//!
//! let kernel = "example:matvec".as_ref();
//! let inputs = Inputs::read(&paths, || load_argument_names(kernel, None))?;
//! let program = ProgramLoader::default().load_program(kernel, inputs.list_shapes())?;
//! let tensors = inputs.bind_or_generate(&program.graph, 0)?;
//! assert_eq!(tensors[0].shape(), [16, 8]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod binding;
mod error;

pub use binding::Inputs;
pub use error::{BindingError, KernelRunError};
