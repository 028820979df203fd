//! Searching bytes, sixteen at a time.

use crate::block::{Block, WIDTH};

/// The index of the first `byte` in `text`.
#[inline(always)]
pub fn find_byte(text: &[u8], byte: u8) -> Option<usize> {
    find_any(text, [byte])
}

/// The index of the first byte of `text` that is in `set`, as in `find_any(text, *b",;")`.
#[inline(always)]
pub fn find_any<const N: usize>(text: &[u8], set: [u8; N]) -> Option<usize> {
    let mut rest = text;
    loop {
        let hit = Block::load(rest).any_of(set).first();
        if hit < WIDTH || rest.len() <= WIDTH {
            return (hit < rest.len()).then(|| text.len() - rest.len() + hit);
        }
        rest = &rest[WIDTH..];
    }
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
        for len in 0..50 {
            assert_eq!(find_byte(&vec![b'.'; len], 0), None);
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
