//! Searching bytes, many at a time.

use crate::block::{Long, Short, Tiny, first};

/// The index of the first `byte` in `text`.
#[inline(always)]
pub fn find_byte(text: &[u8], byte: u8) -> Option<usize> {
    find_any(text, [byte])
}

/// The index of the first byte of `text` that is in `set`, as in `find_any(text, *b",;")`.
#[inline(always)]
pub fn find_any<const N: usize>(text: &[u8], set: [u8; N]) -> Option<usize> {
    let hit = match Short::load(text).any_of(set) {
        0 => find_far(text, set),
        hits => first(hits),
    };
    (hit < text.len()).then_some(hit)
}

/// Goes on from the first block, and gives an index past the end for none.
#[inline(never)]
fn find_far<const N: usize>(text: &[u8], set: [u8; N]) -> usize {
    let mut at = Short::WIDTH;
    while at < text.len() {
        match Long::load(&text[at..]).any_of(set) {
            0 => at += Long::WIDTH,
            hits => return at + first(hits),
        }
    }
    at
}

/// `a == b`, which in Wasm would compare byte by byte.
#[inline(always)]
pub(crate) fn equal(a: &[u8], b: &[u8]) -> bool {
    if a.len() == b.len() && a.len() <= Tiny::WIDTH {
        return first(Tiny::load(a).differences(Tiny::load(b))) >= a.len();
    }
    a == b
}

/// The index at which `needle` first occurs in `text`.
#[inline]
pub fn find(text: &[u8], needle: &[u8]) -> Option<usize> {
    let Some(&first) = needle.first() else {
        return Some(0);
    };
    let mut at = 0;
    loop {
        at += find_byte(&text[at..], first)?;
        if text[at..].starts_with(needle) {
            return Some(at);
        }
        at += 1;
    }
}

/// What comes before and after the first `byte` in `text`.
#[inline(always)]
pub fn split_once(text: &[u8], byte: u8) -> Option<(&[u8], &[u8])> {
    let at = find_byte(text, byte)?;
    Some((&text[..at], &text[at + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_a_byte_at_every_offset_and_never_in_the_padding() {
        for len in 0..180 {
            assert_eq!(find_any(&vec![b'.'; len], *b"\"\0"), None);
            for at in 0..len {
                let mut text = vec![b'.'; len];
                text[at] = 0;
                text[len - 1] = 0;
                assert_eq!(find_any(&text, *b"x\0"), Some(at));
                assert_eq!(split_once(&text, 0), Some((&text[..at], &text[at + 1..])));
            }
        }
    }

    #[test]
    fn equal_sees_a_difference_at_every_offset() {
        for len in 0..70 {
            let text = vec![b'.'; len];
            assert!(equal(&text, &text.clone()) && !equal(&text, &vec![b'.'; len + 1]));
            for at in 0..len {
                let mut other = text.clone();
                other[at] = b'x';
                assert!(!equal(&text, &other));
            }
        }
    }

    #[test]
    fn find_matches_the_standard_library() {
        let text = "a DEBU DDEBUG line, and then a longer tail that ends in INF";
        for needle in ["", "a", "DEBUG", "tail", "INF", "INFO", "?", text] {
            assert_eq!(
                find(text.as_bytes(), needle.as_bytes()),
                text.find(needle),
                "{needle}"
            );
        }
    }
}
