//! A JSON document that can be edited. Names, strings and numbers keep their spelling.

use crate::json::Value;
use crate::reply::{Op, Reply};
use crate::scan::find_any;

#[derive(Clone)]
pub(super) enum Node {
    /// Any other value, as it is written.
    Plain(Vec<u8>),
    Array(Vec<Node>),
    /// Each name is as it is written, with its quotes.
    Object(Vec<(Vec<u8>, Node)>),
}

impl Node {
    pub fn parse(json: &[u8]) -> Option<Self> {
        let mut rest = json;
        let node = value(&mut rest)?;
        rest.trim_ascii().is_empty().then_some(node)
    }

    pub fn string(text: &[u8]) -> Self {
        Self::Plain(quote(text))
    }

    fn null() -> Self {
        Self::Plain(b"null".into())
    }

    pub fn to_json(&self) -> Vec<u8> {
        let (open, parts, close): (_, Vec<_>, _) = match self {
            Self::Plain(json) => return json.clone(),
            Self::Array(items) => (b"[", items.iter().map(Self::to_json).collect(), b"]"),
            Self::Object(members) => {
                let parts = members
                    .iter()
                    .map(|(name, node)| [name.clone(), node.to_json()].join(&b':'));
                (b"{", parts.collect(), b"}")
            }
        };
        [open, &parts.join(&b',')[..], close].concat()
    }

    pub fn find(&mut self, names: &[String]) -> Option<&mut Self> {
        names.iter().try_fold(self, |node, name| node.child(name))
    }

    /// Of two equal names, the last counts.
    fn child(&mut self, name: &str) -> Option<&mut Self> {
        match self {
            Self::Plain(_) => None,
            Self::Array(items) => items.get_mut(name.parse::<usize>().ok()?),
            Self::Object(members) => Some(
                &mut members
                    .iter_mut()
                    .rfind(|member| spells(&member.0, name))?
                    .1,
            ),
        }
    }

    /// Like `find`, but adds what is missing, as `null`. It gives `None` if another value is in the way.
    pub fn make(&mut self, names: &[String]) -> Option<&mut Self> {
        names.iter().try_fold(self, |node, name| {
            if node.child(name).is_none() {
                node.add(name);
            }
            node.child(name)
        })
    }

    fn add(&mut self, name: &str) {
        let index = name.parse::<usize>().ok();
        if matches!(self, Self::Plain(json) if json == b"null") {
            *self = index.map_or(Self::Object(Vec::new()), |_| Self::Array(Vec::new()));
        }
        match (self, index) {
            (Self::Object(members), _) => members.push((quote(name.as_bytes()), Self::null())),
            (Self::Array(items), Some(index)) => items.resize(index + 1, Self::null()),
            _ => {}
        }
    }

    pub fn remove(&mut self, names: &[String]) {
        let Some((name, parents)) = names.split_last() else {
            return;
        };
        match (self.find(parents), name.parse::<usize>()) {
            (Some(Self::Object(members)), _) => members.retain(|member| !spells(&member.0, name)),
            (Some(Self::Array(items)), Ok(index)) if index < items.len() => {
                drop(items.remove(index))
            }
            _ => {}
        }
    }
}

fn spells(quoted: &[u8], name: &str) -> bool {
    Value(quoted).text() == name.as_bytes()
}

fn quote(text: &[u8]) -> Vec<u8> {
    let mut reply = Reply::EMPTY;
    let (record, ()) = reply.write(Op::SET_BODY, b"", |out| out.json_string(text));
    // SAFETY: the reply is still there.
    unsafe { record.value.bytes() }.to_vec()
}

// Each of these takes what it has read from the start of `rest`.

fn value(rest: &mut &[u8]) -> Option<Node> {
    if take(rest, b'[') {
        return list(rest, b']', value).map(Node::Array);
    }
    if take(rest, b'{') {
        return list(rest, b'}', member).map(Node::Object);
    }
    if rest.starts_with(b"\"") {
        return string(rest).map(Node::Plain);
    }
    let word = rest.split_off(..find_any(rest, *b",}] \t\r\n").unwrap_or(rest.len()))?;
    let valid = Value(word).as_f64().is_some() || matches!(word, b"true" | b"false" | b"null");
    valid.then(|| Node::Plain(word.into()))
}

fn member(rest: &mut &[u8]) -> Option<(Vec<u8>, Node)> {
    *rest = rest.trim_ascii_start();
    let name = string(rest)?;
    take(rest, b':').then_some(())?;
    Some((name, value(rest)?))
}

fn list<T>(rest: &mut &[u8], close: u8, item: fn(&mut &[u8]) -> Option<T>) -> Option<Vec<T>> {
    let mut items = Vec::new();
    while !take(rest, close) {
        if !items.is_empty() && !take(rest, b',') {
            return None;
        }
        items.push(item(rest)?);
    }
    Some(items)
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

/// Skips white space, and then `mark` if that comes next.
fn take(rest: &mut &[u8], mark: u8) -> bool {
    *rest = rest.trim_ascii_start();
    rest.first() == Some(&mark) && rest.split_off_first().is_some()
}
