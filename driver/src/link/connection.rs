//! Reliable, exactly-once delivery of work frames and their replies over a lossy byte stream.

use std::collections::VecDeque;
use std::collections::hash_map::RandomState;
use std::hash::BuildHasher;
use std::time::{Duration, Instant};

use fimdram_arch::link::{CommandFrame, Deframer, Frame, Identity, Reply, Status, VERSION};

use super::{Transport, TransportError};

/// The receive timeout, after which the host retries.
const RECEIVE_TIMEOUT: Duration = Duration::from_millis(100);
/// The maximum number of consecutive unanswered hello or poll frames.
const MAX_ATTEMPTS: u32 = 20;
/// The maximum number of poll responses that report the same frame as still executing.
const MAX_BUSY_POLLS: u32 = 100;
/// Receiving this many bytes without progress counts as a timeout. It exceeds one window of escaped
/// replies.
const MAX_UNPRODUCTIVE_BYTES: usize = 1 << 15;
/// The maximum window size. Sequence numbers have 8 bits, and stale ones must be distinguishable
/// from new ones.
const MAX_CREDITS: u8 = 64;

/// A fatal error of the link protocol.
#[derive(Debug, thiserror::Error)]
pub enum LinkError {
    /// The byte stream failed.
    #[error(transparent)]
    Transport(#[from] TransportError),
    /// No hello frame was answered, so the peer is not running the gateware.
    #[error("the device did not respond to {MAX_ATTEMPTS} hello frames")]
    NoAnswer,
    /// The gateware implements a different protocol version.
    #[error("link protocol version mismatch: expected {VERSION}, the device reports {0}")]
    Version(u8),
    /// The gateware was generated from another target.
    #[error("target hash mismatch: expected {expected:08x}, the device reports {actual:08x}")]
    WrongTarget {
        /// The target hash that the device reports.
        actual: u32,
        /// The hash of the requested target.
        expected: u32,
    },
    /// The device stopped responding, or the stream's error rate is too high.
    #[error("no reply received after {MAX_ATTEMPTS} polls")]
    NoProgress,
    /// The device responds to polls, but does not complete a frame.
    #[error("command timeout: the device is still busy after {MAX_BUSY_POLLS} polls")]
    BusyTimeout,
    /// The device was power-cycled, reconfigured, or opened by another host.
    #[error(
        "the device was reset during the run: its session ID changed \
        from {expected:08x} to {actual:08x}"
    )]
    Reset {
        /// The session ID of this connection.
        expected: u32,
        /// The session ID that the device reports.
        actual: u32,
    },
    /// A frame with a valid checksum has invalid contents.
    #[error("link protocol violation: {0}")]
    Protocol(String),
}

/// Traffic counters of a link.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    /// Bytes sent, including framing and retransmissions.
    pub bytes_sent: u64,
    /// Bytes received.
    pub bytes_received: u64,
    /// Commands executed by the device.
    pub commands: u64,
    /// Poll frames sent after a timeout.
    pub polls: u64,
}

/// Encodes and decodes frames on a transport.
struct FramedTransport<T> {
    transport: T,
    deframer: Deframer,
    received_frames: VecDeque<Frame>,
    traffic: Traffic,
}

impl<T: Transport> FramedTransport<T> {
    fn send_frame(&mut self, frame: &Frame) -> Result<(), TransportError> {
        let mut bytes = Vec::new();
        frame.encode(&mut bytes);
        self.traffic.bytes_sent += bytes.len() as u64;
        self.transport.send(&bytes)
    }

    /// Passes received frames to `handle_frame` until it returns a value. Returns `None` on
    /// timeout. Continuous noise counts as a timeout, but a slowly arriving frame does not.
    fn wait_for_frame<R>(
        &mut self,
        mut handle_frame: impl FnMut(&mut Self, Frame) -> Result<Option<R>, LinkError>,
    ) -> Result<Option<R>, LinkError> {
        let mut bytes = Vec::new();
        let (mut unproductive_bytes, mut noise_duration) = (0, Duration::ZERO);
        loop {
            while let Some(frame) = self.received_frames.pop_front() {
                if let Some(value) = handle_frame(self, frame)? {
                    return Ok(Some(value));
                }
            }
            if unproductive_bytes > MAX_UNPRODUCTIVE_BYTES || noise_duration > RECEIVE_TIMEOUT {
                return Ok(None);
            }
            let start = Instant::now();
            bytes.clear();
            self.transport.receive(&mut bytes, RECEIVE_TIMEOUT)?;
            if bytes.is_empty() {
                return Ok(None);
            }
            self.traffic.bytes_received += bytes.len() as u64;
            self.received_frames
                .extend(bytes.iter().filter_map(|&byte| self.deframer.push_byte(byte)));
            unproductive_bytes += bytes.len();
            if self.deframer.is_desynchronised() {
                noise_duration += start.elapsed();
            }
        }
    }
}

/// A link protocol session with a device.
pub struct Connection<T> {
    framed: FramedTransport<T>,
    session: u32,
    identity: Identity,
    /// The sequence number of the first frame in `in_flight`.
    oldest_sequence: u8,
    in_flight: VecDeque<CommandFrame>,
}

