//! Expands the ops of a command frame into channel requests.

use fimdram_arch::link::{MAX_READS, Opcode, SHORT_BYTES, SpecialOpcode, StopReason};

use crate::channel::request::{Request, RequestKind, encode_stop};

use crate::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum InterpreterState {
    Idle,
    Fetch,
    Decode,
    LowByte,
    HighByte,
    ReadCursor,
    ReadData,
    Issue,
    Configure,
    AwaitChannel,
    Finish,
    RestartDone,
}

/// Executes each accepted frame once. After a non-zero stop code, it executes no commands until the
/// next session.
#[derive(LogicBlock, Default)]
pub struct Interpreter {
    pub clock: Signal<In, Clock>,
    // Interface to `RequestBuffer`.
    pub accept_sequence: Signal<In, Bits<8>>,
    pub execute_sequence: Signal<Out, Bits<8>>,
    pub op_address: Signal<Out, Bits<10>>,
    pub frame_length: Signal<In, Bits<10>>,
    pub op_byte: Signal<In, Bits<8>>,
    pub restart: Signal<In, Bit>,
    pub restart_done: Signal<Out, Bit>,
    /// Strobe: write `request.argument` to the setting with index `request.bank`.
    pub configure: Signal<Out, Bit>,
    // Interface to the channel.
    pub start: Signal<Out, Bit>,
    pub request: Signal<Out, Request>,
    pub data: Signal<Out, BurstBits>,
    pub done: Signal<In, Bit>,
    pub channel_stop_code: Signal<In, Bits<4>>,
    pub read_valid: Signal<In, Bit>,
    /// Strobe: store the channel's read data as burst `read_count` of this frame's reply.
    pub store_read: Signal<Out, Bit>,
    /// Strobe: frame `execute_sequence` is complete, and `stop_code`, `command_count` and
    /// `read_count` are valid.
    pub frame_done: Signal<Out, Bit>,
    pub stop_code: Signal<Out, Bits<4>>,
    pub command_count: Signal<Out, Bits<16>>,
    pub read_count: Signal<Out, Bits<6>>,
    pub idle: Signal<Out, Bit>,

    op_activate: Param<Bits<3>>,
    op_precharge: Param<Bits<3>>,
    op_read: Param<Bits<3>>,
    op_write: Param<Bits<3>>,
    op_write_again: Param<Bits<3>>,
    op_column: Param<Bits<3>>,
    op_repeat: Param<Bits<3>>,
    op_refresh: Param<Bits<5>>,
    op_select: Param<Bits<5>>,
    op_row: Param<Bits<5>>,
    op_short_data: Param<Bits<5>>,
    short_bytes: Param<Bits<5>>,
    op_configure: Param<Bits<5>>,
    op_short_run: Param<Bits<5>>,
    max_reads: Param<Bits<6>>,
    malformed_code: Param<Bits<4>>,

    /// For each bank, the column of its last access plus 1.
    column_cursors: RAM<Bits<5>, 5>,
    state: DFF<InterpreterState>,
    sequence_reg: DFF<Bits<8>>,
    op_pointer: DFF<Bits<11>>,
    op: DFF<Bits<8>>,
    request_reg: DFF<Request>,
    burst: DFF<BurstBits>,
    burst_byte_index: DFF<Bits<5>>,
    has_column: DFF<Bit>,
    short_data: DFF<Bit>,
    repeat_count: DFF<Bits<5>>,
    stop_code_reg: DFF<Bits<4>>,
    command_count_reg: DFF<Bits<16>>,
    read_count_reg: DFF<Bits<6>>,

    opcode: Signal<Local, Bits<3>>,
    argument: Signal<Local, Bits<5>>,
    bank: Signal<Local, Bits<5>>,
    is_short_run: Signal<Local, Bit>,
    is_configure: Signal<Local, Bit>,
    next_op_pointer: Signal<Local, Bits<11>>,
    access_state: Signal<Local, InterpreterState>,
}

impl Interpreter {
    pub fn new() -> Self {
        Self {
            op_activate: Param::from_int(Opcode::Activate as u8),
            op_precharge: Param::from_int(Opcode::Precharge as u8),
            op_read: Param::from_int(Opcode::Read as u8),
            op_write: Param::from_int(Opcode::Write as u8),
            op_write_again: Param::from_int(Opcode::WriteAgain as u8),
            op_column: Param::from_int(Opcode::Column as u8),
            op_repeat: Param::from_int(Opcode::Repeat as u8),
            op_refresh: Param::from_int(SpecialOpcode::Refresh as u8),
            op_select: Param::from_int(SpecialOpcode::Select as u8),
            op_row: Param::from_int(SpecialOpcode::Row as u8),
            op_short_data: Param::from_int(SpecialOpcode::ShortData as u8),
            short_bytes: Param::from_int(SHORT_BYTES),
            op_configure: Param::from_int(SpecialOpcode::Configure as u8),
            op_short_run: Param::from_int(SpecialOpcode::ShortRun as u8),
            max_reads: Param::from_int(MAX_READS),
            malformed_code: encode_stop(StopReason::Malformed),
            ..Self::default()
        }
    }
}

