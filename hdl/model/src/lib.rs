//! A fast, bit-exact software model of a FIMDRAM channel.
//!
//! ```
//! use fimdram_arch::{Address, Burst, Command, Target};
//! use fimdram_model::ChannelModel;
//!
//! let mut channel = ChannelModel::new(&Target::aam());
//! let (address, data) = (Address::default(), Burst([0x3C00; 16]));
//! let activate = Command::Activate(address.bank, address.row);
//! let commands = [activate, Command::Write(address, data), Command::Read(address)];
//! let mut reads = Vec::new();
//! channel.run_commands(&commands, &mut reads)?;
//! assert_eq!(reads, [data]);
//! # Ok::<(), fimdram_model::CommandError>(())
//! ```

mod arena;
mod banks;
mod channel;
mod lanes;
mod units;

pub use channel::{ChannelModel, CommandError};
pub use lanes::scalar::{add_fp16, multiply_fp16, select_max_fp16};
