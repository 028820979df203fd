//! Reading one field of a JSON text without parsing the rest. To write JSON, see [`Writer`](crate::Writer).
//!
//! The reader skips what it does not need and does not validate it. On broken JSON it may find a value or none,
//! but it never panics.

use std::borrow::Cow;

use crate::block::{Long, first};
use crate::scan::{equal, find_any, find_byte};

mod string;
#[cfg(test)]
mod tests;

pub(crate) use string::escape_first;

/// The value at a dotted path, such as `user.roles.0`. A number indexes an array, and the empty path is the whole
/// text. Of two equal keys, the first counts.
#[inline(always)]
pub fn get<'a>(json: &'a [u8], path: &str) -> Option<Value<'a>> {
    let rest = match json {
        // For a literal path, the compiler settles the condition.
        [b'{', members @ ..] if !path.is_empty() && path.bytes().all(|byte| byte != b'.') => {
            member(members, path.as_bytes())?
        }
        _ => follow(json, path.as_bytes())?,
    };
    Some(Value(rest.get(..value_len(rest)?)?))
}

/// The text from the value at `path` on.
#[inline(never)]
fn follow<'a>(json: &'a [u8], mut path: &[u8]) -> Option<&'a [u8]> {
    let mut rest = json.trim_ascii_start();
    while !path.is_empty() {
        let step;
        (step, path) = crate::scan::split_once(path, b'.').unwrap_or((path, b""));
        rest = match rest.split_first()? {
            (b'{', members) => member(members, step)?,
            (b'[', items) => item(items, str::from_utf8(step).ok()?.parse().ok()?)?,
            _ => return None,
        };
    }
    Some(rest)
}

/// A value inside a JSON text.
#[derive(Clone, Copy, Debug)]
pub struct Value<'a>(pub(crate) &'a [u8]);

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
    #[inline]
    pub fn as_i64(self) -> Option<i64> {
        const SURE_TO_FIT: usize = 18;
        if self.0.len() > SURE_TO_FIT || self.0.first() == Some(&b'-') {
            return self.number()?.parse().ok();
        }
        self.0.iter().try_fold(0, |number, &byte| {
            byte.is_ascii_digit()
                .then(|| 10 * number + i64::from(byte - b'0'))
        })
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
#[inline(always)]
fn member<'a>(members: &'a [u8], key: &[u8]) -> Option<&'a [u8]> {
    leap_to_member(members, key).or_else(|| walk_to_member(members, key))
}

/// Finds a member that no nesting or escape precedes. There, every other quote opens a string, so it need only count
/// quotes, and stop at those that the key's first byte follows.
#[inline(always)]
fn leap_to_member<'a>(mut rest: &'a [u8], key: &[u8]) -> Option<&'a [u8]> {
    // With no early exit from the count, the compiler settles this for a literal key.
    if key
        .iter()
        .filter(|byte| matches!(byte, b'"' | b'\\'))
        .count()
        > 0
    {
        return None;
    }
    let (initial, mut quotes_passed) = (*key.first()?, 0);
    loop {
        let block = Long::load(rest);
        let (quotes, obstacles) = (block.any_of(*b"\""), block.any_of(*b"\\{}["));
        // The byte after the block's last could be anything.
        let stops = obstacles | quotes & (block.any_of([initial]) >> 1 | 1 << (Long::WIDTH - 1));
        if stops == 0 {
            quotes_passed += quotes.count_ones();
            rest = rest.get(Long::WIDTH..)?;
            continue;
        }
        let at = first(stops);
        if obstacles & 1 << at != 0 {
            return None;
        }
        rest = rest.get(at + 1..)?;
        quotes_passed += (quotes << (Long::WIDTH - 1 - at)).count_ones();
        if quotes_passed % 2 == 1
            && let Some((name, [b'"', tail @ ..])) = rest.split_at_checked(key.len())
            && equal(name, key)
        {
            return after(tail, b':');
        }
    }
}

/// Finds any member, by reading each one before it.
#[inline(never)]
fn walk_to_member<'a>(members: &'a [u8], key: &[u8]) -> Option<&'a [u8]> {
    let mut rest = members.trim_ascii_start();
    loop {
        let content = rest.strip_prefix(b"\"")?;
        let (len, escaped) = string::measure(content)?;
        let name = &content[..len];
        rest = after(&content[len + 1..], b':')?;
        if (!escaped && equal(name, key)) || (escaped && string::decodes_to(name, key)) {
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

#[inline(never)]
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
