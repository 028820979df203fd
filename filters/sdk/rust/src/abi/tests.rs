use super::*;
use crate::Result;

struct Script(fn(&mut Event) -> Result);

impl Filter for Script {
    fn new(_: &mut Setup) -> Result<Self> {
        Err("no".into())
    }

    fn process(&mut self, event: &mut Event) -> Result {
        self.0(event)
    }
}

/// The reply to two events with the header `k: v`: one with the body `a`, and one with none.
fn reply_to(script: fn(&mut Event) -> Result) -> Vec<u8> {
    let headers = [Pair {
        name_ptr: b"k".as_ptr(),
        name_len: 1,
        value_ptr: b"v".as_ptr(),
        value_len: 1,
    }];
    let event = |body_len| RawEvent {
        body_ptr: b"a".as_ptr(),
        body_len,
        headers_ptr: headers.as_ptr(),
        header_count: 1,
    };
    let mut guest = Guest {
        filter: Some(Script(script)),
        ..Guest::EMPTY
    };
    guest.process(&[event(1), event(MISSING_BODY)]);
    unsafe { table(guest.reply.control.reply_ptr, guest.reply.control.reply_len) }.to_vec()
}

#[test]
fn untouched_events_cost_no_output() {
    assert_eq!(reply_to(|_| Ok(())), b"");
}

#[test]
fn records_follow_the_abi() {
    let reply = reply_to(|event| {
        if !event.has_body() {
            return Err("why".into());
        }
        event.emit(event.body()).set_header("n", "12");
        Ok(())
    });
    let want: [&[u8]; 3] = [
        b"\0\0\0\0\x08\0\0\0\x01\0\0\0a",
        b"\0\0\0\0\x05\x01\x01\0\x02\0\0\0n12",
        b"\x01\0\0\0\x02\0\0\0\x03\0\0\0why",
    ];
    assert_eq!(reply, want.concat());
}

#[test]
fn reads_see_edits_and_outlive_the_buffer() {
    reply_to(|event| {
        assert_eq!(
            (event.header("k"), event.header("new")),
            (Some(&b"v"[..]), None)
        );
        event.set_body("first");
        event.set_header("new", "old");
        event.set_header("new", event.body());
        event.remove_header("k");
        let first = event.body();
        event.set_body(vec![b'x'; 1 << 20]);
        assert_eq!((first, event.body().len()), (&b"first"[..], 1 << 20));
        assert_eq!(event.headers().collect::<Vec<_>>(), [(&b"new"[..], first)]);
        Ok(())
    });
}
