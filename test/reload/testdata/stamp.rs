//! Appends its version and its param `edit` to each body, slowly and with a large heap, so that a leak shows.

use sluice::{Event, Filter, Result, Setup};
use std::hint::black_box;

/// The tests make more versions by replacing the digits in the built module.
static VERSION: [u8; 10] = *b"module-000";

struct Stamp {
    suffix: Vec<u8>,
    ballast: Vec<u8>,
}

impl Filter for Stamp {
    fn new(setup: &mut Setup) -> Result<Self> {
        let edit = setup.param("edit").unwrap_or("none");
        if edit == "refused" {
            return Err("this edit is refused".into());
        }
        let suffix = [b" ", &black_box(&VERSION)[..], b" ", edit.as_bytes()].concat();
        Ok(Self { suffix, ballast: vec![1; 8 << 20] })
    }

    fn process(&mut self, event: &mut Event) -> Result {
        black_box(self.ballast[..1000].iter().map(|&b| black_box(b)).max());
        let body = [event.body(), &self.suffix].concat();
        event.set_body(body);
        Ok(())
    }
}

sluice::export!(Stamp);
