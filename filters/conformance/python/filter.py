"""The conformance guest in Python. The README beside this folder specifies it."""

import json
import os
import re
import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import NoReturn

from sluice import (
    Event,
    Setup,
    State,
    Tick,
    Timer,
    count,
    log,
    params,
    parse_time,
    read_file,
)

# What an action returns, if anything, is the new body.
Action = Callable[[Event, str], object]
actions: dict[str, Action] = {}
seen = 0
kept = State()


def setup(config: Setup) -> None:
    if "refuse" in params:
        raise ValueError(params["refuse"])
    if "single" in params:
        config.single_instance()
    if "tick_ms" in params:
        config.tick_every(timedelta(milliseconds=int(params["tick_ms"])))
        globals()["tick"] = emit_seen
    if "state" in params or "timers" in params:
        config.keep_state()
    if "timers" in params:
        globals()["on_timer"] = report_timer
    count("setups")


def process(event: Event) -> None:
    name = event.header("do")
    if name is None:
        return
    then = event.header("then")
    answer = actions.get(name, unknown)(event, event.header("arg") or "")
    if isinstance(answer, (str, bytes, int)):
        event.body = answer
    if then == "fail":
        event.fail("then")
    elif then in ("panic", "spin"):
        actions[then](event, "then")


def emit_seen(tick: Tick) -> None:
    global seen
    if seen or tick.last:
        tick.emit(seen).set_header("last", tick.last)
        count("windows")
        seen = 0


def report_timer(timer: Timer) -> None:
    fired = timer.state.add("fired")
    count("timers")
    report = timer.emit("{}").set("key", timer.key).set("at", timer.time)
    report.set("clock", timer.is_clock).set("n", fired)
    if timer.key == "fail":
        timer.fail("bad timer")
    if timer.key == "panic":
        raise RuntimeError("bad timer")
    if timer.key == "again" and fired < 3:
        timer.state.set_timer(timer.key, timer.time)


def action(function: Action) -> Action:
    actions[function.__name__.rstrip("_").replace("_", "-")] = function
    return function


def unknown(event: Event, _: str) -> None:
    event.fail("unknown action")


def value(event: Event) -> str:
    return event.header("value") or ""


def ttl(event: Event) -> timedelta | None:
    return timedelta(milliseconds=int(event.header("ttl") or 0)) or None


actions |= {
    "drop": lambda event, _: event.drop(),
    "describe": lambda event, _: len(event.bytes) if event.has_body else "missing",
    "set-body": lambda _, arg: arg,
    "repeat": lambda event, arg: event.bytes * int(arg),
    "route": lambda event, arg: [event.route(channel) for channel in arg.split(",")],
    "param": lambda *_: params.get("greeting", "unset"),
    "count": lambda _, arg: count("things", int(arg)),
    "now": lambda *_: time.time_ns() // 1_000_000,
    "random": lambda *_: os.urandom(16),
    "lookup": lambda _, arg: read_file(arg),
    "find": lambda event, arg: event.bytes.find(arg.encode(errors="surrogateescape")),
    "escape": lambda event, _: json.dumps(valid(event.body), ensure_ascii=False),
    "field-text": lambda event, arg: event.set(arg, value(event)),
    "field-json": lambda event, arg: event.set_json(arg, value(event)),
    "field-remove": lambda event, arg: event.remove(arg),
    "field-emit": lambda e, arg: e.emit(e.body).set(arg, "new").remove("old"),
    "is-json": lambda event, _: event.set_header("got", event.is_json()),
    "put": lambda event, key: kept.put(key, event.bytes, ttl(event)),
    "add": lambda event, key: kept.add(key, int(event.body), ttl(event)),
    "delete": lambda _, key: kept.delete(key),
    "scan": lambda _, prefix: ",".join(map("=".join, kept.scan(prefix))),
    "times": lambda *_: f"{kept.time()} {kept.watermark()}",
    "timer": lambda event, key: kept.set_timer(key, int(event.body)),
    "clock-timer": lambda event, key: kept.set_clock_timer(key, int(event.body)),
    "cancel": lambda _, key: kept.cancel_timer(key),
    "cancel-clock": lambda _, key: kept.cancel_clock_timer(key),
}


