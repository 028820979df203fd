//! Many bytes at a time: with Wasm SIMD where the target has it, and plain loops elsewhere.
//!
//! The host checks the bounds of each memory access, and burns fuel at each turn of a loop. So the code built on this
//! handles text that fits a short block inline, with no loop, and calls a function for the rest.

#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
#[path = "block/simd.rs"]
mod lanes;
#[cfg(not(all(target_arch = "wasm32", target_feature = "simd128")))]
#[path = "block/plain.rs"]
mod lanes;

use lanes::Vector;

const VECTOR: usize = 16;

pub(crate) type Tiny = Block<1>;
pub(crate) type Short = Block<2>;
pub(crate) type Long = Block<4>;

/// `N` vectors of bytes. Its tests give a mask, with one bit for each byte.
#[derive(Clone, Copy)]
pub(crate) struct Block<const N: usize>([Vector; N]);

/// The index of the first byte that `mask` marks, or 64 if there is none.
#[inline(always)]
pub(crate) fn first(mask: u64) -> usize {
    mask.trailing_zeros() as usize
}

// Both `load` and `store` start at the far end, so that one bounds check can cover the whole block.
impl<const N: usize> Block<N> {
    pub const WIDTH: usize = N * VECTOR;

    /// The first `WIDTH` bytes of `text`. Past its end they are arbitrary.
    #[inline(always)]
    pub fn load(text: &[u8]) -> Self {
        const { assert!(N <= 4) };
        let mut vectors = [Vector::ZERO; N];
        for index in (0..N).rev() {
            // SAFETY: the vector lies within the width of a long block.
            vectors[index] = unsafe { Vector::load(text, index) };
        }
        Self(vectors)
    }

    /// # Safety
    /// `to` must have room for `WIDTH` bytes.
    #[inline(always)]
    pub unsafe fn store(self, to: *mut u8) {
        for index in (0..N).rev() {
            unsafe {
                to.cast::<Vector>()
                    .add(index)
                    .write_unaligned(self.0[index])
            }
        }
    }

    #[inline(always)]
    pub fn any_of<const M: usize>(self, set: [u8; M]) -> u64 {
        self.mask(|index| self.0[index].any_or_below(set, i8::MIN))
    }

    /// Marks quotes, backslashes, control bytes and (being negative as `i8`) all that is not ASCII.
    #[inline(always)]
    pub fn json_specials(self) -> u64 {
        self.mask(|index| self.0[index].any_or_below(*b"\"\\", 0x20))
    }

    #[inline(always)]
    pub fn differences(self, other: Self) -> u64 {
        self.mask(|index| !self.0[index].matches(other.0[index]))
    }

    #[inline(always)]
    fn mask(self, mark: impl Fn(usize) -> u16) -> u64 {
        (0..N).fold(0, |mask, index| {
            mask | u64::from(mark(index)) << (VECTOR * index)
        })
    }
}
