"""What a script's functions are called with. Each is valid until the call returns."""

from __future__ import annotations

from . import _host
from ._state import State, state

TYPE_CHECKING = False
if TYPE_CHECKING:
    import builtins
    from typing import Any

    from typing_extensions import Self

    from ._host import Data

# The values that the host can print itself.
_SCALARS = frozenset({str, int, float, bool, type(None)})


def _parse_json(text: bytes) -> Any:
    import json

    return json.loads(text.decode("utf-8", "surrogateescape"))


def _print_json(value: object) -> str:
    import json

    return json.dumps(value, separators=(",", ":"), ensure_ascii=False, allow_nan=False)


class Emitted:
    """An event that can be edited. Each edit returns it, so that edits can be chained."""

    __slots__ = ("_id",)

    def __init__(self, id: int) -> None:
        self._id = id

    def set(self, path: str, value: object) -> Self:
        """Set a field of a JSON body, and make the objects on the way to it."""
        if type(value) in _SCALARS:
            _host.call("set", self._id, path, value)
        else:
            _host.call("set_json", self._id, path, _print_json(value))
        return self

    def set_json(self, path: str, json: str | bytes) -> Self:
        """Set a field to a value that is already JSON text."""
        _host.call("set_json", self._id, path, json)
        return self

    def remove(self, path: str) -> Self:
        """Remove a field of a JSON body, if it is there."""
        _host.call("remove", self._id, path)
        return self

    def set_header(self, name: str, value: Data) -> Self:
        """Add or replace a header."""
        _host.call("set_header", self._id, name, value)
        return self

    def remove_header(self, name: str) -> Self:
        """Remove a header, if it is there."""
        _host.call("remove_header", self._id, name)
        return self

    def remove_body(self) -> Self:
        """Make the body missing, as in a Kafka tombstone."""
        _host.call("remove_body", self._id)
        return self

    def route(self, channel: str) -> Self:
        """Add a channel to those chosen for the event."""
        _host.call("route", self._id, channel)
        return self


class Event(Emitted):
    """The event in hand. Reads see earlier edits."""

    __slots__ = ()

    @property
    def body(self) -> str:
        """The body as text, which is empty if it is missing. Assign to replace it."""
        text: str = _host.call("body", self._id)
        return text

    @body.setter
    def body(self, body: Data) -> None:
        _host.call("set_body", self._id, body)

    @property
    def bytes(self) -> builtins.bytes:
        """The body as bytes. Assign to replace it."""
        data: builtins.bytes = _host.call("bytes", self._id)
        return data

    @bytes.setter
    def bytes(self, body: builtins.bytes) -> None:
        _host.call("set_body", self._id, body)

    @property
    def has_body(self) -> bool:
        """False if the body is missing, as in a Kafka tombstone."""
        return bool(_host.call("has_body", self._id))

    @property
    def state(self) -> State:
        """The state that the host keeps for the filter."""
        return state

    def get(self, path: str, default: object = None) -> Any:
        """Return a copy of a JSON body's field, such as `user.id` or `tags[0]`.

        A missing field gives the default. A body that is not JSON is a ValueError.
        """
        value = _host.call("get", self._id, path)
        if value is ...:
            return default
        if type(value) is bytes:
            return _parse_json(value)
        return value

    def get_json(self, path: str) -> str | None:
        """Return a field exactly as it is written, or None if it is missing."""
        text: str | None = _host.call("get_json", self._id, path)
        return text

    def is_json(self) -> bool:
        """Report whether the body is valid JSON."""
        return bool(_host.call("is_json", self._id))

    def header(self, name: str) -> str | None:
        """Return a header's value, or None if the event lacks it."""
        value: str | None = _host.call("header", self._id, name)
        return value

    def headers(self) -> dict[str, str]:
        """Return a copy of all the headers."""
        headers: dict[str, str] = _host.call("headers", self._id)
        return headers

    def drop(self) -> None:
        """Filter the event out. Events emitted from it stay."""
        _host.call("drop", self._id)

    def fail(self, reason: str) -> None:
        """Fail the event as it arrived, voiding all else. It does not end the function."""
        _host.call("fail", self._id, str(reason))

    def emit(self, body: Data) -> Emitted:
        """Add an event after this one, with the headers and channels that this has now."""
        return Emitted(_host.call("emit", self._id, body))


class Timer:
    """A timer that is due. To go on with its work in a new call, set it again."""

    __slots__ = ("_id", "is_clock", "key", "time")

    def __init__(self, id: int, key: str, time: int, is_clock: bool) -> None:
        self._id = id
        self.key = key
        self.time = time
        self.is_clock = is_clock

    @property
    def state(self) -> State:
        """The state that the host keeps for the filter."""
        return state

    def emit(self, body: Data) -> Emitted:
        """Add an event."""
        return Emitted(_host.call("emit", self._id, body))

    def fail(self, reason: str) -> None:
        """Void all that this call has done, and hand the timer to on_error."""
        _host.call("fail", self._id, str(reason))


class Tick:
    """A chance to emit events when none has arrived.

    `last` says that the instance is about to stop, and should emit all that it holds.
    """

    __slots__ = ("_id", "last")

    def __init__(self, id: int, last: bool) -> None:
        self._id = id
        self.last = last

    def emit(self, body: Data) -> Emitted:
        """Add an event with no headers."""
        return Emitted(_host.call("emit", self._id, body))
