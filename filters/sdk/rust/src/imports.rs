//! The host's imports for fields and state. In a native test, `testing/imports.rs` takes this file's place.
//!
//! A function that takes the control block lets the host read the reply so far.

use crate::abi::Control;
use crate::arena::Room;

mod raw {
    use std::mem::MaybeUninit;

    type Out = *mut MaybeUninit<u8>;

    #[link(wasm_import_module = "sluice")]
    unsafe extern "C" {
        pub fn field(path: *const u8, path_len: usize, out: Out, room: usize) -> i32;
        pub fn body(out: Out, room: usize) -> i32;
        pub safe fn is_json() -> i32;
        pub safe fn state_next() -> i32;
        pub fn state_get(key: *const u8, key_len: usize, out: Out, room: usize) -> i32;
        pub fn state_put(key: *const u8, key_len: usize, value: *const u8, len: usize, ttl: i64);
        pub fn state_add(key: *const u8, key_len: usize, n: i64, ttl: i64) -> i64;
        pub fn state_delete(key: *const u8, key_len: usize);
        pub fn state_scan(
            prefix: *const u8,
            prefix_len: usize,
            after: *const u8,
            after_len: i32,
            out: Out,
            room: usize,
        ) -> i32;
        pub safe fn state_time() -> i64;
        pub safe fn state_watermark() -> i64;
        pub fn timer_set(key: *const u8, key_len: usize, at: i64, clock: u32);
        pub fn timer_cancel(key: *const u8, key_len: usize, clock: u32);
        pub fn timer_key(out: Out, room: usize) -> i32;
    }
}

pub use raw::{state_time, state_watermark};

#[inline]
fn size(result: i32) -> Option<usize> {
    result.try_into().ok()
}

// SAFETY: each call below passes whole slices, and the host touches nothing outside them.

#[inline]
pub fn field(_: &Control, path: &[u8], room: Room) -> Option<usize> {
    size(unsafe { raw::field(path.as_ptr(), path.len(), room.as_mut_ptr(), room.len()) })
}

pub fn body(_: &Control, room: Room) -> Option<usize> {
    size(unsafe { raw::body(room.as_mut_ptr(), room.len()) })
}

pub fn is_json(_: &Control) -> bool {
    raw::is_json() != 0
}

#[inline]
pub fn state_next(_: &Control) -> i32 {
    raw::state_next()
}

#[inline]
pub fn state_get(key: &[u8], room: Room) -> Option<usize> {
    size(unsafe { raw::state_get(key.as_ptr(), key.len(), room.as_mut_ptr(), room.len()) })
}

#[inline]
pub fn state_put(key: &[u8], value: &[u8], ttl: i64) {
    unsafe { raw::state_put(key.as_ptr(), key.len(), value.as_ptr(), value.len(), ttl) }
}

#[inline]
pub fn state_add(key: &[u8], n: i64, ttl: i64) -> i64 {
    unsafe { raw::state_add(key.as_ptr(), key.len(), n, ttl) }
}

pub fn state_delete(key: &[u8]) {
    unsafe { raw::state_delete(key.as_ptr(), key.len()) }
}

pub fn state_scan(prefix: &[u8], after: Option<&[u8]>, room: Room) -> Option<usize> {
    let after_len = after.map_or(-1, |key| key.len() as i32);
    let after = after.unwrap_or_default().as_ptr();
    size(unsafe {
        raw::state_scan(
            prefix.as_ptr(),
            prefix.len(),
            after,
            after_len,
            room.as_mut_ptr(),
            room.len(),
        )
    })
}

pub fn timer_set(key: &[u8], at: i64, clock: bool) {
    unsafe { raw::timer_set(key.as_ptr(), key.len(), at, clock.into()) }
}

pub fn timer_cancel(key: &[u8], clock: bool) {
    unsafe { raw::timer_cancel(key.as_ptr(), key.len(), clock.into()) }
}

pub fn timer_key(room: Room) -> Option<usize> {
    size(unsafe { raw::timer_key(room.as_mut_ptr(), room.len()) })
}
