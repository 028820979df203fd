"""Starts the script, and hands it each event, timer and tick."""

from __future__ import annotations

import sys
from _frozen_importlib import ModuleSpec, module_from_spec
from _frozen_importlib_external import SourceFileLoader, spec_from_file_location
from posix import _exit, listdir

import _sluice_time

from sluice import Event, Tick, Timer, _host, params
from sluice._script import Script, ScriptError, check_result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from types import ModuleType
    from typing import Any


def main(call: Callable[..., Any]) -> None:
    """Run until the host ends the instance."""
    _host.call = call
    _sluice_time.install()
    sys.meta_path.append(NativeModules())
    path, later_imports = call("script")
    params.update(call("params"))
    blame = "broken"
    try:
        script = Script(import_script(path))
        for file in later_imports:
            SourceFileLoader(file, file).get_code(file)
        blame = "refuse"
        script.set_up()
        blame = "broken"
        script.find_handlers()
    except BaseException as error:  # noqa: BLE001
        about_code = isinstance(error, (ImportError, ScriptError, SyntaxError))
        call(blame, describe(error), about_code)
    serve(script, call)


def import_script(path: str) -> ModuleType:
    """Run the script as a module, under its own name unless that is taken."""
    name = path.rpartition("/")[2].removesuffix(".py")
    if name in sys.stdlib_module_names or name in sys.modules or "." in name:
        name = "__script__"
    spec = spec_from_file_location(name, path, loader=SourceFileLoader(name, path))
    assert spec is not None and spec.loader is not None
    module = module_from_spec(spec)
    sys.modules[name] = module
    spec.loader.exec_module(module)
    return module


def serve(script: Script, call: Callable[..., Any]) -> None:
    """Handle steps for ever. The host pauses the instance within `next`."""
    process = script.process
    while True:
        step = call("next")
        try:
            if type(step) is int:
                result = process(Event(step))
            elif step[0] == "timer" and script.on_timer is not None:
                result = script.on_timer(Timer(*step[1:]))
            elif step[0] == "tick" and script.tick is not None:
                result = script.tick(Tick(*step[1:]))
            if result is not None:
                check_result(result)
        except BaseException as error:  # noqa: BLE001
            call("fail", step if type(step) is int else step[1], describe(error))


def describe(error: BaseException) -> str:
    """Return the reason for a failure, or exit if the instance is out of memory.

    The memory may have been leaked, and then every later event would fail too.
    """
    try:
        import _sluice_errors

        reason = _sluice_errors.describe(error)
        if not isinstance(error, MemoryError):
            return reason
        print(reason, file=sys.stderr)
    except MemoryError:
        pass
    _exit(1)


class NativeModules:
    """The last finder of modules. It explains why one that is written in C is missing."""

    def find_spec(
        self, name: str, folders: Sequence[str] | None, _target: object = None
    ) -> ModuleSpec | None:
        """Find a module that is a shared library."""
        prefix = name.rpartition(".")[2] + "."
        for folder in folders or sys.path:
            try:
                files = listdir(folder)
            except OSError:
                continue
            for file in files:
                if file.startswith(prefix) and file.endswith((".so", ".pyd")):
                    return ModuleSpec(name, self)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        """Refuse in the way that a package with a pure-Python fallback expects."""
        raise ModuleNotFoundError(
            f"{spec.name} is compiled machine code, which cannot run in the sandbox; "
            "use a package that is written in Python alone"
        )

    def exec_module(self, _module: ModuleType) -> None:
        """Do nothing, since no module is ever made."""
