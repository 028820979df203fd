//! The event that a filter reads and edits.

use std::cell::Cell;

use crate::abi::RawEvent;
use crate::arena::Arena;
use crate::json::Value;
use crate::reply::{Op, Reply, Span};
use crate::{Emitted, State, ToField, Writer, field, imports};

/// One event. Reads see earlier edits, and what they return stays valid through later ones.
pub struct Event<'a> {
    reply: &'a mut Reply,
    raw: &'a RawEvent,
    arena: &'a Arena,
    /// `None` after an edit of a field, when only the host knows the body.
    body: Cell<Option<Span>>,
    has_body: bool,
}

impl<'a> Event<'a> {
    #[inline]
    pub(crate) fn new(reply: &'a mut Reply, arena: &'a Arena, raw: &'a RawEvent) -> Self {
        Self {
            reply,
            raw,
            arena,
            body: Cell::new(Some(Span::of(raw.body()))),
            has_body: raw.has_body(),
        }
    }

    /// The body, which is empty if it is missing.
    #[inline]
    pub fn body(&self) -> &'a [u8] {
        self.bytes(self.body.get().unwrap_or_else(|| self.fetch_body()))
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
        self.body.set(Some(record.value));
        self.has_body = true;
        result
    }

    /// Makes the body missing.
    pub fn remove_body(&mut self) {
        self.reply.put(Op::REMOVE_BODY, b"", b"");
        self.body.set(Some(Span::of(b"")));
        self.has_body = false;
    }

    /// Whether the body is valid JSON. If it is not, [`get`](Self::get), [`set`](Self::set) and
    /// [`remove`](Self::remove) fail the event.
    pub fn is_json(&self) -> bool {
        imports::is_json(&self.reply.control)
    }

    /// The field of the JSON body at a path, such as `user.id`, `tags[0]` or `["log.level"]`.
    pub fn get(&self, path: &str) -> Option<Value<'a>> {
        let control = &self.reply.control;
        let json = self
            .arena
            .read(|room| imports::field(control, path.as_bytes(), room))?;
        Some(Value(json))
    }

    /// Sets a field, and makes the objects that its path needs. The rest of the body stays as it is, byte for byte.
    pub fn set(&mut self, path: &str, value: impl ToField) {
        self.reply
            .write(field::op_for(&value), path.as_bytes(), |out| {
                value.write(out)
            });
        self.body.set(None);
    }

    /// Sets a field to the value that a JSON text spells. A text that is not valid fails the event.
    pub fn set_json(&mut self, path: &str, json: impl AsRef<[u8]>) {
        self.set(path, Value(json.as_ref()));
    }

    /// Removes a field, if it is there.
    pub fn remove(&mut self, path: &str) {
        self.reply.put(Op::REMOVE_FIELD, path.as_bytes(), b"");
        self.body.set(None);
    }

    /// The state that the host keeps, if the filter has called [`Setup::keep_state`](crate::Setup::keep_state).
    pub fn state(&self) -> State<'a> {
        State::new(self.arena)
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

    #[cold]
    fn fetch_body(&self) -> Span {
        let body = self
            .arena
            .read(|room| imports::body(&self.reply.control, room));
        let body = Span::of(body.unwrap_or_default());
        self.body.set(Some(body));
        body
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
        // SAFETY: the input, the reply and the arena are lent to this event for `'a`, and an event resets none.
        unsafe { span.bytes() }
    }
}
