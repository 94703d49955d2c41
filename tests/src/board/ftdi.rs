//! Pin-level models of FTDI chips, which panic on a protocol or timing violation. Times are in
//! picoseconds.

use super::pins::{Inputs, Outputs, resolve_bus};
use super::usb::UsbModel;

const NS: u64 = 1000;

/// A USB bridge chip connected to the FPGA's link pins.
pub trait BridgeChip: Send {
    /// Sets `inputs` to the chip's output levels at `sample_time`, at most one cycle in the past.
    fn drive_inputs(&mut self, sample_time: u64, usb: &mut UsbModel, inputs: &mut Inputs);
    /// Samples the `outputs` that the FPGA drives from time `now`.
    fn sample_outputs(&mut self, now: u64, usb: &mut UsbModel, outputs: &Outputs);
}

/// An FT231X model.
pub struct Ft231x {
    bit_period: u64,
    /// The start time and the 10 frame bits of the byte being transmitted.
    tx_frame: Option<(u64, u16)>,
    /// The start time, the sampled bit count and the sampled bits of the byte being received.
    rx_frame: Option<(u64, u64, u16)>,
    line: u16,
}

impl Ft231x {
    /// Creates a chip whose baud rate has the relative error `clock_error`.
    pub fn new(clock_error: f64) -> Ft231x {
        let bit_period = (1e12 / (3e6 * (1.0 + clock_error))) as u64;
        Ft231x { bit_period, tx_frame: None, rx_frame: None, line: 1 }
    }
}

impl BridgeChip for Ft231x {
    fn drive_inputs(&mut self, sample_time: u64, usb: &mut UsbModel, inputs: &mut Inputs) {
        let idle_time =
            self.tx_frame.map_or(sample_time, |(start, _)| start + 10 * self.bit_period);
        if idle_time <= sample_time {
            self.tx_frame =
                usb.peek_byte(sample_time).map(|byte| (idle_time, 0x200 | u16::from(byte) << 1));
            self.tx_frame.inspect(|_| usb.consume_byte());
        }
        inputs.rx = self
            .tx_frame
            .map_or(1, |(start, bits)| bits >> ((sample_time - start) / self.bit_period) & 1);
    }

    fn sample_outputs(&mut self, now: u64, usb: &mut UsbModel, outputs: &Outputs) {
        if let Some((start, count, bits)) = &mut self.rx_frame
            && now > *start + *count * self.bit_period + self.bit_period / 2
        {
            *bits |= self.line << *count;
            *count += 1;
            if *count == 10 {
                assert_eq!(*bits & 0x201, 0x200, "UART: framing error at {now} ps");
                usb.send_to_host(now, (*bits >> 1) as u8);
                self.rx_frame = None;
            }
        }
        if self.rx_frame.is_none() && outputs.tx == 0 {
            self.rx_frame = Some((now, 0, 0));
        }
        self.line = outputs.tx;
    }
}

/// An FT232H model in asynchronous FIFO mode. The timing names are from table 4.2 of its datasheet.
pub struct Ft232h {
    /// The response delay (T1, T3 and T6): 1 to 14 ns.
    response_delay: u64,
    /// The buffer is full for 3 us after every `full_interval` bytes from the FPGA.
    full_interval: u64,
    write_count: u64,
    /// The times of each strobe's last falling and rising edges.
    rd: Strobe,
    wr: Strobe,
    siwu: Strobe,
    byte_read: u8,
    /// The value that the FPGA drives on the data bus, and the time of its last change.
    data: (Option<u16>, u64),
}

#[derive(Clone, Copy, Default)]
struct Strobe {
    fall_time: u64,
    rise_time: u64,
}

impl Strobe {
    fn is_low(self) -> bool {
        self.fall_time > self.rise_time
    }
}

/// The inactive time of RXF# and TXE# after a transfer (T2 and T7).
const RECOVERY_PS: u64 = 49 * NS;

