//! Loads the source, the stream and the layout of a foreign run from files.

use std::path::Path;

use fimdram_compiler::{Program, import};

use super::layout::Layout;
use super::stream::ForeignStream;
use crate::files::{self, FileError};
use crate::inputs::{BindingError, Inputs, KernelRunError};
use crate::load::{CommandFile, LoadError, ProgramLoader};
use crate::validate::Reference;

/// The parameters of [`run`](super::run()), loaded from files.
pub struct ForeignJob {
    /// The source as this compiler compiles it. It is not run; it supplies the cycle lower bound.
    pub program: Program,
    /// The stream to validate.
    pub stream: ForeignStream,
    /// The address of each tensor element.
    pub layout: Layout,
    /// The source's results for the inputs.
    pub reference: Reference,
}

/// The files of a foreign run cannot be loaded.
#[derive(Debug, thiserror::Error)]
pub enum ForeignLoadError {
    /// The stream or the layout is unreadable or invalid.
    #[error(transparent)]
    File(#[from] FileError),
    /// The target or the source cannot be loaded.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// The inputs cannot be bound to the source's arguments.
    #[error(transparent)]
    Binding(#[from] BindingError),
    /// The source cannot be evaluated on the inputs.
    #[error(transparent)]
    Reference(#[from] KernelRunError),
}

impl ForeignJob {
    /// Loads the three files for the stream's target. If `inputs` is empty, the arguments come from
    /// the stream's data where the layout specifies that, and are otherwise generated from `seed`.
    pub fn load(
        loader: &ProgramLoader,
        kernel_path: &Path,
        stream_path: &Path,
        layout_path: &Path,
        inputs: &Inputs,
        seed: u64,
    ) -> Result<ForeignJob, ForeignLoadError> {
        let CommandFile { mut reader, target, .. } =
            CommandFile::open(stream_path, &loader.target)?;
        let program = loader
            .compile_for_target(Some(target.clone()), kernel_path, inputs.list_shapes())?
            .program;
        let source = import::read(&program.get_source_text(), &program.read_options)
            .map_err(|error| FileError::new(kernel_path, error))?;
        let text =
            files::read_text(layout_path).map_err(|error| FileError::new(layout_path, error))?;
        let wrap_layout_error = |error| FileError::new(layout_path, error);
        let layout = Layout::from_toml(&text, &source, &target).map_err(wrap_layout_error)?;
        let mut stream = ForeignStream::read(&mut reader, &target)
            .map_err(|error| FileError::new(stream_path, error))?;

        let mut tensors = inputs.bind_or_generate(&source, seed)?;
        if inputs.is_empty() {
            stream.extract_arguments(&layout, &mut tensors).map_err(wrap_layout_error)?;
        }
        let reference = Reference::new(source, &tensors)
            .map_err(|error| inputs.add_error_context(kernel_path, error))?;
        Ok(ForeignJob { program, stream, layout, reference })
    }
}