impl<T: Transport> Connection<T> {
    /// Resets the device, discarding the state of any earlier session, and reads its identity.
    pub fn open(transport: T) -> Result<Self, LinkError> {
        let mut framed = FramedTransport {
            transport,
            deframer: Deframer::default(),
            received_frames: VecDeque::new(),
            traffic: Traffic::default(),
        };
        // A random nonzero ID: a device reports session 0 after power-on.
        let session = RandomState::new().hash_one(()) as u32 | 1;
        for _ in 0..MAX_ATTEMPTS {
            framed.send_frame(&Frame::Hello { session })?;
            let identity = framed.wait_for_frame(|_, frame| match frame {
                Frame::Status(status) if status.session == session => Ok(Some(status.identity)),
                Frame::OtherVersion(version) => Err(LinkError::Version(version)),
                _ => Ok(None),
            })?;
            if let Some(identity) = identity {
                if !(1..=MAX_CREDITS).contains(&identity.credits) {
                    return Err(LinkError::Protocol(format!(
                        "expected 1 to {MAX_CREDITS} credits, the device reports {}",
                        identity.credits
                    )));
                }
                return Ok(Self {
                    framed,
                    session,
                    identity,
                    oldest_sequence: 0,
                    in_flight: VecDeque::new(),
                });
            }
        }
        Err(LinkError::NoAnswer)
    }

    /// Returns the identity that the device reported.
    pub fn identity(&self) -> Identity {
        self.identity
    }

    /// Returns the cumulative traffic counters.
    pub fn traffic(&self) -> Traffic {
        self.framed.traffic
    }

    /// Returns the transport. The protocol has no close handshake.
    pub fn into_transport(self) -> T {
        self.framed.transport
    }

    pub(super) fn has_credit(&self) -> bool {
        self.in_flight.len() < self.identity.credits.into()
    }

    /// Sends `work`. The caller must check [`Connection::has_credit`] first.
    pub(super) fn send_work(&mut self, work: CommandFrame) -> Result<(), LinkError> {
        let sequence = self.oldest_sequence.wrapping_add(self.in_flight.len() as u8);
        self.framed.send_frame(&Frame::Commands { sequence, ops: work.ops.clone() })?;
        self.in_flight.push_back(work);
        Ok(())
    }

    /// Waits for the reply to the oldest in-flight frame, and returns both. Returns `None` if no
    /// frame is in flight.
    pub(super) fn receive_reply(&mut self) -> Result<Option<(CommandFrame, Reply)>, LinkError> {
        if self.in_flight.is_empty() {
            return Ok(None);
        }
        let (mut timeout_count, mut busy_count) = (0, 0);
        loop {
            let mut is_busy = false;
            let mut has_pending_poll = timeout_count + busy_count > 0;
            let Self { framed, session, oldest_sequence, in_flight, .. } = self;
            let reply = framed.wait_for_frame(|framed, frame| match frame {
                Frame::Reply(reply) if reply.sequence == *oldest_sequence => Ok(Some(reply)),
                Frame::Status(status) if status.session != *session => {
                    Err(LinkError::Reset { expected: *session, actual: status.session })
                }
                // Only the response to the poll is guaranteed to reflect every frame sent.
                Frame::Status(status) if std::mem::take(&mut has_pending_poll) => {
                    is_busy =
                        status.executed == *oldest_sequence && status.accepted != *oldest_sequence;
                    retransmit_frames(framed, status, *oldest_sequence, in_flight).map(|()| None)
                }
                _ => Ok(None),
            })?;
            if let Some(reply) = reply {
                self.oldest_sequence = self.oldest_sequence.wrapping_add(1);
                self.framed.traffic.commands += u64::from(reply.commands);
                return Ok(self.in_flight.pop_front().map(|work| (work, reply)));
            }
            *(if is_busy { &mut busy_count } else { &mut timeout_count }) += 1;
            if timeout_count > MAX_ATTEMPTS {
                return Err(LinkError::NoProgress);
            }
            if busy_count > MAX_BUSY_POLLS {
                return Err(LinkError::BusyTimeout);
            }
            self.framed.traffic.polls += 1;
            self.framed.send_frame(&Frame::Poll {
                sequence: self.oldest_sequence,
                session: self.session,
            })?;
        }
    }
}

/// Retransmits the frames of `in_flight` that the device has not accepted according to `status`.
fn retransmit_frames<T: Transport>(
    framed: &mut FramedTransport<T>,
    status: Status,
    oldest_sequence: u8,
    in_flight: &VecDeque<CommandFrame>,
) -> Result<(), LinkError> {
    let accepted = status.accepted.wrapping_sub(oldest_sequence);
    for (offset, work) in in_flight.iter().enumerate().skip(accepted.into()) {
        let sequence = oldest_sequence.wrapping_add(offset as u8);
        framed.send_frame(&Frame::Commands { sequence, ops: work.ops.clone() })?;
    }
    Ok(())
}
