"""A model of the host for sluice.testing. It answers the requests that Sluice does."""

import json
import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from . import _model_fields as fields
from ._model_state import State


@dataclass
class Result:
    """An event as a filter has left it. One that has failed is as it arrived."""

    body: str | None
    headers: dict[str, str] = field(default_factory=dict)
    channels: list[str] = field(default_factory=list)
    dropped: bool = False
    failure: str | None = None
    emitted: "list[Result]" = field(default_factory=list)
    # What came of the timers that were due before the event.
    fired: "list[Result]" = field(default_factory=list)

    @property
    def json(self) -> Any:
        """The body, parsed."""
        return json.loads(self.body or "")


def as_text(value: object) -> str:
    """Return a body or a value as the host stores it."""
    if isinstance(value, (bytes, bytearray)):
        return value.decode("utf-8", "surrogateescape")
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("the number is not finite")
    if isinstance(value, (int, float)):
        return json.dumps(value)
    raise TypeError(f"expected text, bytes or a number, not a {type(value).__name__}")


class Host:
    """Carries out the requests of one filter."""

    def __init__(self, files: Mapping[str, str | bytes]) -> None:
        self.files = files
        self.state = State()
        self.counters: Counter[str] = Counter()
        self.logs: list[tuple[str, str]] = []
        # The current step and the events that it has emitted, by their numbers.
        self.events: dict[int, Result] = {}
        self.step = 0
        self.arrived = Result(None)

    def begin(self, event: Result, time: int, is_timer: bool = False) -> int:
        """Start a step, and return its number."""
        self.arrived = Result(event.body, dict(event.headers))
        self.events = {self.step: event}
        self.state.begin(time, is_timer)
        return self.step

    def finish(self, exception: str | None = None) -> Result:
        """End the step, and void it if it has failed."""
        result = self.events[self.step]
        self.step += len(self.events)
        self.events = {}
        self.arrived.failure = result.failure or exception
        if self.arrived.failure is None:
            return result
        self.state.undo()
        return self.arrived

    def call(self, *request: Any) -> Any:
        """Answer a request."""
        match request:
            case ("count", name, amount):
                if amount < 0:
                    raise ValueError("a counter cannot go down")
                self.counters[name] += amount
            case ("log", level, text):
                self.logs.append((level, text))
            case ("read_file", name):
                if name not in self.files:
                    raise ValueError(f"there is no lookup file {name!r}")
                return as_text(self.files[name]).encode("utf-8", "surrogateescape")
            case ("keep_state" | "single_instance" | "tick_every" | "handlers", *_):
                pass
            case ("time" | "watermark" as name,):
                return getattr(self.state, name)
            case ("state_put", key, value, ttl):
                self.state.state_put(as_text(key), as_text(value), ttl)
            case (name, key, *rest) if hasattr(self.state, name):
                return getattr(self.state, name)(as_text(key), *rest)
            case (name, number, *rest) if number in self.events:
                return self.on_event(self.events[number], name, *rest)
            case _:
                raise ValueError("this event, timer or tick is from an earlier call")
        return None

    def on_event(self, event: Result, *request: Any) -> Any:
        """Answer a request about an event."""
        match request:
            case ("body",):
                return event.body or ""
            case ("bytes",):
                return (event.body or "").encode("utf-8", "surrogateescape")
            case ("has_body",):
                return event.body is not None
            case ("set_body", body):
                event.body = as_text(body)
            case ("remove_body",):
                event.body = None
            case ("header", name):
                return event.headers.get(name)
            case ("headers",):
                return dict(event.headers)
            case ("set_header", name, value):
                event.headers[name] = as_text(value)
            case ("remove_header", name):
                event.headers.pop(name, None)
            case ("route", channel):
                event.channels = sorted({*event.channels, channel})
            case ("drop",):
                event.dropped = True
            case ("fail", reason):
                event.failure = event.failure or reason or "the filter gave no reason"
            case ("emit", body):
                new = Result(as_text(body), dict(event.headers), list(event.channels))
                event.emitted.append(new)
                number = self.step + len(self.events)
                self.events[number] = new
                return number
            case ("is_json",):
                return fields.is_json(event.body)
            case ("get", path):
                text = fields.get(event.body or "", path)
                return ... if text is None else json.loads(text)
            case ("get_json", path):
                return fields.get(event.body or "", path)
            case ("set", path, value):
                text = json.dumps(value, ensure_ascii=False, allow_nan=False)
                event.body = fields.edit(event.body or "", path, text)
            case ("set_json", path, text):
                event.body = fields.edit(event.body or "", path, as_text(text))
            case ("remove", path):
                event.body = fields.edit(event.body or "", path, None)
        return None
