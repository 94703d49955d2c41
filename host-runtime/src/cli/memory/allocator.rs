//! The system's allocator, with an error message instead of an abort when an allocation fails.
//!
//! Stable Rust has no hook for allocation errors.

use std::alloc::{GlobalAlloc, Layout, System};

use super::exit::exit_out_of_memory;

struct ReportingAllocator;

#[global_allocator]
static ALLOCATOR: ReportingAllocator = ReportingAllocator;

#[inline]
fn check_allocation(pointer: *mut u8, byte_count: usize) -> *mut u8 {
    if pointer.is_null() {
        std::hint::cold_path();
        exit_out_of_memory(format_args!("cannot allocate {byte_count} bytes"));
    }
    pointer
}

// SAFETY: every method forwards its arguments to `System` and returns its result, and
// `exit_out_of_memory` does not unwind.
#[expect(unsafe_code)]
unsafe impl GlobalAlloc for ReportingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's guarantees are those that `System` requires.
        check_allocation(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as in `alloc`.
        check_allocation(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: as in `alloc`, and `pointer` came from `System`.
        check_allocation(unsafe { System.realloc(pointer, layout, new_size) }, new_size)
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as in `realloc`.
        unsafe { System.dealloc(pointer, layout) }
    }
}
