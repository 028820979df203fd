//! Writing a body straight into the reply.

use std::io;

use crate::block::{Block, WIDTH};
use crate::reply::Reply;

/// Builds a body in the place where the host reads it, with no allocation. It also works with `write!`.
pub struct Writer<'r> {
    reply: &'r mut Reply,
    at: *mut u8,
    end: *mut u8,
}

impl<'r> Writer<'r> {
    #[inline(always)]
    pub(crate) fn new(reply: &'r mut Reply) -> Self {
        let base = reply.control.reply_ptr;
        Self {
            at: base.wrapping_add(reply.control.reply_len),
            end: base.wrapping_add(reply.capacity()),
            reply,
        }
    }

    /// Appends bytes as they are.
    #[inline(always)]
    pub fn bytes(&mut self, bytes: impl AsRef<[u8]>) {
        let bytes = bytes.as_ref();
        self.reserve(bytes.len() + WIDTH);
        // SAFETY: there is room for the bytes and a whole block, and nothing else refers to that room.
        unsafe {
            if bytes.len() <= WIDTH {
                Block::load(bytes).store(self.at);
            } else {
                self.at
                    .copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            }
            self.at = self.at.add(bytes.len());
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
        let mut rest = text.as_ref();
        while !rest.is_empty() {
            self.reserve(WIDTH);
            let block = Block::load(rest);
            // The zeros that pad a short block count as special, so `plain` never passes the end.
            let plain = block.json_specials().first();
            // SAFETY: there is room for a block, and `plain` is at most its width.
            unsafe {
                block.store(self.at);
                if plain == WIDTH {
                    // Stepping by a constant lets the processor start on the next block early.
                    self.at = self.at.add(WIDTH);
                    rest = &rest[WIDTH..];
                    continue;
                }
                if plain == rest.len() {
                    self.at = self.at.add(rest.len());
                    return;
                }
                self.at = self.at.add(plain);
            }
            let (escaped, used) = crate::json::escape_first(&rest[plain..]);
            self.bytes(escaped);
            rest = &rest[plain + used..];
        }
    }

    /// The length of the reply so far.
    #[inline(always)]
    pub(crate) fn offset(&self) -> usize {
        self.at.addr() - self.reply.control.reply_ptr.addr()
    }

    #[inline(always)]
    fn reserve(&mut self, more: usize) {
        if self.end.addr() - self.at.addr() < more {
            let used = self.offset();
            self.reply.grow(used, more);
            self.at = self.reply.control.reply_ptr.wrapping_add(used);
            self.end = self
                .reply
                .control
                .reply_ptr
                .wrapping_add(self.reply.capacity());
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
                (0..40).flat_map(|before| (0..20).map(move |after| (before, after)))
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
