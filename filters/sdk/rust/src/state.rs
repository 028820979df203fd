//! The keys, values and timers that the host keeps for a filter.

use std::time::Duration;

use crate::arena::Arena;
use crate::reply::Reply;
use crate::{Emitted, Writer, imports};

/// A filter's state, which survives panics, reloads and restarts. All times are milliseconds since the Unix epoch.
///
/// Reads see earlier writes. If the current event or timer fails, its writes are void. The host fails it when it must
/// refuse a call, as for a key of more than 4 KiB or a value of more than 16 MiB.
#[derive(Clone, Copy)]
pub struct State<'a> {
    arena: &'a Arena,
}

impl<'a> State<'a> {
    pub(crate) fn new(arena: &'a Arena) -> Self {
        Self { arena }
    }

    /// The value of a key.
    pub fn get(self, key: impl AsRef<[u8]>) -> Option<&'a [u8]> {
        self.arena
            .read(|room| imports::state_get(key.as_ref(), room))
    }

    /// Stores a value until it is deleted.
    pub fn put(self, key: impl AsRef<[u8]>, value: impl AsRef<[u8]>) {
        imports::state_put(key.as_ref(), value.as_ref(), 0);
    }

    /// Stores a value that expires `ttl` after [`time`](Self::time).
    pub fn put_for(self, key: impl AsRef<[u8]>, value: impl AsRef<[u8]>, ttl: Duration) {
        imports::state_put(key.as_ref(), value.as_ref(), millis(ttl));
    }

    /// Adds to a value that is a decimal integer, and returns the sum. A new key starts at 0.
    pub fn add(self, key: impl AsRef<[u8]>, n: i64) -> i64 {
        imports::state_add(key.as_ref(), n, 0)
    }

    /// Like [`add`](Self::add), but a new key expires after `ttl`.
    pub fn add_for(self, key: impl AsRef<[u8]>, n: i64, ttl: Duration) -> i64 {
        imports::state_add(key.as_ref(), n, millis(ttl))
    }

    /// Deletes a key, if it is there.
    pub fn delete(self, key: impl AsRef<[u8]>) {
        imports::state_delete(key.as_ref());
    }

    /// Each key that has a prefix, with its value, in the order of their bytes. The state may change meanwhile.
    pub fn scan(self, prefix: impl AsRef<[u8]>) -> impl Iterator<Item = (Vec<u8>, Vec<u8>)> {
        let mut last: Option<Vec<u8>> = None;
        // An arena of its own lets a long scan hold one entry at a time.
        let mut arena = Arena::new();
        std::iter::from_fn(move || {
            arena.clear();
            let entry =
                arena.read(|room| imports::state_scan(prefix.as_ref(), last.as_deref(), room))?;
            let (key_len, entry) = entry.split_first_chunk()?;
            let (key, value) = entry.split_at(u32::from_le_bytes(*key_len) as usize);
            last = Some(key.to_vec());
            Some((key.to_vec(), value.to_vec()))
        })
    }

    /// Sets or moves the key's event-time timer, which fires when the [watermark](Self::watermark) reaches `at`.
    pub fn set_timer(self, key: impl AsRef<[u8]>, at: i64) {
        imports::timer_set(key.as_ref(), at, false);
    }

    /// Cancels the key's event-time timer, if it has one.
    pub fn cancel_timer(self, key: impl AsRef<[u8]>) {
        imports::timer_cancel(key.as_ref(), false);
    }

    /// Sets or moves the key's clock timer, which fires when the clock reaches `at`.
    pub fn set_clock_timer(self, key: impl AsRef<[u8]>, at: i64) {
        imports::timer_set(key.as_ref(), at, true);
    }

    /// Cancels the key's clock timer, if it has one.
    pub fn cancel_clock_timer(self, key: impl AsRef<[u8]>) {
        imports::timer_cancel(key.as_ref(), true);
    }

    /// The time of the current event, as the config's `event_time` finds it, or of the current timer.
    pub fn time(self) -> i64 {
        imports::state_time()
    }

    /// The event time up to which timers are due.
    pub fn watermark(self) -> i64 {
        imports::state_watermark()
    }
}

/// To the host, 0 means no expiry.
fn millis(ttl: Duration) -> i64 {
    ttl.as_millis().try_into().unwrap_or(i64::MAX).max(1)
}

/// A timer that is due. It is no longer set. To spread its work over several calls, set it again for the same time.
pub struct Timer<'a> {
    reply: &'a mut Reply,
    arena: &'a Arena,
    key: &'a [u8],
    clock: bool,
}

impl<'a> Timer<'a> {
    pub(crate) fn new(reply: &'a mut Reply, arena: &'a Arena, clock: bool) -> Self {
        let key = arena.read(imports::timer_key).unwrap_or_default();
        Self {
            reply,
            arena,
            key,
            clock,
        }
    }

    /// The key for which it was set.
    pub fn key(&self) -> &'a [u8] {
        self.key
    }

    /// The time for which it was set.
    pub fn time(&self) -> i64 {
        imports::state_time()
    }

    /// Whether it goes by the clock, and not by event time.
    pub fn is_clock(&self) -> bool {
        self.clock
    }

    /// The filter's state.
    pub fn state(&self) -> State<'a> {
        State::new(self.arena)
    }

    /// Adds an event with no headers.
    pub fn emit(&mut self, body: impl AsRef<[u8]>) -> Emitted<'_> {
        self.emit_with(|out| out.bytes(body))
    }

    /// Like [`emit`](Self::emit), with the body that `fill` writes.
    pub fn emit_with(&mut self, fill: impl FnOnce(&mut Writer)) -> Emitted<'_> {
        Emitted::new(self.reply, fill)
    }

    /// Adds to a named counter, even if the timer then fails.
    pub fn count(&mut self, counter: &str, amount: u64) {
        self.reply.count(counter, amount);
    }
}
