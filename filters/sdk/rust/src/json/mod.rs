//! Reading one field of a JSON text without parsing the rest. To write JSON, see [`Writer`](crate::Writer).
//!
//! The reader skips what it does not need and does not validate it. On broken JSON it may find a value or none,
//! but it never panics.

use std::borrow::Cow;

use crate::scan::{find_any, find_byte};

mod string;
#[cfg(test)]
mod tests;

pub(crate) use string::escape_first;

/// The value at a dotted path, such as `user.roles.0`. A number indexes an array, and the empty path is the whole
/// text. Of two equal keys, the first counts.
#[inline]
pub fn get<'a>(json: &'a [u8], path: &str) -> Option<Value<'a>> {
    let mut rest = json.trim_ascii_start();
    let mut path = path.as_bytes();
    while !path.is_empty() {
        let step;
        (step, path) = crate::scan::split_once(path, b'.').unwrap_or((path, b""));
        rest = match rest.split_first()? {
            (b'{', members) => member(members, step)?,
            (b'[', items) => item(items, str::from_utf8(step).ok()?.parse().ok()?)?,
            _ => return None,
        };
    }
    Some(Value(&rest[..value_len(rest)?]))
}

/// A value inside a JSON text.
#[derive(Clone, Copy, Debug)]
pub struct Value<'a>(&'a [u8]);

impl<'a> Value<'a> {
    /// The value as it is written, with any quotes and escapes.
    pub fn raw(self) -> &'a [u8] {
        self.0
    }

    /// A string's content, or any other value as it is written. Only a string with escapes is copied.
    pub fn text(self) -> Cow<'a, [u8]> {
        match self.0 {
            [b'"', content @ .., b'"'] if find_byte(content, b'\\').is_some() => {
                string::decode(content).collect()
            }
            [b'"', content @ .., b'"'] => content.into(),
            other => other.into(),
        }
    }

    /// The value, if it is a number with no fraction or exponent that fits.
    pub fn as_i64(self) -> Option<i64> {
        self.number()?.parse().ok()
    }

    /// The value, if it is a number that fits.
    pub fn as_f64(self) -> Option<f64> {
        self.number()?
            .parse()
            .ok()
            .filter(|number: &f64| number.is_finite())
    }

    /// The value, if it is `true` or `false`.
    pub fn as_bool(self) -> Option<bool> {
        match self.0 {
            b"true" => Some(true),
            b"false" => Some(false),
            _ => None,
        }
    }

    /// Whether the value is `null`.
    pub fn is_null(self) -> bool {
        self.0 == b"null"
    }

    /// The items of an array. Any other value has none.
    pub fn items(self) -> impl Iterator<Item = Value<'a>> {
        let mut next = self.0.strip_prefix(b"[").map(<[u8]>::trim_ascii_start);
        std::iter::from_fn(move || {
            let rest = next?;
            let (value, rest) = rest.split_at(value_len(rest)?);
            next = after(rest, b',');
            Some(Value(value))
        })
    }

    fn number(self) -> Option<&'a str> {
        str::from_utf8(self.0)
            .ok()
            .filter(|_| matches!(self.0, [b'-' | b'0'..=b'9', ..]))
    }
}

/// The text from the value of `key` on, given the text after an object's opening brace.
fn member<'a>(members: &'a [u8], key: &[u8]) -> Option<&'a [u8]> {
    let mut rest = members.trim_ascii_start();
    loop {
        let content = rest.strip_prefix(b"\"")?;
        let (len, escaped) = string::measure(content)?;
        let name = &content[..len];
        rest = after(&content[len + 1..], b':')?;
        if (!escaped && name == key) || (escaped && string::decodes_to(name, key)) {
            return Some(rest);
        }
        rest = after(&rest[value_len(rest)?..], b',')?;
    }
}

/// The text from item `index` on, given the text after an array's opening bracket.
fn item(items: &[u8], index: usize) -> Option<&[u8]> {
    (0..index).try_fold(items.trim_ascii_start(), |rest, _| {
        after(&rest[value_len(rest)?..], b',')
    })
}

/// Skips `mark` and the white space around it.
#[inline(always)]
fn after(text: &[u8], mark: u8) -> Option<&[u8]> {
    let rest = match text {
        [first, rest @ ..] if *first == mark => rest,
        _ => text.trim_ascii_start().strip_prefix(&[mark])?,
    };
    Some(if rest.first() > Some(&b' ') {
        rest
    } else {
        rest.trim_ascii_start()
    })
}

/// The length of the value that `text` starts with.
#[inline(always)]
fn value_len(text: &[u8]) -> Option<usize> {
    match text.split_first()? {
        (b'"', content) => Some(string::measure(content)?.0 + 2),
        (b'{' | b'[', _) => container_len(text),
        _ => Some(find_any(text, *b",}] \t\r\n").unwrap_or(text.len())).filter(|&len| len > 0),
    }
}

fn container_len(text: &[u8]) -> Option<usize> {
    let (mut at, mut depth) = (1, 1usize);
    while depth > 0 {
        at += find_any(&text[at..], *b"\"{}[]")? + 1;
        match text[at - 1] {
            b'"' => at += string::measure(&text[at..])?.0 + 1,
            b'{' | b'[' => depth += 1,
            _ => depth -= 1,
        }
    }
    Some(at)
}
