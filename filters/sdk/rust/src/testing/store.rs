//! The state that the agent would keep.

use std::collections::BTreeMap;

#[derive(Clone, Default)]
pub(crate) struct Store {
    pub watermark: i64,
    pub values: BTreeMap<Vec<u8>, Entry>,
    /// Each timer's time, by its key and by whether it goes by the clock.
    pub timers: BTreeMap<(Vec<u8>, bool), i64>,
}

#[derive(Clone)]
pub(crate) struct Entry {
    pub value: Vec<u8>,
    pub expiry: i64,
}

pub(super) struct DueTimer {
    pub key: Vec<u8>,
    pub clock: bool,
    pub at: i64,
}

impl Store {
    /// The value of a key at a time.
    pub fn get(&self, key: &[u8], time: i64) -> Option<&[u8]> {
        let entry = self.values.get(key)?;
        (time < entry.expiry).then_some(&entry.value)
    }

    pub fn put(&mut self, key: &[u8], value: &[u8], time: i64, ttl: i64) {
        let expiry = if ttl == 0 {
            i64::MAX
        } else {
            time.saturating_add(ttl)
        };
        self.values.insert(
            key.into(),
            Entry {
                value: value.into(),
                expiry,
            },
        );
    }

    /// Gives `None` if the value is not an integer, or the sum does not fit.
    pub fn add(&mut self, key: &[u8], n: i64, time: i64, expired: i64, ttl: i64) -> Option<i64> {
        if self.get(key, expired).is_none() {
            self.put(key, b"0", time, ttl);
        }
        let entry = self.values.get_mut(key)?;
        let old: i64 = str::from_utf8(&entry.value).ok()?.parse().ok()?;
        let sum = old.checked_add(n)?;
        entry.value = sum.to_string().into();
        Some(sum)
    }

    pub fn scan(&self, prefix: &[u8], after: Option<&[u8]>, time: i64) -> Option<(&[u8], &[u8])> {
        let keys = self.values.keys().map(Vec::as_slice);
        keys.filter(|&key| key.starts_with(prefix) && Some(key) > after)
            .find_map(|key| Some((key, self.get(key, time)?)))
    }

    pub(super) fn take_due_timer(&mut self) -> Option<DueTimer> {
        let due = self.timers.iter().filter(|&(_, &at)| at <= self.watermark);
        let timer = due.min_by_key(|&(_, &at)| at)?.0.clone();
        let at = self.timers.remove(&timer)?;
        let (key, clock) = timer;
        Some(DueTimer { key, clock, at })
    }
}
