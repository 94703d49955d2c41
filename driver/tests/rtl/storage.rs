//! Tests the mapping of rows to a memory that is smaller than the target's address space.

use fimdram_arch::{Burst, Channel, Target};
use fimdram_driver::link::LinkDevice;
use fimdram_driver::rtl::{Rtl, RtlOptions, Simulation};
use fimdram_driver::{Device, DeviceError, Footprint};

use crate::builder::{CommandBuilder, make_address};
use crate::{Batches, run_batches};

const ROW_BYTES: u64 = 16 << 10;
/// Of the 2048 frames in 32 MB, four store the hash table's headers.
const USABLE_FRAMES: u64 = 2044;

fn open_32_mb_device(target: &Target) -> LinkDevice<Simulation> {
    let options = RtlOptions { memory_bytes: 32 << 20, vcd: None };
    let rtl = Rtl::build(target, &options, || ()).unwrap();
    LinkDevice::open(rtl.start_simulation().unwrap(), target).unwrap()
}

fn unwrap_capacity_error(result: Result<(), DeviceError>) -> (u64, u64) {
    match result {
        Err(DeviceError::Capacity { unit: "bytes", needed, available }) => (needed, available),
        other => panic!("expected a capacity error in bytes, found {other:?}"),
    }
}

#[test]
#[ignore = "needs Verilator"]
fn rejects_oversized_footprint_with_required_bytes() {
    let mut device = open_32_mb_device(&Target::aam());
    device.reserve(Footprint { channel_count: 64, row_count: 30 }).unwrap();
    let result = device.reserve(Footprint { channel_count: 64, row_count: 31 });
    assert_eq!(unwrap_capacity_error(result), (64 * 32 * ROW_BYTES, USABLE_FRAMES * ROW_BYTES));
}

#[test]
#[ignore = "needs Verilator"]
fn fills_memory_without_aliasing_and_rejects_extra_row() {
    let target = Target::aam().with_channels(1024).unwrap();
    let mut device = open_32_mb_device(&target);
    // Many of these (channel, row) keys collide in the hash table.
    let rows: Vec<u16> =
        (0..510).map(|n| (n % 8 / 4 * 0x2000) | (n % 4 * 1024) | (n / 8)).collect();
    let (mut writes, mut reads, mut expected) = (Batches::new(), Batches::new(), Vec::new());
    for channel in [0, 1, 64, 1023] {
        let mut builder = CommandBuilder::new(&target);
        let mut addresses = Vec::new();
        for &row in &rows {
            for (bank, column) in [(0, 0), (15, 31)] {
                let data = Burst(std::array::from_fn(|lane| [channel, row, bank, 1][lane % 4]));
                let address = make_address(bank as u8, row, column);
                builder.write(address, data);
                addresses.push((address, data));
            }
        }
        writes.push((Channel(channel), std::mem::take(&mut builder.commands)));
        for (address, data) in addresses.into_iter().chain([(make_address(7, 0, 9), Burst::ZERO)]) {
            builder.read(address);
            expected.push(data);
        }
        reads.push((Channel(channel), builder.commands));
    }
    run_batches(&mut device, &writes).unwrap();
    assert!(run_batches(&mut device, &reads).unwrap() == expected);

    let mut builder = CommandBuilder::new(&target);
    builder.write(make_address(3, 999, 0), Burst::ZERO);
    let result = run_batches(&mut device, &vec![(Channel(0), builder.commands)]).map(drop);
    assert_eq!(
        unwrap_capacity_error(result),
        ((USABLE_FRAMES + 1) * ROW_BYTES, USABLE_FRAMES * ROW_BYTES)
    );
}
