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
