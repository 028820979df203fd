//! Replaces JSON events with one summary for each session: a user's events with no long gap between them.
//!
//! ```toml
//! [interceptors.sessions]
//! type = "wasm"
//! module = "filter.wasm" # sluice filter build
//! params = { field = "user", gap_seconds = 1800 } # the defaults
//! event_time = "body.time" # the default is the timestamp header
//! ```
//!
//! Events may come out of order. So a user can have several open sessions, which an event between them joins.

use sluice::{Event, Filter, Result, Setup, Timer};

struct Sessions {
    field: String,
    gap_millis: i64,
}

/// A session is stored as three numbers, under a key like `"ann"/1767225600000`: its user as JSON, and its start.
struct Session {
    start: i64,
    end: i64,
    events: i64,
}

impl Session {
    fn parse(value: &[u8]) -> Result<Self> {
        let numbers = str::from_utf8(value)?.split(' ').map(str::parse);
        match numbers.collect::<std::result::Result<Vec<_>, _>>()?[..] {
            [start, end, events] => Ok(Self { start, end, events }),
            _ => Err("not a session".into()),
        }
    }

    fn value(&self) -> String {
        format!("{} {} {}", self.start, self.end, self.events)
    }

    fn absorb(&mut self, other: &Self) {
        self.start = self.start.min(other.start);
        self.end = self.end.max(other.end);
        self.events += other.events;
    }
}

impl Filter for Sessions {
    fn new(setup: &mut Setup) -> Result<Self> {
        setup.use_timers();
        let gap_seconds: u32 = setup.parse("gap_seconds")?.unwrap_or(1800);
        Ok(Self {
            field: setup.param("field").unwrap_or("user").into(),
            gap_millis: 1000 * i64::from(gap_seconds),
        })
    }

    fn process(&mut self, event: &mut Event) -> Result {
        let user = event
            .get(&self.field)
            .ok_or_else(|| format!("the event has no {}", self.field))?;
        let prefix = format!("{}/", str::from_utf8(user.raw())?);
        let state = event.state();
        let time = state.time();

        let mut session = Session {
            start: time,
            end: time,
            events: 1,
        };
        for (key, value) in state.scan(&prefix) {
            let other = Session::parse(&value)?;
            if other.start - self.gap_millis < time && time < other.end + self.gap_millis {
                session.absorb(&other);
                state.delete(&key);
                state.cancel_timer(&key);
            }
        }
        let key = format!("{prefix}{}", session.start);
        state.put(&key, session.value());
        state.set_timer(&key, session.end + self.gap_millis);
        event.drop();
        Ok(())
    }

    fn on_timer(&mut self, timer: &mut Timer) -> Result {
        let state = timer.state();
        let key = str::from_utf8(timer.key())?;
        let (user, _) = key.rsplit_once('/').ok_or("not the key of a session")?;
        let session = Session::parse(state.get(key).ok_or("no session is open")?)?;
        state.delete(key);
        timer
            .emit("{}")
            .set_json("user", user)
            .set("start", session.start)
            .set("end", session.end)
            .set("events", session.events)
            .set_header("timestamp", session.start.to_string());
        Ok(())
    }
}

sluice::export!(Sessions);

#[cfg(test)]
mod tests {
    use sluice::testing::{TestEvent, Tester};

    use super::Sessions;

    #[test]
    fn a_session_ends_after_the_gap_and_leaves_no_state() {
        let mut tester = Tester::<Sessions>::new(&[("gap_seconds", "10")]).unwrap();
        for time in ["1000", "5000"] {
            let click = TestEvent::new(r#"{"user":"ann"}"#).with_header("timestamp", time);
            assert_eq!(tester.send(click), Ok(vec![]));
        }
        assert_eq!(tester.advance_to(14_999), Ok(vec![]));
        assert_eq!(tester.state(r#""ann"/1000"#).unwrap(), "1000 5000 2");

        let ended = tester.advance_to(15_000).unwrap();
        assert_eq!(
            ended[0].text(),
            r#"{"user":"ann","start":1000,"end":5000,"events":2}"#
        );
        assert_eq!(tester.state(r#""ann"/1000"#), None);
    }
}
