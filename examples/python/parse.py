"""Turn access-log lines into JSON, with the time and status as headers."""

import json
import re

from sluice import Event, params, parse_time

DROP_PATH = params.get("drop_path")
REQUEST = re.compile(
    r"(?P<client>\S+) \S+ \S+ \[(?P<time>[^]]+)\] "
    r'"(?P<method>\S+) (?P<path>\S+)[^"]*" (?P<status>\d{3}) '
)


def process(event: Event) -> None:
    """Edit the event, drop it, or raise to make it a dead letter."""
    match = REQUEST.match(event.body)
    if match is None:
        raise ValueError("not an access-log line")
    request = match.groupdict()
    if request["path"] == DROP_PATH:
        event.drop()
        return
    time = parse_time(request.pop("time"))
    if time is None:
        raise ValueError("the time is not like 10/Oct/2025:13:55:36 +0000")

    event.set_header("timestamp", time)
    event.set_header("status", request["status"])
    event.body = json.dumps(request | {"status": int(request["status"])})
