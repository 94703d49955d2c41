//! Sessions with the `plain` controller, which queues and reorders transactions.

use std::sync::Mutex;

use fimdram_arch::{Address, Bank, Burst, Channel, Column, Cycle, Row, Target, Transaction};
use fimdram_driver::{DeviceSpec, Observers, Payloads, Port, Session, replay};
use fimdram_trace::check::check_file;
use fimdram_trace::text::Reader;
use tempfile::NamedTempFile;

const CHANNEL_COUNT: usize = 4;
const ADDRESS_COUNT: usize = 1500;

fn create_target(timing_keys: &str) -> Target {
    let text = format!(
        "extends = 'aam'\ncontroller = 'plain'\ngeometry.channels = {CHANNEL_COUNT}\n\
         [timing]\n{timing_keys}"
    );
    Target::from_toml(&text).unwrap()
}

/// Maps `index` to a distinct address, in a sequence that the controller reorders.
fn get_address(index: usize) -> Address {
    let scattered = index * 733 % 2048;
    let (bank, row, column) = (scattered % 16, scattered / 16 % 4, scattered / 64);
    Address { bank: Bank(bank as u8), row: Row(row as u16), column: Column(column as u8) }
}

fn get_data(channel: Channel, index: usize) -> Burst {
    Burst([channel.0 << 12 | index as u16; 16])
}

/// Writes per-channel data in jobs of `job_length` transactions, reads it back, and returns the end
/// cycle.
fn write_and_read(target: &Target, observers: Observers, job_length: usize) -> Cycle {
    let mut session = Session::new(target, DeviceSpec::Model.open(target).unwrap(), observers);
    for start in (0..ADDRESS_COUNT).step_by(job_length) {
        let indices = start..ADDRESS_COUNT.min(start + job_length);
        // Channels that share a controller are split while their WRs are in its queue.
        let group_keys = [0, 1, 2, 3].map(|channel| Some(channel * start / ADDRESS_COUNT));
        let job = |port: &mut Port| {
            let write =
                |index| Transaction::Write(get_address(index), get_data(port.channel(), index));
            let fill = |channel, payloads: &mut Payloads| {
                indices
                    .clone()
                    .for_each(|index| payloads[index - start] = get_data(channel, index));
            };
            port.send_with_payloads(&indices.clone().map(write).collect::<Vec<_>>(), fill)
        };
        session.run_alike(&group_keys, job).unwrap();
    }
    let received = Mutex::new(vec![Vec::new(); CHANNEL_COUNT]);
    let reads: Vec<_> =
        (0..ADDRESS_COUNT).map(|index| Transaction::Read(get_address(index))).collect();
    let job = |port: &mut Port| {
        let receive = |channel: Channel, bursts: &[Burst]| {
            received.lock().unwrap()[channel.index()].extend_from_slice(bursts);
        };
        // `receive` must not get the data of these RDs.
        port.send(&reads[..10])?;
        port.exchange(&reads[10..], |_, _| {}, receive)?;
        let channel = port.channel();
        assert!(port.drain_reads().eq((0..10).map(|index| get_data(channel, index))));
        Ok(())
    };
    session.run_alike(&[Some(0); CHANNEL_COUNT], job).unwrap();
    for (channel, actual) in (0..).map(Channel).zip(received.into_inner().unwrap()) {
        assert!(actual.into_iter().eq((10..ADDRESS_COUNT).map(|index| get_data(channel, index))));
    }
    let end = session.barrier();
    assert_eq!(session.activity().breakdown.sum_cycles(), end.0);
    assert_eq!(session.finish().unwrap().violations, []);
    end
}

#[test]
fn data_and_cycles_are_independent_of_job_length_and_sharing() {
    let shared_buses = "channels_per_bus = 2\ncommand_bus = 'split'";
    let staggered = "refresh_stagger = 700\nper_bank_refresh = { same_bank = 160, other_bank = 8 }";
    for target in ["", shared_buses, staggered].map(create_target) {
        let files = [(); 2].map(|()| NamedTempFile::new().unwrap());
        let [trace, stream] =
            files.each_ref().map(|file| Some(Box::new(file.reopen().unwrap()) as _));
        let expected = write_and_read(&target, Observers { check: true, trace, stream }, 100);
        for job_length in [7, 100, ADDRESS_COUNT] {
            let observers = Observers { check: true, ..Observers::default() };
            assert_eq!(write_and_read(&target, observers, job_length), expected);
        }

        let [trace, stream] = files.map(|file| std::fs::read(file.path()).unwrap());
        let report = check_file(&mut Reader::new(&trace[..]).unwrap(), &target, &[]).unwrap();
        assert_eq!(report.violations, []);
        for (text, breakdown_total) in [(trace, None), (stream, Some(expected.0))] {
            let mut device = DeviceSpec::Model.open(&target).unwrap();
            let mut reader = Reader::new(&text[..]).unwrap();
            let report = replay(&mut reader, &target, &mut *device, None).unwrap();
            assert_eq!((report.cycles, report.mismatch_count), (expected, 0));
            assert_eq!(report.reads_compared as usize, CHANNEL_COUNT * ADDRESS_COUNT);
            assert_eq!(report.breakdown.map(|breakdown| breakdown.sum_cycles()), breakdown_total);
        }
    }
}

#[test]
fn drains_reads_in_stream_order_while_others_are_queued() {
    let target = create_target("");
    let mut session =
        Session::new(&target, DeviceSpec::Model.open(&target).unwrap(), Observers::default());
    let list_data = || (0..ADDRESS_COUNT).map(|index| get_data(Channel(0), index));
    let addresses = || (0..ADDRESS_COUNT).map(get_address);
    let writes =
        addresses().zip(list_data()).map(|(address, data)| Transaction::Write(address, data));
    let reads: Vec<_> = addresses().map(Transaction::Read).collect();
    // The RDs at the end of this job are still queued when the next one starts.
    let first_job: Vec<_> = writes.chain(reads[..5].iter().copied()).collect();
    session.run(1, |port| port.send(&first_job)).unwrap();
    let job = |port: &mut Port| {
        port.send(&reads)?;
        let mut actual: Vec<_> = port.drain_reads().collect();
        assert!((1..ADDRESS_COUNT).contains(&actual.len()));
        port.flush()?;
        actual.extend(port.drain_reads());
        assert!(actual.into_iter().eq(list_data()));
        Ok(())
    };
    session.run(1, job).unwrap();
}
