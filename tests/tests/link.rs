//! Measures the link protocol's overhead for compiled programs.

use std::sync::{Arc, Mutex};

use fimdram::{Program, RunOptions, random_inputs};
use fimdram_arch::Target;
use fimdram_arch::link::{Frame, Packer, Reply, SHORT_BYTES};
use fimdram_arch::state::{ChannelState, Effect};
use fimdram_arch::{Burst, Channel, Command, Mode};
use fimdram_driver::{Device, DeviceError, Footprint, ModelDevice};
use fimdram_tests::{compile_program, create_aam_target};

type Batches = Vec<(Channel, Vec<Command>)>;

/// A model device that executes channels sequentially and records the submitted batches.
struct RecordingDevice(ModelDevice, Arc<Mutex<Batches>>);

impl Device for RecordingDevice {
    fn reserve(&mut self, footprint: Footprint) -> Result<(), DeviceError> {
        self.0.reserve(footprint)
    }

    fn submit(
        &mut self,
        channel: Channel,
        commands: &[Command],
        reads: &mut Vec<Burst>,
    ) -> Result<(), DeviceError> {
        self.1.lock().unwrap().push((channel, commands.to_vec()));
        self.0.submit(channel, commands, reads)
    }

    fn wait(&mut self, reads: &mut Vec<Burst>) -> Result<(), DeviceError> {
        self.0.wait(reads)
    }
}

/// Encoded frame sizes and payload sizes, in bytes.
#[derive(Debug, Default)]
struct LinkTraffic {
    /// The frames of the load phase, and their write data.
    load_bytes: usize,
    load_payload: usize,
    /// All later frames, and their register write data: the vector operand and the microkernel.
    kernel_bytes: usize,
    register_payload: usize,
    triggers: usize,
    /// The replies that contain read data, and that data.
    reply_bytes: usize,
    reply_payload: usize,
}

fn count_encoded_bytes(frame: Frame) -> usize {
    let mut encoded = Vec::new();
    frame.encode(&mut encoded);
    encoded.len()
}

/// Measures the traffic of `program`. The load phase, which ends when a channel first exits SB
/// mode, is packed separately.
fn measure_traffic(program: &Program) -> LinkTraffic {
    let target = &program.target;
    let batches = Arc::default();
    let device = Box::new(RecordingDevice(ModelDevice::new(target), Arc::clone(&batches)));
    let options = RunOptions { validate: false, ..RunOptions::default() };
    fimdram::run(program, &random_inputs(program, 1), device, options).unwrap();

    let mut traffic = LinkTraffic::default();
    let mut packer = Packer::new(target);
    let mut model = ModelDevice::new(target);
    let mut states = vec![ChannelState::new(target); target.geometry.channels];
    let mut loading = true;
    let mut reads = Vec::new();
    let flush = |packer: &mut Packer, traffic: &mut LinkTraffic, reads: &mut Vec<Burst>| {
        packer.finish_frame();
        let mut bytes = 0;
        while let Some(frame) = packer.pop_frame() {
            bytes += count_encoded_bytes(Frame::Commands { sequence: 0, ops: frame.ops });
            if frame.read_count > 0 {
                let reads = reads.drain(..frame.read_count).collect();
                let reply = Reply { sequence: 0, stop: None, commands: 0, reads };
                traffic.reply_bytes += count_encoded_bytes(Frame::Reply(reply));
                traffic.reply_payload += frame.read_count * Burst::BYTES;
            }
        }
        bytes
    };
    for (channel, commands) in batches.lock().unwrap().iter() {
        let state = &mut states[channel.index()];
        let mut has_exited_sb_mode = false;
        let mut written = 0;
        for command in commands {
            match state.apply_command(command).unwrap() {
                Effect::Write => written += Burst::BYTES,
                Effect::WriteRegister(_) => {
                    let short = matches!(command, Command::Write(_, data) if data.to_bytes()[SHORT_BYTES..].iter().all(|&byte| byte == 0));
                    traffic.register_payload += if short { SHORT_BYTES } else { Burst::BYTES };
                }
                Effect::Execute(_) => traffic.triggers += 1,
                _ => {}
            }
            has_exited_sb_mode |= state.mode() != Mode::SingleBank;
        }
        if has_exited_sb_mode && std::mem::take(&mut loading) {
            traffic.load_bytes = flush(&mut packer, &mut traffic, &mut reads);
        }
        traffic.load_payload += if loading { written } else { 0 };
        model.submit(*channel, commands, &mut reads).unwrap();
        packer.push_commands(*channel, commands);
    }
    traffic.kernel_bytes = flush(&mut packer, &mut traffic, &mut reads);
    traffic
}

fn generate_matvec_source(rows: usize, columns: usize) -> String {
    let (w, x, y) = (
        format!("tensor<{rows}x{columns}xf16>"),
        format!("tensor<{columns}xf16>"),
        format!("tensor<{rows}xf16>"),
    );
    format!(
        "func.func @f(%w: {w}, %x: {x}) -> {y} {{
           %zero = arith.constant dense<0.0> : {y}
           %y = linalg.matvec ins(%w, %x : {w}, {x}) outs(%zero : {y}) -> {y}
           return %y : {y}
         }}"
    )
}

#[test]
fn payload_exceeds_90_percent_and_trigger_is_under_one_byte() {
    let shapes = [(4096, 4096, 64), (4096, 1024, 64), (1024, 1024, 4), (1024, 1024, 64)];
    for (rows, columns, channels) in shapes {
        let traffic = measure_traffic(&compile_program(
            &generate_matvec_source(rows, columns),
            create_aam_target(channels),
        ));
        assert!(
            traffic.load_payload >= rows * columns * 2 && traffic.triggers >= rows * columns / 128
        );
        let ratio = |numerator: usize, denominator: usize| numerator as f64 / denominator as f64;
        let load = ratio(traffic.load_payload, traffic.load_bytes);
        let replies = ratio(traffic.reply_payload, traffic.reply_bytes);
        let trigger = ratio(traffic.kernel_bytes - traffic.register_payload, traffic.triggers);
        println!(
            "{rows}x{columns} on {channels}, {} triggers each: payload {load:.3} and {replies:.3}; a trigger takes \
             {trigger:.2} bytes, or {:.2} with register data",
            traffic.triggers / channels,
            ratio(traffic.kernel_bytes, traffic.triggers)
        );
        assert!(load >= 0.9 && replies >= 0.9);
        // Below 512 triggers per channel, mode changes and partial-sum reads dominate the traffic.
        assert!(trigger < 1.0 || traffic.triggers / channels < 512);
    }
}

#[test]
fn host_driven_operation_encodes_smaller_than_burst() {
    let hd = Target::from_built_in("hd").unwrap().with_channels(4).unwrap();
    let traffic = measure_traffic(&compile_program(&generate_matvec_source(1024, 1024), hd));
    let bytes_per_operation = traffic.kernel_bytes as f64 / traffic.triggers as f64;
    println!("1024x1024 on 4 channels of hd: an operation takes {bytes_per_operation:.2} bytes");
    assert!(bytes_per_operation < 1.5 * SHORT_BYTES as f64);
}
