//! Copies a JSON event's own time into the `timestamp` header, so that sinks file it under when it happened.
//!
//! ```toml
//! [interceptors.event_time]
//! type = "wasm"
//! module = "filter.wasm" # sluice filter build
//! params = { field = "time", required = true } # the defaults; a field may be nested, as in "meta.time"
//! ```

use sluice::{Event, Filter, Result, Setup, json, time};

struct EventTime {
    field: String,
    /// Whether an event that lacks the field fails, or goes on as it is.
    required: bool,
}

impl Filter for EventTime {
    fn new(setup: &mut Setup) -> Result<Self> {
        Ok(Self {
            field: setup.param("field").unwrap_or("time").into(),
            required: setup.parse("required")?.unwrap_or(true),
        })
    }

    fn process(&mut self, event: &mut Event) -> Result {
        let field = &self.field;
        match json::get(event.body(), field).filter(|value| !value.is_null()) {
            Some(value) => {
                let millis =
                    time::parse(value.text()).ok_or_else(|| format!("{field} is not a time"))?;
                event.set_header("timestamp", millis.to_string());
            }
            None if self.required => return Err(format!("the event has no {field}").into()),
            None => event.count("without_time", 1),
        }
        Ok(())
    }
}

sluice::export!(EventTime);
