//! Replaces JSON events with one count for each value of a field, per window of event time.
//!
//! ```toml
//! [interceptors.count]
//! type = "wasm"
//! module = "filter.wasm" # sluice filter build
//! params = { field = "status", seconds = 60 } # the defaults
//! event_time = "body.time" # the default is the timestamp header
//! ```
//!
//! The agent keeps the open windows, so the counts are exact through a crash, a reload or a stop.

use std::num::NonZeroU32;

use sluice::{Event, Filter, Result, Setup, Timer, scan};

struct WindowedCounts {
    field: String,
    window_millis: i64,
}

impl Filter for WindowedCounts {
    fn new(setup: &mut Setup) -> Result<Self> {
        setup.use_timers();
        let seconds = setup.parse("seconds")?.map_or(60, NonZeroU32::get);
        Ok(Self {
            field: setup.param("field").unwrap_or("status").into(),
            window_millis: 1000 * i64::from(seconds),
        })
    }

    fn process(&mut self, event: &mut Event) -> Result {
        let value = event
            .get(&self.field)
            .ok_or_else(|| format!("the event has no {}", self.field))?;
        let state = event.state();
        let start = state.time() - state.time().rem_euclid(self.window_millis);

        // The count and its timer share a key, such as "1767225600000 404".
        let key = [start.to_string().as_bytes(), &value.text()].join(&b' ');
        state.add(&key, 1);
        state.set_timer(&key, start + self.window_millis);
        event.drop();
        Ok(())
    }

    fn on_timer(&mut self, timer: &mut Timer) -> Result {
        let state = timer.state();
        let (start, value) =
            scan::split_once(timer.key(), b' ').ok_or("not the key of a window")?;
        let count = state.get(timer.key()).ok_or("the window has no count")?;
        state.delete(timer.key());
        timer
            .emit("{}")
            .set_json("start", start)
            .set("key", value)
            .set_json("count", count)
            .set_header("timestamp", start);
        Ok(())
    }
}

sluice::export!(WindowedCounts);
