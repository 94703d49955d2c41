//! Exits shortly before Linux's out-of-memory killer would end the process without a message.

use std::io;
use std::thread;
use std::time::Duration;

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use super::exit::exit_out_of_memory;

const MIB: u64 = 1 << 20;
/// The command exits when less memory than this is available.
const RESERVE_BYTES: u64 = 48 * MIB;
/// An upper bound on how fast one core can fault in new pages.
const MAX_BYTES_PER_SECOND_PER_CORE: f64 = 8e9;
const MIN_POLL_INTERVAL: Duration = Duration::from_millis(2);
/// Most commands end before the first poll.
const START_DELAY: Duration = Duration::from_millis(20);

struct MemoryUsage {
    resident_bytes: u64,
    available_bytes: u64,
}

pub fn spawn_monitor() -> io::Result<()> {
    thread::Builder::new().spawn(poll_memory_usage).map(drop)
}

/// Returns only if `/proc` cannot be read.
fn poll_memory_usage() -> Option<()> {
    thread::sleep(START_DELAY);
    let mut system = System::new().ok()?;
    let core_count = thread::available_parallelism().map_or(1, usize::from);
    let max_bytes_per_second = MAX_BYTES_PER_SECOND_PER_CORE * core_count as f64;
    loop {
        let MemoryUsage { resident_bytes, available_bytes } = measure_usage(&mut system)?;
        // A small process is not the cause of a shortage, and not the one that the kernel kills.
        if available_bytes < RESERVE_BYTES && resident_bytes > 2 * RESERVE_BYTES {
            exit_out_of_memory(format_args!(
                "the process uses {} MiB, and only {} MiB more are available",
                resident_bytes / MIB,
                available_bytes / MIB
            ));
        }
        let headroom_bytes = available_bytes.saturating_sub(RESERVE_BYTES);
        let time_to_exhaustion =
            Duration::from_secs_f64(headroom_bytes as f64 / max_bytes_per_second);
        thread::sleep(time_to_exhaustion.max(MIN_POLL_INTERVAL));
    }
}

fn measure_usage(system: &mut System) -> Option<MemoryUsage> {
    let pid = sysinfo::get_current_pid().ok()?;
    let refresh_kind = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, refresh_kind);
    system.refresh_memory();
    let process = system.process(pid)?;
    // A cgroup's `free_memory` excludes the page cache, which the kernel can reclaim.
    let cgroup_bytes = (process.cgroup_limits())
        .map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
    Some(MemoryUsage {
        resident_bytes: process.memory(),
        available_bytes: system.available_memory().min(cgroup_bytes) + system.free_swap(),
    })
}
