//! The benchmark guest in Rust. The README beside this project specifies it.

use std::hint::black_box;

use sluice::{Event, Filter, Result, Setup};

struct Benchmark(fn(&mut Event) -> Result);

impl Filter for Benchmark {
    fn new(setup: &mut Setup) -> Result<Self> {
        match setup.param("with") {
            Some("paths") => Ok(Self(with_paths)),
            Some("library") => Ok(Self(with_library)),
            Some("state") => {
                setup.keep_state();
                Ok(Self(with_state))
            }
            Some("steps") => {
                setup.keep_state();
                Ok(Self(|_| Ok(())))
            }
            _ => Err("set the param with to paths, library, state or steps".into()),
        }
    }

    fn process(&mut self, event: &mut Event) -> Result {
        self.0(event)
    }
}

fn with_paths(event: &mut Event) -> Result {
    let status = event.get("status").and_then(|status| status.as_i64());
    if status >= Some(400)
        && event
            .get("url.path")
            .is_none_or(|path| *path.text() != *b"/healthz")
    {
        event.set("level", "error");
        event.set("user.flagged", true);
        event.remove("cookie");
    }
    Ok(())
}

fn with_library(event: &mut Event) -> Result {
    let mut body: serde_json::Value = serde_json::from_slice(event.body())?;
    if body["status"].as_i64() >= Some(400) && body["url"]["path"] != "/healthz" {
        body["level"] = "error".into();
        body["user"]["flagged"] = true.into();
        body.as_object_mut()
            .ok_or("not an object")?
            .remove("cookie");
        event.write_body(|out| serde_json::to_writer(out, &body))?;
    }
    Ok(())
}

fn with_state(event: &mut Event) -> Result {
    black_box(event.state().get(event.body()));
    event.state().put(event.body(), "1");
    Ok(())
}

sluice::export!(Benchmark);
