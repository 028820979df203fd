//! Replaces JSON events with one count for each value of a field, per window of arrival time.
//!
//! ```toml
//! [interceptors.count]
//! type = "wasm"
//! module = "filter.wasm" # sluice filter build
//! params = { field = "status", seconds = 60, max_keys = 10000 } # the defaults
//! ```
//!
//! A planned stop emits the open window, but a crash loses it.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::time::{Duration, UNIX_EPOCH};

use sluice::{Event, Filter, Result, Setup, Tick, json};

const MAX_KEY_BYTES: usize = 1024;

struct WindowedCounts {
    field: String,
    max_keys: usize,
    counts: BTreeMap<Vec<u8>, i64>,
    /// Events whose key did not fit. They are reported under the key `null`.
    others: i64,
}

impl Filter for WindowedCounts {
    fn new(setup: &mut Setup) -> Result<Self> {
        let seconds = setup.parse("seconds")?.map_or(60, NonZeroU32::get);
        setup.tick_every(Duration::from_secs(seconds.into()));
        Ok(Self {
            field: setup.param("field").unwrap_or("status").into(),
            max_keys: setup.parse("max_keys")?.unwrap_or(10_000),
            counts: BTreeMap::new(),
            others: 0,
        })
    }

    fn process(&mut self, event: &mut Event) -> Result {
        let key = json::get(event.body(), &self.field)
            .ok_or_else(|| format!("the event has no {}", self.field))?
            .text();
        if let Some(count) = self.counts.get_mut(&*key) {
            *count += 1;
        } else if self.counts.len() < self.max_keys && key.len() <= MAX_KEY_BYTES {
            self.counts.insert(key.into_owned(), 1);
        } else {
            self.others += 1;
        }
        event.drop();
        Ok(())
    }

    fn tick(&mut self, tick: &mut Tick) {
        let now = sluice::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let timestamp = now.as_millis().to_string();
        let keyed = self.counts.iter().map(|(key, &count)| (Some(key), count));
        let others = (self.others > 0).then_some((None, self.others));
        for (key, count) in keyed.chain(others) {
            tick.emit_with(|out| {
                out.bytes(r#"{"key":"#);
                match key {
                    Some(key) => out.json_string(key),
                    None => out.bytes("null"),
                }
                out.bytes(r#","count":"#);
                out.integer(count);
                out.bytes("}");
            })
            .set_header("timestamp", &timestamp);
        }
        self.counts.clear();
        self.others = 0;
    }
}

sluice::export!(WindowedCounts);
