"""Keeps each event, and drops those that contain DEBUG."""

from sluice import Event


def process(event: Event) -> None:
    """Called for each event. An exception, or event.fail, fails only this event."""
    if "DEBUG" in event.body:
        event.drop()
