"""The benchmark guest in Python. The README beside this folder specifies it."""

import json

from sluice import Event, params


def with_paths(event: Event) -> None:
    if event.get("status") >= 400 and event.get("url.path") != "/healthz":
        event.set("level", "error")
        event.set("user.flagged", True)
        event.remove("cookie")


def with_library(event: Event) -> None:
    body = json.loads(event.body)
    if body["status"] >= 400 and body["url"]["path"] != "/healthz":
        body["level"] = "error"
        body["user"]["flagged"] = True
        del body["cookie"]
        event.body = json.dumps(body, separators=(",", ":"))


def with_state(event: Event) -> None:
    key = event.body
    state.get(key)
    state.put(key, "1")


if params["with"] == "state":
    from sluice import state

jobs = {"paths": with_paths, "library": with_library, "state": with_state}
process = jobs[params["with"]]
