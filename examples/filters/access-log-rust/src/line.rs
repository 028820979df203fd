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
    pub method: Quoted<'a>,
    pub path: Quoted<'a>,
    pub status: &'a [u8],
    pub bytes: &'a [u8],
    pub referer: Quoted<'a>,
    pub agent: Quoted<'a>,
}

impl<'a> Line<'a> {
    /// Ignores whatever follows the agent. The error names the first part that is wrong.
    #[inline(always)]
    pub fn parse(line: &'a [u8]) -> Result<Self, &'static str> {
        let (ip, rest) = split_once(line, b' ')
            .filter(|(ip, _)| !ip.is_empty())
            .ok_or("an address")?;
        let (_, rest) = split_once(rest, b'[').ok_or("a time in brackets")?;
        let (time, rest) = split_once(rest, b']').ok_or("a time in brackets")?;
        let (request, rest) = quoted(rest).ok_or("a quoted request")?;
        let (method, target) = split_once(request.raw, b' ').ok_or("a method and a path")?;
        let (status, rest) = number(rest).ok_or("a status")?;
        let (bytes, rest) = match rest {
            [b' ', b'-', rest @ ..] => (&b"0"[..], rest),
            _ => number(rest).ok_or("a byte count")?,
        };
        let (referer, rest) = quoted(rest).ok_or("a quoted referer")?;
        let (agent, _) = quoted(rest).ok_or("a quoted agent")?;
        let [method, path] =
            [method, without_protocol(target)].map(|raw| Quoted { raw, ..request });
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

/// Text from between quotes, where `\"` stands for a quote and `\\` for a backslash.
#[derive(Clone, Copy)]
pub struct Quoted<'a> {
    pub raw: &'a [u8],
    pub escaped: bool,
}

impl Quoted<'_> {
    #[inline(always)]
    pub fn equals(self, text: &[u8]) -> bool {
        if self.escaped {
            self.unescape() == text
        } else {
            self.raw == text
        }
    }

    #[cold]
    pub fn unescape(self) -> Vec<u8> {
        let (mut text, mut rest) = (Vec::with_capacity(self.raw.len()), self.raw);
        while let [b'\\', byte @ (b'"' | b'\\'), tail @ ..] | [byte, tail @ ..] = rest {
            text.push(*byte);
            rest = tail;
        }
        text
    }
}

/// Reads a space and a quoted field.
#[inline(always)]
fn quoted(text: &[u8]) -> Option<(Quoted<'_>, &[u8])> {
    let text = text.strip_prefix(b" \"")?;
    let (mut end, mut escaped) = (0, false);
    loop {
        end += find_any(text.get(end..)?, *b"\"\\")?;
        if text[end] == b'"' {
            return Some((
                Quoted {
                    raw: &text[..end],
                    escaped,
                },
                &text[end + 1..],
            ));
        }
        (end, escaped) = (end + 2, true);
    }
}

/// Reads a space and a number, less the leading zeros that JSON forbids.
#[inline(always)]
fn number(text: &[u8]) -> Option<(&[u8], &[u8])> {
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
        [path @ .., b' ', b'H', b'T', b'T', b'P', b'/', _, b'.', _] => path,
        [path @ .., b' ', b'H', b'T', b'T', b'P', b'/', _] => path,
        path => path,
    }
}
