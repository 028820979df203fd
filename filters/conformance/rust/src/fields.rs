//! The actions on fields.

use sluice::{Event, Result};

pub fn act(event: &mut Event, action: &[u8], path: &str) -> Result {
    let value = event.header("value").unwrap_or_default();
    match action {
        b"field-get" => match event.get(path) {
            Some(field) => event.set_header("got", field.text()),
            None => event.set_header("got", "none"),
        },
        b"field-copy" => {
            if let Some(field) = event.get(path) {
                event.set("copy", field);
            }
        }
        b"field-text" => event.set(path, value),
        b"field-json" => event.set_json(path, value),
        b"field-remove" => event.remove(path),
        b"field-types" => {
            event.set("i", -7);
            event.set("f", 2.5);
            event.set("b", true);
            event.set("z", None::<bool>);
        }
        b"field-mix" => {
            event.set_body(r#"{"a":1}"#);
            event.set("b", integer(event, "a")? + 1);
            event.set_header("seen", event.body());
            event.remove("a");
            event.set("c", integer(event, "b")? + 1);
        }
        b"field-emit" => {
            event.emit(event.body()).set(path, "new").remove("old");
        }
        b"is-json" => event.set_header("got", event.is_json().to_string()),
        _ => return Err("unknown action".into()),
    }
    Ok(())
}

fn integer(event: &Event, path: &str) -> Result<i64> {
    Ok(event
        .get(path)
        .and_then(|field| field.as_i64())
        .ok_or("not an integer")?)
}
