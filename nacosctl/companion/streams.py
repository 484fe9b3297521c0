"""Telling a stream that may never end from a call, which does."""

STANDING_AFTER = 60.0
_TYPES = {"text/event-stream", "application/x-ndjson", "application/stream+json"}


def is_stream_type(media_type: str) -> bool:
    return media_type.partition(";")[0].strip().lower() in _TYPES


def asks_for_stream(upgrade: str, accept: str) -> bool:
    """By a request's headers."""
    return upgrade.lower() == "websocket" or accept.lower() == "text/event-stream"
