use std::time::Duration;

use super::*;
use crate::Timer;

fn bodies(output: Output) -> Vec<String> {
    output.unwrap().iter().map(TestEvent::text).collect()
}

#[test]
fn fields_are_read_and_edited_by_path() {
    let mut tester = Tester::of(|event| {
        event.set("copy.tags[1]", event.get(r#"["log.level"]"#));
        event.set("n", 2.5);
        event.remove("list[0]");
        event.set_header("seen", event.body());
        event.emit("{}").set("text", "a\"b");
        Ok(())
    });
    let edited =
        r#"{"log.level":1e3,"list":[9007199254740993],"copy":{"tags":[null,1e3]},"n":2.5}"#;
    let out = tester.send(r#"{"log.level":1e3,"list":[{},9007199254740993]}"#);
    assert_eq!(out.as_ref().unwrap()[0].header("seen").unwrap(), edited);
    assert_eq!(bodies(out), [edited, r#"{"text":"a\"b"}"#]);

    for broken in [
        "text",
        "",
        "{",
        r#"{"a":1,}"#,
        "[1 2]",
        r#"{"a":"\"}"#,
        "{} x",
    ] {
        assert!(
            tester.send(broken).unwrap_err().contains("not valid JSON"),
            "{broken}"
        );
    }
    assert!(
        tester
            .send(r#"{"copy":1}"#)
            .unwrap_err()
            .contains("no place")
    );
}

#[test]
fn a_value_outlives_later_reads() {
    let mut tester = Tester::of(|event| {
        let small = event.get("small");
        let large = [event.get("large"), event.get("large")];
        assert_eq!(small.unwrap().raw(), b"1");
        assert_eq!(large.map(|value| value.unwrap().text().len()), [100_000; 2]);
        Ok(())
    });
    tester
        .send(format!(
            r#"{{"small":1,"large":"{}"}}"#,
            "x".repeat(100_000)
        ))
        .unwrap();
}

/// Counts each body for a second, and lists the counts when its timer fires.
struct Counts;

impl Filter for Counts {
    fn new(setup: &mut Setup) -> Result<Self> {
        setup.parse::<u8>("number")?;
        setup.use_timers();
        Ok(Self)
    }

    fn process(&mut self, event: &mut Event) -> Result {
        let state = event.state();
        state.add_for(event.body(), 1, Duration::from_secs(1));
        state.set_timer("list", state.time() + 100);
        event.count("seen", 1);
        event.drop();
        event.header("bad").map_or(Ok(()), |_| Err("bad".into()))
    }

    fn on_timer(&mut self, timer: &mut Timer) -> Result {
        for (key, count) in timer.state().scan("a") {
            timer.emit([key, count].join(&b'='));
        }
        Ok(())
    }
}

#[test]
fn state_expires_and_timers_fire() {
    assert!(
        Tester::<Counts>::new(&[("number", "x")])
            .is_err_and(|reason| reason.contains("param number"))
    );
    let mut tester = Tester::<Counts>::new(&[]).unwrap();
    for body in ["ab", "a", "b", "a"] {
        assert_eq!(tester.send(body), Ok(vec![]));
    }
    assert_eq!(
        tester.send(TestEvent::new("a").with_header("bad", "")),
        Err("bad".into())
    );
    assert_eq!(tester.counter("seen"), 5);
    assert_eq!(tester.advance_to(99), Ok(vec![]));
    assert_eq!(bodies(tester.advance_to(100)), ["a=2", "ab=1"]);
    assert_eq!(tester.state("b").unwrap(), "1");
    assert_eq!(tester.advance_to(1000), Ok(vec![]));
    assert_eq!(tester.state("b"), None);
}
