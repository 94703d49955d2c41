//! Bank storage: memory is allocated for a row on its first access.
//!
//! Memory is divided into frames, each of which stores one row of all banks of one channel. A
//! chained hash table maps (channel, row) keys to frames. Its buckets are in block RAM, and burst
//! `n` of memory is the header of frame `n`: its key and the next frame in its chain. The first
//! frames therefore contain only headers, and frame 0 terminates a chain. A new frame is zeroed, so
//! no uninitialised burst is read.

use fimdram_arch::{Burst, Target};

use crate::ports::MemoryRequester;
use crate::prelude::*;

/// Columns per row in storage. A target with shorter rows leaves the rest unused.
pub const COLUMNS: usize = 32;
/// Width of a frame index.
const FRAME_BITS: usize = 24;

/// The division of a memory into frames. Frames `first..end` are allocatable.
#[derive(Clone, Copy, Debug)]
pub struct FrameLayout {
    bursts_per_frame: u64,
    first: u64,
    end: u64,
}

impl FrameLayout {
    /// Divides `memory_bytes` into frames. Memory beyond the range of a port address or a frame
    /// index is unused.
    pub fn new(target: &Target, memory_bytes: u64) -> FrameLayout {
        let bursts_per_frame = (target.geometry.bank_count() * COLUMNS) as u64;
        let bursts = (memory_bytes / Burst::BYTES as u64).min(u32::MAX.into());
        let end = (bursts / bursts_per_frame).min((1 << FRAME_BITS) - 1);
        FrameLayout { bursts_per_frame, first: end.div_ceil(bursts_per_frame), end }
    }

    /// Returns the number of frames available for rows and saved contexts.
    pub fn count_usable_frames(self) -> u32 {
        (self.end - self.first) as u32
    }
}

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum StorageState {
    Idle,
    FreeAll,
    Hash,
    ReadBucket,
    FollowChain,
    AwaitHeader,
    CompareKey,
    ClearFrame,
}

/// Looks up or allocates frames, and forwards accesses within the current frame to the memory port.
#[derive(LogicBlock, Default)]
pub struct Storage {
    pub clock: Signal<In, Clock>,
    pub memory: MemoryRequester,

    /// Strobe: free all frames.
    pub free_all: Signal<In, Bit>,
    /// Strobe: look up or allocate the frame for `channel` and `row`.
    pub start_lookup: Signal<In, Bit>,
    pub channel: Signal<In, Bits<16>>,
    pub row: Signal<In, Bits<16>>,
    /// Strobe: `free_all` or `start_lookup` is complete.
    pub done: Signal<Out, Bit>,
    /// Valid with `done` after `start_lookup`: low if the memory has no free frame.
    pub found: Signal<Out, Bit>,

    /// Access request, accepted when `ready` is also high. Read data comes directly from `memory`.
    pub valid: Signal<In, Bit>,
    pub ready: Signal<Out, Bit>,
    pub write: Signal<In, Bit>,
    pub offset: Signal<In, Bits<9>>,
    pub data: Signal<In, BurstBits>,

    first_frame: Param<Bits<FRAME_BITS>>,
    end_frame: Param<Bits<FRAME_BITS>>,
    frame_shift: Param<Bits<4>>,
    last_offset: Param<Bits<10>>,

    buckets: RAM<Bits<FRAME_BITS>, 10>,
    state: DFF<StorageState>,
    done_reg: DFF<Bit>,
    key: DFF<Bits<32>>,
    /// `frame` is the lookup result for `key`.
    frame_valid: DFF<Bit>,
    frame: DFF<Bits<FRAME_BITS>>,
    free_frame: DFF<Bits<FRAME_BITS>>,
    bucket_head: DFF<Bits<FRAME_BITS>>,
    header: DFF<Bits<56>>,
    counter: DFF<Bits<10>>,

    request_valid: DFF<Bit>,
    request_write: DFF<Bit>,
    address: DFF<Bits<32>>,
    write_data: DFF<BurstBits>,

    lookup_key: Signal<Local, Bits<32>>,
    bucket: Signal<Local, Bits<10>>,
    frame_base: Signal<Local, Bits<32>>,
}

impl Storage {
    pub fn new(frames: FrameLayout) -> Self {
        Self {
            first_frame: Param::from_int(frames.first),
            end_frame: Param::from_int(frames.end),
            frame_shift: Param::from_int(frames.bursts_per_frame.trailing_zeros()),
            last_offset: Param::from_int(frames.bursts_per_frame - 1),
            ..Self::default()
        }
    }
}

