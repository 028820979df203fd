//! The records that answer one call from the host.

use std::ptr;

use crate::Writer;
use crate::abi::{Control, table};

pub(crate) const RECORD_HEAD: usize = 12;
const FIRST_CAPACITY: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Op(pub u16);

impl Op {
    pub const DROP: Self = Self(1);
    pub const FAIL: Self = Self(2);
    pub const SET_BODY: Self = Self(3);
    pub const REMOVE_BODY: Self = Self(4);
    pub const SET_HEADER: Self = Self(5);
    pub const REMOVE_HEADER: Self = Self(6);
    pub const ROUTE: Self = Self(7);
    pub const EMIT: Self = Self(8);
    pub const COUNT: Self = Self(9);
    pub const SET_FIELD: Self = Self(10);
    pub const SET_FIELD_TEXT: Self = Self(11);
    pub const REMOVE_FIELD: Self = Self(12);

    /// The same op, aimed at the last emitted event.
    pub const fn emitted(self) -> Self {
        Self(self.0 | 0x100)
    }
}

/// Bytes of a finished record. They stay put until the next [`Reply::reset`].
#[derive(Clone, Copy)]
pub(crate) struct Span(*const u8, usize);

impl Span {
    #[inline]
    pub fn of(bytes: &[u8]) -> Self {
        Self(bytes.as_ptr(), bytes.len())
    }

    /// # Safety
    /// The reply must not be reset during `'a`.
    #[inline]
    pub unsafe fn bytes<'a>(self) -> &'a [u8] {
        unsafe { table(self.0, self.1) }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Record {
    pub name: Span,
    pub value: Span,
}

/// An append-only buffer. A buffer that it outgrows is kept until the next call, which is what lets a filter hold
/// on to an edited body or header while it makes further edits.
#[repr(C)]
pub(crate) struct Reply {
    pub control: Control,
    buffer: Vec<u8>,
    outgrown: Vec<Vec<u8>>,
    /// The current event's header edits, one per name. `None` removes the header.
    pub header_edits: Vec<(Span, Option<Span>)>,
}

impl Reply {
    pub const EMPTY: Self = Self {
        control: Control {
            cursor: 0,
            reply_ptr: ptr::null_mut(),
            reply_len: 0,
            flags: 0,
            tick_ms: 0,
        },
        header_edits: Vec::new(),
        buffer: Vec::new(),
        outgrown: Vec::new(),
    };

    pub fn reset(&mut self) {
        self.outgrown.clear();
        self.move_cursor(0);
        publish(&mut self.control.reply_len, 0);
    }

    #[inline]
    pub fn move_cursor(&mut self, index: u32) {
        // Reading the last field first lets the host leave out the bounds checks for the others.
        if !self.header_edits.is_empty() {
            self.header_edits.clear();
        }
        publish(&mut self.control.cursor, index);
    }

    #[inline(always)]
    pub fn put(&mut self, op: Op, name: &[u8], value: &[u8]) -> Record {
        self.write(op, name, |out| out.bytes(value)).0
    }

    pub fn count(&mut self, counter: &str, amount: u64) {
        self.put(Op::COUNT, counter.as_bytes(), &amount.to_le_bytes());
    }

    /// Adds a record whose value `fill` writes in place.
    #[inline(always)]
    pub fn write<R>(
        &mut self,
        op: Op,
        name: &[u8],
        fill: impl FnOnce(&mut Writer) -> R,
    ) -> (Record, R) {
        assert!(
            name.len() <= u16::MAX.into(),
            "the name of a header, channel, counter or field is longer than 65535 bytes"
        );
        let (event, start) = (self.control.cursor, self.control.reply_len);
        let mut out = Writer::new(self, RECORD_HEAD);
        out.bytes(name);
        let result = fill(&mut out);
        let end = out.offset();
        let value_len = end - start - RECORD_HEAD - name.len();
        let head = [
            event,
            u32::from(op.0) | (name.len() as u32) << 16,
            value_len as u32,
        ];

        // SAFETY: the buffer reaches `end`, and the writer has filled all of the record but its head.
        let record = unsafe {
            let at = self.control.reply_ptr.add(start);
            for index in (0..head.len()).rev() {
                at.cast::<u32>()
                    .add(index)
                    .write_unaligned(head[index].to_le());
            }
            Record {
                name: Span(at.add(RECORD_HEAD), name.len()),
                value: Span(at.add(RECORD_HEAD + name.len()), value_len),
            }
        };
        publish(&mut self.control.reply_len, end);
        (record, result)
    }

    /// Makes room for `more` bytes after `at`, the end of what is written, and returns where that is now.
    #[inline(always)]
    pub fn reserve(&mut self, at: *mut u8, more: usize) -> *mut u8 {
        let used = at.addr() - self.control.reply_ptr.addr();
        if self.buffer.capacity() - used >= more {
            at
        } else {
            self.grow(used, more)
        }
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, used: usize, more: usize) -> *mut u8 {
        let capacity = used
            .saturating_add(more)
            .max(2 * self.buffer.capacity())
            .max(FIRST_CAPACITY);
        let mut bigger = Vec::<u8>::with_capacity(capacity);
        let base = bigger.as_mut_ptr();
        if used > 0 {
            // SAFETY: both buffers have room for `used` bytes.
            unsafe { base.copy_from_nonoverlapping(self.control.reply_ptr, used) };
        }
        self.outgrown
            .push(std::mem::replace(&mut self.buffer, bigger));
        publish(&mut self.control.reply_ptr, base);
        base.wrapping_add(used)
    }
}

/// Stores a value that the host reads even after a trap, so the compiler must not put the store off.
#[inline]
fn publish<T>(field: &mut T, value: T) {
    // SAFETY: a reference is valid for writes.
    unsafe { ptr::write_volatile(field, value) }
}
