"""Gives strftime the codes of glibc, which scripts are written for.

The interpreter's C library ignores widths, and returns "" for a whole format that has
a code which it lacks. The module datetime calls time.strftime too.
"""

from __future__ import annotations

import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

c_strftime = time.strftime

C_CODES = frozenset("aAbBcCdDeFgGhHIjmMnprRsStTuUVwWxXyYzZ%")
NUMBERS = frozenset("CdegGHIjklmMsSuUVwWyY")
# The codes that the C library lacks, each with the one that it is made from.
STAND_INS = {"k": "H", "l": "I", "P": "p"}
FLAGS = "_-0^#"
MAX_WIDTH = 1024


def install() -> None:
    """Replace time.strftime."""
    time.strftime = strftime


def strftime(format: str, moment: Any = None, /) -> str:
    """Write a time, or raise ValueError if the format has an unknown code."""
    if moment is None:
        moment = time.localtime()
    if all(part[:1] in C_CODES for part in format.replace("%%", "").split("%")[1:]):
        return c_strftime(format, moment)
    text, mark, rest = format.partition("%")
    while mark:
        field, rest = first_field(rest, moment)
        literal, mark, rest = rest.partition("%")
        text += field + literal
    return text


def first_field(format: str, moment: Any) -> tuple[str, str]:
    """Take what follows a percent sign. Return its field, and the rest of the format."""
    flags, rest = cut(format, FLAGS)
    digits, rest = cut(rest, "0123456789")
    if rest[:1] in ("E", "O"):  # these change nothing in the C locale
        rest = rest[1:]
    code, rest = rest[:1], rest[1:]
    width = int(digits or 0)
    is_known = code in C_CODES or code in STAND_INS
    if not is_known or width > MAX_WIDTH or (code == "z" and (flags or width)):
        raise ValueError(f"strftime has no code %{format.removesuffix(rest)}")
    text = c_strftime("%" + STAND_INS.get(code, code), moment)
    padding = flags.replace("^", "").replace("#", "")[-1:]
    if code in NUMBERS:
        width = width if padding == "-" else max(width, len(text))
        padding = padding or ("_" if code in "ekls" else "0")
        text = str(int(text))
    elif code == "P" or ("#" in flags and code in "pZ"):
        text = text.lower()
    elif "^" in flags or ("#" in flags and code in "aAbBh"):
        text = text.upper()
    return text.rjust(width, "0" if padding == "0" else " "), rest


def cut(text: str, characters: str) -> tuple[str, str]:
    """Split text after the run of these characters that it starts with."""
    rest = text.lstrip(characters)
    return text[: len(text) - len(rest)], rest
