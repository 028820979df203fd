//! Vectors in Wasm SIMD, which read past the end of a text rather than test its length.

use std::alloc::{GlobalAlloc, Layout, System};
use std::arch::wasm32::*;
use std::ptr;

use super::Long;

#[derive(Clone, Copy)]
#[repr(C, packed)]
pub(super) struct Vector(v128);

impl Vector {
    pub const ZERO: Self = Self(u64x2(0, 0));

    /// Vector number `index` from the start of `text`.
    ///
    /// # Safety
    /// It must lie within the width of a long block.
    #[inline(always)]
    pub unsafe fn load(text: &[u8], index: usize) -> Self {
        let start = ptr::with_exposed_provenance::<Self>(text.as_ptr().expose_provenance());
        // SAFETY: all of a Wasm memory can be read, and `Padded` keeps its end away from any text. The read is
        // volatile, so the compiler assumes nothing of the bytes past `text`, which callers ignore.
        unsafe { start.add(index).read_volatile() }
    }

    #[inline(always)]
    pub fn matches(self, other: Self) -> u16 {
        u8x16_bitmask(u8x16_eq(self.0, other.0))
    }

    #[inline(always)]
    pub fn any_or_below<const M: usize>(self, set: [u8; M], limit: i8) -> u16 {
        let below = i8x16_lt(self.0, i8x16_splat(limit));
        u8x16_bitmask(set.iter().fold(below, |hits, &byte| {
            v128_or(hits, u8x16_eq(self.0, u8x16_splat(byte)))
        }))
    }
}

/// The usual allocator, with a long block to spare after each allocation. The stack and statics need none: the input
/// buffer is allocated before any filter runs, and lies above them.
struct Padded;

#[global_allocator]
static ALLOCATOR: Padded = Padded;

fn padded(size: usize, align: usize) -> Option<Layout> {
    Layout::from_size_align(size + Long::WIDTH, align).ok()
}

// SAFETY: each call goes to the system's allocator, with every size padded alike.
unsafe impl GlobalAlloc for Padded {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        padded(layout.size(), layout.align())
            .map_or(ptr::null_mut(), |layout| unsafe { System.alloc(layout) })
    }

    unsafe fn dealloc(&self, at: *mut u8, layout: Layout) {
        if let Some(layout) = padded(layout.size(), layout.align()) {
            unsafe { System.dealloc(at, layout) }
        }
    }

    unsafe fn realloc(&self, at: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        match [layout.size(), size].map(|size| padded(size, layout.align())) {
            [Some(old), Some(new)] => unsafe { System.realloc(at, old, new.size()) },
            _ => ptr::null_mut(),
        }
    }
}
