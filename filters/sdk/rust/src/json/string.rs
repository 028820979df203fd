//! The escapes of JSON strings.

use crate::scan::find_any;

const REPLACEMENT: &[u8] = "\u{fffd}".as_bytes();

static CONTROL_ESCAPES: [[u8; 6]; 32] = {
    let mut escapes = [*br"\u0000"; 32];
    let mut byte = 0;
    while byte < escapes.len() {
        escapes[byte][4] = b"01"[byte / 16];
        escapes[byte][5] = b"0123456789abcdef"[byte % 16];
        byte += 1;
    }
    escapes
};

/// How to write the start of `text` in a JSON string, and how many of its bytes that covers. `text` starts with a
/// quote, a backslash, a control byte or a byte that is not ASCII.
#[cold]
#[inline(never)]
pub(crate) fn escape_first(text: &[u8]) -> (&[u8], usize) {
    match text[0] {
        b'"' => (br#"\""#, 1),
        b'\\' => (br"\\", 1),
        b'\n' => (br"\n", 1),
        b'\r' => (br"\r", 1),
        b'\t' => (br"\t", 1),
        control @ ..0x20 => (&CONTROL_ESCAPES[usize::from(control)], 1),
        lead => match text.get(..lead.leading_ones() as usize) {
            Some(character) if str::from_utf8(character).is_ok() => (character, character.len()),
            _ => (REPLACEMENT, 1),
        },
    }
}

/// Given the text after an opening quote, the length up to the closing one, and whether there are escapes.
#[inline(always)]
pub(super) fn measure(text: &[u8]) -> Option<(usize, bool)> {
    let (mut at, mut escaped) = (0, false);
    loop {
        at += find_any(text.get(at..)?, *b"\"\\")?;
        if text[at] == b'"' {
            return Some((at, escaped));
        }
        (at, escaped) = (at + 2, true);
    }
}

#[cold]
#[inline(never)]
pub(super) fn decodes_to(content: &[u8], want: &[u8]) -> bool {
    decode(content).eq(want.iter().copied())
}

/// The bytes that a string's content stands for. A bad escape or a lone surrogate becomes U+FFFD.
pub(super) fn decode(mut rest: &[u8]) -> impl Iterator<Item = u8> {
    std::iter::from_fn(move || {
        let mut bytes = [*rest.first()?, 0, 0, 0];
        let (mut len, mut used) = (1, 1);
        if bytes[0] == b'\\' {
            let character;
            (character, used) = unescape(rest);
            len = character.encode_utf8(&mut bytes).len();
        }
        rest = rest.get(used..).unwrap_or_default();
        Some(bytes.into_iter().take(len))
    })
    .flatten()
}

/// The character for the escape that `text` starts with, and the escape's length.
fn unescape(text: &[u8]) -> (char, usize) {
    if let Some(first) = code_unit(text) {
        let units = [first, code_unit(&text[6..]).unwrap_or(0)];
        return match char::decode_utf16(units).next() {
            Some(Ok(character)) => (character, 6 * character.len_utf16()),
            _ => (char::REPLACEMENT_CHARACTER, 6),
        };
    }
    let character = match text.get(1) {
        Some(&same @ (b'"' | b'\\' | b'/')) => same.into(),
        Some(b'b') => '\u{8}',
        Some(b'f') => '\u{c}',
        Some(b'n') => '\n',
        Some(b'r') => '\r',
        Some(b't') => '\t',
        _ => char::REPLACEMENT_CHARACTER,
    };
    (character, 2)
}

fn code_unit(text: &[u8]) -> Option<u16> {
    let digits = text.strip_prefix(br"\u")?.get(..4)?;
    digits.iter().try_fold(0, |unit, &digit| {
        Some(unit << 4 | char::from(digit).to_digit(16)? as u16)
    })
}
