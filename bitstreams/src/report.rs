//! Parses nextpnr's timing and utilisation report.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::error::BuildError;
use crate::image::ResourceUsage;

/// Pairs of a nextpnr cell type and its resource name in a manifest.
const RESOURCES: [(&str, &str); 5] = [
    ("TRELLIS_COMB", "luts"),
    ("TRELLIS_FF", "flip_flops"),
    ("DP16KD", "block_rams"),
    ("MULT18X18D", "multipliers"),
    ("TRELLIS_IO", "pins"),
];

/// The margin subtracted from the half period for setup time, skew and duty-cycle error.
const INPUT_MARGIN_NS: f64 = 1.5;

#[derive(Default, Deserialize)]
pub(crate) struct NextpnrReport {
    fmax: BTreeMap<String, ClockReport>,
    utilization: BTreeMap<String, ResourceUsage>,
    detailed_net_timings: Vec<NetReport>,
}

#[derive(Deserialize)]
struct NetReport {
    /// The port that drives the net.
    port: String,
    endpoints: Vec<Endpoint>,
}

#[derive(Deserialize)]
struct Endpoint {
    /// The minimum and maximum arrival times after the clock edge, in ns.
    delay: [f64; 2],
}

#[derive(Deserialize)]
struct ClockReport {
    achieved: f64,
    constraint: f64,
}

impl NextpnrReport {
    /// Returns Fmax in MHz, or an error if it is below `clock_mhz`.
    pub fn check_fmax(&self, clock_mhz: u16) -> Result<f64, BuildError> {
        // nextpnr derives the constraint from the PLL dividers, so this also verifies them.
        let clock = match Vec::from_iter(self.fmax.values())[..] {
            [clock] if (clock.constraint - f64::from(clock_mhz)).abs() < 0.01 => clock,
            _ => return Err(BuildError::Unconstrained { clock_mhz }),
        };
        let fmax_mhz = (clock.achieved * 100.0).floor() / 100.0;
        if fmax_mhz < f64::from(clock_mhz) {
            return Err(BuildError::Timing { fmax_mhz, clock_mhz });
        }
        Ok(fmax_mhz)
    }

    /// Returns the maximum delay in ns from an input register, or an error if it exceeds half a
    /// period of `clock_mhz` minus the margin. These registers sample on the falling edge, which
    /// nextpnr ignores: it allows them a full period.
    pub fn check_input_delay(&self, clock_mhz: u16) -> Result<f64, BuildError> {
        let inputs = self.detailed_net_timings.iter().filter(|net| net.port == "INFF");
        let delays = inputs.flat_map(|net| &net.endpoints).map(|endpoint| endpoint.delay[1]);
        let max_delay = delays.reduce(f64::max).ok_or(BuildError::Unconstrained { clock_mhz })?;
        let delay_ns = (max_delay * 100.0).ceil() / 100.0;
        let limit_ns = 500.0 / f64::from(clock_mhz) - INPUT_MARGIN_NS;
        if delay_ns > limit_ns {
            return Err(BuildError::InputTiming { delay_ns, limit_ns });
        }
        Ok(delay_ns)
    }

    pub fn collect_resources(&self) -> BTreeMap<String, ResourceUsage> {
        let usage =
            |(cell, name): (&str, &str)| Some((name.to_owned(), *self.utilization.get(cell)?));
        RESOURCES.into_iter().filter_map(usage).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use super::*;

    fn check_fmax_at_50_mhz(achieved: f64, constraint: f64) -> Result<f64, BuildError> {
        let fmax = BTreeMap::from([("clock".to_owned(), ClockReport { achieved, constraint })]);
        NextpnrReport { fmax, ..NextpnrReport::default() }.check_fmax(50)
    }

    #[test]
    fn checks_fmax_against_board_clock() {
        assert_eq!(check_fmax_at_50_mhz(50.019, 50.0).unwrap(), 50.01);
        assert_matches!(check_fmax_at_50_mhz(49.999, 50.0), Err(BuildError::Timing { .. }));
        assert_matches!(check_fmax_at_50_mhz(60.0, 12.0), Err(BuildError::Unconstrained { .. }));
    }

    #[test]
    fn limits_input_delay_to_half_period() {
        let input_delay = |nets: &[(&str, f64)]| {
            let net = |&(port, latest): &(&str, f64)| NetReport {
                port: port.into(),
                endpoints: vec![Endpoint { delay: [0.5, latest] }],
            };
            let detailed_net_timings = nets.iter().map(net).collect();
            NextpnrReport { detailed_net_timings, ..NextpnrReport::default() }.check_input_delay(50)
        };
        assert_eq!(input_delay(&[("INFF", 8.5), ("Q", 15.0), ("INFF", 2.0)]).unwrap(), 8.5);
        assert_matches!(input_delay(&[("INFF", 8.6)]), Err(BuildError::InputTiming { .. }));
        assert_matches!(input_delay(&[("Q", 1.0)]), Err(BuildError::Unconstrained { .. }));
    }
}
