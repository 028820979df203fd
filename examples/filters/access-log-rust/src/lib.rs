//! Turns each line of a combined-format access log into one JSON object.
//!
//! ```toml
//! [interceptors.parse]
//! type = "wasm"
//! module = "target/wasm32-unknown-unknown/release/access_log.wasm" # cargo build --release
//! params = { drop_path = "/healthz" } # optional: drop the requests for this path
//! ```

mod line;

use line::Line;
use sluice::{Event, Filter, Result, Setup};

struct AccessLog {
    drop_path: Option<Vec<u8>>,
    scratch: [Vec<u8>; 4],
}

impl Filter for AccessLog {
    fn new(setup: &mut Setup) -> Result<Self> {
        let drop_path = setup.param("drop_path").map(Vec::from);
        Ok(Self {
            drop_path,
            scratch: Default::default(),
        })
    }

    #[inline(always)]
    fn process(&mut self, event: &mut Event) -> Result {
        let line = Line::parse(event.body(), &mut self.scratch)
            .map_err(|part| format!("not a combined-format line: expected {part}"))?;
        if self.drop_path.as_deref() == Some(line.path) {
            event.drop();
            return Ok(());
        }
        event.write_body(|out| {
            out.bytes(r#"{"ip":""#);
            out.json_text(line.ip);
            out.bytes(r#"","time":""#);
            out.json_text(line.time);
            out.bytes(r#"","method":""#);
            out.json_text(line.method);
            out.bytes(r#"","path":""#);
            out.json_text(line.path);
            out.bytes(r#"","status":"#);
            out.bytes(line.status);
            out.bytes(r#","bytes":"#);
            out.bytes(line.bytes);
            out.bytes(r#","referer":""#);
            out.json_text(line.referer);
            out.bytes(r#"","agent":""#);
            out.json_text(line.agent);
            out.bytes(r#""}"#);
        });
        Ok(())
    }
}

sluice::export!(AccessLog);
