//! A simulator process as a [`Transport`].

use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::link::{Transport, TransportError};

/// The clock period at the board frequency of 50 MHz.
const CLOCK_PERIOD: Duration = Duration::from_nanos(20);

/// The simulated core, in a child process. Simulated time advances only during
/// [`Transport::receive`].
pub struct Simulation {
    process: Child,
    send_buffer: Vec<u8>,
}

impl Simulation {
    pub(super) fn spawn(program: &Path, stall_seed: u32, vcd: Option<&Path>) -> io::Result<Self> {
        let process = Command::new(program)
            .arg(stall_seed.to_string())
            .args(vcd)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        Ok(Simulation { process, send_buffer: Vec::new() })
    }

    fn run_cycles(&mut self, cycle_count: u32, bytes: &mut Vec<u8>) -> io::Result<()> {
        let (Some(input), Some(output)) = (&mut self.process.stdin, &mut self.process.stdout)
        else {
            unreachable!("stdin and stdout are piped");
        };
        let header = [cycle_count, self.send_buffer.len() as u32].map(u32::to_ne_bytes);
        input
            .write_all(&[header.as_flattened(), &std::mem::take(&mut self.send_buffer)].concat())?;
        let mut count = [0; 4];
        output.read_exact(&mut count)?;
        let start = bytes.len();
        bytes.resize(start + u32::from_ne_bytes(count) as usize, 0);
        output.read_exact(&mut bytes[start..])
    }
}

impl Transport for Simulation {
    fn send(&mut self, bytes: &[u8]) -> Result<(), TransportError> {
        self.send_buffer.extend(bytes);
        Ok(())
    }

    fn receive(&mut self, bytes: &mut Vec<u8>, timeout: Duration) -> Result<(), TransportError> {
        let cycle_count =
            u32::try_from(timeout.as_nanos() / CLOCK_PERIOD.as_nanos()).unwrap_or(u32::MAX);
        self.run_cycles(cycle_count, bytes).map_err(|_| TransportError::Disconnected)
    }
}

impl Drop for Simulation {
    fn drop(&mut self) {
        // `wait` closes the child's stdin. At EOF, the child flushes the VCD file and exits.
        let _ = self.process.wait();
    }
}
