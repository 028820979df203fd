//! The conformance guest in Rust. The README beside this project specifies it.

use std::io::Write;
use std::time::{Duration, UNIX_EPOCH};

use sluice::{Event, Filter, Level, Result, Setup, Tick, Timer, json, scan, time};

mod fields;
mod state;

struct Conformance {
    greeting: String,
    seen: i64,
}

impl Filter for Conformance {
    fn new(setup: &mut Setup) -> Result<Self> {
        if let Some(reason) = setup.param("refuse") {
            return Err(reason.into());
        }
        if setup.param("single").is_some() {
            setup.single_instance();
        }
        if setup.param("state").is_some() {
            setup.keep_state();
        }
        if setup.param("timers").is_some() {
            setup.use_timers();
        }
        if let Some(millis) = setup.parse("tick_ms")? {
            setup.tick_every(Duration::from_millis(millis));
        }
        setup.count("setups", 1);
        let greeting = setup.param("greeting").unwrap_or("unset").into();
        Ok(Self { greeting, seen: 0 })
    }

    fn process(&mut self, event: &mut Event) -> Result {
        self.act(event)?;
        match event.header("then") {
            Some(b"fail") => Err("then".into()),
            Some(b"panic") => panic!("then"),
            Some(b"spin") => spin(),
            _ => Ok(()),
        }
    }

    fn on_timer(&mut self, timer: &mut Timer) -> Result {
        state::on_timer(timer)
    }

    fn tick(&mut self, tick: &mut Tick) {
        let last = tick.is_last();
        if self.seen > 0 || last {
            let seen = std::mem::take(&mut self.seen);
            tick.emit_with(|out| out.integer(seen))
                .set_header("last", last.to_string());
            tick.count("windows", 1);
        }
    }
}

impl Conformance {
    fn act(&mut self, event: &mut Event) -> Result {
        let Some(action) = event.header("do") else {
            return Ok(());
        };
        let (body, arg) = (event.body(), event.header("arg").unwrap_or_default());
        let text = str::from_utf8(arg);
        let field = || -> Result<_> { Ok(json::get(body, text?).ok_or("no such field")?) };
        match action {
            b"drop" => event.drop(),
            b"fail" => {
                event.set_header("void", "1");
                event.emit("void");
                event.count("failures", 1);
                return Err(text?.into());
            }
            b"describe" if event.has_body() => answer(event, body.len().try_into()?),
            b"describe" => event.set_body("missing"),
            b"set-body" => event.set_body(arg),
            b"remove-body" => {
                event.remove_body();
                event.set_header("has-body", event.has_body().to_string());
            }
            b"repeat" => {
                let times: usize = text?.parse()?;
                event.write_body(|out| (0..times).for_each(|_| out.bytes(body)));
            }
            b"edit" => edit(event, arg),
            b"headers" => list_headers(event),
            b"route" => parts(arg).for_each(|channel| event.route(channel)),
            b"split" => {
                for (index, part) in parts(body).enumerate() {
                    event
                        .emit(part)
                        .set_header("part", index.to_string())
                        .remove_header("do");
                }
                event.drop();
            }
            b"family" => {
                event.route("a");
                event.emit("first").route("b");
                event.set_header("late", "1");
                event.emit("second").remove_body();
            }
            b"param" => event.set_body(&self.greeting),
            b"log" => {
                for level in [Level::Debug, Level::Info, Level::Warn, Level::Error] {
                    sluice::log(level, text?);
                }
            }
            b"count" => event.count("things", text?.parse()?),
            b"now" => answer(
                event,
                sluice::now()
                    .duration_since(UNIX_EPOCH)?
                    .as_millis()
                    .try_into()?,
            ),
            b"random" => event.set_body(
                [sluice::random(), sluice::random()]
                    .map(u64::to_le_bytes)
                    .concat(),
            ),
            b"lookup" => event.set_body(sluice::read_file(text?)?),
            b"state" => {
                self.seen += 1;
                answer(event, self.seen);
            }
            b"find" => answer(event, scan::find(body, arg).map_or(Ok(-1), i64::try_from)?),
            b"escape" => event.write_body(|out| out.json_string(body)),
            b"json" => event.set_body(field()?.text()),
            b"json-type" => describe_type(event, field()?)?,
            b"json-items" => {
                for item in field()?.items() {
                    event.emit(item.raw());
                }
                event.drop();
            }
            b"time" => answer(event, time::parse(body).ok_or("not a time")?),
            b"panic" => {
                event.set_body("void");
                panic!("{}", text?);
            }
            b"spin" => spin(),
            _ if action.starts_with(b"field-") || action == b"is-json" => {
                fields::act(event, action, text?)?
            }
            _ => state::act(event, action, arg)?,
        }
        Ok(())
    }
}

fn spin() -> ! {
    loop {
        std::hint::spin_loop();
    }
}

fn answer(event: &mut Event, number: i64) {
    event.write_body(|out| out.integer(number));
}

fn parts(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    list.split(|&byte| byte == b',')
}

fn edit(event: &mut Event, arg: &[u8]) {
    event.set_body(arg);
    event.set_header("a", "1");
    event.set_header("a", event.body());
    event.remove_header("gone");
    event.remove_header("absent");
    event.set_header("b", event.header("a").unwrap_or_default());
    event.set_header("had-gone", event.header("gone").is_some().to_string());
}

fn list_headers(event: &mut Event) {
    event.set_header("added", "1");
    event.set_header("arg", "new");
    event.remove_header("do");
    let mut pairs: Vec<_> = event
        .headers()
        .map(|(name, value)| [name, value].join(&b'='))
        .collect();
    pairs.sort();
    event.set_body(pairs.join(&b','));
}

fn describe_type(event: &mut Event, value: json::Value) -> std::io::Result<()> {
    event.write_body(
        |out| match (value.as_bool(), value.as_i64(), value.as_f64()) {
            _ if value.is_null() => write!(out, "null"),
            (Some(truth), ..) => write!(out, "bool:{truth}"),
            (_, Some(integer), _) => write!(out, "int:{integer}"),
            (.., Some(float)) => write!(out, "float:{}", (float * 1000.0) as i64),
            _ => write!(out, "other"),
        },
    )
}

sluice::export!(Conformance);
