//! Sends every JSON event to one channel, and those whose `status` is an error to a second one too.
//!
//! ```toml
//! [selectors.by_status]
//! type = "wasm"
//! module = "target/wasm32-unknown-unknown/release/route_status.wasm" # cargo build --release
//! params = { all = "all", errors = "errors", from = 500 } # the defaults
//! ```

use sluice::{Event, Filter, Result, Setup, json};

struct RouteStatus {
    all: String,
    errors: String,
    from: i64,
}

impl Filter for RouteStatus {
    fn new(setup: &mut Setup) -> Result<Self> {
        Ok(Self {
            all: setup.param("all").unwrap_or("all").into(),
            errors: setup.param("errors").unwrap_or("errors").into(),
            from: setup.parse("from")?.unwrap_or(500),
        })
    }

    fn process(&mut self, event: &mut Event) -> Result {
        event.route(&self.all);
        let status = json::get(event.body(), "status").and_then(json::Value::as_i64);
        if status.is_some_and(|status| status >= self.from) {
            event.route(&self.errors);
        }
        Ok(())
    }
}

sluice::export!(RouteStatus);
