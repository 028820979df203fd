//! The actions on host-kept state, and the timers.

use std::time::Duration;

use sluice::{Event, Result, Timer};

pub fn act(event: &mut Event, action: &[u8], key: &[u8]) -> Result {
    let state = event.state();
    let body = event.body();
    let ttl = event.header("ttl").map(number).transpose()?;
    let ttl = ttl.map(|millis| Duration::from_millis(millis.unsigned_abs()));
    match (action, ttl) {
        (b"get", _) => event.set_body(state.get(key).unwrap_or(b"none")),
        (b"put", None) => state.put(key, body),
        (b"put", Some(ttl)) => state.put_for(key, body, ttl),
        (b"add", None) => event.set_body(state.add(key, number(body)?).to_string()),
        (b"add", Some(ttl)) => event.set_body(state.add_for(key, number(body)?, ttl).to_string()),
        (b"delete", _) => state.delete(key),
        (b"scan", _) => {
            let entries = state.scan(key).map(|(key, value)| [key, value].join(&b'='));
            event.set_body(entries.collect::<Vec<_>>().join(&b','));
        }
        (b"clear", _) => state.scan(key).for_each(|(key, _)| state.delete(key)),
        (b"times", _) => event.set_body(format!("{} {}", state.time(), state.watermark())),
        (b"timer", _) => state.set_timer(key, number(body)?),
        (b"clock-timer", _) => state.set_clock_timer(key, number(body)?),
        (b"cancel", _) => state.cancel_timer(key),
        (b"cancel-clock", _) => state.cancel_clock_timer(key),
        _ => return Err("unknown action".into()),
    }
    Ok(())
}

pub fn on_timer(timer: &mut Timer) -> Result {
    let (key, at, clock) = (timer.key(), timer.time(), timer.is_clock());
    let n = timer.state().add("fired", 1);
    timer.count("timers", 1);
    timer
        .emit("{}")
        .set("key", key)
        .set("at", at)
        .set("clock", clock)
        .set("n", n);
    match key {
        b"fail" => return Err("bad timer".into()),
        b"panic" => panic!("bad timer"),
        b"again" if n < 3 => timer.state().set_timer(key, at),
        _ => {}
    }
    Ok(())
}

fn number(text: &[u8]) -> Result<i64> {
    Ok(str::from_utf8(text)?.parse()?)
}
