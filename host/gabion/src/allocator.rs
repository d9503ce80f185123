//! A run makes many small values, and frees them on other threads, at which the system's allocator is slow.
//! mimalloc in turn copies a large buffer to grow it, and keeps it for a second once it is freed, which adds
//! a third to the peak of a large run. So each gets the sizes that it is good at.

use std::alloc::{GlobalAlloc, Layout, System};

use mimalloc::MiMalloc;

const LARGE: usize = 1 << 20;

const HUGE: usize = 16 << 20;

pub(crate) struct BySize;

// SAFETY: a block's size picks its allocator, and callers give the same size for as long as the block lives.
#[expect(unsafe_code, reason = "an allocator has no safe interface")]
unsafe impl GlobalAlloc for BySize {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() < LARGE {
            return unsafe { MiMalloc.alloc(layout) };
        }
        make_room(layout.size());
        unsafe { System.alloc(layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        match layout.size() < LARGE {
            true => unsafe { MiMalloc.alloc_zeroed(layout) },
            false => unsafe { System.alloc_zeroed(layout) },
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match layout.size() < LARGE {
            true => unsafe { MiMalloc.dealloc(block, layout) },
            false => unsafe { System.dealloc(block, layout) },
        }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        match (layout.size() < LARGE, size < LARGE) {
            (true, true) => unsafe { MiMalloc.realloc(block, layout, size) },
            (false, false) => {
                make_room(size);
                unsafe { System.realloc(block, layout, size) }
            }
            // SAFETY: the caller promises that `size` fits the alignment, and both blocks hold the bytes that are copied.
            _ => unsafe {
                let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                if !moved.is_null() {
                    moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                    self.dealloc(block, layout);
                }
                moved
            },
        }
    }
}

/// Has mimalloc give back what it keeps, since the system's allocator cannot use that.
#[expect(unsafe_code, reason = "it is a C function")]
fn make_room(size: usize) {
    if size >= HUGE {
        // SAFETY: any thread may call it at any time outside mimalloc itself.
        unsafe { libmimalloc_sys::mi_collect(true) };
    }
}

#[cfg(test)]
mod tests {
    use super::{HUGE, LARGE};

    #[test]
    fn a_buffer_keeps_its_bytes_as_it_grows_and_shrinks_across_the_border() {
        let mut buffer = vec![7_u8; 100];
        for size in [LARGE - 1, LARGE, HUGE, LARGE - 1, 100] {
            buffer.reserve_exact(size - buffer.len());
            buffer.shrink_to(size);
            assert_eq!((buffer.capacity(), &buffer[..]), (size, &[7; 100][..]));
        }
    }
}
