//! The host's imports for fields and state, as the tester serves them.

use crate::abi::{Control, DONE};
use crate::arena::Room;
use crate::filter::{HAS_TIMERS, KEEPS_STATE};
use crate::testing::agent::{STEP, Step};

const MAX_KEY_BYTES: usize = 4 << 10;

fn copy(value: &[u8], room: Room) -> Option<usize> {
    if value.len() <= room.len() {
        for (slot, &byte) in room.iter_mut().zip(value) {
            slot.write(byte);
        }
    }
    Some(value.len())
}

/// Applies the reply so far, and then runs `serve`.
fn with_reply<R>(control: &Control, serve: impl FnOnce(&mut Step) -> R) -> R {
    STEP.with_borrow_mut(|step| {
        step.apply(control);
        serve(step)
    })
}

/// Runs `serve`, and fails the step if the filter has not asked for state.
fn with_state<R>(serve: impl FnOnce(&mut Step) -> R) -> R {
    STEP.with_borrow_mut(|step| {
        if step.flags & KEEPS_STATE == 0 {
            step.fail("the filter uses state without having called keep_state".into());
        }
        serve(step)
    })
}

fn check_key(key: &[u8]) {
    if key.len() > MAX_KEY_BYTES {
        let reason = format!(
            "a key of the state has {} bytes, and may have {MAX_KEY_BYTES}",
            key.len()
        );
        STEP.with_borrow_mut(|step| step.fail(reason));
    }
}

pub fn field(control: &Control, path: &[u8], room: Room) -> Option<usize> {
    with_reply(control, |step| {
        let json = step
            .field(path)
            .map_err(|reason| step.fail(reason))
            .ok()??;
        copy(&json, room)
    })
}

pub fn body(control: &Control, room: Room) -> Option<usize> {
    with_reply(control, |step| copy(step.body()?, room))
}

pub fn is_json(control: &Control) -> bool {
    with_reply(control, |step| step.is_json())
}

pub fn state_next(control: &Control) -> i32 {
    with_reply(control, |step| {
        step.applied = 0;
        step.next.take().unwrap_or(DONE)
    })
}

pub fn state_get(key: &[u8], room: Room) -> Option<usize> {
    with_state(|step| copy(step.store.get(key, step.expired)?, room))
}

pub fn state_put(key: &[u8], value: &[u8], ttl: i64) {
    check_key(key);
    with_state(|step| step.store.put(key, value, step.time, ttl));
}

pub fn state_add(key: &[u8], n: i64, ttl: i64) -> i64 {
    check_key(key);
    with_state(|step| {
        let sum = step.store.add(key, n, step.time, step.expired, ttl);
        if sum.is_none() {
            step.fail("cannot add to a key of the state whose value is not an integer".into());
        }
        sum.unwrap_or(0)
    })
}

pub fn state_delete(key: &[u8]) {
    with_state(|step| step.store.values.remove(key));
}

pub fn state_scan(prefix: &[u8], after: Option<&[u8]>, room: Room) -> Option<usize> {
    with_state(|step| {
        let (key, value) = step.store.scan(prefix, after, step.expired)?;
        copy(
            &[&(key.len() as u32).to_le_bytes(), key, value].concat(),
            room,
        )
    })
}

pub fn state_time() -> i64 {
    with_state(|step| step.time)
}

pub fn state_watermark() -> i64 {
    with_state(|step| step.store.watermark)
}

pub fn timer_set(key: &[u8], at: i64, clock: bool) {
    check_key(key);
    with_state(|step| {
        if step.flags & HAS_TIMERS == 0 {
            step.fail("the filter sets a timer without having called use_timers".into());
        }
        step.store.timers.insert((key.into(), clock), at);
    });
}

pub fn timer_cancel(key: &[u8], clock: bool) {
    with_state(|step| step.store.timers.remove(&(key.into(), clock)));
}

pub fn timer_key(room: Room) -> Option<usize> {
    with_state(|step| copy(&step.timer_key, room))
}
