//! Joins each request with its response, whichever comes first, and reports those that stay alone.
//!
//! ```toml
//! [interceptors.join]
//! type = "wasm"
//! module = "filter.wasm" # sluice filter build
//! params = { seconds = 30 } # the default; how long to wait for the other half, beyond the key lateness
//! event_time = "body.time" # the default is the timestamp header
//! ```
//!
//! Each event is a JSON object with an `id`, and with a `kind` that is `request` or `response`.

use sluice::{Event, Filter, Result, Setup, Timer, scan};

struct JoinRequests {
    wait_millis: i64,
}

/// The key under which half of a pair waits, such as "request 17". Its timer has the same key.
fn key(kind: &str, id: &[u8]) -> Vec<u8> {
    [kind.as_bytes(), id].join(&b' ')
}

impl Filter for JoinRequests {
    fn new(setup: &mut Setup) -> Result<Self> {
        setup.use_timers();
        let seconds: u32 = setup.parse("seconds")?.unwrap_or(30);
        Ok(Self {
            wait_millis: 1000 * i64::from(seconds),
        })
    }

    fn process(&mut self, event: &mut Event) -> Result {
        let id = event.get("id").ok_or("the event has no id")?.text();
        let (kind, other_kind) = match event.get("kind").map(|kind| kind.text()).as_deref() {
            Some(b"request") => ("request", "response"),
            Some(b"response") => ("response", "request"),
            _ => return Err("the event's kind is neither request nor response".into()),
        };
        let state = event.state();
        let body = event.body();
        let own_key = key(kind, &id);
        let other_key = key(other_kind, &id);
        event.drop();

        if let Some(other) = state.get(&other_key) {
            state.delete(&other_key);
            state.cancel_timer(&other_key);
            let (request, response) = if kind == "request" {
                (body, other)
            } else {
                (other, body)
            };
            event
                .emit("{}")
                .set_json("request", request)
                .set_json("response", response);
        } else if state.get(&own_key).is_some() {
            return Err(format!("a {kind} with this id is already waiting").into());
        } else {
            state.put(&own_key, body);
            state.set_timer(&own_key, state.time() + self.wait_millis);
        }
        Ok(())
    }

    fn on_timer(&mut self, timer: &mut Timer) -> Result {
        let state = timer.state();
        let (kind, _) = scan::split_once(timer.key(), b' ').ok_or("not the key of an event")?;
        let body = state.get(timer.key()).ok_or("no event is waiting")?;
        state.delete(timer.key());
        timer
            .emit("{}")
            .set_json(str::from_utf8(kind)?, body)
            .set("timed_out", true);
        timer.count("timed_out", 1);
        Ok(())
    }
}

sluice::export!(JoinRequests);
