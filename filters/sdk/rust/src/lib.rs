//! Write a Sluice filter as one function that is called for each event.
//!
//! ```
//! use sluice::{Event, Result, scan};
//!
//! fn drop_debug(event: &mut Event) -> Result {
//!     if scan::find(event.body(), b"DEBUG").is_some() {
//!         event.drop();
//!     }
//!     Ok(())
//! }
//!
//! sluice::export!(fn drop_debug);
//! ```
//!
//! A filter that has params, state, timers or ticks implements [`Filter`] instead.
//!
//! In a build with SIMD this crate sets the global allocator, so a filter cannot set its own.

#![warn(missing_docs)]

#[doc(hidden)]
pub mod abi;
mod arena;
mod block;
mod emitted;
mod event;
mod field;
mod filter;
mod host;
#[cfg_attr(not(target_arch = "wasm32"), path = "testing/imports.rs")]
mod imports;
pub mod json;
mod reply;
pub mod scan;
mod state;
#[cfg(not(target_arch = "wasm32"))]
pub mod testing;
pub mod time;
mod writer;

pub use emitted::Emitted;
pub use event::Event;
pub use field::ToField;
pub use filter::{Filter, Setup, Tick};
pub use host::{Level, fill_random, log, now, random, read_file};
pub use state::{State, Timer};
pub use writer::Writer;

/// Any error becomes the reason why an event or a config is refused: use `?`, or `Err("why".into())`.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Makes a [`Filter`] (`export!(MyFilter)`) or a per-event function (`export!(fn my_function)`) the module's filter.
#[macro_export]
macro_rules! export {
    (fn $process:path) => {
        const _: () = {
            struct Function;
            impl $crate::Filter for Function {
                fn new(_: &mut $crate::Setup) -> $crate::Result<Self> {
                    Ok(Self)
                }
                fn process(&mut self, event: &mut $crate::Event) -> $crate::Result {
                    $process(event)
                }
            }
            $crate::export!(Function);
        };
    };
    ($filter:ty) => {
        // SAFETY: the host makes one call at a time, with valid tables, as the ABI requires.
        const _: () = {
            use $crate::abi::{Control, Guest, Pair, RawEvent};

            static mut GUEST: Guest<$filter> = Guest::EMPTY;

            #[unsafe(no_mangle)]
            unsafe extern "C" fn sluice_abi_v1() -> *const Control {
                unsafe { Guest::start(&raw mut GUEST) }
            }
            #[unsafe(no_mangle)]
            unsafe extern "C" fn sluice_buffer(size: usize) -> *mut u64 {
                let guest = &raw mut GUEST;
                unsafe { (*guest).buffer(size) }
            }
            #[unsafe(no_mangle)]
            unsafe extern "C" fn sluice_init(params: *const Pair, count: usize) {
                let guest = &raw mut GUEST;
                unsafe { (*guest).init($crate::abi::table(params, count)) }
            }
            #[unsafe(no_mangle)]
            unsafe extern "C" fn sluice_process(events: *const RawEvent, count: usize) {
                let guest = &raw mut GUEST;
                unsafe { (*guest).process($crate::abi::table(events, count)) }
            }
            #[unsafe(no_mangle)]
            unsafe extern "C" fn sluice_tick(last: u32) {
                let guest = &raw mut GUEST;
                unsafe { (*guest).tick(last != 0) }
            }
        };
    };
}
