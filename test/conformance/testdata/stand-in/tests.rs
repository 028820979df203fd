
#[test]
fn answers_each_line() {
    use sluice::testing::{TestEvent, Tester};

    let mut tester = Tester::<Conformance>::new(&[("timers", "true")]).unwrap();
    let mut out = String::new();
    for line in std::fs::read_to_string("in.txt").unwrap().lines() {
        let cells: Vec<_> = line.split('\t').collect();
        let mut event = TestEvent::new(cells[0]);
        for header in cells[1..].chunks(2) {
            event = event.with_header(header[0], header[1]);
        }
        let time = event.header("timestamp").unwrap().parse().unwrap();
        let mut failures = 0;
        let mut events = loop {
            match tester.advance_to(time) {
                Ok(emitted) => break emitted,
                Err(_) => failures += 1,
            }
        };
        match tester.send(event) {
            Ok(kept) => events.extend(kept),
            Err(_) => failures += 1,
        }
        for event in events {
            let got = event.header("got").unwrap_or_default();
            out += &format!("{}\t{got}\t", event.text());
        }
        out += &format!("{failures}\n");
    }
    std::fs::write("out.txt", out).unwrap();
}
