"""The state and timers that the host keeps."""

from __future__ import annotations

from . import _host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from datetime import timedelta

    from ._host import Data


class State:
    """Keys and values that survive restarts. A failed event's writes are void."""

    __slots__ = ()

    def get(self, key: Data) -> str | None:
        """Return a key's value, or None if it has none."""
        value: str | None = _host.call("state_get", key)
        return value

    def put(self, key: Data, value: Data, ttl: timedelta | None = None) -> None:
        """Store a value, which expires ttl after `time()`."""
        _host.call("state_put", key, value, _host.milliseconds(ttl))

    def add(self, key: Data, n: int = 1, ttl: timedelta | None = None) -> int:
        """Add to a whole number, and return the sum. ttl counts only for a new key."""
        total: int = _host.call("state_add", key, n, _host.milliseconds(ttl))
        return total

    def delete(self, key: Data) -> None:
        """Delete a key, if it is there."""
        _host.call("state_delete", key)

    def scan(self, prefix: Data = "") -> Iterator[tuple[str, str]]:
        """Yield each key with the prefix and its value, in order. Writes are allowed."""
        entry = _host.call("state_scan", prefix, None)
        while entry is not None:
            yield entry
            entry = _host.call("state_scan", prefix, entry[0])

    def set_timer(self, key: Data, at: int) -> None:
        """Set or move the key's timer that goes by event time."""
        _host.call("set_timer", key, at, False)

    def cancel_timer(self, key: Data) -> None:
        """Cancel the key's timer that goes by event time, if it has one."""
        _host.call("cancel_timer", key, False)

    def set_clock_timer(self, key: Data, at: int) -> None:
        """Set or move the key's timer that goes by the clock."""
        _host.call("set_timer", key, at, True)

    def cancel_clock_timer(self, key: Data) -> None:
        """Cancel the key's timer that goes by the clock, if it has one."""
        _host.call("cancel_timer", key, True)

    def time(self) -> int:
        """Return the time of the current event or timer."""
        time: int = _host.call("time")
        return time

    def watermark(self) -> int:
        """Return the event time up to which timers are due."""
        time: int = _host.call("watermark")
        return time


state = State()