impl Logic for Interpreter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self,
            clock,
            state,
            sequence_reg,
            op_pointer,
            op,
            request_reg,
            burst,
            burst_byte_index,
            short_data
        );
        dff_setup!(
            self,
            clock,
            has_column,
            repeat_count,
            stop_code_reg,
            command_count_reg,
            read_count_reg
        );
        self.column_cursors.read_clock.next = self.clock.val();
        self.column_cursors.write_clock.next = self.clock.val();

        self.opcode.next = self.op.q.val().get_bits::<3>(5);
        self.argument.next = self.op.q.val().get_bits::<5>(0);
        self.is_short_run.next =
            self.opcode.val().all() && (self.argument.val() & self.op_short_run.val()).any();
        self.is_configure.next =
            self.opcode.val().all() && (self.argument.val() & 0x1C) == self.op_configure.val();
        self.bank.next = self.argument.val();
        if self.is_short_run.val() {
            self.bank.next = (self.argument.val() >> 3) & 1;
        }
        self.access_state.next = InterpreterState::Issue;
        if self.opcode.val() == self.op_write.val() {
            self.access_state.next = InterpreterState::ReadData;
        }
        self.column_cursors.read_address.next = self.bank.val();
        self.column_cursors.write_address.next = self.bank.val();
        self.column_cursors.write_data.next = self.request_reg.q.val().column + 1;
        self.column_cursors.write_enable.next = false;

        self.next_op_pointer.next = self.op_pointer.q.val();
        self.start.next = false;
        self.store_read.next = false;
        match self.state.q.val() {
            InterpreterState::Idle => {
                self.command_count_reg.d.next = 0.into();
                self.read_count_reg.d.next = 0.into();
                self.request_reg.d.next.has_row = false;
                self.has_column.d.next = false;
                self.short_data.d.next = false;
                self.repeat_count.d.next = 0.into();
                if self.restart.val() {
                    self.request_reg.d.next.kind = RequestKind::Reset;
                    self.state.d.next = InterpreterState::Issue;
                } else if self.sequence_reg.q.val() != self.accept_sequence.val() {
                    self.state.d.next = InterpreterState::Fetch;
                }
            }
            InterpreterState::Fetch => {
                self.op.d.next = self.op_byte.val();
                self.next_op_pointer.next = self.op_pointer.q.val() + 1;
                self.state.d.next = InterpreterState::Decode;
                if self.restart.val()
                    || self.stop_code_reg.q.val().any()
                    || self.op_pointer.q.val() >= bit_cast::<11, 10>(self.frame_length.val())
                {
                    self.state.d.next = InterpreterState::Finish;
                }
            }
            InterpreterState::Decode => {
                self.request_reg.d.next.bank = self.bank.val();
                self.state.d.next = InterpreterState::Issue;
                if self.opcode.val() == self.op_activate.val() {
                    self.request_reg.d.next.kind = RequestKind::Activate;
                    self.column_cursors.write_data.next = 0.into();
                    self.column_cursors.write_enable.next = true;
                    self.state.d.next = InterpreterState::LowByte;
                } else if self.opcode.val() == self.op_precharge.val() {
                    self.request_reg.d.next.kind = RequestKind::Precharge;
                } else if self.opcode.val() == self.op_read.val() || self.is_short_run.val() {
                    self.request_reg.d.next.kind = RequestKind::Read;
                    if self.is_short_run.val() {
                        self.repeat_count.d.next = self.argument.val() & 7;
                    }
                    self.state.d.next = InterpreterState::ReadCursor;
                } else if self.opcode.val() == self.op_write.val()
                    || self.opcode.val() == self.op_write_again.val()
                {
                    self.request_reg.d.next.kind = RequestKind::Write;
                    self.state.d.next = InterpreterState::ReadCursor;
                } else if self.opcode.val() == self.op_column.val() {
                    self.request_reg.d.next.column = self.argument.val();
                    self.has_column.d.next = true;
                    self.state.d.next = InterpreterState::Fetch;
                } else if self.opcode.val() == self.op_repeat.val() {
                    self.repeat_count.d.next = self.argument.val();
                    self.state.d.next = InterpreterState::Fetch;
                } else if self.argument.val() == self.op_short_data.val() {
                    self.short_data.d.next = true;
                    self.state.d.next = InterpreterState::Fetch;
                } else if self.argument.val() == self.op_refresh.val() {
                    self.request_reg.d.next.kind = RequestKind::Refresh;
                } else if self.argument.val() == self.op_select.val()
                    || self.argument.val() == self.op_row.val()
                    || self.is_configure.val()
                {
                    self.request_reg.d.next.kind = RequestKind::Select;
                    self.state.d.next = InterpreterState::LowByte;
                } else {
                    self.request_reg.d.next.kind = RequestKind::InvalidAddress;
                }
            }
            InterpreterState::LowByte => {
                self.request_reg.d.next.argument = bit_cast::<16, 8>(self.op_byte.val());
                self.next_op_pointer.next = self.op_pointer.q.val() + 1;
                self.state.d.next = InterpreterState::HighByte;
            }
            InterpreterState::HighByte => {
                self.request_reg.d.next.argument = self.request_reg.q.val().argument
                    | (bit_cast::<16, 8>(self.op_byte.val()) << 8);
                self.request_reg.d.next.has_row = true;
                self.next_op_pointer.next = self.op_pointer.q.val() + 1;
                self.state.d.next = InterpreterState::Issue;
                if self.opcode.val().all() && self.argument.val() == self.op_row.val() {
                    self.state.d.next = InterpreterState::Fetch;
                } else if self.is_configure.val() {
                    self.state.d.next = InterpreterState::Configure;
                }
            }
            InterpreterState::Configure => {
                self.request_reg.d.next.has_row = false;
                self.state.d.next = InterpreterState::Fetch;
                if self.op_pointer.q.val() > bit_cast::<11, 10>(self.frame_length.val()) {
                    self.stop_code_reg.d.next = self.malformed_code.val();
                }
            }
            InterpreterState::ReadCursor => {
                if !self.has_column.q.val() {
                    self.request_reg.d.next.column = self.column_cursors.read_data.val();
                }
                self.state.d.next = self.access_state.val();
            }
            InterpreterState::ReadData => {
                self.burst.d.next = self.burst.q.val() >> 8;
                if !self.short_data.q.val()
                    || self.burst_byte_index.q.val() < self.short_bytes.val()
                {
                    self.burst.d.next =
                        (self.burst.q.val() >> 8) | (bit_cast::<256, 8>(self.op_byte.val()) << 248);
                    self.next_op_pointer.next = self.op_pointer.q.val() + 1;
                }
                self.burst_byte_index.d.next = self.burst_byte_index.q.val() + 1;
                if self.burst_byte_index.q.val().all() {
                    self.state.d.next = InterpreterState::Issue;
                }
            }
            InterpreterState::Issue => {
                if self.request_reg.q.val().kind != RequestKind::Reset
                    && self.op_pointer.q.val() > bit_cast::<11, 10>(self.frame_length.val())
                {
                    self.stop_code_reg.d.next = self.malformed_code.val();
                    self.state.d.next = InterpreterState::Finish;
                } else {
                    self.start.next = true;
                    self.state.d.next = InterpreterState::AwaitChannel;
                }
            }
            InterpreterState::AwaitChannel => {
                if self.done.val() {
                    self.stop_code_reg.d.next = self.channel_stop_code.val();
                    if self.request_reg.q.val().kind == RequestKind::Reset {
                        self.state.d.next = InterpreterState::RestartDone;
                    } else if self.channel_stop_code.val().any() {
                        self.state.d.next = InterpreterState::Finish;
                    } else if self.read_valid.val()
                        && self.read_count_reg.q.val() == self.max_reads.val()
                    {
                        self.stop_code_reg.d.next = self.malformed_code.val();
                        self.state.d.next = InterpreterState::Finish;
                    } else {
                        self.store_read.next = self.read_valid.val();
                        self.read_count_reg.d.next =
                            self.read_count_reg.q.val() + self.read_valid.val();
                        if self.request_reg.q.val().kind != RequestKind::Select {
                            self.command_count_reg.d.next = self.command_count_reg.q.val() + 1;
                        }
                        self.column_cursors.write_enable.next = self.request_reg.q.val().kind
                            == RequestKind::Read
                            || self.request_reg.q.val().kind == RequestKind::Write;
                        if self.repeat_count.q.val().any() {
                            self.repeat_count.d.next = self.repeat_count.q.val() - 1;
                            self.request_reg.d.next.column = self.request_reg.q.val().column + 1;
                            self.state.d.next = self.access_state.val();
                        } else {
                            self.request_reg.d.next.has_row = false;
                            self.has_column.d.next = false;
                            self.short_data.d.next = false;
                            self.state.d.next = InterpreterState::Fetch;
                        }
                    }
                }
            }
            InterpreterState::Finish => {
                self.next_op_pointer.next = 0.into();
                // A frame aborted by a new session has no reply.
                if !self.restart.val() {
                    self.sequence_reg.d.next = self.sequence_reg.q.val() + 1;
                }
                self.state.d.next = InterpreterState::Idle;
            }
            _ => {
                self.sequence_reg.d.next = 0.into();
                self.state.d.next = InterpreterState::Idle;
            }
        }
        self.op_pointer.d.next = self.next_op_pointer.val();
        self.op_address.next = self.next_op_pointer.val().get_bits::<10>(0);

        self.execute_sequence.next = self.sequence_reg.q.val();
        self.restart_done.next = self.state.q.val() == InterpreterState::RestartDone;
        self.configure.next = self.state.q.val() == InterpreterState::Configure;
        self.request.next = self.request_reg.q.val();
        self.data.next = self.burst.q.val();
        self.frame_done.next = self.state.q.val() == InterpreterState::Finish;
        self.stop_code.next = self.stop_code_reg.q.val();
        self.command_count.next = self.command_count_reg.q.val();
        self.read_count.next = self.read_count_reg.q.val();
        self.idle.next = self.state.q.val() == InterpreterState::Idle
            && self.sequence_reg.q.val() == self.accept_sequence.val();
    }
}
