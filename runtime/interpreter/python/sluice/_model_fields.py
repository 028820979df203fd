"""A model of the host's editor of JSON bodies. A missing field is Ellipsis."""

import json
import re
from typing import Any, NoReturn

# A name on a path: "quoted" or bare in brackets, or plain with \. for a dot.
_NAME = re.compile(r"""\[(?:"([^"]*)"|'([^']*)'|([^]]+))\]|\.?((?:\\.|[^.\[])+)""")


def load(text: str | None) -> Any:
    """Parse JSON as strictly as the host does."""

    def refuse(constant: str) -> NoReturn:
        raise ValueError(f"{constant} is not valid JSON")

    try:
        return json.loads(text or "", parse_constant=refuse)
    except json.JSONDecodeError:
        raise ValueError("the text is not valid JSON") from None


def dump(value: object) -> str:
    """Print JSON with no spaces."""
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False, allow_nan=False)


def is_json(body: str | None) -> bool:
    """Report whether a body is valid JSON."""
    try:
        load(body)
    except ValueError:
        return False
    return True


def get(body: str | None, path: str) -> Any:
    """Return a field."""
    document = load(body)
    return _find(document, _names(document, path))


def put(body: str | None, path: str, value: object) -> str:
    """Return the body with a field set."""
    document = load(body)
    return dump(_put(document, _names(document, path), value, path))


def remove(body: str | None, path: str) -> str | None:
    """Return the body without a field."""
    document = load(body)
    *above, name = _names(document, path)
    parent = _find(document, above)
    if _find(parent, [name]) is ...:
        return body
    del parent[name if isinstance(parent, dict) else int(name)]
    return dump(document)


def _names(document: object, path: str) -> list[str]:
    matches = list(_NAME.finditer(path))
    if not matches or "".join(match[0] for match in matches) != path:
        raise ValueError(f"{path!r} is not a path")
    names = ["".join(match.groups("")).replace("\\.", ".") for match in matches]
    if path.startswith(("body.", "body[")) and _find(document, ["body"]) is ...:
        return names[1:]
    return names


def _find(value: Any, names: list[str]) -> Any:
    for name in names:
        if isinstance(value, dict) and name in value:
            value = value[name]
        elif isinstance(value, list) and name.isdigit() and int(name) < len(value):
            value = value[int(name)]
        else:
            return ...
    return value


def _put(parent: Any, names: list[str], value: object, path: str) -> object:
    if not names:
        return value
    name, *below = names
    if parent is None:
        parent = [] if name.isdigit() else {}
    if isinstance(parent, dict):
        parent[name] = _put(parent.get(name), below, value, path)
    elif isinstance(parent, list) and name.isdigit():
        index = int(name)
        parent += [None] * (index + 1 - len(parent))
        parent[index] = _put(parent[index], below, value, path)
    else:
        raise ValueError(f"the body has no place for the field {path}")
    return parent
