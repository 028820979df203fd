//! Writing a body straight into the reply.

use std::io;

use crate::block::{Long, Short, Tiny, first};
use crate::reply::Reply;

/// The room that one check makes sure of: enough for a few dozen short writes.
const RESERVE: usize = 512;

/// Above this many bytes, the host's `memory.copy` repays the cost of calling it.
const LONG_COPY: usize = 512;

/// Builds a body in the place where the host reads it, with no allocation. It also works with `write!`.
pub struct Writer<'r> {
    reply: &'r mut Reply,
    at: *mut u8,
    /// At least this many bytes are free at `at`. It falls by the most that a write could take, not by what it took,
    /// so in a series of writes the compiler knows its value and leaves out the checks.
    room: usize,
}

impl<'r> Writer<'r> {
    /// Starts `gap` bytes after the last record. The caller must fill the gap.
    #[inline(always)]
    pub(crate) fn new(reply: &'r mut Reply, gap: usize) -> Self {
        let end = reply
            .control
            .reply_ptr
            .wrapping_add(reply.control.reply_len);
        let at = reply.reserve(end, gap + RESERVE).wrapping_add(gap);
        Self {
            reply,
            at,
            room: RESERVE,
        }
    }

    /// Appends bytes as they are.
    #[inline(always)]
    pub fn bytes(&mut self, bytes: impl AsRef<[u8]>) {
        let bytes = bytes.as_ref();
        self.claim(Tiny::WIDTH);
        if bytes.len() > Tiny::WIDTH {
            self.at = append_bytes(self.reply, self.at, bytes);
        } else if let (Some(&head), Some(&tail)) = (bytes.first_chunk(), bytes.last_chunk()) {
            // For a literal, the compiler turns these into constants.
            // SAFETY: there is room for the bytes.
            unsafe {
                self.at.add(bytes.len() - 8).cast::<[u8; 8]>().write(tail);
                self.at.cast::<[u8; 8]>().write(head);
                self.at = self.at.add(bytes.len());
            }
        } else if !bytes.is_empty() {
            // SAFETY: there is room for the block, and the bytes are no longer than it.
            unsafe {
                Tiny::load(bytes).store(self.at);
                self.at = self.at.add(bytes.len());
            }
        }
    }

    /// Appends a number in decimal.
    pub fn integer(&mut self, number: i64) {
        let mut digits = [0; 20];
        let (mut start, mut rest) = (digits.len(), number.unsigned_abs());
        loop {
            start -= 1;
            digits[start] = b'0' + (rest % 10) as u8;
            rest /= 10;
            if rest == 0 {
                break;
            }
        }
        if number < 0 {
            self.bytes("-");
        }
        self.bytes(&digits[start..]);
    }

    /// Appends text as a JSON string, with its quotes. Each byte that is not valid UTF-8 becomes U+FFFD.
    #[inline(always)]
    pub fn json_string(&mut self, text: impl AsRef<[u8]>) {
        self.bytes("\"");
        self.json_text(text);
        self.bytes("\"");
    }

    /// Like [`json_string`](Self::json_string) without the quotes, to build a string from parts.
    #[inline(always)]
    pub fn json_text(&mut self, text: impl AsRef<[u8]>) {
        let text = text.as_ref();
        self.claim(Short::WIDTH);
        let block = Short::load(text);
        // SAFETY: there is room for the block, and the text is no longer than it.
        self.at = unsafe {
            block.store(self.at);
            if first(block.json_specials() | 1 << Short::WIDTH) >= text.len() {
                self.at.add(text.len())
            } else {
                append_json_text(self.reply, self.at, text)
            }
        };
    }

    /// The length of the reply so far.
    #[inline(always)]
    pub(crate) fn offset(&self) -> usize {
        self.at.addr() - self.reply.control.reply_ptr.addr()
    }

    #[inline(always)]
    fn claim(&mut self, size: usize) {
        if self.room < size {
            (self.at, self.room) = (self.reply.reserve(self.at, RESERVE), RESERVE);
        }
        self.room -= size;
    }
}

