//! The `pins` table of a board description. Each value is the name of an FPGA ball.

use serde::Deserialize;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct BoardPins {
    pub oscillator: String,
    pub led: String,
    #[serde(default)]
    pub pulled_up: Vec<String>,
    pub sdram: SdramPins,
    pub uart: Option<UartPins>,
    pub fifo: Option<FifoPins>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SdramPins {
    pub clk: String,
    pub cke: String,
    pub cs_n: String,
    pub we_n: String,
    pub cas_n: String,
    pub ras_n: String,
    pub ba: Vec<String>,
    pub dqm: Vec<String>,
    pub a: Vec<String>,
    pub dq: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct UartPins {
    pub rx: String,
    pub tx: String,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FifoPins {
    pub data: Vec<String>,
    pub rxf_n: String,
    pub txe_n: String,
    pub rd_n: String,
    pub wr_n: String,
    pub siwu_n: String,
}
