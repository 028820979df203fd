//! A filter's life: set-up, events, timers and ticks.

use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use crate::abi::Pair;
use crate::reply::Reply;
use crate::{Emitted, Event, Result, Timer, Writer};

const SINGLE_INSTANCE: u32 = 1;
pub(crate) const KEEPS_STATE: u32 = 2;
pub(crate) const HAS_TIMERS: u32 = 4;

/// A filter with params, state, timers or ticks.
///
/// Its own fields start afresh after a panic, a reload and a restart. What must last belongs in [`State`](crate::State).
pub trait Filter: Sized {
    /// Makes an instance. An error refuses the config.
    fn new(setup: &mut Setup) -> Result<Self>;

    /// Handles one event. An error fails the event as it arrived, and voids its edits, emitted events and writes.
    fn process(&mut self, event: &mut Event) -> Result;

    /// Handles a timer that is due; see [`Setup::use_timers`]. An error voids what it has written and emitted.
    fn on_timer(&mut self, _timer: &mut Timer) -> Result {
        Err("a timer is due, but the filter does not implement on_timer".into())
    }

    /// Runs at the interval given to [`Setup::tick_every`].
    fn tick(&mut self, _tick: &mut Tick) {}
}

/// The config's params, and the choices that a filter makes once.
pub struct Setup<'a> {
    reply: &'a mut Reply,
    params: &'a [Pair],
}

impl<'a> Setup<'a> {
    pub(crate) fn new(reply: &'a mut Reply, params: &'a [Pair]) -> Self {
        Self { reply, params }
    }

    /// A param. One that is not a string in the config is its JSON text.
    ///
    /// # Panics
    /// If the value is not UTF-8, which a config's always is.
    pub fn param(&self, name: &str) -> Option<&'a str> {
        let pair = self
            .params
            .iter()
            .find(|pair| pair.name() == name.as_bytes())?;
        Some(str::from_utf8(pair.value()).expect("a param is not UTF-8"))
    }

    /// A param as a number, a `bool` or any other [`FromStr`] type. The error names the param.
    pub fn parse<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>> {
        let parsed = self.param(name).map(str::parse).transpose();
        parsed.map_err(|error| format!("param {name}: {error}").into())
    }

    /// Asks for one instance that sees every event in order. Otherwise several share the events, each with its own state.
    pub fn single_instance(&mut self) {
        self.reply.control.flags |= SINGLE_INSTANCE;
    }

    /// Asks the host to keep [`State`](crate::State) for the filter. It then sees every event in order.
    pub fn keep_state(&mut self) {
        self.reply.control.flags |= KEEPS_STATE;
    }

    /// Like [`keep_state`](Self::keep_state), with timers, which [`Filter::on_timer`] handles.
    pub fn use_timers(&mut self) {
        self.reply.control.flags |= KEEPS_STATE | HAS_TIMERS;
    }

    /// Asks for ticks, from 1 ms to 49 days apart. This implies a single instance, and rules out state in the host.
    pub fn tick_every(&mut self, interval: Duration) {
        self.reply.control.tick_ms = interval.as_millis().clamp(1, u32::MAX.into()) as u32;
    }

    /// Adds to a named counter.
    pub fn count(&mut self, counter: &str, amount: u64) {
        self.reply.count(counter, amount);
    }
}

/// A chance to emit events when none has arrived, such as the totals of a window.
pub struct Tick<'a> {
    reply: &'a mut Reply,
    last: bool,
}

impl<'a> Tick<'a> {
    pub(crate) fn new(reply: &'a mut Reply, last: bool) -> Self {
        Self { reply, last }
    }

    /// Whether the instance is about to be stopped or replaced, and so should emit all that it holds.
    pub fn is_last(&self) -> bool {
        self.last
    }

    /// Adds an event with no headers.
    pub fn emit(&mut self, body: impl AsRef<[u8]>) -> Emitted<'_> {
        self.emit_with(|out| out.bytes(body))
    }

    /// Like [`emit`](Self::emit), with the body that `fill` writes.
    pub fn emit_with(&mut self, fill: impl FnOnce(&mut Writer)) -> Emitted<'_> {
        Emitted::new(self.reply, fill)
    }

    /// Adds to a named counter.
    pub fn count(&mut self, counter: &str, amount: u64) {
        self.reply.count(counter, amount);
    }
}
