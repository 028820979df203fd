//! Turns each line of a combined-format access log into one JSON object.
//!
//! ```toml
//! [interceptors.parse]
//! type = "wasm"
//! module = "target/wasm32-unknown-unknown/release/access_log.wasm" # cargo build --release
//! params = { drop_path = "/healthz" } # optional: drop the requests for this path
//! ```

mod line;

use line::{Line, Quoted};
use sluice::{Event, Filter, Result, Setup, Writer};

struct AccessLog {
    drop_path: Option<Vec<u8>>,
}

impl Filter for AccessLog {
    fn new(setup: &mut Setup) -> Result<Self> {
        let drop_path = setup.param("drop_path").map(Vec::from);
        Ok(Self { drop_path })
    }

    fn process(&mut self, event: &mut Event) -> Result {
        let line = Line::parse(event.body())
            .map_err(|part| format!("not a combined-format line: expected {part}"))?;
        if self
            .drop_path
            .as_ref()
            .is_some_and(|path| line.path.equals(path))
        {
            event.drop();
            return Ok(());
        }
        event.write_body(|out| {
            out.bytes(r#"{"ip":""#);
            out.json_text(line.ip);
            out.bytes(r#"","time":""#);
            out.json_text(line.time);
            out.bytes(r#"","method":""#);
            write_text(out, line.method);
            out.bytes(r#"","path":""#);
            write_text(out, line.path);
            out.bytes(r#"","status":"#);
            out.bytes(line.status);
            out.bytes(r#","bytes":"#);
            out.bytes(line.bytes);
            out.bytes(r#","referer":""#);
            write_text(out, line.referer);
            out.bytes(r#"","agent":""#);
            write_text(out, line.agent);
            out.bytes(r#""}"#);
        });
        Ok(())
    }
}

#[inline(always)]
fn write_text(out: &mut Writer, field: Quoted) {
    if field.escaped {
        out.json_text(field.unescape());
    } else {
        out.json_text(field.raw);
    }
}

sluice::export!(AccessLog);
