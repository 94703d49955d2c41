//! A simulated board connected to the guest by USB. It stays powered while it is disconnected.

use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use fimdram_driver::link::Transport;
use fimdram_driver::rtl::{Rtl, Simulation};

const POLL_INTERVAL: Duration = Duration::from_millis(1);
/// The simulated time between two polls of the socket.
const TIME_SLICE: Duration = Duration::from_micros(100);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Unplug,
    /// The gateware does not respond, so the chip sends only status bytes.
    NoResponse,
    /// The endpoint with this address halts until the host clears the halt.
    Stall(u8),
    /// The IN endpoint halts again after every clear.
    PersistentStall,
}

/// The test's control inputs and the counters that it checks.
#[derive(Default)]
pub struct BoardState {
    pub connected: bool,
    /// The active fault and its start time.
    pub fault: Option<(Fault, Instant)>,
    /// A scheduled fault, and the number of host bytes remaining before it is injected.
    pub scheduled_fault: Option<(Fault, usize)>,
    /// The FT232H's product string, effective from its next connection.
    pub product: &'static str,
    /// The number of bulk OUT transfers to the FT232H.
    pub out_transfer_count: usize,
    /// The number of vendor requests to the FT232H, including those of the kernel driver when it
    /// binds.
    pub vendor_request_count: usize,
    pub halts_cleared: usize,
    pub status_only_packets: usize,
    pub full_packets: usize,
}

#[derive(Clone, Default)]
pub struct SimulatedBoard(Arc<Mutex<BoardState>>);

impl SimulatedBoard {
    /// Starts a simulated board, initially disconnected. `serve` handles each connection to
    /// `socket`.
    pub fn new(
        rtl: &Rtl,
        socket: PathBuf,
        serve: fn(&mut UsbConnection) -> io::Result<()>,
    ) -> SimulatedBoard {
        let board = SimulatedBoard::default();
        let (handle, mut simulation) = (board.clone(), rtl.start_simulation().unwrap());
        std::thread::spawn(move || {
            while Arc::strong_count(&handle.0) > 1 {
                if handle.lock_state().connected
                    && let Ok(socket) = UnixStream::connect(&socket)
                {
                    socket.set_read_timeout(Some(POLL_INTERVAL)).unwrap();
                    serve(&mut UsbConnection {
                        socket,
                        simulation: &mut simulation,
                        board: &handle,
                    })
                    .ok();
                }
                std::thread::sleep(10 * POLL_INTERVAL);
            }
        });
        board
    }

    pub fn lock_state(&self) -> MutexGuard<'_, BoardState> {
        self.0.lock().unwrap()
    }
}

/// The device side of one USB connection.
pub struct UsbConnection<'a> {
    pub socket: UnixStream,
    simulation: &'a mut Simulation,
    pub board: &'a SimulatedBoard,
}

impl UsbConnection<'_> {
    pub fn get_fault(&self) -> Option<Fault> {
        self.board.lock_state().fault.map(|(fault, _)| fault)
    }

    /// Returns the bytes received from QEMU, or an error after a disconnection.
    pub fn read_socket(&mut self) -> io::Result<Vec<u8>> {
        if self.get_fault() == Some(Fault::Unplug) {
            self.board.lock_state().connected = false;
        }
        let mut bytes = vec![0; 1 << 16];
        let count = match self.socket.read(&mut bytes) {
            _ if !self.board.lock_state().connected => return Err(ErrorKind::BrokenPipe.into()),
            Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
            Err(error) if error.kind() == ErrorKind::WouldBlock => 0,
            result => result?,
        };
        bytes.truncate(count);
        Ok(bytes)
    }

    /// Sends `from_host` to the board, simulates one `TIME_SLICE`, and returns the board's output.
    pub fn exchange_bytes(&mut self, mut from_host: &[u8]) -> Vec<u8> {
        let mut state = self.board.lock_state();
        if let Some((fault, remaining)) = state.scheduled_fault.take() {
            match remaining.checked_sub(from_host.len()) {
                Some(remaining) => state.scheduled_fault = Some((fault, remaining)),
                None => {
                    (state.fault, from_host) =
                        (Some((fault, Instant::now())), &from_host[..remaining])
                }
            }
        }
        drop(state);
        let mut from_board = Vec::new();
        if self.get_fault() != Some(Fault::NoResponse) {
            self.simulation.send(from_host).unwrap();
            self.simulation.receive(&mut from_board, TIME_SLICE).unwrap();
        }
        from_board
    }
}

/// Serves QEMU's FTDI device, which forwards UART bytes unchanged.
pub fn serve_uart(connection: &mut UsbConnection) -> io::Result<()> {
    loop {
        let from_host = connection.read_socket()?;
        let from_board = connection.exchange_bytes(&from_host);
        connection.socket.write_all(&from_board)?;
    }
}
