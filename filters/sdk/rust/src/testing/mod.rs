//! Running a filter in `cargo test`, with no agent.
//!
//! ```
//! use sluice::testing::{TestEvent, Tester};
//! use sluice::{Event, Result};
//!
//! fn greet(event: &mut Event) -> Result {
//!     let name = event.get("name").ok_or("no name")?;
//!     event.set_header("to", name.text());
//!     event.remove("name");
//!     Ok(())
//! }
//!
//! let mut tester = Tester::of(greet);
//! let greeted = TestEvent::new(r#"{"n":1}"#).with_header("to", "Ada");
//! assert_eq!(tester.send(r#"{"name":"Ada","n":1}"#), Ok(vec![greeted]));
//! assert_eq!(tester.send("{}"), Err("no name".into()));
//! ```
//!
//! The tester is simpler than the agent. It has few limits and no late events, and time moves only when the test says
//! so. `sluice filter test` uses the real thing.

use std::collections::BTreeMap;

use crate::abi::{CLOCK_TIMER, EVENT_TIMER, Guest, Pair, RawEvent};
use crate::{Event, Filter, Result, Setup};

pub(crate) mod agent;
mod document;
mod event;
mod path;
pub(crate) mod store;
#[cfg(test)]
mod tests;

use agent::Step;
pub use event::TestEvent;
use store::Store;

/// The events that came out, or the reason for a failure.
pub type Output = std::result::Result<Vec<TestEvent>, String>;

/// One filter, with the state and the counters that an agent would keep for it.
pub struct Tester<F> {
    guest: Guest<F>,
    store: Store,
    counters: BTreeMap<String, u64>,
    /// What timers have emitted, and the test has yet to get.
    emitted: Vec<TestEvent>,
}

/// A filter that is one function; see [`Tester::of`].
pub struct Function(fn(&mut Event) -> Result);

impl Filter for Function {
    fn new(_: &mut Setup) -> Result<Self> {
        Err("use Tester::of".into())
    }

    fn process(&mut self, event: &mut Event) -> Result {
        self.0(event)
    }
}

impl Tester<Function> {
    /// Tests a filter that is one function.
    pub fn of(process: fn(&mut Event) -> Result) -> Self {
        let mut tester = Self::empty();
        tester.guest.filter = Some(Function(process));
        tester
    }
}

impl<F: Filter> Tester<F> {
    fn empty() -> Self {
        Self {
            guest: Guest::EMPTY,
            store: Store::default(),
            counters: BTreeMap::new(),
            emitted: Vec::new(),
        }
    }

    /// Starts a filter with these params.
    ///
    /// # Errors
    /// The filter's reason, if it refuses them.
    pub fn new(params: &[(&str, &str)]) -> std::result::Result<Self, String> {
        let params = params
            .iter()
            .map(|(name, value)| (name.as_bytes(), value.as_bytes()));
        // SAFETY: the params outlive this call.
        let pairs: Vec<_> = params
            .map(|(name, value)| unsafe { Pair::new(name, value) })
            .collect();
        let mut tester = Self::empty();
        tester.run(Step::default(), |guest| guest.init(&pairs))?;
        Ok(tester)
    }

    /// Sends one event through the filter. Its time is its `timestamp` header, or else the tester's time.
    ///
    /// # Errors
    /// The reason, if the event fails.
    pub fn send(&mut self, event: impl Into<TestEvent>) -> Output {
        let event = event.into();
        let headers = event.headers.iter();
        // SAFETY: the event outlives this call, and the step edits a copy.
        let pairs: Vec<_> = headers
            .map(|(name, value)| unsafe { Pair::new(name, value) })
            .collect();
        let raw = unsafe { RawEvent::new(event.body.as_deref(), &pairs) };
        let timestamp = event.header("timestamp").and_then(|text| text.parse().ok());
        let time = timestamp.unwrap_or(self.store.watermark);
        let step = Step {
            event: Some(event.clone()),
            time,
            expired: time.max(self.store.watermark),
            next: Some(0),
            ..Step::default()
        };
        self.run(step, |guest| guest.process(&[raw]))
    }

    /// Moves the tester's time, which starts at 0 and is both the watermark and the time of clock timers.
    /// It fires the timers that are due by then.
    ///
    /// # Errors
    /// The reason of the first timer that fails. Call it again to go on, and to get what the others have emitted.
    pub fn advance_to(&mut self, time: i64) -> Output {
        self.store.watermark = time;
        while let Some(timer) = self.store.take_due_timer() {
            let step = Step {
                timer_key: timer.key,
                time: timer.at,
                expired: timer.at.saturating_sub(1),
                next: Some(if timer.clock {
                    CLOCK_TIMER
                } else {
                    EVENT_TIMER
                }),
                ..Step::default()
            };
            let emitted = self.run(step, |guest| guest.process(&[]))?;
            self.emitted.extend(emitted);
        }
        Ok(std::mem::take(&mut self.emitted))
    }

    /// Gives the filter a tick.
    ///
    /// # Errors
    /// The reason, if it edits a field that cannot be edited.
    pub fn tick(&mut self, last: bool) -> Output {
        self.run(Step::default(), |guest| guest.tick(last))
    }

    /// The value of a key of the state, as text.
    pub fn state(&self, key: impl AsRef<[u8]>) -> Option<String> {
        let value = self.store.get(key.as_ref(), self.store.watermark)?;
        Some(String::from_utf8_lossy(value).into())
    }

    /// The value of a counter.
    pub fn counter(&self, name: &str) -> u64 {
        self.counters.get(name).copied().unwrap_or(0)
    }

    fn run(&mut self, mut step: Step, call: impl FnOnce(&mut Guest<F>)) -> Output {
        step.store = self.store.clone();
        step.flags = self.guest.reply.control.flags;
        agent::begin(step);
        call(&mut self.guest);
        let step = agent::end(&self.guest.reply.control);
        for (name, amount) in step.counts {
            *self.counters.entry(name).or_default() += amount;
        }
        if let Some(reason) = step.failure {
            return Err(reason);
        }
        self.store = step.store;
        let kept = step.event.filter(|_| !step.dropped);
        Ok(kept.into_iter().chain(step.emitted).collect())
    }
}
