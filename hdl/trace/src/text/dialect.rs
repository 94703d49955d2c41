//! The supported trace formats of external tools.

use strum::Display;

use super::record::Format;

/// The trace format of an external tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
pub enum Dialect {
    /// The requests of Samsung's PIMLibrary, with data and barriers.
    #[strum(to_string = "PIMLibrary trace")]
    PimLibrary,
    /// Ramulator's `LD` and `ST` requests, without data.
    #[strum(to_string = "Ramulator request trace")]
    RamulatorRequests,
    /// DRAMsim3's requests, without data. Their arrival cycles are not used.
    #[strum(to_string = "DRAMsim3 request trace")]
    Dramsim3Requests,
    /// DRAMsim3's timed commands, without data.
    #[strum(to_string = "DRAMsim3 command trace")]
    Dramsim3,
    /// Ramulator's timed commands, without data.
    #[strum(to_string = "Ramulator command trace")]
    Ramulator,
}

impl Dialect {
    /// Returns the corresponding native format.
    pub fn format(self) -> Format {
        match self {
            Dialect::PimLibrary | Dialect::RamulatorRequests | Dialect::Dramsim3Requests => {
                Format::Stream
            }
            Dialect::Dramsim3 | Dialect::Ramulator => Format::Trace,
        }
    }
}
