"""Finds a script's functions, and checks how they are written."""

from __future__ import annotations

from . import _host
from ._event import Emitted
from ._setup import Setup

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType
    from typing import Any, TypeAlias

    Handler: TypeAlias = Callable[[Any], object]

# The flags of a code object that is a generator, a coroutine or both.
_SUSPENDS = 0x20 | 0x80 | 0x200
_VARIABLE_ARGUMENTS = 0x04


class ScriptError(Exception):
    """The script's functions are not as Sluice needs them."""


class Script:
    """The functions of a script that has been imported."""

    def __init__(self, module: ModuleType) -> None:
        self._module = module
        self._setup = self._find("setup", "config")

    def set_up(self) -> None:
        """Call the script's `setup`, which may refuse the params."""
        if self._setup is not None:
            self._setup(Setup())

    def find_handlers(self) -> None:
        """Find the other functions, which `setup` may have chosen, and tell the host."""
        process = self._find("process", "event")
        if process is None:
            raise ScriptError("there is no filter; write `def process(event):`")
        self.process = process
        self.on_timer = self._find("on_timer", "timer")
        self.tick = self._find("tick", "tick")
        _host.call("handlers", self.on_timer is not None, self.tick is not None)

    def _find(self, name: str, argument: str) -> Handler | None:
        function: Handler | None = getattr(self._module, name, None)
        if function is None:
            return None
        usual = f"write `def {name}({argument}):`"
        if not callable(function):
            raise ScriptError(f"{name} is not a function; rename it, or {usual}")
        code = getattr(function, "__code__", None)
        if code is not None and code.co_flags & _SUSPENDS:
            raise ScriptError(f"{name} cannot be async or yield; {usual}")
        if code is not None and not (
            code.co_argcount or code.co_flags & _VARIABLE_ARGUMENTS
        ):
            raise ScriptError(f"{name} takes no argument; {usual}")
        return function


def check_result(result: object) -> None:
    """Refuse a result, which its author must have expected to have some effect."""
    if result is not None and not isinstance(result, Emitted):
        raise TypeError(
            f"the function returned a {type(result).__name__}, which means nothing "
            "to Sluice; assign to event.body, or call event.drop() or event.emit()"
        )
