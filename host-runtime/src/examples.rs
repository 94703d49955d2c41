//! The built-in kernels. The path `example:NAME` refers to one wherever a source file is expected.

use std::path::Path;

use serde::Serialize;

/// A built-in kernel.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Example {
    /// The name in `example:NAME`.
    pub name: &'static str,
    /// A one-line description.
    #[serde(rename = "about")]
    pub description: &'static str,
    /// Sample argument shapes, as in `64x100,100`, if the kernel's shapes are dynamic.
    #[serde(skip)]
    pub shapes: Option<&'static str>,
    /// The MLIR source.
    #[serde(skip)]
    pub source: &'static str,
}

/// All built-in kernels.
// The files are symbolic links into `examples/`, because a package includes only its own directory.
pub const EXAMPLES: [Example; 3] = [
    Example {
        name: "mlp",
        description: "a two-layer perceptron, as PyTorch exports it",
        shapes: None,
        source: include_str!("../built-in/mlp.mlir"),
    },
    Example {
        name: "matvec",
        description: "a matrix-vector product of any size",
        shapes: Some("4096x1024,1024"),
        source: include_str!("../built-in/matvec.mlir"),
    },
    Example {
        name: "residual",
        description: "relu(a * b + c) on a million elements",
        shapes: None,
        source: include_str!("../built-in/residual.mlir"),
    },
];

/// Returns the built-in kernel called `name`.
pub fn find_example(name: &str) -> Option<&'static Example> {
    EXAMPLES.iter().find(|example| example.name == name)
}

/// Returns `NAME` if `path` has the form `example:NAME`.
pub fn parse_example_name(path: &Path) -> Option<&str> {
    path.to_str()?.strip_prefix("example:")
}