// These two take a writer's parts, so that it can stay in registers. They return its new `at`, with `RESERVE` free.

#[inline(never)]
fn append_bytes(reply: &mut Reply, at: *mut u8, bytes: &[u8]) -> *mut u8 {
    let at = reply.reserve(at, bytes.len() + RESERVE);
    // SAFETY: there is room for the bytes and a block, and nothing else refers to that room.
    unsafe {
        if bytes.len() > LONG_COPY {
            at.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        } else {
            let mut done = 0;
            while done < bytes.len() {
                Long::load(&bytes[done..]).store(at.add(done));
                done += Long::WIDTH;
            }
        }
        at.add(bytes.len())
    }
}

#[inline(never)]
fn append_json_text(reply: &mut Reply, mut at: *mut u8, mut text: &[u8]) -> *mut u8 {
    loop {
        at = reply.reserve(at, Long::WIDTH + RESERVE);
        let block = Long::load(text);
        let plain = first(block.json_specials());
        // SAFETY: there is far more room than the block and an escape take.
        unsafe {
            block.store(at);
            if plain >= text.len() {
                return at.add(text.len());
            }
            if plain == Long::WIDTH {
                // Stepping by a constant lets the processor start on the next block early.
                (at, text) = (at.add(Long::WIDTH), &text[Long::WIDTH..]);
                continue;
            }
            let (escaped, used) = crate::json::escape_first(&text[plain..]);
            Tiny::load(escaped).store(at.add(plain));
            (at, text) = (at.add(plain + escaped.len()), &text[plain + used..]);
        }
    }
}

impl io::Write for Writer<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reply::Op;

    fn written(fill: impl FnOnce(&mut Writer)) -> String {
        let mut reply = Reply::EMPTY;
        let (record, ()) = reply.write(Op::SET_BODY, b"", fill);
        String::from_utf8(unsafe { record.value.bytes() }.to_vec()).unwrap()
    }

    #[test]
    fn integers_match_the_standard_library() {
        for number in [0, 7, -7, 10, 1_234_567_890_123, i64::MIN, i64::MAX] {
            assert_eq!(written(|out| out.integer(number)), number.to_string());
        }
    }

    #[test]
    fn copies_every_length_as_the_buffer_grows() {
        let text: String = ('!'..='~').cycle().take(2 * LONG_COPY).collect();
        let parts = || (0..text.len()).map(|len| &text[..len]);
        assert_eq!(
            written(|out| parts().for_each(|part| out.bytes(part))),
            parts().collect::<String>()
        );
    }

    #[test]
    fn escapes_at_every_offset() {
        let cases: [(&[u8], &str); 9] = [
            (b"", ""),
            (b"\"", r#"\""#),
            (b"\\", r"\\"),
            (b"\n\r\t", r"\n\r\t"),
            (b"\0\x1f\x7f", "\\u0000\\u001f\x7f"),
            ("é€😀".as_bytes(), "é€😀"),
            (b"\xff", "\u{fffd}"),
            (b"\xe2\x82", "\u{fffd}\u{fffd}"),
            (b"\xed\xa0\x80", "\u{fffd}\u{fffd}\u{fffd}"),
        ];
        for (text, want) in cases {
            for (before, after) in
                (0..140).flat_map(|before| (0..20).map(move |after| (before, after)))
            {
                let (before, after) = ("a".repeat(before), "z".repeat(after));
                let text = [before.as_bytes(), text, after.as_bytes()].concat();
                assert_eq!(
                    written(|out| out.json_string(text)),
                    format!("\"{before}{want}{after}\"")
                );
            }
        }
    }

    #[test]
    fn grows_in_the_middle_of_a_string() {
        assert_eq!(
            written(|out| out.json_text("ab\n".repeat(100_000))),
            r"ab\n".repeat(100_000)
        );
    }
}
