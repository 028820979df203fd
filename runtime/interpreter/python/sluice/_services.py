"""Counters, lookup files and the log."""

from __future__ import annotations

from . import _host


def count(counter: str, amount: int = 1) -> None:
    """Add to a named counter, even if the event then fails."""
    _host.call("count", counter, amount)


def read_file(name: str) -> bytes:
    """Return the lookup file that the config's `files` has under this name."""
    content: bytes = _host.call("read_file", name)
    return content


class Log:
    """Writes a line to the agent's log. `print` does the same, at the level info."""

    __slots__ = ()

    def debug(self, *values: object) -> None:
        """Log the values, as `print` would join them."""
        _log("debug", values)

    def info(self, *values: object) -> None:
        """Log the values, as `print` would join them."""
        _log("info", values)

    def warning(self, *values: object) -> None:
        """Log the values, as `print` would join them."""
        _log("warn", values)

    def error(self, *values: object) -> None:
        """Log the values, as `print` would join them."""
        _log("error", values)


def _log(level: str, values: tuple[object, ...]) -> None:
    _host.call("log", level, " ".join(map(str, values)))


log = Log()
