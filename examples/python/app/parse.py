"""Turn access-log lines into JSON, with the time and status as headers."""

import json
import os
import re
import sys
from datetime import datetime
from functools import lru_cache
from typing import Any

DROP_PATH = os.environ.get("SLUICE_PARAM_DROP_PATH")
REQUEST = re.compile(
    r"(?P<client>\S+) \S+ \S+ \[(?P<time>[^]]+)\] "
    r'"(?P<method>\S+) (?P<path>\S+)[^"]*" (?P<status>\d{3}) '
)


@lru_cache  # strptime is slow, and neighbouring lines share their second
def milliseconds(time: str) -> int:
    """Read an access log's time."""
    return int(datetime.strptime(time, "%d/%b/%Y:%H:%M:%S %z").timestamp()) * 1000


def parse(event: dict[str, Any]) -> dict[str, Any] | None:
    """Return the edited event, an error for the dead letters, or None to drop it."""
    match = REQUEST.match(event.get("body") or "")
    if match is None:
        return {"error": "not an access-log line in UTF-8"}
    request = match.groupdict()
    if request["path"] == DROP_PATH:
        return None
    try:
        time = milliseconds(request.pop("time"))
    except ValueError:
        return {"error": "the time is not like 10/Oct/2025:13:55:36 +0000"}

    event["headers"]["timestamp"] = str(time)
    event["headers"]["status"] = request["status"]
    event["body"] = json.dumps(request | {"status": int(request["status"])})
    return event


for line in sys.stdin.buffer:
    answer = parse(json.loads(line))
    print("" if answer is None else json.dumps(answer))
