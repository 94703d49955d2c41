//! Validates a stream from another compiler against its source, using a layout file that maps each
//! tensor element to a device address.
//!
//! Two of the four validation checks apply: the target's rules and the accuracy of the results.
//! The other two need the order of operations that a compiler declares, which a stream lacks.

mod error;
mod job;
mod layout;
mod placement;
mod plan;
mod run;
mod stream;

pub use error::{ForeignError, LayoutError};
pub use job::{ForeignJob, ForeignLoadError};
pub use layout::Layout;
pub use run::{ForeignOptions, ForeignOutcome, ForeignRun, run};
pub use stream::ForeignStream;
