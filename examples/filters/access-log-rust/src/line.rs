//! The combined log format:
//!
//! ```text
//! ip ident user [time] "method path protocol" status bytes "referer" "agent"
//! ```
//!
//! The small functions are always inlined, because in Wasm a call costs more than they do.

use sluice::scan::{find_any, split_once};

pub struct Line<'a> {
    pub ip: &'a [u8],
    pub time: &'a [u8],
    pub method: &'a [u8],
    pub path: &'a [u8],
    pub status: &'a [u8],
    pub bytes: &'a [u8],
    pub referer: &'a [u8],
    pub agent: &'a [u8],
}

impl<'a> Line<'a> {
    /// Ignores whatever follows the agent. Fields with escapes are decoded into `scratch`. The error names the first
    /// part that is wrong.
    #[inline(always)]
    pub fn parse(line: &'a [u8], scratch: &'a mut [Vec<u8>; 4]) -> Result<Self, &'static str> {
        let mut escaped = false;
        let (ip, rest) = split_once(line, b' ')
            .filter(|(ip, _)| !ip.is_empty())
            .ok_or("an address")?;
        let (_, rest) = split_once(rest, b'[').ok_or("a time in brackets")?;
        let (time, rest) = split_once(rest, b']').ok_or("a time in brackets")?;
        let (request, rest) = quoted(rest, &mut escaped).ok_or("a quoted request")?;
        let (method, target) = split_once(request, b' ').ok_or("a method and a path")?;
        let (status, rest) = number(rest).ok_or("a status")?;
        let (bytes, rest) = number(rest)
            .or_else(|| Some((b"0", rest.strip_prefix(b" -")?)))
            .ok_or("a byte count")?;
        let (referer, rest) = quoted(rest, &mut escaped).ok_or("a quoted referer")?;
        let (agent, _) = quoted(rest, &mut escaped).ok_or("a quoted agent")?;
        let path = without_protocol(target);
        let [method, path, referer, agent] = if escaped {
            let [a, b, c, d] = scratch;
            [
                unescape(method, a),
                unescape(path, b),
                unescape(referer, c),
                unescape(agent, d),
            ]
        } else {
            [method, path, referer, agent]
        };
        Ok(Self {
            ip,
            time,
            method,
            path,
            status,
            bytes,
            referer,
            agent,
        })
    }
}

/// Reads a space and a quoted field, and notes if it has escapes.
#[inline(always)]
fn quoted<'a>(text: &'a [u8], escaped: &mut bool) -> Option<(&'a [u8], &'a [u8])> {
    let (_, text) = text
        .split_first_chunk()
        .filter(|(start, _)| *start == b" \"")?;
    let mut end = find_any(text, *b"\"\\")?;
    if text[end] == b'\\' {
        (end, *escaped) = (closing_quote(text)?, true);
    }
    Some((text.get(..end)?, text.get(end + 1..)?))
}

#[cold]
#[inline(never)]
fn closing_quote(text: &[u8]) -> Option<usize> {
    let mut at = 0;
    loop {
        at += find_any(text.get(at..)?, *b"\"\\")?;
        if text[at] == b'"' {
            return Some(at);
        }
        at += 2;
    }
}

/// Between quotes, `\"` stands for a quote and `\\` for a backslash.
#[cold]
fn unescape<'a>(mut field: &[u8], text: &'a mut Vec<u8>) -> &'a [u8] {
    text.clear();
    while let [b'\\', byte @ (b'"' | b'\\'), rest @ ..] | [byte, rest @ ..] = field {
        text.push(*byte);
        field = rest;
    }
    text
}

/// Reads a space and a number, less the leading zeros that JSON forbids.
#[inline(always)]
fn number(text: &[u8]) -> Option<(&[u8], &[u8])> {
    // Most numbers fit in one word with their space, and then all their bytes can be tested at once.
    if let Some(&bytes) = text.first_chunk() {
        let word = u64::from_le_bytes(bytes) ^ u64::from_le_bytes(*b" 0000000");
        let above_nine = (word | word.wrapping_add(0x7676_7676_7676_767f)) & 0x8080_8080_8080_8080;
        let end = above_nine.trailing_zeros() as usize / 8;
        if (2..8).contains(&end) && word & 0xff00 != 0 {
            return Some((&text[1..end], &text[end..]));
        }
    }
    any_number(text)
}

#[inline(never)]
fn any_number(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let text = text.strip_prefix(b" ")?;
    let (mut digits, rest) =
        text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
    while let [b'0', _, ..] = digits {
        digits = &digits[1..];
    }
    (!digits.is_empty()).then_some((digits, rest))
}

#[inline(always)]
fn without_protocol(target: &[u8]) -> &[u8] {
    match target {
        [path @ .., _, _, _, _, _, _, _, b'.', _]
            if target[path.len()..].starts_with(b" HTTP/") =>
        {
            path
        }
        [path @ .., b' ', b'H', b'T', b'T', b'P', b'/', _] => path,
        path => path,
    }
}
