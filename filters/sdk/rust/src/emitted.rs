//! The events that a filter adds.

use crate::reply::{Op, Reply};
use crate::{ToField, Writer, field};

/// The event that was just emitted. Its edits can be chained.
pub struct Emitted<'r>(&'r mut Reply);

impl<'r> Emitted<'r> {
    pub(crate) fn new(reply: &'r mut Reply, fill: impl FnOnce(&mut Writer)) -> Self {
        reply.write(Op::EMIT, b"", fill);
        Self(reply)
    }

    /// Makes the body missing.
    pub fn remove_body(&mut self) -> &mut Self {
        self.put(Op::REMOVE_BODY, b"", b"")
    }

    /// Adds or replaces a header.
    pub fn set_header(&mut self, name: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> &mut Self {
        self.put(Op::SET_HEADER, name.as_ref(), value.as_ref())
    }

    /// Removes a header, if it is there.
    pub fn remove_header(&mut self, name: impl AsRef<[u8]>) -> &mut Self {
        self.put(Op::REMOVE_HEADER, name.as_ref(), b"")
    }

    /// Adds a channel to those chosen for the event.
    pub fn route(&mut self, channel: impl AsRef<[u8]>) -> &mut Self {
        self.put(Op::ROUTE, channel.as_ref(), b"")
    }

    /// Sets a field of the JSON body, as [`Event::set`](crate::Event::set) does.
    pub fn set(&mut self, path: &str, value: impl ToField) -> &mut Self {
        let op = field::op_for(&value).emitted();
        self.0.write(op, path.as_bytes(), |out| value.write(out));
        self
    }

    /// Sets a field to the value that a JSON text spells.
    pub fn set_json(&mut self, path: &str, json: impl AsRef<[u8]>) -> &mut Self {
        self.put(Op::SET_FIELD, path.as_bytes(), json.as_ref())
    }

    /// Removes a field, if it is there.
    pub fn remove(&mut self, path: &str) -> &mut Self {
        self.put(Op::REMOVE_FIELD, path.as_bytes(), b"")
    }

    fn put(&mut self, op: Op, name: &[u8], value: &[u8]) -> &mut Self {
        self.0.put(op.emitted(), name, value);
        self
    }
}
