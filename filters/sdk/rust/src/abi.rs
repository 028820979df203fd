//! The ABI's data and calls, for [`export!`](crate::export) alone.
//!
//! Addresses and lengths are native words: the ABI's `u32` in Wasm, and still usable in native tests.

use std::io::Write;

use crate::arena::Arena;
use crate::filter::KEEPS_STATE;
use crate::reply::{Op, Reply};
use crate::{Event, Filter, Setup, Tick, Timer, host, imports};

#[cfg(test)]
mod tests;

const MISSING_BODY: usize = usize::MAX;

// What `state_next` returns, besides the index of an event.
pub(crate) const DONE: i32 = -1;
pub(crate) const EVENT_TIMER: i32 = -2;
pub(crate) const CLOCK_TIMER: i32 = -3;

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
    /// # Safety
    /// The bytes must outlive the pair.
    #[cfg(not(target_arch = "wasm32"))]
    pub(crate) unsafe fn new(name: &[u8], value: &[u8]) -> Self {
        Self {
            name_ptr: name.as_ptr(),
            name_len: name.len(),
            value_ptr: value.as_ptr(),
            value_len: value.len(),
        }
    }

    pub(crate) fn name(&self) -> &[u8] {
        unsafe { table(self.name_ptr, self.name_len) }
    }

    pub(crate) fn value(&self) -> &[u8] {
        unsafe { table(self.value_ptr, self.value_len) }
    }
}

impl RawEvent {
    /// # Safety
    /// The body and the headers must outlive the event.
    #[cfg(not(target_arch = "wasm32"))]
    pub(crate) unsafe fn new(body: Option<&[u8]>, headers: &[Pair]) -> Self {
        Self {
            body_ptr: body.unwrap_or_default().as_ptr(),
            body_len: body.map_or(MISSING_BODY, <[u8]>::len),
            headers_ptr: headers.as_ptr(),
            header_count: headers.len(),
        }
    }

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
    pub(crate) reply: Reply,
    arena: Arena,
    input: Vec<u64>,
    pub(crate) filter: Option<F>,
}

impl<F: Filter> Guest<F> {
    #[expect(
        clippy::declare_interior_mutable_const,
        reason = "each use is a new guest"
    )]
    pub const EMPTY: Self = Self {
        reply: Reply::EMPTY,
        arena: Arena::new(),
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
        let Self {
            filter,
            reply,
            arena,
            ..
        } = std::hint::black_box(self);
        let filter = filter.as_mut().expect("the filter refused its config");
        reply.reset();
        let host_leads = reply.control.flags & KEEPS_STATE != 0;
        let mut index = 0;
        // One loop serves both kinds of filter, so that the compiler inlines `process` into it.
        loop {
            if host_leads {
                index = next_event(filter, reply, arena).unwrap_or(events.len());
            }
            let Some(raw) = events.get(index) else { return };
            reply.move_cursor(index as u32);
            arena.clear();
            if let Err(reason) = filter.process(&mut Event::new(reply, arena, raw)) {
                fail(reply, reason);
            }
            index += 1;
        }
    }

    pub fn tick(&mut self, last: bool) {
        let filter = self.filter.as_mut().expect("the filter refused its config");
        self.reply.reset();
        filter.tick(&mut Tick::new(&mut self.reply, last));
    }
}

/// Ends a step, handles the timers that are due, and returns the index of the event that comes next.
#[inline(never)]
fn next_event(filter: &mut impl Filter, reply: &mut Reply, arena: &mut Arena) -> Option<usize> {
    loop {
        let next = imports::state_next(&reply.control);
        reply.reset();
        match next {
            DONE => return None,
            EVENT_TIMER | CLOCK_TIMER => arena.clear(),
            index => return Some(index as usize),
        }
        if let Err(reason) = filter.on_timer(&mut Timer::new(reply, arena, next == CLOCK_TIMER)) {
            fail(reply, reason);
        }
    }
}

#[cold]
fn fail(reply: &mut Reply, reason: Box<dyn std::error::Error>) {
    // Only the reason's own `Display` can fail, and then the text so far is the best there is.
    let _ = reply.write(Op::FAIL, b"", |out| write!(out, "{reason}"));
}
