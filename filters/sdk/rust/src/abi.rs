//! The ABI's data and calls, for [`export!`](crate::export) alone.
//!
//! Addresses and lengths are native words: the ABI's `u32` in Wasm, and still usable in native tests.

use std::io::Write;

use crate::reply::{Op, Reply};
use crate::{Event, Filter, Setup, Tick, host};

#[cfg(test)]
mod tests;

const MISSING_BODY: usize = usize::MAX;

#[repr(C)]
pub struct Control {
    pub(crate) cursor: u32,
    pub(crate) reply_ptr: *mut u8,
    pub(crate) reply_len: usize,
    pub(crate) flags: u32,
    pub(crate) tick_ms: u32,
}

#[repr(C)]
pub struct Pair {
    name_ptr: *const u8,
    name_len: usize,
    value_ptr: *const u8,
    value_len: usize,
}

#[repr(C)]
pub struct RawEvent {
    body_ptr: *const u8,
    body_len: usize,
    headers_ptr: *const Pair,
    header_count: usize,
}

// SAFETY: only the host makes pairs and events, and what they point to lives as long as they do.
impl Pair {
    pub(crate) fn name(&self) -> &[u8] {
        unsafe { table(self.name_ptr, self.name_len) }
    }

    pub(crate) fn value(&self) -> &[u8] {
        unsafe { table(self.value_ptr, self.value_len) }
    }
}

impl RawEvent {
    #[inline]
    pub(crate) fn has_body(&self) -> bool {
        self.body_len != MISSING_BODY
    }

    /// The body, which is empty if it is missing.
    #[inline]
    pub(crate) fn body(&self) -> &[u8] {
        let len = if self.has_body() { self.body_len } else { 0 };
        unsafe { table(self.body_ptr, len) }
    }

    pub(crate) fn headers(&self) -> &[Pair] {
        unsafe { table(self.headers_ptr, self.header_count) }
    }
}

/// # Safety
/// Unless `len` is 0, `ptr` must address `len` items that do not change during `'a`.
#[inline]
pub unsafe fn table<'a, T>(ptr: *const T, len: usize) -> &'a [T] {
    let ptr = if len == 0 { std::ptr::dangling() } else { ptr };
    unsafe { std::slice::from_raw_parts(ptr, len) }
}

/// Everything that one instance keeps between calls.
pub struct Guest<F> {
    reply: Reply,
    input: Vec<u64>,
    filter: Option<F>,
}

impl<F: Filter> Guest<F> {
    pub const EMPTY: Self = Self {
        reply: Reply::EMPTY,
        input: Vec::new(),
        filter: None,
    };

    /// # Safety
    /// `guest` must be valid, and never move.
    pub unsafe fn start(guest: *mut Self) -> *const Control {
        host::report_panics();
        unsafe { &raw const (*guest).reply.control }
    }

    pub fn buffer(&mut self, size: usize) -> *mut u64 {
        let words = size.div_ceil(8);
        if words > self.input.capacity() {
            // Free first, so that the allocator can reuse the room and has nothing to copy.
            self.input = Vec::new();
            self.input.reserve_exact(words + words / 4);
        }
        self.input.as_mut_ptr()
    }

    pub fn init(&mut self, params: &[Pair]) {
        self.reply.reset();
        match F::new(&mut Setup::new(&mut self.reply, params)) {
            Ok(filter) => self.filter = Some(filter),
            Err(reason) => fail(&mut self.reply, reason),
        }
    }

    #[inline]
    pub fn process(&mut self, events: &[RawEvent]) {
        // The host checks the bounds of each constant address, but only once for fields behind the same pointer.
        let Self { filter, reply, .. } = std::hint::black_box(self);
        let filter = filter.as_mut().expect("the filter refused its config");
        reply.reset();
        for (index, raw) in events.iter().enumerate() {
            reply.move_cursor(index as u32);
            if let Err(reason) = filter.process(&mut Event::new(reply, raw)) {
                fail(reply, reason);
            }
        }
    }

    pub fn tick(&mut self, last: bool) {
        let filter = self.filter.as_mut().expect("the filter refused its config");
        self.reply.reset();
        filter.tick(&mut Tick::new(&mut self.reply, last));
    }
}

#[cold]
fn fail(reply: &mut Reply, reason: Box<dyn std::error::Error>) {
    // Only the reason's own `Display` can fail, and then the text so far is the best there is.
    let _ = reply.write(Op::FAIL, b"", |out| write!(out, "{reason}"));
}