impl Ft232h {
    pub fn new(response_ns: u64, full_interval: u64) -> Ft232h {
        let (rd, wr, siwu, data) = Default::default();
        Ft232h {
            response_delay: response_ns * NS,
            full_interval,
            write_count: 0,
            rd,
            wr,
            byte_read: 0,
            data,
            siwu,
        }
    }

    fn is_readable(&self, time: u64, usb: &UsbModel) -> bool {
        time >= self.rd.rise_time + self.response_delay + RECOVERY_PS
            && usb.peek_byte(time).is_some()
    }

    fn is_writable(&self, time: u64) -> bool {
        let full = self.write_count > 0 && self.write_count.is_multiple_of(self.full_interval);
        !self.wr.is_low()
            && time >= self.wr.rise_time + RECOVERY_PS + if full { 3000 * NS } else { 0 }
    }
}

impl BridgeChip for Ft232h {
    fn drive_inputs(&mut self, sample_time: u64, usb: &mut UsbModel, inputs: &mut Inputs) {
        // RXF# and TXE# are deasserted only `response_delay` after the strobe edge.
        let rxf = self.rd.is_low()
            || sample_time < self.rd.rise_time + self.response_delay && self.rd.rise_time > 0;
        let txe = sample_time < self.wr.fall_time + self.response_delay && self.wr.fall_time > 0;
        inputs.rxf_n = u16::from(!(rxf || self.is_readable(sample_time, usb)));
        inputs.txe_n = u16::from(!(txe || self.is_writable(sample_time)));
        let valid = sample_time >= self.rd.fall_time + self.response_delay
            && (self.rd.is_low() || sample_time < self.rd.rise_time);
        inputs.data = u16::from(if valid { self.byte_read } else { !self.byte_read });
    }

    fn sample_outputs(&mut self, now: u64, usb: &mut UsbModel, outputs: &Outputs) {
        let check_rule = |condition: bool, rule: &str| {
            assert!(condition, "FT232H: the constraint `{rule}` is violated at {now} ps")
        };
        let data = resolve_bus(outputs.data, outputs.data_tristate, 0xFF);
        if data != self.data.0 {
            check_rule(!self.wr.is_low() && now >= self.wr.rise_time + 5 * NS, "T9");
            self.data = (data, now);
        }
        match (self.rd.is_low(), outputs.rd_n == 0) {
            (false, true) => {
                check_rule(self.is_readable(now, usb), "T5");
                self.byte_read = usb.peek_byte(now).unwrap();
                self.rd.fall_time = now;
            }
            (true, false) => {
                check_rule(now >= self.rd.fall_time + 30 * NS, "T4");
                usb.consume_byte();
                self.rd.rise_time = now;
            }
            _ => {}
        }
        match (self.wr.is_low(), outputs.wr_n == 0) {
            (false, true) => {
                check_rule(self.is_writable(now), "T11");
                check_rule(data.is_some() && now >= self.data.1 + 5 * NS, "T8");
                usb.send_to_host(now, data.unwrap() as u8);
                self.write_count += 1;
                self.wr.fall_time = now;
            }
            (true, false) => {
                check_rule(now >= self.wr.fall_time + 30 * NS, "T10");
                self.wr.rise_time = now;
            }
            _ => {}
        }
        let chip_drives = self.rd.is_low() || now < self.rd.rise_time + self.response_delay;
        check_rule(!(chip_drives && data.is_some()), "one driver on the bus");
        match (self.siwu.is_low(), outputs.siwu_n == 0) {
            (false, true) => {
                usb.flush(now);
                self.siwu.fall_time = now;
            }
            (true, false) => {
                check_rule(now >= self.siwu.fall_time + 250 * NS, "SIWU# pulse width of 250 ns");
                self.siwu.rise_time = now;
            }
            _ => {}
        }
        check_rule(!(self.siwu.is_low() && self.wr.is_low()), "no write during SIWU#");
    }
}
