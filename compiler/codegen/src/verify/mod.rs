//! The verifiers of the stages. They share no logic with the policies whose output they check.
//!
//! | Stage | Invariants |
//! |---|---|
//! | `fimdram` | the tile loops cover the iteration space, inputs fit their memory spaces, the target has the lanes, units and channels |
//! | `selected` | operands exist and match their memory spaces; symbolic execution yields the body |
//! | `placed` | the same on physical registers; addresses select the intended registers; the buffers fit the banks |
//! | `binary` | the words decode to the microkernel, and fit the CRF |
//! | `commands` | the stream has the triggers, uploads and stores that the code requires |

mod binary;
mod counts;
mod placed;
mod selected;
mod symbolic;
mod tiled;

pub(crate) use binary::{verify_binary, verify_word_count};
pub(crate) use counts::verify_command_counts;
pub(crate) use placed::{verify_assignment, verify_capacity, verify_layout, verify_operands};
pub(crate) use selected::verify_code;
pub(crate) use symbolic::{verify_allocated_values, verify_virtual_values};
pub(crate) use tiled::{verify_distribution, verify_tile};
