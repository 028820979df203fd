"""Runs a filter in an ordinary Python, for pytest or unittest.

    def test_debug_lines_are_dropped() -> None:
        assert Filter("filter.py").process("DEBUG cache miss").dropped

A model of the host stands in for Sluice. It has no sandbox and no late events, and its
one clock is the latest event's time. `sluice filter test` runs the real thing.
"""

import json
import sys
from collections import Counter
from collections.abc import Mapping
from importlib.machinery import SourceFileLoader
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from . import _host, _setup
from ._event import Event, Tick, Timer
from ._model import Host, Result, as_text
from ._script import Script, check_result

if TYPE_CHECKING:
    from ._script import Handler

__all__ = ["Filter", "Result"]


class Filter:
    """One fresh instance of a script, with its state.

    An exception in the script voids the call's writes, and then reaches the test.
    With raises=False it becomes the result's failure instead, as in an agent.
    """

    def __init__(
        self,
        script: str | PathLike[str],
        params: Mapping[str, object] | None = None,
        files: Mapping[str, str | bytes] | None = None,
        raises: bool = True,
    ) -> None:
        """Import the script and call its `setup`. files has each lookup file's content."""
        self._raises = raises
        self._host = Host(files or {})
        self._params = {name: _param(value) for name, value in (params or {}).items()}
        self._connect()
        self._script = Script(_import(Path(script).resolve()))
        self._script.set_up()
        self._script.find_handlers()

    @property
    def state(self) -> dict[str, str]:
        """The keys that have not expired. A test may edit them."""
        return self._host.state.values

    @property
    def counters(self) -> Counter[str]:
        """The totals of `count`."""
        return self._host.counters

    @property
    def logs(self) -> list[tuple[str, str]]:
        """The level and text of each line of `log`."""
        return self._host.logs

    def process(
        self,
        body: object,
        headers: Mapping[str, str] | None = None,
        time: int | None = None,
    ) -> Result:
        """Give the script an event. A dict or list becomes JSON, and None no body.

        The event's time is by default its header timestamp, or else the latest time.
        The timers that are due by then fire first.
        """
        if isinstance(body, (dict, list)):
            body = json.dumps(body, separators=(",", ":"), ensure_ascii=False)
        event = Result(None if body is None else as_text(body), dict(headers or {}))
        if time is None:
            stamp = event.headers.get("timestamp", "")
            time = int(stamp) if stamp.isdecimal() else self._host.state.watermark
        fired = self.advance_to(time)
        result = self._run(self._script.process, Event(self._host.begin(event, time)))
        result.fired = fired
        return result

    def advance_to(self, time: int) -> list[Result]:
        """Fire the timers that are due by then, and return the events that they emit.

        A timer that fails gives a result with its failure.
        """
        state = self._host.state
        state.watermark = max(state.watermark, time)
        results = []
        while timer := state.take_timer():
            key, at, is_clock = timer
            step = self._host.begin(Result(None), at, is_timer=True)
            fired = self._run(self._script.on_timer, Timer(step, key, at, is_clock))
            results += fired.emitted if fired.failure is None else [fired]
        state.expire(state.watermark)
        return results

    def tick(self, last: bool = False) -> list[Result]:
        """Give the script a tick, and return the events that it emits."""
        step = self._host.begin(Result(None), self._host.state.watermark)
        return self._run(self._script.tick, Tick(step, last)).emitted

    def _connect(self) -> None:
        _host.call = self._host.call
        _setup.params.clear()
        _setup.params.update(self._params)

    def _run(self, handler: "Handler | None", argument: object) -> Result:
        self._connect()
        try:
            if handler is None:
                raise AttributeError("the script has no function for this")
            check_result(handler(argument))
        except Exception as error:
            failed = self._host.finish(f"{type(error).__name__}: {error}")
            if self._raises:
                raise
            return failed
        return self._host.finish()


def _param(value: object) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def _import(path: Path) -> ModuleType:
    for folder in (path.parent, path.parent / "packages"):
        if str(folder) not in sys.path:
            sys.path.append(str(folder))
    module = ModuleType("__script__")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    SourceFileLoader(module.__name__, str(path)).exec_module(module)
    return module
