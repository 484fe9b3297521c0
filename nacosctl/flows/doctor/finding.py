"""What one check found."""

from dataclasses import dataclass
from typing import Literal

from nacosctl.errors import Failure
from nacosctl.model.registry import Service


@dataclass(frozen=True)
class Finding:
    check: str
    state: Literal["ok", "warning", "failed"]  # a switch works despite a warning, but is slower or less sure
    message: str
    fix: str = ""
    run: tuple[str, ...] = ()  # the nacosctl command that the fix leads up to
    failure: Failure | None = None
    service: Service | None = None


def ok(check: str, message: str) -> Finding:
    return Finding(check, "ok", message)


def warning(check: str, message: str, fix: str, run: tuple[str, ...] = ()) -> Finding:
    return Finding(check, "warning", message, fix, run)


def failed(check: str, failure: Failure) -> Finding:
    return Finding(check, "failed", failure.message, failure.advice, failure.run, failure)
