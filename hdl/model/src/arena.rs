//! An arena that allocates row storage from huge pages.
//!
//! Page faults on small pages would take a third of the run time. One channel rarely fills a huge
//! page, so channels on the same thread share pages.

use std::cell::{Cell, RefCell};
use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::{Arc, Weak};

use fimdram_arch::Burst;
use memmap2::{MmapOptions, MmapRaw};

const HUGE_PAGE_BYTES: usize = 2 << 20;

thread_local! {
    /// This thread's current mapping, and the number of bytes allocated from its huge page.
    static CURRENT_MAPPING: RefCell<(Weak<MmapRaw>, usize)> =
        const { RefCell::new((Weak::new(), 0)) };
}

/// A zero-initialised array of bursts. A mapping is unmapped when its last block is dropped.
#[derive(Debug)]
pub struct ArenaBlock {
    bursts: NonNull<[Cell<Burst>]>,
    _map: Arc<MmapRaw>,
}

// SAFETY: a block owns its bursts exclusively, like a `Box`.
#[allow(unsafe_code)]
unsafe impl Send for ArenaBlock {}

impl ArenaBlock {
    pub fn new(burst_count: usize) -> ArenaBlock {
        let bytes = burst_count * Burst::BYTES;
        assert!(
            bytes <= HUGE_PAGE_BYTES,
            "block of {bytes} bytes exceeds the huge page size of {HUGE_PAGE_BYTES}"
        );
        CURRENT_MAPPING.with_borrow_mut(|(current, allocated_bytes)| {
            let map = current
                .upgrade()
                .filter(|_| *allocated_bytes + bytes <= HUGE_PAGE_BYTES)
                .unwrap_or_else(|| {
                    let map = Arc::new(map_huge_page());
                    (*current, *allocated_bytes) = (Arc::downgrade(&map), 0);
                    map
                });
            let start = map.as_mut_ptr().wrapping_add(get_page_offset(&map) + *allocated_bytes);
            *allocated_bytes += bytes;
            let start = NonNull::new(start.cast()).expect("a mapping has a non-null address");
            ArenaBlock { bursts: NonNull::slice_from_raw_parts(start, burst_count), _map: map }
        })
    }
}

impl Deref for ArenaBlock {
    type Target = [Cell<Burst>];

    #[inline(always)]
    fn deref(&self) -> &[Cell<Burst>] {
        // SAFETY: the bursts are aligned, are within a mapping that the block keeps alive, and
        // overlap no other block. Every bit pattern is a valid `Burst`.
        #[allow(unsafe_code)]
        unsafe {
            self.bursts.as_ref()
        }
    }
}

/// Maps twice the huge page size, to contain one aligned page. The remainder is never accessed, so
/// it uses no physical memory.
fn map_huge_page() -> MmapRaw {
    let map = MmapOptions::new().len(2 * HUGE_PAGE_BYTES).map_anon();
    // A panic hook can report the `io::Error`; `handle_alloc_error` would abort.
    let map = map.unwrap_or_else(|error| std::panic::panic_any(error));
    let map = MmapRaw::from(map);
    // Ignore failure: small pages are slower but correct.
    #[cfg(target_os = "linux")]
    map.advise(memmap2::Advice::HugePage).ok();
    map
}

fn get_page_offset(map: &MmapRaw) -> usize {
    map.as_ptr().addr().wrapping_neg() % HUGE_PAGE_BYTES
}
