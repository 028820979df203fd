//! The event that a filter reads and edits.

use crate::Writer;
use crate::abi::RawEvent;
use crate::reply::{Op, Reply, Span};

/// One event. Reads see earlier edits, and what they return stays valid through later ones.
pub struct Event<'a> {
    reply: &'a mut Reply,
    raw: &'a RawEvent,
    body: &'a [u8],
    has_body: bool,
}

impl<'a> Event<'a> {
    #[inline]
    pub(crate) fn new(reply: &'a mut Reply, raw: &'a RawEvent) -> Self {
        Self {
            reply,
            raw,
            body: raw.body(),
            has_body: raw.has_body(),
        }
    }

    /// The body, which is empty if it is missing.
    #[inline]
    pub fn body(&self) -> &'a [u8] {
        self.body
    }

    /// Whether there is a body, even an empty one. A Kafka tombstone has none.
    #[inline]
    pub fn has_body(&self) -> bool {
        self.has_body
    }

    /// Replaces the body.
    pub fn set_body(&mut self, body: impl AsRef<[u8]>) {
        self.write_body(|out| out.bytes(body));
    }

    /// Replaces the body with what `fill` writes, and returns what `fill` returns.
    #[inline(always)]
    pub fn write_body<R>(&mut self, fill: impl FnOnce(&mut Writer) -> R) -> R {
        let (record, result) = self.reply.write(Op::SET_BODY, b"", fill);
        (self.body, self.has_body) = (self.bytes(record.value), true);
        result
    }

    /// Makes the body missing.
    pub fn remove_body(&mut self) {
        self.reply.put(Op::REMOVE_BODY, b"", b"");
        (self.body, self.has_body) = (b"", false);
    }

    /// The value of a header.
    pub fn header(&self, name: impl AsRef<[u8]>) -> Option<&'a [u8]> {
        let name = name.as_ref();
        match self.edit_of(name) {
            Some(index) => self.reply.header_edits[index]
                .1
                .map(|value| self.bytes(value)),
            None => self
                .raw
                .headers()
                .iter()
                .find(|pair| pair.name() == name)
                .map(|pair| pair.value()),
        }
    }

    /// Every header's name and value, in no particular order.
    pub fn headers(&self) -> impl Iterator<Item = (&'a [u8], &'a [u8])> {
        let untouched = self
            .raw
            .headers()
            .iter()
            .filter(|pair| self.edit_of(pair.name()).is_none());
        let edited = self.reply.header_edits.iter();
        untouched
            .map(|pair| (pair.name(), pair.value()))
            .chain(edited.filter_map(|&(name, value)| Some((self.bytes(name), self.bytes(value?)))))
    }

    /// Adds or replaces a header.
    pub fn set_header(&mut self, name: impl AsRef<[u8]>, value: impl AsRef<[u8]>) {
        let record = self
            .reply
            .put(Op::SET_HEADER, name.as_ref(), value.as_ref());
        self.note_edit(record.name, Some(record.value));
    }

    /// Removes a header, if it is there.
    pub fn remove_header(&mut self, name: impl AsRef<[u8]>) {
        let record = self.reply.put(Op::REMOVE_HEADER, name.as_ref(), b"");
        self.note_edit(record.name, None);
    }

    /// Filters the event out. Events emitted from it stay.
    #[expect(clippy::should_implement_trait, reason = "every SDK calls this drop")]
    pub fn drop(&mut self) {
        self.reply.put(Op::DROP, b"", b"");
    }

    /// Adds a channel to those chosen for the event.
    #[inline(always)]
    pub fn route(&mut self, channel: impl AsRef<[u8]>) {
        self.reply.put(Op::ROUTE, channel.as_ref(), b"");
    }

    /// Adds an event after this one, with the headers and channels that this one has now.
    pub fn emit(&mut self, body: impl AsRef<[u8]>) -> Emitted<'_> {
        self.emit_with(|out| out.bytes(body))
    }

    /// Like [`emit`](Self::emit), with the body that `fill` writes.
    pub fn emit_with(&mut self, fill: impl FnOnce(&mut Writer)) -> Emitted<'_> {
        Emitted::new(self.reply, fill)
    }

    /// Adds to a named counter, even if the event then fails.
    pub fn count(&mut self, counter: &str, amount: u64) {
        self.reply.count(counter, amount);
    }

    fn edit_of(&self, name: &[u8]) -> Option<usize> {
        self.reply
            .header_edits
            .iter()
            .position(|edit| self.bytes(edit.0) == name)
    }

    fn note_edit(&mut self, name: Span, value: Option<Span>) {
        match self.edit_of(self.bytes(name)) {
            Some(index) => self.reply.header_edits[index].1 = value,
            None => self.reply.header_edits.push((name, value)),
        }
    }

    #[inline]
    fn bytes(&self, span: Span) -> &'a [u8] {
        // SAFETY: the reply is lent to this event for `'a`, and an event never resets it.
        unsafe { span.bytes() }
    }
}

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

    fn put(&mut self, op: Op, name: &[u8], value: &[u8]) -> &mut Self {
        self.0.put(op.emitted(), name, value);
        self
    }
}
