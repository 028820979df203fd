//! Vectors as plain arrays, for native tests and for Wasm without SIMD.

use super::VECTOR;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Vector([u8; VECTOR]);

impl Vector {
    pub const ZERO: Self = Self([0; VECTOR]);

    /// Vector number `index` from the start of `text`.
    ///
    /// # Safety
    /// This is unsafe only to match the SIMD version.
    pub unsafe fn load(text: &[u8], index: usize) -> Self {
        // Any filler would do. Quotes make tests fail if it is ever taken for text.
        let byte = |at| *text.get(index * VECTOR + at).unwrap_or(&b'"');
        Self(std::array::from_fn(byte))
    }

    pub fn matches(self, other: Self) -> u16 {
        mask(|at| self.0[at] == other.0[at])
    }

    pub fn any_or_below<const M: usize>(self, set: [u8; M], limit: i8) -> u16 {
        mask(|at| set.contains(&self.0[at]) || self.0[at].cast_signed() < limit)
    }
}

fn mask(marked: impl Fn(usize) -> bool) -> u16 {
    (0..VECTOR).rfold(0, |bits, at| bits << 1 | u16::from(marked(at)))
}
