//! An event that a test owns.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// An event that a test sends or gets back. A string converts to one with that body.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct TestEvent {
    /// The body, or `None` if it is missing.
    pub body: Option<Vec<u8>>,
    /// The headers, by name.
    pub headers: BTreeMap<Vec<u8>, Vec<u8>>,
    /// The channels that the filter chose.
    pub channels: BTreeSet<String>,
}

impl TestEvent {
    /// An event with a body and no headers.
    pub fn new(body: impl AsRef<[u8]>) -> Self {
        Self {
            body: Some(body.as_ref().into()),
            ..Self::default()
        }
    }

    /// The event with one more header.
    pub fn with_header(mut self, name: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> Self {
        self.headers
            .insert(name.as_ref().into(), value.as_ref().into());
        self
    }

    /// The event with one more chosen channel.
    pub fn with_channel(mut self, channel: &str) -> Self {
        self.channels.insert(channel.into());
        self
    }

    /// The body as text, which is empty if the body is missing.
    pub fn text(&self) -> String {
        text(self.body.as_deref().unwrap_or_default())
    }

    /// The value of a header, as text.
    pub fn header(&self, name: &str) -> Option<String> {
        self.headers.get(name.as_bytes()).map(|value| text(value))
    }
}

pub(super) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

impl From<&str> for TestEvent {
    fn from(body: &str) -> Self {
        Self::new(body)
    }
}

impl From<String> for TestEvent {
    fn from(body: String) -> Self {
        Self::new(body)
    }
}

impl fmt::Debug for TestEvent {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let headers = self
            .headers
            .iter()
            .map(|(name, value)| (text(name), text(value)));
        f.debug_struct("TestEvent")
            .field("body", &self.body.as_deref().map(text))
            .field("headers", &headers.collect::<BTreeMap<_, _>>())
            .field("channels", &self.channels)
            .finish()
    }
}
