from sluice import Event, parse_time


def process(event: Event) -> None:
    millis = parse_time(event.get("time"))
    if millis is None:
        event.fail("no time")
    else:
        event.set_header("timestamp", millis)
