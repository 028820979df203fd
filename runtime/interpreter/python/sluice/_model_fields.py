"""A model of the host's editor, which cuts and joins JSON text. None is no value."""

import json
import re
from dataclasses import dataclass
from typing import NoReturn

# Bounds the nulls that are added to an array so that it reaches an index.
_MAX_PADDING = 100_000
_STRING = r'"(?:\\.|[^"\\])*"'
# A name on a path is .name, ["name"], ['name'] or [name].
_NAME = re.compile(rf"\.((?:\\\.|[^.[])+)|\[({_STRING})]|\['([^']*)']|\[([^]['\"]+)]")
_STRING_OR_MARK = re.compile(rf"{_STRING}|[][{{}},]")
_MEMBER = re.compile(rf"(\s*(?:({_STRING})\s*:\s*)?)(.*?)(\s*)", re.DOTALL)


@dataclass
class _Member:
    """A member of an object, or an element of an array, whose name is its index."""

    name: str
    before: str = ""
    value: str | None = None
    after: str = ""


def is_json(text: str | None) -> bool:
    """Report whether text is valid JSON."""

    def refuse(constant: str) -> NoReturn:
        raise ValueError(constant)

    try:
        json.loads(text or "", parse_constant=refuse)
    except ValueError:
        return False
    return True


def get(body: str, path: str) -> str | None:
    """Return a field as it is written."""
    value: str | None = body.strip()
    for name in _names(body, path):
        value = _child(value, name)
    return value


def edit(body: str, path: str, value: str | None) -> str:
    """Return the body with a field set to JSON text, or removed."""
    names = _names(body, path)
    if value is not None and not is_json(value):
        raise ValueError(f"the value for the field {path} is not valid JSON")
    root = body.strip()
    return body.replace(root, _edit(root, names, value and value.strip(), path) or "")


def _names(body: str, path: str) -> list[str]:
    """Check the body, and return the names on a path into it."""
    text = path if path.startswith("[") else "." + path
    matches = list(_NAME.finditer(text))
    if "".join(match[0] for match in matches) != text:
        raise ValueError(f'cannot read the path "{path}"; write it like user.id')
    if not is_json(body):
        raise ValueError(f"cannot use the field {path}: the body is not valid JSON")
    names = [
        json.loads(quoted) if quoted else plain.replace("\\.", ".") + single + bare
        for plain, quoted, single, bare in (match.groups("") for match in matches)
    ]
    if path.startswith(("body.", "body[")) and _child(body.strip(), "body") is None:
        return names[1:]
    return names


def _edit(old: str | None, path: list[str], new: str | None, text: str) -> str | None:
    """Return what becomes of a value when the field at a path within it is edited."""
    if not path:
        return new
    name, *below = path
    if new is None and _child(old, name) is None:
        return old
    if old is None or old == "null":
        old = "{}" if _index([], name) is None else "[]"
    members = _split(old)
    target = _last(members, name) or _extend(members, old[0], name, text)
    target.value = _edit(target.value, below, new, text)
    kept = [
        member.before + member.value + member.after
        for member in members
        if member.value is not None and (member is target or member.name != name)
    ]
    return old[0] + ",".join(kept) + old[-1]


def _split(value: str) -> list[_Member]:
    members: list[_Member] = []
    depth = 0
    start = 1
    for token in _STRING_OR_MARK.finditer(value):
        if depth == 1 and token[0] in (",", "]", "}"):
            match = _MEMBER.fullmatch(value, start, token.start())
            if match and match[3]:
                name = json.loads(match[2]) if match[2] else str(len(members))
                members.append(_Member(name, match[1], match[3], match[4]))
            start = token.end()
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
    return members


def _last(members: list[_Member], name: str) -> _Member | None:
    return next((member for member in reversed(members) if member.name == name), None)


def _child(value: str | None, name: str) -> str | None:
    member = _last(_split(value or ""), name)
    return member.value if member else None


def _index(elements: list[_Member], name: str) -> int | None:
    """Read a name as an index. The name -1 is the place after the last element."""
    if name == "-1":
        return len(elements)
    return int(name) if name.isdecimal() else None


def _extend(members: list[_Member], opener: str, name: str, path: str) -> _Member:
    """Add a member with no value yet, to those of a value that starts with opener."""
    index = _index(members, name)
    if opener == "{":
        members.append(_Member(name, json.dumps(name, ensure_ascii=False) + ":"))
    elif opener == "[" and index is not None and index - len(members) <= _MAX_PADDING:
        members += [_Member("", value="null") for _ in range(len(members), index)]
        members.append(_Member(name))
    else:
        raise ValueError(f"the body has no place for the field {path}")
    return members[-1]
