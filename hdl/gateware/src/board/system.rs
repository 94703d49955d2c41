//! The link-independent blocks of a board design: the PLL, the core and the SDRAM controller.

use fimdram_arch::Target;

use super::cells::{BusPins, InvertedClockPin, OutputPins, Pll};
use super::spec::{BoardError, BoardSpec};
use crate::ports::{ByteSink, ByteSource, MemoryRequester};
use crate::prelude::*;
use crate::sdram::{ADDRESS_PINS, BANK_PINS, DATA_PINS, SdramController};
use crate::{Core, DesignHash};

#[derive(LogicInterface, Default)]
pub struct SdramPins {
    pub clk: Signal<Out, Bit>,
    pub cke: Signal<Out, Bit>,
    pub cs_n: Signal<Out, Bit>,
    /// Bit 0 is WE#, bit 1 CAS# and bit 2 RAS#.
    pub command: Signal<Out, Bits<3>>,
    pub ba: Signal<Out, Bits<BANK_PINS>>,
    pub a: Signal<Out, Bits<ADDRESS_PINS>>,
    pub dqm: Signal<Out, Bits<2>>,
    pub dq: Signal<InOut, Bits<DATA_PINS>>,
}

#[derive(LogicBlock)]
pub struct System {
    pub oscillator: Signal<In, Clock>,
    pub clock: Signal<Out, Clock>,
    pub led: Signal<Out, Bit>,
    pub sdram: SdramPins,
    pub rx: ByteSink,
    pub tx: ByteSource,

    pll: Pll,
    core: Core,
    controller: SdramController,
    clk: InvertedClockPin,
    cke: OutputPins<Bit>,
    cs_n: OutputPins<Bit>,
    command: OutputPins<Bits<3>>,
    ba: OutputPins<Bits<BANK_PINS>>,
    a: OutputPins<Bits<ADDRESS_PINS>>,
    dqm: OutputPins<Bits<2>>,
    dq: BusPins<Bits<DATA_PINS>>,
}

impl System {
    pub fn new(target: &Target, spec: &BoardSpec, hash: DesignHash) -> Result<Self, BoardError> {
        Ok(System {
            oscillator: Default::default(),
            clock: Default::default(),
            led: Default::default(),
            sdram: Default::default(),
            rx: Default::default(),
            tx: Default::default(),
            pll: Pll::new(spec.compute_pll_dividers()?),
            core: Core::new(target, spec.sdram.count_bytes(), hash)?,
            controller: SdramController::new(&spec.sdram, spec.clock_hz()),
            clk: Default::default(),
            cke: OutputPins::with_initial_low(),
            cs_n: Default::default(),
            command: Default::default(),
            ba: Default::default(),
            a: Default::default(),
            dqm: Default::default(),
            dq: Default::default(),
        })
    }
}

impl Logic for System {
    #[hdl_gen]
    fn update(&mut self) {
        self.pll.oscillator.next = self.oscillator.val();
        self.clock.next = self.pll.clock.val();
        clock!(self, clock, core, controller, clk, cke, cs_n, command, ba, a, dqm, dq);
        ByteSink::link(&mut self.rx, &mut self.core.rx);
        ByteSource::link(&mut self.tx, &mut self.core.tx);
        MemoryRequester::join(&mut self.core.memory, &mut self.controller.memory);
        self.led.next = self.controller.initialised.val();

        self.cke.level.next = true;
        self.cs_n.level.next = false;
        self.command.level.next = self.controller.command.val();
        self.ba.level.next = self.controller.bank.val();
        self.a.level.next = self.controller.address.val();
        self.dqm.level.next = 3.into();
        if self.controller.initialised.val() {
            self.dqm.level.next = 0.into();
        }
        self.dq.output_enable.next = self.controller.output_enable.val();
        self.dq.output_level.next = self.controller.write_word.val();
        self.controller.read_word.next = self.dq.level.val();

        self.sdram.clk.next = self.clk.pin.val();
        self.sdram.cke.next = self.cke.pins.val();
        self.sdram.cs_n.next = self.cs_n.pins.val();
        self.sdram.command.next = self.command.pins.val();
        self.sdram.ba.next = self.ba.pins.val();
        self.sdram.a.next = self.a.pins.val();
        self.sdram.dqm.next = self.dqm.pins.val();
        Signal::<InOut, Bits<DATA_PINS>>::link(&mut self.sdram.dq, &mut self.dq.pins);
    }
}
