//! Job sequences that iterate over a channel's context: GRF clear, save and restore.
//!
//! A saved context occupies one frame. Each unit's registers are stored in its first bank, with the
//! register index as the column, and the [`ContextField`]s in the columns after unit 0's registers.
//! A zeroed frame is the power-on state.

use super::job::{Job, Location, LocationKind, register_index};
use crate::prelude::*;

/// The operation that a sweep applies to the context.
#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
pub enum ContextOp {
    Clear,
    Save,
    Restore,
}

/// The context outside the register file. Each field occupies one burst.
#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
pub enum ContextField {
    None,
    Rows,
    Banks,
    ModeFlags,
    Sequencer,
}

/// Generates the jobs of a sweep. The outputs are valid one cycle after `start` or `advance`.
#[derive(LogicBlock, Default)]
pub struct ContextSweep {
    pub clock: Signal<In, Clock>,
    /// Strobe: select the first job of `requested_op`.
    pub start: Signal<In, Bit>,
    pub requested_op: Signal<In, ContextOp>,
    /// The GRFs to clear. At least one must be set.
    pub clear_a: Signal<In, Bit>,
    pub clear_b: Signal<In, Bit>,
    /// Strobe: select the next job.
    pub advance: Signal<In, Bit>,
    pub op: Signal<Out, ContextOp>,
    pub job: Signal<Out, Job>,
    /// The field that the job transfers through the datapath's external port.
    pub context_field: Signal<Out, ContextField>,
    pub last: Signal<Out, Bit>,

    grf_b_base: Param<Bits<5>>,
    register_count: Param<Bits<5>>,

    op_reg: DFF<ContextOp>,
    job_index: DFF<Bits<5>>,
    last_job_index: DFF<Bits<5>>,

    field_index: Signal<Local, Bits<5>>,
    live_location: Signal<Local, Location>,
    saved_location: Signal<Local, Location>,
}

impl ContextSweep {
    pub fn new() -> Self {
        Self {
            grf_b_base: Param::from_int(register_index::GRF_B),
            register_count: Param::from_int(register_index::COUNT),
            ..Self::default()
        }
    }
}

impl Logic for ContextSweep {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, op_reg, job_index, last_job_index);
        if self.start.val() {
            self.op_reg.d.next = self.requested_op.val();
            self.job_index.d.next = 0.into();
            self.last_job_index.d.next = self.register_count.val() + 3;
            if self.requested_op.val() == ContextOp::Clear {
                self.last_job_index.d.next = self.grf_b_base.val() + 7;
                if !self.clear_a.val() {
                    self.job_index.d.next = self.grf_b_base.val();
                }
                if !self.clear_b.val() {
                    self.last_job_index.d.next = 7.into();
                }
            }
        } else if self.advance.val() {
            self.job_index.d.next = self.job_index.q.val() + 1;
        }
        self.op.next = self.op_reg.q.val();
        self.last.next = self.job_index.q.val() == self.last_job_index.q.val();

        self.field_index.next = self.job_index.q.val() - self.register_count.val();
        match self.field_index.val().index() {
            0 => self.context_field.next = ContextField::Rows,
            1 => self.context_field.next = ContextField::Banks,
            2 => self.context_field.next = ContextField::ModeFlags,
            3 => self.context_field.next = ContextField::Sequencer,
            _ => self.context_field.next = ContextField::None,
        }
        self.live_location.next.kind = LocationKind::External;
        self.live_location.next.index = self.job_index.q.val();
        if self.context_field.val() == ContextField::None {
            self.live_location.next.kind = LocationKind::Register;
        }
        self.saved_location.next.kind = LocationKind::Bank;
        self.saved_location.next.index = 0.into();
        if self.op_reg.q.val() == ContextOp::Clear {
            self.saved_location.next.kind = LocationKind::Zero;
        }

        self.job.next.destination = self.live_location.val();
        self.job.next.source = self.saved_location.val();
        if self.op_reg.q.val() == ContextOp::Save {
            self.job.next.destination = self.saved_location.val();
            self.job.next.source = self.live_location.val();
        }
        self.job.next.left = self.live_location.val();
        self.job.next.right = self.live_location.val();
        self.job.next.arithmetic = false;
        self.job.next.relu = false;
        self.job.next.maximum = false;
        self.job.next.single_unit = self.context_field.val() != ContextField::None;
        self.job.next.unit = 0.into();
        self.job.next.column = self.job_index.q.val();
    }
}
