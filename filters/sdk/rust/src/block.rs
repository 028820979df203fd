//! Sixteen bytes at a time: with Wasm SIMD where the target has it, and plain loops elsewhere.

pub(crate) const WIDTH: usize = 16;

pub(crate) use lanes::Block;

/// One bit for each byte of a block.
#[derive(Clone, Copy)]
pub(crate) struct Mask(u32);

impl Mask {
    /// The index of the first marked byte, or `WIDTH` if there is none.
    #[inline(always)]
    pub fn first(self) -> usize {
        (self.0 | 1 << WIDTH).trailing_zeros() as usize
    }
}

impl Block {
    /// The first `WIDTH` bytes, padded with zeros. Short input takes two overlapping loads, never one past its end.
    #[inline(always)]
    pub fn load(bytes: &[u8]) -> Self {
        let len = bytes.len();
        if let Some(whole) = bytes.first_chunk() {
            Self::from_array(whole)
        } else if let (Some(&head), Some(&tail)) = (bytes.first_chunk(), bytes.last_chunk()) {
            let high = u64::from_le_bytes(tail) >> 8 >> (8 * (15 - len));
            Self::from_halves(u64::from_le_bytes(head), high)
        } else if let (Some(&head), Some(&tail)) = (bytes.first_chunk(), bytes.last_chunk()) {
            let tail = u64::from(u32::from_le_bytes(tail)) << (8 * (len - 4));
            Self::from_halves(u64::from(u32::from_le_bytes(head)) | tail, 0)
        } else if len > 0 {
            let byte = |index: usize| u64::from(bytes[index]) << (8 * index);
            Self::from_halves(byte(0) | byte(len / 2) | byte(len - 1), 0)
        } else {
            Self::from_halves(0, 0)
        }
    }

    /// # Safety
    /// `to` must have room for `WIDTH` bytes.
    #[inline(always)]
    pub unsafe fn store(self, to: *mut u8) {
        unsafe { to.cast::<Self>().write_unaligned(self) }
    }
}

#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
mod lanes {
    use std::arch::wasm32::*;

    use super::{Mask, WIDTH};

    #[derive(Clone, Copy)]
    #[repr(transparent)]
    pub(crate) struct Block(v128);

    impl Block {
        #[inline(always)]
        pub(super) fn from_array(bytes: &[u8; WIDTH]) -> Self {
            // SAFETY: the array is as wide as a vector, and the load needs no alignment.
            Self(unsafe { v128_load(bytes.as_ptr().cast()) })
        }

        #[inline(always)]
        pub(super) fn from_halves(low: u64, high: u64) -> Self {
            Self(u64x2(low, high))
        }

        #[inline(always)]
        pub fn any_of<const N: usize>(self, set: [u8; N]) -> Mask {
            Mask(u8x16_bitmask(self.equal_to_any(set)).into())
        }

        /// Marks quotes, backslashes, control bytes and (being negative as `i8`) all that is not ASCII.
        #[inline(always)]
        pub fn json_specials(self) -> Mask {
            let unprintable = i8x16_lt(self.0, i8x16_splat(0x20));
            Mask(u8x16_bitmask(v128_or(unprintable, self.equal_to_any(*b"\"\\"))).into())
        }

        #[inline(always)]
        fn equal_to_any<const N: usize>(self, set: [u8; N]) -> v128 {
            set.iter().fold(u8x16_splat(0), |hits, &byte| {
                v128_or(hits, u8x16_eq(self.0, u8x16_splat(byte)))
            })
        }
    }
}

#[cfg(not(all(target_arch = "wasm32", target_feature = "simd128")))]
mod lanes {
    use super::{Mask, WIDTH};

    #[derive(Clone, Copy)]
    #[repr(transparent)]
    pub(crate) struct Block([u8; WIDTH]);

    impl Block {
        pub(super) fn from_array(bytes: &[u8; WIDTH]) -> Self {
            Self(*bytes)
        }

        pub(super) fn from_halves(low: u64, high: u64) -> Self {
            Self((u128::from(high) << 64 | u128::from(low)).to_le_bytes())
        }

        pub fn any_of<const N: usize>(self, set: [u8; N]) -> Mask {
            self.mark(|byte| set.contains(&byte))
        }

        /// Marks quotes, backslashes, control bytes and all that is not ASCII.
        pub fn json_specials(self) -> Mask {
            self.mark(|byte| matches!(byte, b'"' | b'\\' | ..0x20 | 0x80..))
        }

        fn mark(self, test: impl Fn(u8) -> bool) -> Mask {
            Mask(
                self.0
                    .iter()
                    .rfold(0, |bits, &byte| bits << 1 | u32::from(test(byte))),
            )
        }
    }
}
