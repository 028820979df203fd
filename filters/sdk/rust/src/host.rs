//! What the agent offers a filter. In a native test, the standard library plays the agent.

use std::time::SystemTime;

/// How much a log line matters.
#[derive(Clone, Copy, Debug)]
pub enum Level {
    /// Detail for the filter's author.
    Debug,
    /// Normal operation.
    Info,
    /// Something that an operator should look at.
    Warn,
    /// Something that an operator must fix.
    Error,
}

/// Writes a line to the agent's log.
pub fn log(level: Level, line: impl AsRef<str>) {
    agent::log(level, line.as_ref());
}

/// The current time. On the target `wasm32-unknown-unknown`, `SystemTime::now` itself panics.
pub fn now() -> SystemTime {
    agent::now()
}

/// Fills `bytes` at random.
pub fn fill_random(bytes: &mut [u8]) {
    agent::fill_random(bytes);
}

/// A random number.
pub fn random() -> u64 {
    let mut bytes = [0; 8];
    fill_random(&mut bytes);
    u64::from_le_bytes(bytes)
}

/// The lookup file that the config grants under `name`.
///
/// # Errors
/// If the config grants no such file.
pub fn read_file(name: &str) -> crate::Result<Vec<u8>> {
    agent::read_file(name)
        .ok_or_else(|| format!("the config grants no lookup file named {name:?}").into())
}

pub(crate) use agent::report_panics;

#[cfg(target_arch = "wasm32")]
mod agent {
    use std::time::{Duration, SystemTime};

    mod import {
        #[link(wasm_import_module = "sluice")]
        unsafe extern "C" {
            pub fn log(level: u32, ptr: *const u8, len: usize);
            pub safe fn now() -> u64;
            pub fn random(ptr: *mut u8, len: usize);
            pub fn read_file(name_ptr: *const u8, name_len: usize, ptr: *mut u8, len: usize)
            -> i64;
            pub fn abort(ptr: *const u8, len: usize);
        }
    }

    // SAFETY: each call below passes whole slices, and the host touches nothing outside them.

    pub fn log(level: super::Level, line: &str) {
        unsafe { import::log(level as u32, line.as_ptr(), line.len()) }
    }

    pub fn now() -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_nanos(import::now())
    }

    pub fn fill_random(bytes: &mut [u8]) {
        unsafe { import::random(bytes.as_mut_ptr(), bytes.len()) }
    }

    pub fn read_file(name: &str) -> Option<Vec<u8>> {
        let mut content = Vec::new();
        loop {
            let size = unsafe {
                import::read_file(
                    name.as_ptr(),
                    name.len(),
                    content.as_mut_ptr(),
                    content.len(),
                )
            };
            let size = usize::try_from(size).ok()?;
            let whole = size <= content.len();
            content.resize(size, 0);
            if whole {
                return Some(content);
            }
        }
    }

    pub fn report_panics() {
        std::panic::set_hook(Box::new(|panic| {
            let message = panic.to_string().replacen('\n', " ", 1);
            unsafe { import::abort(message.as_ptr(), message.len()) }
        }));
    }
}

#[cfg(not(target_arch = "wasm32"))]
mod agent {
    use std::hash::{BuildHasher, RandomState};
    use std::time::SystemTime;

    pub fn log(level: super::Level, line: &str) {
        eprintln!("{level:?}: {line}");
    }

    pub fn now() -> SystemTime {
        SystemTime::now()
    }

    pub fn fill_random(bytes: &mut [u8]) {
        bytes.fill_with(|| RandomState::new().hash_one(0) as u8);
    }

    pub fn read_file(_name: &str) -> Option<Vec<u8>> {
        None
    }

    pub fn report_panics() {}
}
