//! The system's allocator, which remembers a refusal so that the abort that may follow can be explained.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    /// The size of the last request that this thread was refused.
    pub static REFUSED: Cell<Option<usize>> = const { Cell::new(None) };
    /// The size of this thread's largest request.
    #[cfg(test)]
    pub static LARGEST: Cell<usize> = const { Cell::new(0) };
}

#[global_allocator]
static ALLOCATOR: Watched = Watched;

struct Watched;

fn watch(bytes: usize, granted: *mut u8) -> *mut u8 {
    #[cfg(test)]
    LARGEST.set(bytes.max(LARGEST.get()));
    if granted.is_null() {
        REFUSED.set(Some(bytes));
    }
    granted
}

// SAFETY: each call goes to `System` unchanged, and `watch` neither allocates nor unwinds.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are those that `System` needs.
        watch(layout.size(), unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        watch(layout.size(), unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: as above.
        watch(bytes, unsafe { System.realloc(block, layout, bytes) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}
