"""What a script is given, and may declare, when it starts."""

from __future__ import annotations

from . import _host
from ._state import State, state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from datetime import timedelta

# The config's params. One that is not a string there is its JSON text.
params: dict[str, str] = {}


class Setup:
    """What `setup` gets, once for each instance. An exception refuses the config."""

    __slots__ = ()

    @property
    def params(self) -> dict[str, str]:
        """The config's params. One that is not a string there is its JSON text."""
        return params

    def single_instance(self) -> None:
        """Ask for one instance that sees every event in order."""
        _host.call("single_instance")

    def tick_every(self, interval: timedelta) -> None:
        """Ask for calls of `tick`. This implies a single instance."""
        _host.call("tick_every", _host.milliseconds(interval))

    def keep_state(self) -> State:
        """Ask the host to keep state, as `from sluice import state` does."""
        _host.call("keep_state")
        return state
