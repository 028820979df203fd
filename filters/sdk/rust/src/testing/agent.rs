//! What the agent does with a filter's reply.

use std::cell::RefCell;

use super::document::Node;
use super::event::text;
use super::store::Store;
use super::{TestEvent, path};
use crate::abi::{Control, table};
use crate::reply::{Op, RECORD_HEAD};

/// One call of the filter, for one event, timer or tick.
#[derive(Default)]
pub(crate) struct Step {
    pub event: Option<TestEvent>,
    pub timer_key: Vec<u8>,
    pub time: i64,
    /// Values that expire up to this time are gone.
    pub expired: i64,
    /// What `state_next` has yet to return.
    pub next: Option<i32>,
    pub flags: u32,
    /// A copy, which takes the place of the tester's unless the step fails.
    pub store: Store,

    /// How much of the reply has been applied.
    pub applied: usize,
    pub dropped: bool,
    pub failure: Option<String>,
    pub emitted: Vec<TestEvent>,
    pub counts: Vec<(String, u64)>,
}

thread_local! {
    pub(crate) static STEP: RefCell<Step> = RefCell::default();
}

pub(super) fn begin(step: Step) {
    STEP.set(step);
}

pub(super) fn end(control: &Control) -> Step {
    let mut step = STEP.take();
    step.apply(control);
    step
}

impl Step {
    /// Fails the step, unless it has failed already.
    pub fn fail(&mut self, reason: String) {
        self.failure.get_or_insert(reason);
    }

    /// Applies the part of the reply that is new.
    pub fn apply(&mut self, control: &Control) {
        // SAFETY: the control block describes the complete records.
        let reply = unsafe { table(control.reply_ptr.cast_const(), control.reply_len) };
        while let Some((head, rest)) = reply[self.applied..].split_first_chunk::<RECORD_HEAD>() {
            let op = Op(u16::from_le_bytes([head[4], head[5]]));
            let name_len = u16::from_le_bytes([head[6], head[7]]) as usize;
            let value_len = u32::from_le_bytes([head[8], head[9], head[10], head[11]]) as usize;
            let (name, value) = rest[..name_len + value_len].split_at(name_len);
            self.applied += RECORD_HEAD + name_len + value_len;
            if let Err(reason) = self.record(op, name, value) {
                self.fail(reason);
            }
        }
    }

    fn record(&mut self, op: Op, name: &[u8], value: &[u8]) -> Result<(), String> {
        match op {
            Op::FAIL => return Err(text(value)),
            Op::DROP => self.dropped = true,
            Op::COUNT => {
                let amount = value.try_into().map_or(0, u64::from_le_bytes);
                self.counts.push((text(name), amount));
            }
            Op::EMIT => {
                let mut emitted = self.event.clone().unwrap_or_default();
                emitted.body = Some(value.into());
                self.emitted.push(emitted);
            }
            _ => {
                let target = if op == op.emitted() {
                    self.emitted.last_mut()
                } else {
                    self.event.as_mut()
                };
                edit(
                    target.expect("an edit follows its event"),
                    Op(op.0 & 0xff),
                    name,
                    value,
                )?;
            }
        }
        Ok(())
    }

    /// The current event's body.
    pub fn body(&self) -> Option<&[u8]> {
        self.event.as_ref()?.body.as_deref()
    }

    /// Whether that is JSON.
    pub fn is_json(&self) -> bool {
        self.body().and_then(Node::parse).is_some()
    }

    /// The JSON text of one of its fields.
    pub fn field(&self, path: &[u8]) -> Result<Option<Vec<u8>>, String> {
        let (root, names) = locate(self.body(), path)?;
        Ok(root.find(&names).map(Node::to_json))
    }
}

fn edit(event: &mut TestEvent, op: Op, name: &[u8], value: &[u8]) -> Result<(), String> {
    match op {
        Op::SET_BODY => event.body = Some(value.into()),
        Op::REMOVE_BODY => event.body = None,
        Op::SET_HEADER => drop(event.headers.insert(name.into(), value.into())),
        Op::REMOVE_HEADER => drop(event.headers.remove(name)),
        Op::ROUTE => drop(event.channels.insert(text(name))),
        _ => event.body = Some(edit_field(event.body.as_deref(), op, name, value)?),
    }
    Ok(())
}

fn edit_field(body: Option<&[u8]>, op: Op, path: &[u8], value: &[u8]) -> Result<Vec<u8>, String> {
    let (mut root, names) = locate(body, path)?;
    if op == Op::REMOVE_FIELD {
        root.remove(&names);
        return Ok(root.to_text());
    }
    let value = if op == Op::SET_FIELD_TEXT {
        Some(Node::string(value))
    } else {
        Node::parse(value)
    };
    let value =
        value.ok_or_else(|| format!("the value for the field {} is not valid JSON", text(path)))?;
    let field = root
        .make(&names)
        .ok_or_else(|| format!("the body has no place for the field {}", text(path)))?;
    field.replace(value);
    Ok(root.to_text())
}

/// The document in a body, and the names that a path has in it.
fn locate(body: Option<&[u8]>, path: &[u8]) -> Result<(Node, Vec<String>), String> {
    let mut names = path::parse(&text(path))?;
    let root = body.and_then(Node::parse).ok_or_else(|| {
        format!(
            "cannot use the field {}: the body is not valid JSON",
            text(path)
        )
    })?;
    if (path.starts_with(b"body.") || path.starts_with(b"body[")) && root.position("body").is_none()
    {
        names.remove(0);
    }
    Ok((root, names))
}
