//! The device side of the link protocol.

mod configuration;
mod crc;
mod frame_reader;
mod frame_writer;
mod interpreter;
mod replies;
mod requests;

pub use configuration::Configuration;
pub use interpreter::Interpreter;
pub use replies::ReplyBuffer;
pub use requests::RequestBuffer;