@action
def fail(event: Event, reason: str) -> None:
    event.set_header("void", 1)
    event.emit("void")
    count("failures")
    event.fail(reason)


@action
def remove_body(event: Event, _: str) -> None:
    event.remove_body()
    event.set_header("has-body", event.has_body)


@action
def edit(event: Event, arg: str) -> None:
    event.body = arg
    event.set_header("a", 1).set_header("a", event.bytes)
    event.remove_header("gone").remove_header("absent")
    event.set_header("b", event.header("a") or "")
    event.set_header("had-gone", event.header("gone") is not None)


@action
def headers(event: Event, _: str) -> str:
    event.set_header("added", 1).set_header("arg", "new").remove_header("do")
    return ",".join(sorted(map("=".join, event.headers().items())))


@action
def split(event: Event, _: str) -> None:
    for index, part in enumerate(event.body.split(",")):
        event.emit(part).set_header("part", index).remove_header("do")
    event.drop()


@action
def family(event: Event, _: str) -> None:
    event.route("a")
    event.emit("first").route("b")
    event.set_header("late", 1)
    event.emit("second").remove_body()


@action
def log_(_: Event, line: str) -> None:
    for write in (log.debug, log.info, log.warning, log.error):
        write(line)


@action
def state(_: Event, _arg: str) -> int:
    global seen
    seen += 1
    return seen


@action
def time_(event: Event, _: str) -> int | None:
    millis = parse_time(event.body)
    if millis is None:
        event.fail("not a time")
    return millis


@action
def panic(event: Event, message: str) -> NoReturn:
    event.body = "void"
    raise RuntimeError(message)


@action
def spin(_: Event, _arg: str) -> NoReturn:
    while True:
        pass


@action
def field_get(event: Event, path: str) -> None:
    found = event.get(path, default="none")
    text = found if isinstance(found, str) else event.get_json(path)
    event.set_header("got", text or "")


@action
def field_copy(event: Event, path: str) -> None:
    found = event.get(path, default=...)
    if found is not ...:
        event.set("copy", found)


@action
def field_types(event: Event, _: str) -> None:
    event.set("i", -7).set("f", 2.5).set("b", True).set("z", None)


@action
def field_mix(event: Event, _: str) -> None:
    event.body = '{"a":1}'
    event.set("b", event.get("a") + 1)
    event.set_header("seen", event.body)
    event.remove("a")
    event.set("c", event.get("b") + 1)


@action
def get(_: Event, key: str) -> str:
    found = kept.get(key)
    return "none" if found is None else found


@action
def clear(_: Event, prefix: str) -> None:
    for key, _value in kept.scan(prefix):
        kept.delete(key)


# The other SDKs have helpers for the JSON actions. Python has its module json.

decoder = json.JSONDecoder()


def valid(text: str) -> str:
    return re.sub("[\ud800-\udfff]", "\ufffd", text)


def members(text: str) -> Iterator[str]:
    """Yield an array's items, or an object's keys and values, as they are written."""
    rest = text[1:]
    while (rest := rest.lstrip(" \t\r\n,:"))[0] not in "]}":
        _, end = decoder.raw_decode(rest)
        yield rest[:end]
        rest = rest[end:]


def child(text: str, name: str) -> str:
    if text.startswith("["):
        return list(members(text))[int(name)]
    parts = list(members(text)) if text.startswith("{") else []
    keys = [json.loads(key) for key in parts[::2]]
    return parts[2 * keys.index(name) + 1]


def field(event: Event, path: str) -> str:
    text = event.body.strip()
    try:
        for name in filter(None, path.split(".")):
            text = child(text, name)
    except (ValueError, IndexError):
        raise LookupError("no such field") from None
    return text


@action
def json_(event: Event, path: str) -> str:
    text = field(event, path)
    return valid(json.loads(text)) if text.startswith('"') else text


@action
def json_type(event: Event, path: str) -> str:
    match json.loads(field(event, path)):
        case None:
            return "null"
        case bool(truth):
            return f"bool:{json.dumps(truth)}"
        case int(number):
            return f"int:{number}"
        case float(number):
            return f"float:{int(number * 1000)}"
    return "other"


@action
def json_items(event: Event, path: str) -> None:
    for item in members(field(event, path)):
        event.emit(item)
    event.drop()
