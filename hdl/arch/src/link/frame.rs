//! Frame types and their serialisation. All integers are little-endian.

use super::constants::VERSION;
use crate::command::Burst;
use crate::fault::Fault;

/// The header size: version, kind and sequence number.
pub const HEADER_BYTES: usize = 3;

/// The second byte of a frame. [`Frame`] describes each kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum FrameKind {
    Hello = 1,
    Poll = 2,
    Commands = 3,
    Status = 4,
    Reply = 5,
}

/// One frame. The host sends `Hello`, `Poll` and `Commands`; the device sends the others.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Frame {
    /// Resets the device and requests its status. The layout is identical in all protocol versions.
    Hello {
        /// An identifier that distinguishes this session from earlier ones.
        session: u32,
    },
    /// Requests the status and retransmission of all replies from `sequence` on.
    Poll {
        /// The sequence number of the oldest command frame whose reply is missing.
        sequence: u8,
        /// The session identifier of the `Hello`.
        session: u32,
    },
    /// A command frame: DRAM commands to execute.
    Commands {
        /// The index of the command frame within the session, modulo 256.
        sequence: u8,
        /// The commands, encoded by [`Packer`](super::Packer).
        ops: Vec<u8>,
    },
    /// The response to a `Hello` or `Poll`.
    Status(Status),
    /// The response to a command frame.
    Reply(Reply),
    /// A frame with a valid CRC and an unsupported protocol version.
    OtherVersion(u8),
}

/// The identification and capacity of a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Identity {
    /// The hash of its Verilog.
    pub design_hash: u64,
    /// The [`compute_target_hash`](super::compute_target_hash) of the target from which the
    /// gateware was generated.
    pub target_hash: u32,
    /// The memory capacity, in rows of all banks of a channel. Each channel's state uses one row.
    pub rows: u32,
    /// The maximum number of outstanding command frames. Each reply returns one credit.
    pub credits: u8,
}

impl Identity {
    /// Serialises the identity, which is the tail of a status frame.
    pub fn to_bytes(self) -> Vec<u8> {
        let Identity { design_hash, target_hash, rows, credits } = self;
        let words = [target_hash, rows].map(u32::to_le_bytes);
        [&design_hash.to_le_bytes()[..], words.as_flattened(), &[credits]].concat()
    }
}

/// The identity and execution progress of a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status {
    /// The sequence number of the next command frame that the device will accept.
    pub accepted: u8,
    /// The session of the last `Hello`; 0 after power-on.
    pub session: u32,
    /// The sequence number of the first command frame that the device has not completed.
    pub executed: u8,
    /// The device identity.
    pub identity: Identity,
}

impl Status {
    /// The bytes between the header and the identity.
    pub const HEAD_BYTES: usize = 5;
}

/// The result of one command frame.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply {
    /// The sequence number of the command frame.
    pub sequence: u8,
    /// The reason that the next command was not executed. The device then halts until the next
    /// `Hello`.
    pub stop: Option<StopReason>,
    /// The number of the frame's commands that were executed.
    pub commands: u16,
    /// The read data of the executed commands.
    pub reads: Vec<Burst>,
}

impl Reply {
    /// The bytes between the header and the read data.
    pub const HEAD_BYTES: usize = 3;
}

/// The reason that a device halted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopReason {
    /// The command is illegal in the state of its channel.
    Illegal(Fault),
    /// The first access to a row or channel could not allocate device memory.
    MemoryFull,
    /// An op is truncated, no channel is selected, or the reply would exceed its maximum length.
    Malformed,
}

impl StopReason {
    /// Every reason, in the order of its code.
    pub const ALL: [StopReason; 11] = [
        StopReason::Malformed,
        StopReason::MemoryFull,
        StopReason::Illegal(Fault::AddressOutOfRange),
        StopReason::Illegal(Fault::BankOpen),
        StopReason::Illegal(Fault::BankClosed),
        StopReason::Illegal(Fault::WrongRow),
        StopReason::Illegal(Fault::RefreshWhileOpen),
        StopReason::Illegal(Fault::EntryWhileOpen),
        StopReason::Illegal(Fault::UpperBank),
        StopReason::Illegal(Fault::CrfOverrun),
        StopReason::Illegal(Fault::JumpCycle),
    ];

