//! A JSON document that can be edited. What no edit touches keeps its spelling.

use crate::json::Value;
use crate::reply::{Op, Reply};
use crate::scan::find_any;

/// The name that adds an element to an array.
const AFTER_LAST: &str = "-1";

/// A whole document, a member of an object, or an element of an array.
#[derive(Default)]
pub(super) struct Node {
    /// A member's name, with its quotes.
    name: Vec<u8>,
    /// All that lies between the value and the bracket or comma before it, and after it.
    before: Vec<u8>,
    after: Vec<u8>,
    /// The value as it is written, until it has members.
    text: Vec<u8>,
    members: Vec<Node>,
}

impl Node {
    pub fn parse(json: &[u8]) -> Option<Self> {
        let mut rest = json;
        let node = node(&mut rest, false)?;
        rest.is_empty().then_some(node)
    }

    pub fn string(text: &[u8]) -> Self {
        Self {
            text: quote(text),
            ..Self::default()
        }
    }

    /// The value with what lies around it.
    pub fn to_text(&self) -> Vec<u8> {
        [&self.before[..], &self.to_json(), &self.after].concat()
    }

    pub fn to_json(&self) -> Vec<u8> {
        if self.members.is_empty() {
            return self.text.clone();
        }
        let members: Vec<_> = self.members.iter().map(Self::to_text).collect();
        [&self.text[..1], &members.join(&b','), &self.text[1..]].concat()
    }

    pub fn replace(&mut self, value: Self) {
        self.text = value.text;
        self.members = value.members;
    }

    /// Of two equal names, the last counts.
    pub fn position(&self, name: &str) -> Option<usize> {
        match self.text[0] {
            b'{' => self
                .members
                .iter()
                .rposition(|member| spells(&member.name, name)),
            _ => name
                .parse()
                .ok()
                .filter(|&index| index < self.members.len()),
        }
    }

    pub fn find(&self, names: &[String]) -> Option<&Self> {
        names
            .iter()
            .try_fold(self, |node, name| Some(&node.members[node.position(name)?]))
    }

    /// Like `position`, but removes the earlier members of that name.
    fn only_position(&mut self, name: &str) -> Option<usize> {
        let mut later = self.members.split_off(self.position(name)?);
        self.members.retain(|member| !spells(&member.name, name));
        let position = self.members.len();
        self.members.append(&mut later);
        Some(position)
    }

    /// Like `find`, but adds what is missing, as `null`. It gives `None` if another value is in the way.
    pub fn make(&mut self, names: &[String]) -> Option<&mut Self> {
        names.iter().try_fold(self, |node, name| {
            let position = node.only_position(name).or_else(|| node.add(name))?;
            Some(&mut node.members[position])
        })
    }

    fn add(&mut self, name: &str) -> Option<usize> {
        let null = || Self {
            text: b"null".into(),
            ..Self::default()
        };
        let index = if name == AFTER_LAST {
            Some(self.members.len())
        } else {
            name.parse().ok()
        };
        match (self.text[0], index) {
            (b'{', _) | (b'n', None) => {
                let name = quote(name.as_bytes());
                self.text = b"{}".into();
                self.members.push(Self {
                    before: [&name[..], b":"].concat(),
                    name,
                    ..null()
                });
            }
            (b'[' | b'n', Some(index)) => {
                self.text = b"[]".into();
                self.members.resize_with(index + 1, null);
            }
            _ => return None,
        }
        Some(self.members.len() - 1)
    }

    pub fn remove(&mut self, names: &[String]) -> Option<Self> {
        let (name, deeper) = names.split_first()?;
        let position = self.only_position(name)?;
        if deeper.is_empty() {
            Some(self.members.remove(position))
        } else {
            self.members[position].remove(deeper)
        }
    }
}

fn spells(quoted: &[u8], name: &str) -> bool {
    !quoted.is_empty() && Value(quoted).text() == name.as_bytes()
}

fn quote(text: &[u8]) -> Vec<u8> {
    let mut reply = Reply::EMPTY;
    let (record, ()) = reply.write(Op::SET_BODY, b"", |out| out.json_string(text));
    // SAFETY: the reply is still there.
    unsafe { record.value.bytes() }.to_vec()
}

// Each of these takes what it has read from the start of `rest`.

fn node(rest: &mut &[u8], named: bool) -> Option<Node> {
    let start = *rest;
    let mut node = Node::default();
    if named {
        space(rest);
        node.name = string(rest)?;
        space(rest);
        *rest = rest.strip_prefix(b":")?;
    }
    space(rest);
    node.before = start[..start.len() - rest.len()].into();
    (node.text, node.members) = match rest.first()? {
        b'{' => container(rest, b"{}")?,
        b'[' => container(rest, b"[]")?,
        b'"' => (string(rest)?, Vec::new()),
        _ => (word(rest)?, Vec::new()),
    };
    node.after = space(rest).into();
    Some(node)
}

fn container(rest: &mut &[u8], brackets: &[u8; 2]) -> Option<(Vec<u8>, Vec<Node>)> {
    let inside = rest[1..].trim_ascii_start();
    if inside.first() == Some(&brackets[1]) {
        let empty = rest.split_off(..rest.len() - inside.len() + 1)?;
        return Some((empty.into(), Vec::new()));
    }
    *rest = &rest[1..];
    let mut members = Vec::new();
    loop {
        members.push(node(rest, brackets == b"{}")?);
        match *rest.split_off_first()? {
            b',' => {}
            close => return (close == brackets[1]).then(|| (brackets.into(), members)),
        }
    }
}

fn word(rest: &mut &[u8]) -> Option<Vec<u8>> {
    let word = rest.split_off(..find_any(rest, *b",}] \t\r\n").unwrap_or(rest.len()))?;
    let digits = word.strip_prefix(b"-").unwrap_or(word);
    let is_number = Value(word).as_f64().is_some()
        && !matches!(digits, [b'0', b'0'..=b'9', ..] | [b'.', ..] | [.., b'.']);
    (is_number || matches!(word, b"true" | b"false" | b"null")).then(|| word.into())
}

fn string(rest: &mut &[u8]) -> Option<Vec<u8>> {
    let content = rest.strip_prefix(b"\"")?;
    let mut len = 0;
    loop {
        match content.get(len)? {
            b'"' => return rest.split_off(..len + 2).map(<[u8]>::to_vec),
            b'\\' => len += 2,
            _ => len += 1,
        }
    }
}

fn space<'a>(rest: &mut &'a [u8]) -> &'a [u8] {
    let space;
    (space, *rest) = rest.split_at(rest.len() - rest.trim_ascii_start().len());
    space
}
