"""Turns failures into text. It is imported when the first one happens."""

from __future__ import annotations

import sys

from sluice._script import ScriptError

# What each folder of the user's code is called in an error.
FOLDERS = {"/script/": "", "/packages/": "packages/", "/venv/": ".venv/.../"}
MAX_FRAMES = 10
MAX_CAUSES = 3
MAX_MESSAGE = 1000


def plain(value: object) -> object:
    """Convert a value of a subclass, such as an enum's member, to its basic type."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, (bytes, bytearray)):
        return bytes(value)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int):
        return int(value)
    if isinstance(value, float):
        return float(value)
    raise TypeError(
        f"expected text, bytes or a number, not a {type(value).__name__}; "
        "convert it, as with str or json.dumps"
    ) from None


def describe(error: BaseException) -> str:
    """Return the place and the message, then the calls that led there, then the causes."""
    frames = users_frames(error)
    place = frames[0][0] if frames else ""
    if isinstance(error, SyntaxError):
        place = users_place(error.filename or "", error.lineno) or place
    lines = [f"{place}: {summary(error)}" if place else summary(error)]
    if len(frames) > 1:
        lines += [f"  at {name} ({place})" for place, name in frames[:MAX_FRAMES]]
    for _ in range(MAX_CAUSES):
        context = None if error.__suppress_context__ else error.__context__
        cause = error.__cause__ or context
        if cause is None:
            break
        lines.append(f"caused by {summary(cause)}")
        error = cause
    return "\n".join(lines)


def summary(error: BaseException) -> str:
    """Return an exception's type and message."""
    if isinstance(error, ScriptError):
        return str(error)
    try:
        message = error.msg if isinstance(error, SyntaxError) else str(error)
    except Exception:  # noqa: BLE001
        message = ""
    name = type(error).__name__
    if not message:
        return name
    return f"{name}: {message[:MAX_MESSAGE].strip()}{advice(error)}"


def advice(error: BaseException) -> str:
    """Say what to do about a missing module."""
    if not isinstance(error, ModuleNotFoundError) or not error.name:
        return ""
    if error.name.partition(".")[0] in sys.stdlib_module_names:
        return "; this part of the standard library is not available in the sandbox"
    return (
        "; put the module beside the script, "
        'or install its package there with "pip install --target packages"'
    )


def users_frames(error: BaseException) -> list[tuple[str, str]]:
    """Return the place and function of each call in the user's code, innermost first."""
    frames = []
    traceback = error.__traceback__
    while traceback is not None:
        code = traceback.tb_frame.f_code
        if place := users_place(code.co_filename, traceback.tb_lineno):
            frames.append((place, code.co_name))
        traceback = traceback.tb_next
    return frames[::-1]


def users_place(path: str, line: int | None) -> str:
    """Return `file:line`, or nothing for a file that is not the user's."""
    for folder, name in FOLDERS.items():
        if path.startswith(folder):
            return f"{name}{path.removeprefix(folder)}:{line}"
    return ""
