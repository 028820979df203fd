"""The API of a Sluice filter in Python.

A filter is a script that defines `process(event)`. It may also define `setup(config)`,
and `on_timer(timer)` or `tick(tick)`.

Strings hold bytes without loss, as with the error handler "surrogateescape": a byte
that is not valid UTF-8 reads as a character from U+DC80 to U+DCFF, and is written back
as that byte. All times are milliseconds since the Unix epoch.

Sluice has this package built in. A copy beside a script serves only editors and tests.
"""

from __future__ import annotations

from ._event import Emitted, Event, Tick, Timer
from ._services import count, log, read_file
from ._setup import Setup, params
from ._state import State
from ._time import parse_time

# Importing typing would take as long as the rest of a script's start.
TYPE_CHECKING = False
if TYPE_CHECKING:
    state: State
else:

    def __getattr__(name: str) -> State:
        """Make `from sluice import state` ask the host to keep state."""
        if name != "state":
            raise AttributeError(f"module 'sluice' has no attribute {name!r}")
        return Setup().keep_state()


# `state` is left out, so that `import *` does not make a filter stateful.
__all__ = [
    "Emitted",
    "Event",
    "Setup",
    "State",
    "Tick",
    "Timer",
    "count",
    "log",
    "params",
    "parse_time",
    "read_file",
]
