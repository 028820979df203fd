use sluice::{Event, Result, json, time};

fn stamp(event: &mut Event) -> Result {
    let field = json::get(event.body(), "time").ok_or("no time")?;
    let millis = time::parse(field.text()).ok_or("no time")?;
    event.set_header("timestamp", millis.to_string());
    Ok(())
}

sluice::export!(fn stamp);
