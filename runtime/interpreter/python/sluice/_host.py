"""The one function through which the package reaches its host, and what it carries."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from datetime import timedelta
    from typing import Any, TypeAlias

    # A body, a header's value, or a key or value of state. Numbers become text.
    Data: TypeAlias = str | bytes | bytearray | int | float | bool


def _no_host(*request: object) -> None:
    raise RuntimeError("this works only in Sluice, or in a sluice.testing.Filter")


# Takes the name of a request and its arguments. Sluice or sluice.testing replaces it.
call: Callable[..., Any] = _no_host


def milliseconds(duration: timedelta | None) -> int:
    """Convert a duration, of which None is 0. A bare number could be in any unit."""
    if duration is None:
        return 0
    if not hasattr(duration, "total_seconds"):
        raise TypeError("a duration must be a datetime.timedelta")
    seconds = duration.total_seconds()
    if seconds <= 0:
        raise ValueError("a duration must be more than zero")
    return max(1, round(seconds * 1000))