    /// Returns the stop code of a reply. Code 0 means that the device did not halt.
    pub fn to_code(self) -> u8 {
        1 + StopReason::ALL
            .iter()
            .position(|&stop| stop == self)
            .expect("StopReason::ALL lists every stop reason") as u8
    }
}

fn take_bytes<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    let (first, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(*first)
}

impl Frame {
    /// Serialises the frame's content: the bytes between the opening flag and the CRC, unescaped.
    pub(super) fn to_content(&self) -> Vec<u8> {
        let header = |kind: FrameKind, sequence: u8| [VERSION, kind as u8, sequence];
        match self {
            Frame::Hello { session } => {
                [&header(FrameKind::Hello, 0)[..], &session.to_le_bytes()].concat()
            }
            Frame::Poll { sequence, session } => {
                [&header(FrameKind::Poll, *sequence)[..], &session.to_le_bytes()].concat()
            }
            Frame::Commands { sequence, ops } => {
                [&header(FrameKind::Commands, *sequence), &ops[..]].concat()
            }
            Frame::Status(Status { accepted, session, executed, identity }) => [
                &header(FrameKind::Status, *accepted)[..],
                &session.to_le_bytes(),
                &[*executed],
                &identity.to_bytes(),
            ]
            .concat(),
            Frame::Reply(Reply { sequence, stop, commands, reads }) => {
                (header(FrameKind::Reply, *sequence).into_iter())
                    .chain([stop.map_or(0, StopReason::to_code)])
                    .chain(commands.to_le_bytes())
                    .chain(reads.iter().flat_map(|burst| burst.to_bytes()))
                    .collect()
            }
            Frame::OtherVersion(version) => vec![*version],
        }
    }

    /// Parses `content`, the unescaped bytes between the opening flag and the CRC.
    pub(super) fn parse(mut content: &[u8]) -> Option<Frame> {
        let rest = &mut content;
        let [version] = take_bytes(rest)?;
        if version != VERSION {
            return Some(Frame::OtherVersion(version));
        }
        let [kind, sequence] = take_bytes(rest)?;
        let read_u32 = |rest: &mut &[u8]| take_bytes(rest).map(u32::from_le_bytes);
        let frame = if kind == FrameKind::Hello as u8 {
            Frame::Hello { session: read_u32(rest)? }
        } else if kind == FrameKind::Poll as u8 {
            Frame::Poll { sequence, session: read_u32(rest)? }
        } else if kind == FrameKind::Commands as u8 {
            Frame::Commands { sequence, ops: std::mem::take(rest).to_vec() }
        } else if kind == FrameKind::Status as u8 {
            Frame::Status(Status {
                accepted: sequence,
                session: read_u32(rest)?,
                executed: u8::from_le_bytes(take_bytes(rest)?),
                identity: Identity {
                    design_hash: u64::from_le_bytes(take_bytes(rest)?),
                    target_hash: read_u32(rest)?,
                    rows: read_u32(rest)?,
                    credits: u8::from_le_bytes(take_bytes(rest)?),
                },
            })
        } else if kind == FrameKind::Reply as u8 {
            Frame::Reply(Reply {
                sequence,
                stop: match take_bytes(rest)? {
                    [0] => None,
                    [code] => Some(*StopReason::ALL.get(usize::from(code) - 1)?),
                },
                commands: u16::from_le_bytes(take_bytes(rest)?),
                reads: std::iter::from_fn(|| take_bytes(rest).map(Burst::from_bytes)).collect(),
            })
        } else {
            return None;
        };
        rest.is_empty().then_some(frame)
    }
}
