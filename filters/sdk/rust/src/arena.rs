//! Room for what a filter reads from the host during one event or timer.

use std::cell::UnsafeCell;
use std::mem::MaybeUninit;

use crate::abi::table;

const FIRST_CAPACITY: usize = 16 << 10;

/// Memory into which the host copies a value, if that fits.
pub(crate) type Room<'r> = &'r mut [MaybeUninit<u8>];

/// An append-only buffer. One that it outgrows is kept until it is cleared, so what was read stays put.
pub(crate) struct Arena(UnsafeCell<Buffers>);

struct Buffers {
    current: Vec<u8>,
    outgrown: Vec<Vec<u8>>,
}

impl Arena {
    pub const fn new() -> Self {
        Self(UnsafeCell::new(Buffers {
            current: Vec::new(),
            outgrown: Vec::new(),
        }))
    }

    #[inline]
    pub fn clear(&mut self) {
        let buffers = self.0.get_mut();
        if !buffers.current.is_empty() {
            buffers.current.clear();
            buffers.outgrown.clear();
        }
    }

    /// Keeps the value that an import reads. The import returns the value's size, if there is one, and fills the start
    /// of its room if that is large enough.
    #[inline]
    pub fn read(&self, import: impl Fn(Room) -> Option<usize>) -> Option<&[u8]> {
        // SAFETY: an import never comes back here, so this is the only reference to the buffers themselves.
        let buffers = unsafe { &mut *self.0.get() };
        loop {
            let size = import(buffers.current.spare_capacity_mut())?;
            let start = buffers.current.len();
            if size > buffers.current.capacity() - start {
                buffers.grow(size);
                continue;
            }
            // SAFETY: the import has filled these bytes, and they stay put until `clear`, which needs `&mut self`.
            unsafe {
                buffers.current.set_len(start + size);
                return Some(table(buffers.current.as_ptr().add(start), size));
            }
        }
    }
}

impl Buffers {
    #[cold]
    fn grow(&mut self, size: usize) {
        let capacity = size.max(2 * self.current.len()).max(FIRST_CAPACITY);
        self.outgrown.push(std::mem::replace(
            &mut self.current,
            Vec::with_capacity(capacity),
        ));
    }
}