impl Logic for Storage {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, state, done_reg, key, frame_valid, frame, free_frame, bucket_head);
        dff_setup!(self, clock, header, counter, request_valid, request_write, address, write_data);
        self.buckets.read_clock.next = self.clock.val();
        self.buckets.write_clock.next = self.clock.val();

        self.lookup_key.next =
            (bit_cast::<32, 16>(self.channel.val()) << 16) | bit_cast::<32, 16>(self.row.val());
        self.bucket.next = self.key.q.val().get_bits::<10>(0)
            ^ (self.key.q.val().get_bits::<10>(16) << 4)
            ^ self.key.q.val().get_bits::<10>(22);
        self.frame_base.next =
            bit_cast::<32, FRAME_BITS>(self.frame.q.val()) << self.frame_shift.val();
        self.buckets.read_address.next = self.bucket.val();
        self.buckets.write_address.next = self.bucket.val();
        self.buckets.write_data.next = self.free_frame.q.val();
        self.buckets.write_enable.next = false;

        if self.memory.ready.val() {
            self.request_valid.d.next = false;
        }
        self.done_reg.d.next = false;
        match self.state.q.val() {
            StorageState::Idle => {
                self.counter.d.next = 0.into();
                if !self.request_valid.q.val() {
                    self.request_valid.d.next = self.valid.val();
                    self.request_write.d.next = self.write.val();
                    self.address.d.next =
                        self.frame_base.val() | bit_cast::<32, 9>(self.offset.val());
                    self.write_data.d.next = self.data.val();
                }
                if self.free_all.val() {
                    self.state.d.next = StorageState::FreeAll;
                } else if self.start_lookup.val() {
                    self.key.d.next = self.lookup_key.val();
                    if self.frame_valid.q.val() && self.key.q.val() == self.lookup_key.val() {
                        self.done_reg.d.next = true;
                    } else {
                        self.state.d.next = StorageState::Hash;
                    }
                }
            }
            StorageState::FreeAll => {
                self.frame_valid.d.next = false;
                self.free_frame.d.next = self.first_frame.val();
                self.buckets.write_address.next = self.counter.q.val();
                self.buckets.write_data.next = 0.into();
                self.buckets.write_enable.next = true;
                self.counter.d.next = self.counter.q.val() + 1;
                if self.counter.q.val().all() {
                    self.done_reg.d.next = true;
                    self.state.d.next = StorageState::Idle;
                }
            }
            StorageState::Hash => {
                self.frame_valid.d.next = false;
                if !self.request_valid.q.val() {
                    self.state.d.next = StorageState::ReadBucket;
                }
            }
            StorageState::ReadBucket => {
                self.frame.d.next = self.buckets.read_data.val();
                self.bucket_head.d.next = self.buckets.read_data.val();
                self.state.d.next = StorageState::FollowChain;
            }
            StorageState::FollowChain => {
                self.write_data.d.next = (bit_cast::<256, FRAME_BITS>(self.bucket_head.q.val())
                    << 32)
                    | bit_cast::<256, 32>(self.key.q.val());
                if self.frame.q.val().any() {
                    self.request_valid.d.next = true;
                    self.request_write.d.next = false;
                    self.address.d.next = bit_cast::<32, FRAME_BITS>(self.frame.q.val());
                    self.state.d.next = StorageState::AwaitHeader;
                } else if self.free_frame.q.val() == self.end_frame.val() {
                    self.done_reg.d.next = true;
                    self.state.d.next = StorageState::Idle;
                } else {
                    self.request_valid.d.next = true;
                    self.request_write.d.next = true;
                    self.address.d.next = bit_cast::<32, FRAME_BITS>(self.free_frame.q.val());
                    self.buckets.write_enable.next = true;
                    self.frame.d.next = self.free_frame.q.val();
                    self.free_frame.d.next = self.free_frame.q.val() + 1;
                    self.state.d.next = StorageState::ClearFrame;
                }
            }
            StorageState::AwaitHeader => {
                self.header.d.next = self.memory.read_data.val().get_bits::<56>(0);
                if self.memory.read_valid.val() {
                    self.state.d.next = StorageState::CompareKey;
                }
            }
            StorageState::CompareKey => {
                if self.header.q.val().get_bits::<32>(0) == self.key.q.val() {
                    self.frame_valid.d.next = true;
                    self.done_reg.d.next = true;
                    self.state.d.next = StorageState::Idle;
                } else {
                    self.frame.d.next = self.header.q.val().get_bits::<FRAME_BITS>(32);
                    self.state.d.next = StorageState::FollowChain;
                }
            }
            StorageState::ClearFrame => {
                // A write request is always pending in this state: first the header, then each
                // burst.
                if self.memory.ready.val() {
                    self.request_valid.d.next = true;
                    self.address.d.next =
                        self.frame_base.val() | bit_cast::<32, 10>(self.counter.q.val());
                    self.write_data.d.next = 0.into();
                    self.counter.d.next = self.counter.q.val() + 1;
                    if self.counter.q.val() == self.last_offset.val() {
                        self.frame_valid.d.next = true;
                        self.done_reg.d.next = true;
                        self.state.d.next = StorageState::Idle;
                    }
                }
            }
            _ => self.state.d.next = StorageState::Idle,
        }

        self.done.next = self.done_reg.q.val();
        self.found.next = self.frame_valid.q.val();
        self.ready.next = !self.request_valid.q.val();
        self.memory.valid.next = self.request_valid.q.val();
        self.memory.write.next = self.request_write.q.val();
        self.memory.address.next = self.address.q.val();
        self.memory.write_data.next = self.write_data.q.val();
    }
}
