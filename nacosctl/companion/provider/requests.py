"""The requests that this instance is answering."""

import time
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass

from nacosctl.companion.preview.tag import TAG, Tag
from nacosctl.companion.provider.callers import Callers
from nacosctl.companion.provider.outcomes import Outcomes
from nacosctl.companion.streams import STANDING_AFTER


@dataclass(eq=False, slots=True)
class Request:
    caller: str
    began: float
    is_stream: bool
    tag: Tag | None = None
    failed: bool = False
    handled: bool = False
    answered_at: float | None = None
    """Set where the application may go on after its answer, as with a background task."""


CURRENT: ContextVar[Request | None] = ContextVar("nacosctl request", default=None)


def mark_failed() -> None:
    if request := CURRENT.get():
        request.failed = True


def mark_handled() -> None:
    if request := CURRENT.get():
        request.handled = True


class Requests:
    def __init__(
        self, standing_after: float = STANDING_AFTER, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.callers, self.outcomes = Callers(clock), Outcomes(clock)
        self._standing_after, self._clock = standing_after, clock
        self._open: dict[Request, None] = {}

    def begin(self, header: str, peer: str, is_stream: bool = False) -> Request:
        request = Request("", self._clock(), is_stream, TAG.get())
        self._open[request] = None
        if not (request.tag and request.tag.reached):  # that caller did not take it from a list
            request.caller = self.callers.called(header, peer)
        return request

    def answered(self, request: Request) -> None:
        request.answered_at = self._clock()

    def end(self, request: Request) -> None:
        now = self._clock()
        if request.caller and not self._is_standing(request, now):
            self.callers.answered(request.caller)
        # Only now, so that the request is always seen in flight or among the calling.
        self._open.pop(request, None)
        if self.outcomes.counting and not (request.tag and request.tag.proven):
            seconds = None if request.is_stream else (request.answered_at or now) - request.began
            self.outcomes.add(request.failed, request.handled, seconds)

    def busy(self) -> set[str]:
        """The kinds of request that are in flight, standing streams aside."""
        now = self._clock()
        return {
            "streams" if each.is_stream else "requests"
            for each in self._open.copy()
            if not self._is_standing(each, now)
        }

    def standing_streams(self) -> int:
        now = self._clock()
        return sum(self._is_standing(request, now) for request in self._open.copy())

    def _is_standing(self, request: Request, now: float) -> bool:
        return request.is_stream and now - request.began >= self._standing_after
