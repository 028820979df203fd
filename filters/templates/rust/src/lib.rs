//! Keeps each event, and drops those that contain DEBUG.

use sluice::{Event, Result, scan};

/// Called for each event. An error fails that event, with its text as the reason.
fn process(event: &mut Event) -> Result {
    if scan::find(event.body(), b"DEBUG").is_some() {
        event.drop();
    }
    Ok(())
}

sluice::export!(fn process);

#[cfg(test)]
mod tests {
    use sluice::testing::Tester;

    #[test]
    fn drops_only_debug_lines() {
        let mut tester = Tester::of(super::process);
        assert_eq!(tester.send("INFO started"), Ok(vec!["INFO started".into()]));
        assert_eq!(tester.send("DEBUG cache miss"), Ok(vec![]));
    }
}
