"""Counts, lists and times as they read in a sentence."""

from collections.abc import Iterable
from datetime import datetime, timezone

UNLABELLED = "unlabelled"  # how a flag or a variable names the instances that have no version label


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def listed(names: Iterable[str], most: int = 10) -> str:
    items = list(names)
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more if items else "none"


def label(version: str) -> str:
    return version or "(no label)"


def argument(version: str) -> str:
    """As --version takes it."""
    return version or UNLABELLED


def labels(versions: Iterable[str]) -> str:
    return listed(map(label, dict.fromkeys(versions)))


def duration(seconds: float) -> str:
    whole = round(max(seconds, 0))
    for size, unit, part_size, part_unit in (
        (86400, "d", 3600, "h"),
        (3600, "h", 60, "m"),
        (60, "m", 1, "s"),
    ):
        if whole >= size:
            part = whole % size // part_size
            return f"{whole // size}{unit}" + (f"{part}{part_unit}" if part else "")
    return f"{whole}s"


def moment(epoch: float) -> str:
    try:
        return datetime.fromtimestamp(epoch, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
    except (ValueError, OverflowError, OSError):  # from a record that was edited by hand
        return str(epoch)
